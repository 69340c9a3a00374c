"""Games that list their legal moves, and Deep Monte Carlo."""

import numpy as np
import pytest
import torch
import toys
from stored import outcome

import arena
from arena.agents.loading import load_quickly
from arena.agents.networks.cpu_kernels.sequential import CompiledSequential
from arena.selfplay.trainer import Trainer

SMALL = {"agent.hidden": [16], "agent.move_hidden": [32, 16], "train.evaluations": 1}
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]
LEARNERS = {
    "dmc": {"agent.learning_rate": 0.01, "agent.batch": 64, "agent.exploration": 0.3},
    "dqn": {"agent.learning_rate": 0.01, "agent.updates_per_decision": 0.01},
    "nfsp": {"agent.reservoir": 2000, "agent.average_learning_rate": 0.02, "agent.batch": 256},
    "ppo": {"agent.learning_rate": 0.01, "agent.entropy": 0.01},
    "mmd": {"agent.learning_rate": 0.02, "agent.pull": 0.02, "agent.magnet_every": 50},
    "pg": {"agent.learning_rate": 0.02, "agent.entropy": 0.01},
}


@pytest.fixture
def suits():
    arena.register("game", "suits", toys.suits())
    return "suits"


def by_suit(chances, legal):
    """Moves of one suit have the same features, so rounding decides a greedy choice among them."""
    return np.bincount(4 * np.repeat(np.arange(len(legal)), legal.counts) + legal.ids % 4, chances)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("agent", LEARNERS)
def test_each_learner_learns_resumes_exactly_and_is_saved(suits, agent, device, monkeypatch):
    options = {"games": 20_000, "progress": False, "device": device}
    settings = SMALL | LEARNERS[agent] | {"train.tables": 64}
    run = arena.train(suits, agent, settings=settings, **options)
    assert run.metrics[-1]["payoff"] > 1.8
    step = arena.make(suits, 50).reset()
    chances = run.policy.probabilities(step.obs, step.legal)
    assert np.add.reduceat(chances, step.legal.offsets[:-1]) == pytest.approx(1)
    expected = pytest.approx(by_suit(chances, step.legal), abs=1e-4)
    assert (
        by_suit(load_quickly(run.path).probabilities(step.obs, step.legal), step.legal) == expected
    )
    loaded = arena.load(run.path)
    singly = [loaded.probabilities(step.obs[row], step.legal[row]) for row in range(50)]
    assert by_suit(np.concatenate(singly), step.legal) == expected

    options["games"], calls, advance = 2000, iter(range(10**6)), Trainer.run_iteration
    unbroken = arena.train(suits, agent, settings=settings, **options)
    monkeypatch.setattr(
        Trainer, "run_iteration", lambda self: advance(self) if next(calls) != 5 else 1 / 0
    )
    with pytest.raises(ZeroDivisionError):
        arena.train(
            suits, agent, settings=settings | {"train.checkpoint_seconds": 0}, out="cut", **options
        )
    arena.resume("cut", progress=False)
    assert outcome("cut") == outcome(unbroken.path)


def test_lists_reach_users_as_ragged_arrays(suits):
    class Highest(arena.Policy):
        def probabilities(self, obs, legal, player=None):
            return np.isin(np.arange(len(legal.ids)), legal.offsets[1:] - 1) * 1.0

    with arena.make(suits, 8, workers=1) as env:
        step = env.reset()
        assert isinstance(step.legal, arena.Ragged) and len(step.legal) == 8
        assert (step.legal[[2, -1]][1] == step.legal[7]).all() and (
            np.diff(step.legal[0]) == 1
        ).all()
        for stray in (step.legal[3][-1] + 1, -1, 2**16 + step.legal[3][0]):
            actions = env.sample_actions()
            actions[3] = stray
            with pytest.raises(
                arena.IllegalAction, match=f"table 3.*may play: {step.legal[3][0]}, "
            ):
                env.step(actions)
        (rows,), _ = env.run([Highest()])
    assert (rows.action == rows.legal.ids[rows.legal.offsets[1:] - 1]).all()
    assert ((rows.next_legal.counts == 0) == rows.terminated).all()
    assert arena.check_game(suits) is None


def test_the_state_is_encoded_once_and_a_forced_move_not_at_all(monkeypatch):
    env = arena.make("doudizhu", 64)
    env.reset()
    step, policy, encoded = (
        env.step(env.sample_actions()),
        arena.learner("dmc", env.spec).snapshot(),
        [],
    )
    run, choices = CompiledSequential.forward, step.legal.counts[step.legal.counts > 1]
    monkeypatch.setattr(
        CompiledSequential, "forward", lambda *given: encoded.append(len(given[2])) or run(*given)
    )
    policy.probabilities(step.obs, step.legal)
    assert encoded == [len(choices), choices.sum()] and 0 < len(choices) < 64 < choices.sum()


@pytest.mark.parametrize("trace", [1, 0.5])
def test_dmc_bootstraps_through_a_time_limit(trace):
    """Earning 1 for ever at a discount of 0.8 is worth 5. Three moves of it are worth 2.44."""
    env = arena.make(toys.mill(), tables=64)
    learner = arena.learner(
        "dmc", env.spec, discount=0.8, trace=trace, learning_rate=0.01, exploration=0.02
    )
    for done in range(200):
        learner.learn(env.run([learner.explorer])[0][0], done / 200)
    assert learner.explorer.network.predict(np.ones((1, 1), np.uint8))[0, 1] == pytest.approx(
        5, abs=0.3
    )


def test_lists_pass_through_cloning_leagues_and_other_libraries(suits):
    small = SMALL | {"train.evaluation_games": 20}
    demos = arena.record("doudizhu", "rule", 20, "demos.safetensors")
    settings = small | {"agent.updates": 20, "agent.batch": 64}
    del settings["train.evaluations"]
    losses = arena.imitate(
        "doudizhu", "demos.safetensors", settings=settings, iterations=2, progress=False
    )
    assert (
        losses.metrics[1]["cloning_loss"] < losses.metrics[0]["cloning_loss"] and len(demos) == 20
    )
    for scheme in ("league", "psro"):
        more = {"selfplay.games": 30, "selfplay.cell_games": 4} if scheme == "psro" else {}
        run = arena.train(
            "doudizhu", "dmc", selfplay=scheme, games=120, settings=small | more, progress=False
        )
        assert arena.ask("doudizhu", run.path, "33445566778899TTJJQQ").moves[0].name == "3"
    env = arena.to_gymnasium("doudizhu", "rule", seat=1)
    mask = env.reset(seed=0)[1]["action_mask"]
    assert mask.shape == (27_472,) and mask[-1] and not env.step(27_471)[4]["replaced"]


def test_what_needs_a_mask_is_refused(suits):
    spec = arena.make(suits, 1).spec
    for name in ("ars", "sarsa", "q-table"):
        with pytest.raises(
            arena.ArenaError, match=r"in a mask.*fit: dqn, nfsp, pg, ppo, mmd, dmc\."
        ):
            arena.learner(name, spec)
    with pytest.raises(arena.ArenaError, match="move_hidden is for a game with move_features"):
        arena.learner("dmc", arena.make("kuhn", 1).spec, move_hidden=[4])
    with pytest.raises(arena.ArenaError, match="lists its legal actions"):
        arena.learner("dmc", spec).snapshot().probabilities(
            np.zeros((2, 5)), np.ones((2, toys.MOVES), bool)
        )
