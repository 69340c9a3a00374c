import numpy as np
import pytest
from toys import Always, situations, walk

import arena
from arena.agents.algorithms.ars import ARS
from arena.agents.networks.moments import Moments

SPEC = arena.make("kuhn", tables=1).spec


def test_the_step_is_the_papers():
    learner = arena.learner("ars", SPEC, directions=3, top_share=2 / 3, learning_rate=0.5)
    learner.propose()
    first, _, third = learner._directions
    learner.learn_payoffs(np.array([[3.0, 1, -1], [1, 0, 5]]), 0.0)
    expected = 0.5 / (2 * np.std([3, 1, -1, 5])) * (2 * first - 6 * third)
    assert learner.snapshot().weights == pytest.approx(expected)


def test_the_seed_picks_the_directions():
    learners = [arena.learner("ars", SPEC, seed=seed) for seed in (1, 1, 2)]
    first, again, other = (each.propose() and each._directions for each in learners)
    assert (first == again).all() and (first != other).all()


def test_a_pair_shares_its_deals_seats_and_opponents(monkeypatch):
    """Perturbations too small to change a move then earn exactly the same."""
    seen = []
    monkeypatch.setattr(ARS, "learn_payoffs", lambda self, payoffs, _: seen.append(payoffs))
    learner = arena.learner("ars", SPEC, greedy=True, noise=1e-9, games=4)
    learner.explorer.weights[:] = np.random.default_rng(0).normal(size=(2, 11))
    arena.train("kuhn", learner, opponent=[Always(0), Always(1)], games=1, progress=False)
    ((plus, minus),) = seen
    assert (plus == minus).all() and plus.std() > 0


def test_the_normaliser_freezes_with_a_snapshot_and_goes_to_a_child():
    oracle = arena.Oracle("kuhn", "ars", games=2000, settings={"agent.normalise": True})
    parent, (obs, legal) = oracle.respond(0, ["rule"]), situations("kuhn")
    before = parent.probabilities(obs, legal)
    child = oracle.respond(0, [parent], parent=parent)
    assert child.moments.count > 1.5 * parent.moments.count > 0
    assert (parent.probabilities(obs, legal) == before).all()


def test_running_moments():
    rows = np.random.default_rng(0).normal(3, 2, (50, 4))
    moments = Moments.empty(4).plus(Moments.of(rows[:7])).plus(Moments.of(rows[7:]))
    assert moments.standardise(rows) == pytest.approx((rows - rows.mean(0)) / rows.std(0))


def test_huge_weights_do_not_overflow():
    policy = arena.learner("ars", SPEC).snapshot()
    policy.weights[0] = 1e6
    assert policy.probabilities(situations("kuhn")[0][0], [False, True]).tolist() == [0, 1]


def test_a_game_without_a_turn_counts():
    run = arena.train(walk(length=1), "ars", opponent="random", games=1, progress=False)
    assert run.metrics[-1]["trial_payoff"] == 0  # 1 in one seat, and -1 in the one that never moves
