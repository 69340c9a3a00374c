"""What every learner that plays games must do, in each of its forms.

Learning and resuming with continuous actions are in test_one_player.py, and those of
`alphazero` in test_alphazero.py.
"""

import random

import numpy as np
import pytest
import torch
from solo_toys import Aim, game
from stored import outcome
from toys import mill, situations

import arena
from arena.agents.registry import LEARNERS

FORMS = {
    **{
        name: (name, {})
        for name in LEARNERS.names()
        if LEARNERS.get(name).plays_games
        and not {"continuous", "perfect"} & set(LEARNERS.get(name).needs)
    },
    "dqn-prioritised-boltzmann": ("dqn", {"priority": 0.6, "explore": "boltzmann"}),
    "sarsa-expected": ("sarsa", {"target": "expected", "normalise": True}),
    "sarsa-off-policy": ("sarsa", {"target": "off-policy", "minibatches": 2}),
    "dqn-dueling-3-step": ("dqn", {"dueling": True, "n_step": 3, "layer_norm": True}),
    "nfsp-classic": ("nfsp", {"classic": True}),
    "reinforce": ("pg", {"critic": False}),
    "pg-regrets": ("pg", {"loss": "rpg", "critic_sees_all": True, "critic_steps": 2}),
}
OF_TRAJECTORIES = [
    form for form, (name, _) in FORMS.items() if LEARNERS.get(name).runner == "rollout"
]
OF_VALUES = [form for form, (name, _) in FORMS.items() if name in ("dqn", "nfsp")]
OF_VALUES.remove("dqn-prioritised-boltzmann")  # which takes no share of random actions
FEW = {"train.tables": 256, "train.evaluations": 3}  # few iterations, for a quick run
CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
)


@pytest.fixture(params=["cpu", CUDA])
def device(request):
    return request.param


def marked(forms):
    """A learner's further forms are left to the full run."""
    return [
        form if form in LEARNERS.names() else pytest.param(form, marks=pytest.mark.long)
        for form in forms
    ]


@pytest.fixture(params=marked(FORMS))
def form(request):
    return FORMS[request.param]


@pytest.fixture
def train(form, device):
    if device != "cpu" and form[0] in ("ars", "q-table"):
        pytest.skip("it has no network")

    def train(name, settings=(), **options):
        given = {f"agent.{key}": value for key, value in form[1].items()} | dict(settings)
        return arena.train(name, form[0], settings=given, device=device, progress=False, **options)

    return train


def test_it_learns_a_best_response(train):
    """Against random play in Kuhn the best response earns 11/24, and the rule bot 5/24."""
    run = train("kuhn", opponent="random", games=100_000, settings={"train.evaluations": 1})
    standings = arena.evaluate("kuhn", [run.policy, "random"], games=200_000).standings
    assert standings[0].name != "random"
    assert standings[0].mean > 0.40


def global_state():
    return random.getstate(), np.random.get_state()[1].tobytes(), torch.get_rng_state().tolist()  # noqa: NPY002


def test_a_seed_repeats_and_global_randomness_is_left_alone(train):
    before = global_state()
    first, other = (train("leduc", FEW, games=3000, seed=seed).path for seed in (5, 6))
    with torch.no_grad():  # as a user's script may have it
        again = train("leduc", FEW, games=3000, seed=5).path
    assert outcome(first) == outcome(again)
    assert outcome(first)[1]["agent.safetensors"] != outcome(other)[1]["agent.safetensors"]
    assert global_state() == before


def test_a_saved_agent_plays_like_its_snapshot_and_masks(train):
    run, (obs, legal) = train("leduc", FEW, games=3000), situations("leduc")
    loaded = arena.load(run.path)
    probabilities = loaded.probabilities(obs, legal)
    assert (probabilities == run.policy.probabilities(obs, legal)).all()
    assert not probabilities[~legal].any() and probabilities.sum(axis=1) == pytest.approx(1)
    assert loaded.game == "leduc(players=2)"


@pytest.mark.parametrize("opponent", [pytest.param((), marks=pytest.mark.long), ("rule", "random")])
def test_resuming_is_exact(train, form, opponent, crash_at):
    small = FEW | {  # so that memories fill up, and iterations are many
        "nfsp": {"agent.reservoir": 500},
        "dqn": {"agent.replay": 500},
        "ars": {"agent.games": 2, "agent.directions": 16},
    }.get(form[0], {"train.rollout": 1})
    options = {"games": 3000, "opponent": opponent}
    unbroken = train("leduc", small, **options)
    crash_at(0, 12, 30)
    with pytest.raises(SystemExit):
        train("leduc", {**small, "train.checkpoint_seconds": 0.02}, out="broken", **options)
    for _ in range(2):
        with pytest.raises(SystemExit):
            arena.resume("broken", progress=False)
    arena.resume("broken", progress=False)
    assert outcome("broken") == outcome(unbroken.path)


@pytest.mark.parametrize("form", OF_TRAJECTORIES, indirect=True)
def test_a_snapshot_stays_as_it_was(form, device):
    if device != "cpu" and form[0] == "q-table":
        pytest.skip("it has no network")
    env, (obs, legal) = arena.make("leduc", tables=512), situations("leduc")
    learner = arena.learner(form[0], env.spec, device=device, **form[1])
    frozen = learner.snapshot()
    before = frozen.probabilities(obs, legal)
    for _ in range(20):
        learner.learn(env.run([learner.explorer, frozen])[0][0])
    assert (frozen.probabilities(obs, legal) == before).all()
    assert (learner.snapshot().probabilities(obs, legal) != before).any()


@pytest.mark.parametrize(("name", "settings"), [("ddpg", {"warm_up": 0}), ("ppo", {}), ("pg", {})])
def test_with_continuous_actions_a_seed_repeats_and_a_snapshot_stays(name, settings, device):
    toy, obs, before = game(Aim, True), np.float32([[0.5, 1]]), global_state()

    def learned(seed):
        env = arena.make(toy, tables=16)
        learner = arena.learner(name, env.spec, seed=seed, device=device, **settings)
        frozen = learner.snapshot()
        first = frozen.actions(obs).tolist()
        for _ in range(2):
            learner.learn(env.run([learner.explorer])[0][0])
        assert frozen.actions(obs).tolist() == first != learner.snapshot().actions(obs).tolist()
        return learner.snapshot().actions(obs).tolist()

    assert learned(5) == torch.no_grad()(learned)(5) != learned(6)
    assert global_state() == before


@pytest.mark.parametrize("form", marked(OF_VALUES), indirect=True)
def test_it_bootstraps_through_a_time_limit(form, device):
    """Earning 1 for ever at a discount of 0.8 is worth 5. Three moves of it are worth 2.44."""
    env = arena.make(mill(), tables=64)
    often = {"target_every": 5, "updates_per_decision": 0.02} if form != ("nfsp", {}) else {}
    settings = form[1] | often | {"discount": 0.8, "exploration": 0.05, "final_exploration": 0.05}
    learner = arena.learner(form[0], env.spec, device=device, **settings)
    for done in range(300):
        learner.learn(env.run([learner.explorer])[0][0], done / 300)
    network = getattr(learner.explorer, "response", learner.explorer).network
    assert network.predict(np.ones((1, 1), np.uint8))[0, 1] == pytest.approx(5, abs=0.3)
