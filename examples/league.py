"""Self-play against a pool of snapshots: python examples/league.py [GAMES]"""

import sys

import arena

games = int(sys.argv[1]) if len(sys.argv) > 1 else 3_000_000
settings = {"selfplay.pool": 8, "selfplay.opponents": "prioritised"}
run = arena.train("leduc", "mmd", selfplay="league", games=games, settings=settings)

print(f"Exploitability: {arena.exploit('leduc', run.policy).exploitability:.3f} chips a game")
earliest = min((run.path / "snapshots").iterdir())
for row in arena.evaluate("leduc", [run.policy, earliest, "rule"]).standings:
    print(f"{row.mean:+.3f}  {row.name}")
