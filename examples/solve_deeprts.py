"""Train on DeepRTS, and judge it: python examples/solve_deeprts.py [STEPS] [GAMES]"""

import sys

import arena

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
games = int(sys.argv[2]) if len(sys.argv) > 2 else 100
game = "deeprts:10x10-2p-ffa-Eblil(step_limit=500, reward=changes({damage_done: 0.01}))"
run = arena.train(game, steps=steps)

print(f"Saved in {run.path}")
for row in arena.evaluate(game, [run.policy, "random"], games=games).standings:
    print(f"{row.name:16} {row.mean:+.2f} ({row.low:+.2f} to {row.high:+.2f})")
