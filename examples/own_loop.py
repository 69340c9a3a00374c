"""A self-play loop of your own: python examples/own_loop.py [ROUNDS]"""

import sys

import arena

rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
env = arena.make("leduc", tables=2048, seed=0)
learner = arena.learner("nfsp", env.spec, seed=0, hidden=[64, 64])

for done in range(1, rounds + 1):
    trajectories, payoffs = env.run([learner.explorer, learner.explorer])
    for rows in trajectories:  # one for each seat
        learner.learn(rows, progress=done / rounds)
    if done % 100 == 0 or done == rounds:
        judged = arena.exploit("leduc", learner.snapshot())
        print(f"{done * env.tables:,} games: exploitability {judged.exploitability:.3f}")

learner.snapshot().save("nfsp.safetensors")
