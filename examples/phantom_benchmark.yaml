# The protocol of Rudolph et al. (2026): 10 million steps, judged by exact exploitability.
# arena run examples/phantom_benchmark.yaml --jobs 2
- &protocol
  name: mmd
  agent: mmd
  game: phantom-ttt
  steps: 1e7
  seeds: 3
  train.exploitability: true
  train.evaluations: 4
  train.snapshots: 0
- {<<: *protocol, name: ppo, agent: ppo}
- {<<: *protocol, name: nfsp, agent: nfsp}
- {<<: *protocol, name: psro, agent: dqn, selfplay: psro}
- {<<: *protocol, name: deep-dcfr, agent: deep-dcfr}
