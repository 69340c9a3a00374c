"""Learn Doom from pixels, and judge it: python examples/solve_doom.py [SCENARIO] [STEPS]"""

import sys

import arena

game = f"doom:{sys.argv[1] if len(sys.argv) > 1 else 'Basic'}"
run = arena.train(game, steps=int(sys.argv[2]) if len(sys.argv) > 2 else None)

for row in arena.evaluate(game, [run.policy, "random"], games=100).standings:
    print(f"{row.name:24} {row.mean:+.2f} ({row.low:+.2f} to {row.high:+.2f})")
print(f"Record it: arena play '{game}' {run.path} --video doom.mp4")
