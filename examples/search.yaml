# arena search examples/search.yaml --jobs 2
game: leduc
agent: nfsp
games: 100000
seeds: 2
train.evaluations: 2
train.snapshots: 0

# A poor start, which the winner is measured against
agent.learning_rate: 0.0001
agent.hidden: [8]
agent.response_share: 0.02

method: tpe
trials: 30
prune: true
space:
  agent.learning_rate: {low: 0.00001, high: 0.1, log: true}
  agent.hidden: [[8], [32], [64, 64]]
  agent.response_share: {low: 0.01, high: 0.9}
