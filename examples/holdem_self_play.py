"""DQN against its saved snapshots: python examples/holdem_self_play.py [GENERATIONS] [ROUNDS]"""

import sys

import arena

GAME = "rlcard:no-limit-holdem"
generations = int(sys.argv[1]) if len(sys.argv) > 1 else 10
rounds = int(sys.argv[2]) if len(sys.argv) > 2 else 100

with arena.make(GAME, tables=512, seed=0, workers=4) as env:
    learner = arena.learner("dqn", env.spec, seed=0)
    opponent = arena.load("random")
    for generation in range(1, generations + 1):
        for done in range(rounds):
            seat = done % 2
            seated = [learner.explorer, opponent] if seat == 0 else [opponent, learner.explorer]
            trajectories, _ = env.run(seated)
            learner.learn(trajectories[seat])

        path = f"holdem/generation-{generation}.safetensors"
        learner.snapshot().save(path)
        opponent = arena.load(path)
        standings = arena.evaluate(GAME, [opponent, "random"], games=4000).standings
        mean = next(row.mean for row in standings if row.name == path)
        print(f"Generation {generation}: {mean:+.2f} against random, in chips a game")
