"""Load an agent, and watch it play one game: python examples/ask_for_a_move.py runs/leduc"""

import sys

import numpy as np

import arena

policy = arena.load(sys.argv[1] if len(sys.argv) > 1 else "runs/leduc")
env = arena.make(policy.game, tables=1, seed=1)
rng = np.random.default_rng(0)

step = env.reset()
while not (step.terminated[0] or step.truncated[0]):
    probabilities = policy.probabilities(step.obs, step.legal, step.player)[0]
    action = rng.choice(len(probabilities), p=probabilities)
    odds = (f"{name} {p:.0%}" for name, p in zip(env.spec.actions, probabilities, strict=True))
    print(env.view(0, step.player[0]))
    print(f"  {', '.join(odds)}: plays {env.spec.actions[action]}")
    step = env.step([action])
print(f"Payoffs: {step.rewards[0].tolist()}")
