"""Train on a Gymnasium environment, and judge it: python examples/solve_gym.py [ID] [STEPS]

Try CartPole-v1, Taxi-v4, Pendulum-v1, 'LunarLander-v3(continuous=true)' or ALE/Pong-v5.
"""

import sys

import arena

game = f"gym:{sys.argv[1] if len(sys.argv) > 1 else 'CartPole-v1'}"
run = arena.train(game, steps=int(sys.argv[2]) if len(sys.argv) > 2 else None)

for row in arena.evaluate(game, [run.policy, "random"], games=100).standings:
    print(f"{row.name:24} {row.mean:+.2f} ({row.low:+.2f} to {row.high:+.2f})")
print(f"Watch it: arena play '{game}' {run.path} --watch")
