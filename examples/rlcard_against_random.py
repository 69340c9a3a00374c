"""Train on any RLCard game: python examples/rlcard_against_random.py [GAME] [dqn|nfsp] [GAMES]"""

import sys

import arena

game = "rlcard:" + (sys.argv[1] if len(sys.argv) > 1 else "leduc-holdem")
learner = sys.argv[2] if len(sys.argv) > 2 else "dqn"
games = int(sys.argv[3]) if len(sys.argv) > 3 else None  # the game's own budget

alone = arena.make(game, tables=1).spec.seats == 1  # as in blackjack
run = arena.train(game, learner, opponent=[] if alone else ["random"], games=games)

standings = {row.name: row for row in arena.evaluate(game, [run.policy, "random"], 2000).standings}
row = standings[run.policy.name]
print(
    f"{row.mean:+.3f} {'a game' if alone else 'against random'} ({row.low:+.3f} to {row.high:+.3f})"
)
print(f"Saved in {run.path}, with its curves")
