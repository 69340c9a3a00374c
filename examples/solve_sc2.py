"""Train on a StarCraft II map, and judge it: python examples/solve_sc2.py [STEPS] [GAMES] [MAP]"""

import sys

import arena

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
games = int(sys.argv[2]) if len(sys.argv) > 2 else 100
game = f"sc2:{sys.argv[3] if len(sys.argv) > 3 else 'MoveToBeacon'}"
run = arena.train(game, steps=steps)

print(f"Saved in {run.path}")
for row in arena.evaluate(game, [run.policy, "random"], games=games).standings:
    print(f"{row.name:16} {row.mean:+.2f} ({row.low:+.2f} to {row.high:+.2f})")
