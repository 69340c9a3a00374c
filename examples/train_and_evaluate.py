"""Train NFSP on Leduc, and judge it: python examples/train_and_evaluate.py [GAMES]"""

import sys

import arena

games = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000_000
run = arena.train("leduc", agent="nfsp", games=games)

print(f"Saved in {run.path}")
print(f"Exploitability: {arena.exploit('leduc', run.policy).exploitability:.3f} chips a game")
for row in arena.evaluate("leduc", [run.policy, "rule", "random"]).standings:
    print(f"{row.name:16} {row.mean:+.3f} ({row.low:+.3f} to {row.high:+.3f})")
