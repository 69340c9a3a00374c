"""PSRO on Kuhn poker with each oracle: python examples/psro.py [ITERATIONS] [ORACLE...]"""

import sys

import arena

iterations = int(sys.argv[1]) if len(sys.argv) > 1 else 10
for oracle in sys.argv[2:] or ["best-response", "dqn", "pg", "ppo", "ars"]:
    settings = {"selfplay.iterations": iterations}
    run = arena.train("kuhn", oracle, selfplay="psro", settings=settings, progress=False)
    judged = arena.exploit("kuhn", run.policy)
    print(f"{oracle:14} Exploitability {judged.exploitability:.4f}; tables in {run.path / 'psro'}")

# An oracle also answers on its own, for a scheme of yours.
oracle = arena.Oracle("kuhn", "best-response")
response = oracle.respond(seat=0, opponents=[run.policy, "rule"], weights=[0.7, 0.3])
response.save("response.safetensors")
