"""Priorities, and frames that are kept once."""

import copy

import numpy as np
import pytest
from gymnasium import spaces
from scipy.stats import chisquare
from solo_toys import Counter, Lamp, Toy, critic_value, game

import arena
from arena.agents.buffers.priorities import PrioritySampler
from arena.agents.buffers.replay import ReplayBuffer, ReplayBufferSettings


def test_rows_are_drawn_by_their_priorities_and_the_weights_undo_that():
    priorities, rng = PrioritySampler(11, 0.6), np.random.default_rng(0)
    errors = np.array([0, -3, 0.5, 8, 1, 0.1, -20])
    priorities.add(np.arange(7))
    priorities.update(np.arange(7), errors)
    priorities.add(np.array([7]))
    wanted = (np.abs([*errors, 20]) + 0.01) ** 0.6
    singly = [priorities.sample(1, 0, rng)[0][0] for _ in range(10_000)]
    assert chisquare(np.bincount(singly), 10_000 * wanted / wanted.sum()).pvalue > 0.01
    slots, weights = priorities.sample(200_000, 1.0, rng)
    assert np.bincount(slots) / 200_000 == pytest.approx(wanted / wanted.sum(), abs=1e-4)
    assert np.bincount(slots, weights) / 200_000 == pytest.approx([1 / 8] * 8, rel=0.01)


@pytest.mark.parametrize("name", ["dqn", "ddpg"])
def test_importance_weights_keep_a_rare_prize_at_its_mean(name):
    """One game in ten pays 1. Without the weights its large errors would pull the value up."""

    class Lottery(Toy):
        length = 1
        action_space = spaces.Discrete(1) if name == "dqn" else spaces.Box(0, 0, (1,))

        def reward(self, action):
            return float(self.luck % 10 == 0)

    env, found = arena.make(game(Lottery, True), 64), []
    for correction in (1.0, 0.0):
        learner = arena.learner(
            *(name, env.spec),
            **{"priority": 1.0, "priority_correction": correction, "reward_scale": 1},
            **{"warm_up": 0, "updates_per_decision": 0.15, "hidden": [8], "learning_rate": 0.005},
        )
        for _ in range(20):
            learner.learn(env.run([learner.explorer])[0][0], 0.0)
        one = np.ones((1, 1), np.float32)
        critic = name == "ddpg"
        found.append(
            critic_value(learner, one) if critic else learner.explorer.network.predict(one)
        )
    assert found[0].item() == pytest.approx(0.1, abs=0.05) and found[1].item() > 0.2


class Film(Counter):
    observation_space = spaces.Box(0, 255, (32, 32), np.uint8)
    length = 20

    def obs(self):
        return np.resize(np.uint8([self.luck, self.time]), (32, 32))


@pytest.mark.parametrize("capacity", [7, 100])
@pytest.mark.parametrize("kind", [Film, Lamp])
def test_frames_come_back_whole_through_evictions_and_a_restore(kind, capacity):
    env = arena.make(arena.with_parts(game(kind), state="stack"), 3)
    config = ReplayBufferSettings(replay=capacity, batch=50, n_step=2)
    rng = np.random.default_rng(0)
    pooled, plain = ReplayBuffer(env.spec, config), ReplayBuffer(env.spec, config)
    plain.frames = None
    for _ in range(12):
        (rows,), _ = env.run([arena.load("random")])
        for replay in (pooled, plain):
            replay.add_trajectories(rows, rng)
        saved, pooled = copy.deepcopy(pooled.state()), ReplayBuffer(env.spec, config)
        pooled.restore(saved)
        ours, theirs = (each.sample_batch(0, np.random.default_rng(1)) for each in (pooled, plain))
        assert all((ours[name] == theirs[name]).all() for name in theirs)
    kept = plain.state()["columns"]
    stacks = env.spec.unpack(np.vstack([kept["inputs"], kept["next_inputs"]]))
    if kind is Lamp:  # a stack of numbers counts as one frame
        arrays = [stacks["screen"], stacks["sign"][:, None]]
    else:
        arrays = [stacks.reshape(-1, 4, 32, 32)]
    different = [{frame.tobytes() for stack in array for frame in stack} for array in arrays]
    assert len(pooled.frames) == sum(map(len, different)) < 2 * capacity + 20
    assert all(c.dtype == np.uint8 for pool in pooled.frames.state() for c in pool["chunks"])
