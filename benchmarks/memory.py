"""CartPole without its velocities: `agent.memory` beside sb3-contrib's RecurrentPPO; 3 seeds.

Both have a budget of 100,000 steps, and are timed until they first have 475 in 100 fresh games.

python benchmarks/memory.py
"""

import statistics
import tempfile
import time

import gymnasium
import numpy as np
from measuring import apart, describe_machine, spread, verdict

import arena

SEEDS, GAMES, FRESH, SOLVED = (0, 1, 2), 100, 1000, 475
STEPS, EVERY = 100_000, 2048


def blind_cartpole():
    env = gymnasium.make("CartPole-v1")
    low, high = env.observation_space.low[::2], env.observation_space.high[::2]
    space = gymnasium.spaces.Box(low, high)
    return gymnasium.wrappers.TransformObservation(env, lambda obs: obs[::2].copy(), space)


def score_of(game, entrant, games, seed):
    return arena.evaluate(game, [entrant], games, seed=FRESH + seed, workers=0).standings[0].mean


def ours(memory, seed):
    """The defaults of an untuned game. Its snapshots are tested as the peer is, but afterwards."""
    game = arena.from_gymnasium(blind_cartpole, "blind-cartpole")
    settings = {"agent.memory": memory, "train.evaluations": 1, "train.snapshots": STEPS // EVERY}
    with tempfile.TemporaryDirectory() as out:
        options = {"seed": seed, "out": out, "jobs": 1, "workers": 0, "progress": False}
        run = arena.train(game, "ppo", steps=STEPS, settings=settings, **options)
        for file in sorted(run.path.glob("snapshots/*")):
            for games in (10, GAMES):
                if (score := score_of(game, policy := arena.load(file), games, seed)) < SOLVED:
                    break
            if score >= SOLVED:
                break
    share = policy.origin["run"]["steps"] / STEPS
    return share * run.metrics[-1]["seconds"], score, score_of(game, run.policy, GAMES, seed)


def theirs(seed):
    """With the settings of RL Baselines3 Zoo, until it first has 475. Tests are not timed."""
    import torch
    from sb3_contrib import RecurrentPPO
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import VecNormalize

    class Evaluator(BaseCallback):
        evaluating, score = 0.0, 0.0

        def _on_rollout_start(self):
            began = time.perf_counter()
            for games in (10, GAMES) if self.num_timesteps % EVERY == 0 else ():
                fresh = make_vec_env(blind_cartpole, games, seed=FRESH + seed)
                fresh = VecNormalize(fresh, training=False, norm_reward=False)
                fresh.obs_rms = env.obs_rms
                self.score = evaluate_policy(self.model, fresh, games)[0]
                if self.score < SOLVED:
                    break
            self.evaluating += time.perf_counter() - began

        def _on_step(self):
            return self.score < SOLVED

    torch.set_num_threads(1)
    env = VecNormalize(make_vec_env(blind_cartpole, 8, seed=seed), gamma=0.98)
    tuned = {"n_steps": 32, "batch_size": 256, "gae_lambda": 0.8, "gamma": 0.98, "n_epochs": 20}
    falling = {"learning_rate": lambda left: 0.001 * left, "clip_range": lambda left: 0.2 * left}
    network = {"ortho_init": False, "activation_fn": torch.nn.ReLU, "lstm_hidden_size": 64}
    network["net_arch"] = {"pi": [64], "vf": [64]}
    model = RecurrentPPO("MlpLstmPolicy", env, seed=seed, policy_kwargs=network, **tuned, **falling)
    callback, began = Evaluator(), time.perf_counter()
    model.learn(STEPS, callback=callback)
    return time.perf_counter() - began - callback.evaluating, callback.score, np.nan


if __name__ == "__main__":
    describe_machine("gymnasium", "sb3-contrib")
    rounds = [
        [apart(theirs, seed), *(apart(ours, memory, seed) for memory in ("gru", "lstm", None))]
        for seed in SEEDS
    ]
    names, results = ("RecurrentPPO", "gru", "lstm", "no memory"), np.transpose(rounds, (1, 2, 0))
    for name, (seconds, scores, last) in zip(names, results, strict=True):
        print(f"{name}: {spread(scores)} in {spread(seconds, '.1f')} s; at the end {spread(last)}")
    for name, (seconds, scores, _) in zip(names[1:3], results[1:3], strict=True):
        verdict(f"{name} reaches {SOLVED}", statistics.median(scores) >= SOLVED)
        verdict("in no more time", statistics.median(seconds) <= statistics.median(results[0, 0]))
