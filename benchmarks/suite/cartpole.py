"""The time until PPO solves CartPole, beside Stable-Baselines3; and without its velocities."""

import tempfile
import time
from functools import partial
from statistics import median

import gymnasium
from measuring import SEEDS, apart, cases, spread, target

GAMES, FRESH, SOLVED, STEPS = 100, 1000, 475, 100_000
EVERY, EVERY_BLIND = 1024, 2048  # steps between two tests


def blind_cartpole():
    env = gymnasium.make("CartPole-v1")
    low, high = env.observation_space.low[::2], env.observation_space.high[::2]
    space = gymnasium.spaces.Box(low, high)
    return gymnasium.wrappers.TransformObservation(env, lambda obs: obs[::2].copy(), space)


def score_of(game, entrant, games, seed):
    import arena

    return arena.evaluate(game, [entrant], games, seed=FRESH + seed, workers=0).standings[0].mean


def ours(seed):
    """The whole of its default budget. The one evaluation comes after the clock has stopped."""
    import arena

    game, settings = "gym:CartPole-v1", {"train.evaluations": 1}
    with tempfile.TemporaryDirectory() as out:
        run = arena.train(game, "ppo", seed=seed, out=out, settings=settings, progress=False)
    return run.metrics[-1]["seconds"], score_of(game, run.policy, GAMES, seed)


def ours_blind(seed):
    """The defaults of an untuned game. Its snapshots are tested as the peer is, but afterwards."""
    import arena

    game = arena.from_gymnasium(blind_cartpole, "blind-cartpole")
    settings = {
        "agent.memory": "gru",
        "train.evaluations": 1,
        "train.snapshots": STEPS // EVERY_BLIND,
    }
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
    return share * run.metrics[-1]["seconds"], score


def theirs(seed, is_blind):
    """With the settings of RL Baselines3 Zoo, until it first has 475. Tests are not timed."""
    import torch
    from sb3_contrib import RecurrentPPO
    from stable_baselines3 import PPO
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import VecNormalize

    make = partial(make_vec_env, blind_cartpole if is_blind else "CartPole-v1")

    class Evaluator(BaseCallback):
        evaluating, score = 0.0, 0.0

        def _on_rollout_start(self):
            began, is_due = time.perf_counter(), self.num_timesteps % every == 0
            for games in (10, GAMES) if is_due else ():
                fresh = make(games, seed=FRESH + seed)
                if is_blind:
                    fresh = VecNormalize(fresh, training=False, norm_reward=False)
                    fresh.obs_rms = env.obs_rms
                self.score = evaluate_policy(self.model, fresh, games)[0]
                if self.score < SOLVED:
                    break
            self.evaluating += time.perf_counter() - began

        def _on_step(self):
            return self.score < SOLVED

    torch.set_num_threads(1)  # which is faster for it too
    env, every = make(8, seed=seed), EVERY_BLIND if is_blind else EVERY
    tuned = {"n_steps": 32, "batch_size": 256, "gae_lambda": 0.8, "gamma": 0.98, "n_epochs": 20}
    tuned |= {"learning_rate": lambda left: 0.001 * left, "clip_range": lambda left: 0.2 * left}
    if is_blind:
        env = VecNormalize(env, gamma=0.98)
        network = {"ortho_init": False, "activation_fn": torch.nn.ReLU, "lstm_hidden_size": 64}
        network["net_arch"] = {"pi": [64], "vf": [64]}
        model = RecurrentPPO("MlpLstmPolicy", env, seed=seed, policy_kwargs=network, **tuned)
    else:
        model = PPO("MlpPolicy", env, seed=seed, **tuned)
    callback, began = Evaluator(), time.perf_counter()
    model.learn(STEPS, callback=callback)
    return time.perf_counter() - began - callback.evaluating, callback.score


@cases(["CartPole", "CartPole without velocities"])
def cartpole(case):
    is_blind = case != "CartPole"
    own, least = (ours_blind, 1) if is_blind else (ours, 2)
    runs = [(*apart(own, seed), *apart(theirs, seed, is_blind)) for seed in SEEDS]
    seconds, scores, peer_seconds, peer_scores = zip(*runs, strict=True)
    ratio = median(peer_seconds) / median(seconds)
    yield {
        "Game": case,
        "arena's seconds": spread(seconds, ".1f"),
        "Its score": spread(scores),
        "The peer's seconds": spread(peer_seconds, ".1f"),
        "The peer's score": spread(peer_scores),
        "Ratio": f"{ratio:.1f}x",
        "Target": target(f"{least}x", ratio >= least and median(scores) >= SOLVED),
    }
