import numpy as np
import pytest
from open_spiel.python.algorithms import projected_replicator_dynamics, regret_matching
from open_spiel.python.egt import alpharank

from arena.tournament.statistics import meta_games
from arena.tournament.statistics.meta_games import META_SOLVERS, marginals

ROCK_PAPER_SCISSORS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])


def zero_sum(rows):
    return np.array([rows, np.negative(rows)], float)


def random_table(*sizes):
    return np.random.default_rng(0).normal(size=(len(sizes), *sizes))


@pytest.mark.parametrize("name", META_SOLVERS)
def test_a_cycle_is_played_evenly(name):
    for strategy in marginals(META_SOLVERS[name](zero_sum(ROCK_PAPER_SCISSORS))):
        assert strategy == pytest.approx([1 / 3] * 3, abs=1e-3)


@pytest.mark.parametrize("name", ["nash", "prd", "alpharank", "rm"])
def test_a_dominated_member_is_left_out(name):
    rows = np.vstack([ROCK_PAPER_SCISSORS, [-2, -2, -2]])
    assert marginals(META_SOLVERS[name](zero_sum(rows)))[0][3] < 0.005


@pytest.mark.parametrize(("name", "slack"), [("nash", 1e-9), ("prd", 0.02), ("rm", 0.01)])
def test_biased_rock_paper_scissors(name, slack):
    table = zero_sum([[0, -1, 2], [1, 0, -1], [-2, 1, 0]])
    for strategy in marginals(META_SOLVERS[name](table)):
        assert strategy == pytest.approx([1 / 4, 1 / 2, 1 / 4], abs=slack)


@pytest.mark.parametrize("sizes", [(3, 4), (2, 3, 2)])
def test_the_dynamics_agree_with_openspiel(sizes):
    table = random_table(*sizes)
    theirs = projected_replicator_dynamics.projected_replicator_dynamics(
        list(table), prd_iterations=600, prd_dt=0.02, prd_gamma=0.01
    )
    ours = marginals(meta_games.replicator_dynamics(table, 600, 12, 0.01))
    assert np.hstack(ours) == pytest.approx(np.hstack(theirs), abs=1e-6)
    theirs = regret_matching.regret_matching(list(table), iterations=600)
    ours = marginals(meta_games.regret_matching(table, 600))
    assert np.hstack(ours) == pytest.approx(np.hstack(theirs), abs=1e-4)


@pytest.mark.parametrize("sizes", [(3, 4), (2, 3, 2)])
def test_alpha_rank_agrees_with_openspiel(sizes):
    table = random_table(*sizes)
    theirs = alpharank.compute(list(table), use_inf_alpha=True, inf_alpha_eps=0.01)[2]
    assert meta_games.alpha_rank(table, 0.01).ravel() == pytest.approx(theirs, abs=1e-8)


def test_replicator_dynamics_stay_stable_on_large_payoffs():
    rows = 200 * np.array([[0.0, -1, 2], [1, 0, -1], [-2, 1, 0]])
    solved = META_SOLVERS["prd"](np.array([rows, -rows]), steps=2000)
    assert solved.sum(axis=1) == pytest.approx([0.25, 0.5, 0.25], abs=0.05)
