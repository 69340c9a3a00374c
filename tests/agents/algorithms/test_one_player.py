"""Learners in one-player games: known values, continuous actions, images and resuming."""

import numpy as np
import pytest
import torch
from gymnasium import spaces
from solo_toys import Aim, Counter, Lamp, Toy, critic_value, game
from stored import outcome
from torch import nn

import arena
from arena.agents.loading import load_quickly
from arena.agents.policies.plugin import PluginPolicy
from arena.core.errors import Notice

ONE = np.ones((1, 1), np.float32)
TD3 = {"twin": True, "policy_delay": 2, "target_noise": 0.2}
QUICK = {"train.evaluations": 1, "train.snapshots": 0}


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def train(toy, name, steps, settings=(), **options):
    given = {key if "." in key else f"agent.{key}": value for key, value in dict(settings).items()}
    return arena.train(toy, name, steps=steps, settings=QUICK | given, progress=False, **options)


@pytest.mark.parametrize(("ends", "value"), [(False, 2), (True, 1)])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("q-table", {"learning_rate": 0.5}),
        ("dqn", {"target_every": 5, "learning_rate": 0.01, "hidden": [8]}),
        ("sarsa", {"learning_rate": 0.01, "epochs": 1, "hidden": [8]}),
        long("sarsa", {"learning_rate": 0.01, "target": "expected"}),
        long("sarsa", {"learning_rate": 0.01, "target": "off-policy"}),
        ("ddpg", {"warm_up": 0, "target_share": 0.3, "critic_learning_rate": 0.02, "hidden": [8]}),
        long("ddpg", {"warm_up": 0, "target_share": 0.3, "critic_learning_rate": 0.02, **TD3}),
        ("ppo", {"critic_learning_rate": 0.02, "epochs": 1, "minibatches": 1, "hidden": [8]}),
    ],
)
def test_a_time_limit_bootstraps_and_an_ending_does_not(name, settings, ends, value):
    """A game of one step pays 1. If only a limit ends it, it is worth 1 / (1 - 0.5)."""
    space = spaces.Box(-1, 1, (1,)) if name == "ddpg" else Toy.action_space
    env = arena.make(game(Toy, ends, length=1, action_space=space), 16)
    unscaled = {} if name == "q-table" else {"reward_scale": 1}
    learner = arena.learner(name, env.spec, discount=0.5, **settings, **unscaled)
    for done in range(60):
        learner.learn(env.run([learner.explorer])[0][0], done / 60)
    found = {
        "q-table": lambda: learner.explorer.values[0],
        "ddpg": lambda: critic_value(learner, ONE),
        "ppo": lambda: learner._critic._network.predict(ONE),
    }.get(name, lambda: learner.explorer.network.predict(ONE))()
    assert found.max() == pytest.approx(value, abs=0.1)


class Chain(Toy):
    """Each step has its own state, and the last pays 1."""

    observation_space = spaces.Discrete(4)

    def obs(self):
        return self.time

    def reward(self, action):
        return float(self.time == 2)


def played(env, *actions):
    class Listed(arena.Policy):
        def probabilities(self, obs, legal, player=None):
            return np.eye(2)[[actions[obs.argmax()]]]

    return env.run([Listed()])[0][0]


def test_a_trace_reaches_back_as_far_as_a_random_action():
    env = arena.make(game(Chain, True), 1)
    learner = arena.learner("q-table", env.spec, learning_rate=0.5, discount=0.9, trace=0.5)
    learner.learn(played(env, 0, 0, 0), 0)
    assert learner.explorer.values[:3, 0] == pytest.approx([0.5 * 0.45**2, 0.5 * 0.45, 0.5])
    learner.learn(played(env, 1, 0, 1), 0)  # the last action is not the best known
    second = 0.9 * 0.5 - 0.225
    wanted = [
        [0.10125, 0.5 * 0.9 * 0.225 + 0.5 * 0.45 * second],
        [0.225 + 0.5 * second, 0],
        [0.5] * 2,
    ]
    assert learner.explorer.values[:3] == pytest.approx(np.array(wanted))


@pytest.mark.parametrize(
    ("target", "value"),
    [("on-policy", 2), ("expected", 0.25 * 2 + 0.75 * 6), ("off-policy", 0.025 * 2 + 0.975 * 6)],
)
def test_the_three_targets_of_sarsa(target, value):
    env = arena.make(game(Chain, True), 1)
    settings = {"discount": 0.5, "trace": 0, "exploration": 0.5, "reward_scale": 1}
    learner = arena.learner("sarsa", env.spec, target=target, dueling=False, **settings)
    with torch.no_grad():
        learner.explorer.network.head.weight.zero_()
        learner.explorer.network.head.bias.copy_(torch.tensor([2, 6]))
    assert learner.returns(played(env, 1, 0, 0)) == pytest.approx([value / 2, value / 2, 1])


@pytest.mark.parametrize(
    ("name", "steps", "settings"),
    [
        ("ppo", 8000, {"train.rollout": 16}),
        ("pg", 8000, {"train.rollout": 4, "learning_rate": 0.01}),
        ("ars", 3000, {"games": 4}),
        ("ddpg", 1500, {"warm_up": 300}),
        long("ddpg", 3000, {"explore": "ou", "priority": 0.6, **TD3}),
    ],
)
def test_continuous_actions_are_learned_within_bounds_and_saved(name, steps, settings):
    """The toy itself refuses an action out of bounds. Standing still earns -0.33."""
    toy = game(Aim, True)
    run = train(toy, name, steps, settings)
    obs = np.float32([[-0.8, 1], [0, 1], [0.8, 1], [1e6, 1], [-1e6, 1]])
    actions = arena.load(run.path).actions(obs)
    assert (actions == run.policy.actions(obs)).all()
    assert actions[:3, 0] == pytest.approx([2.2, 3, 3.8], abs=0.25)
    assert all(map(Aim.action_space.contains, actions))
    assert run.policy.actions(obs[0]).shape == (2,)
    with pytest.raises(arena.ArenaError, match="actions"):
        run.policy.probabilities(obs, None)


class Halves(nn.Module):
    def __init__(self, spec):
        super().__init__()
        self.mix = nn.Linear(3, 16)

    def forward(self, obs):
        light = obs["screen"].unflatten(2, (2, 10)).amax(dim=(1, 3, 4))
        return self.mix(torch.cat([light, obs["sign"]], dim=1)).relu()


CONVOLUTIONS = {"layers": ["pool", "conv(4,3)", "pool(4)"], "hidden": [32], "learning_rate": 0.01}


@pytest.mark.parametrize(
    ("name", "steps", "settings"),
    [
        ("dqn", 2400, CONVOLUTIONS | {"n_step": 1, "discount": 0}),
        ("dqn", 2400, {"module": "halves", "hidden": [32], "learning_rate": 0.01, "discount": 0}),
        long("ppo", 12_000, CONVOLUTIONS | {"train.rollout": 8, "discount": 0}),
    ],
)
def test_an_image_and_a_number_are_read_together(name, steps, settings):
    """Either alone earns 1.5 of 3."""
    arena.register("module", "halves", Halves)
    toy = game(Lamp, True)
    run = train(toy, name, steps, settings)
    assert arena.evaluate(toy, [run.path], games=50).standings[0].mean > 2.8
    step = arena.make(toy, 4).reset()
    chances = load_quickly(run.path).probabilities(step.obs, step.legal)
    assert (chances == run.policy.probabilities(step.obs, step.legal)).all()


def test_networks_that_do_not_fit_are_refused():
    lamp, counter = game(Lamp).spec, game(Counter).spec
    arena.register("module", "flat", lambda spec: nn.Flatten(0))
    for spec, settings, words in [
        (lamp, {"layers": ["conv(8,16,8)", "conv(8)"]}, "what is left of the image, 1 by 1"),
        (lamp, {"layers": ["conv(4096)", "conv(4096)"]}, "more than 100,000,000 weights"),
        (lamp, {"layers": ["dense(3)"]}, "Choose from: conv, pool"),
        (lamp, {"module": "mine"}, "arena.register"),
        (counter, {"layers": ["conv(8)"]}, "no image"),
        (counter, {"module": "flat"}, r"must give \[rows, width\]"),
    ]:
        with pytest.raises(arena.ArenaError, match=words):
            arena.learner("dqn", spec, **settings)


def test_a_running_normaliser_freezes_with_the_snapshot_and_travels():
    env = arena.make(game(Counter), 32)
    learner, batches = arena.learner("ppo", env.spec, normalise=True), []
    for _ in range(2):
        frozen = learner.snapshot()
        batches.append(env.run([learner.explorer])[0][0])
        learner.learn(batches[-1])
    assert frozen.network.senses.mean.numpy() == pytest.approx(batches[0].all_obs.mean(axis=0))
    every = np.vstack([rows.all_obs for rows in batches])
    deviation = learner.snapshot().network.senses.deviation.numpy()
    assert deviation == pytest.approx(every.std(axis=0), rel=1e-4)
    frozen.save("agent.safetensors")
    asked = batches[1].obs, batches[1].legal
    quick = load_quickly("agent.safetensors").probabilities(*asked)
    assert quick == pytest.approx(frozen.probabilities(*asked), abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "name", "settings"),
    [
        (Aim, "ddpg", {"warm_up": 50, "explore": "ou", "priority": 0.5, "train.rollout": 2, **TD3}),
        (Aim, "ppo", {"train.rollout": 2, "train.tables": 4, "epochs": 1, "critic_steps": 1}),
        (Lamp, "dqn", CONVOLUTIONS | {"replay": 40, "train.curiosity": 0.1, "train.tables": 1}),
    ],
)
def test_resuming_is_exact(kind, name, settings, crash_at):
    game(kind, length=5)
    unbroken = train("toy", name, 200, settings)
    crash_at(13)
    with pytest.raises(SystemExit):
        train("toy", name, 200, settings | {"train.checkpoint_seconds": 0}, out="broken")
    arena.resume("broken", progress=False)
    assert outcome("broken") == outcome(unbroken.path)


def test_cartpole_is_solved_on_its_defaults():
    run = train("gym:CartPole-v1", None, None)
    assert arena.evaluate("gym:CartPole-v1", [run.policy], games=10).standings[0].mean >= 475


def test_a_table_learns_from_a_game_that_does_not_end():
    toy = game(length=1000, reward=float)
    learned = train(toy, "q-table", 2000)
    assert learned.policy.probabilities(ONE, np.ones((1, 2), bool)).tolist() == [[0, 1]]


def test_a_refusal_offers_only_what_fits():
    for name in ("q-table", "cfr", "ars"):
        with pytest.raises(arena.ArenaError, match=r": dqn, nfsp, pg, ppo, mmd, dmc, sarsa\.$"):
            train(game(Lamp), name, 10)


def test_an_exploiter_is_the_games_own_learner_with_the_entrants_parts():
    name = "gym:Pendulum-v1(max_episode_steps=2{})"
    agent = arena.learner("ddpg", arena.make(name.format(",state=stack"), 1).spec).snapshot()
    found = arena.exploit(name.format(""), agent, games=4, test_games=4)
    assert not found.exact and found.low <= found.nash_conv <= found.high


@pytest.mark.parametrize(("kind", "agent"), [(Aim, "ddpg"), (Counter, "dqn"), (Counter, "nfsp")])
def test_a_run_that_ends_in_its_warm_up_says_so(kind, agent, recwarn):
    toy, small = game(kind, True), {"hidden": [4], "batch": 4, "train.evaluation_games": 8}
    small |= {"updates_per_decision": 0.1} | ({"classic": True} if agent == "nfsp" else {})
    train(toy, agent, 40, small | {"warm_up": 8})
    assert not [each for each in recwarn if each.category is Notice]
    with pytest.warns(Notice, match=f"{agent} has not learned yet.*start after 1,000"):
        train(toy, agent, 40, small | {"warm_up": 1000})


def test_an_agent_of_ones_own_class_gives_its_continuous_actions():
    class Steady(arena.Policy):
        def actions(self, obs):
            return np.tile([3, 0], (len(obs), 1))

    learner = arena.learner("ars", game(Aim).spec)
    assert PluginPolicy(learner, Steady()).actions(np.zeros((1, 2))).tolist() == [[3, 0]]
