import numpy as np
import pytest
from scipy.special import expit

import arena
from arena.tournament.statistics import ratings
from arena.tournament.statistics.intervals import Confidence, Means

ROCK_PAPER_SCISSORS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])


def test_elo_recovers_planted_strengths_within_its_intervals():
    rng, planted = np.random.default_rng(0), np.linspace(-400, 400, 12)
    chance = expit((planted[:, None] - planted) / ratings.ELO_POINTS)
    wins = np.triu(rng.binomial(10, chance, (200, 12, 12)), 1)
    scores = wins + np.tril(10 - wins.swapaxes(1, 2), -1)
    misses = ratings.elo(scores.sum(axis=0)) - planted
    assert abs(misses).max() < 10
    assert 0.5 < np.std(misses / ratings.elo_error(scores, rng)) < 1.5


def test_three_wins_in_four_are_191_points():
    assert np.ptp(ratings.elo(np.array([[0, 3e6], [1e6, 0]]))) == pytest.approx(190.85, abs=0.01)


def test_an_entrant_that_never_loses_has_a_finite_rating():
    best, *_, worst = ratings.elo(np.triu(np.full((5, 5), 1e6), 1))
    assert 1000 < best == pytest.approx(-worst) and best < 10_000


def test_a_win_counts_by_its_amount():
    best = arena.evaluate("leduc", ["rule", "random"], 20_000).standings[0]
    assert best.win_rate < best.loss_rate and best.elo_low > 0


def test_a_clone_leaves_nash_averaging_unchanged():
    rows = [0, 1, 2, 2]
    weights, average = ratings.nash_average(ROCK_PAPER_SCISSORS[np.ix_(rows, rows)])
    assert weights == pytest.approx([1 / 3, 1 / 3, 1 / 6, 1 / 6], abs=1e-6)
    for seed in range(20):
        table = np.random.default_rng(seed).normal(size=(6, 6))
        table, rows = table - table.T, [*range(6), seed % 6]
        weights, average = ratings.nash_average(table)
        assert average.max() == pytest.approx(0, abs=1e-5)
        cloned = ratings.nash_average(table[np.ix_(rows, rows)])[1]
        assert cloned == pytest.approx(average[rows], abs=1e-5)


def test_alpha_rank_agrees_with_open_spiel():
    from open_spiel.python.egt import alpharank

    table = np.random.default_rng(1).normal(size=(7, 7))
    table -= table.T
    theirs = alpharank.compute([table], use_inf_alpha=True, inf_alpha_eps=1e-6)[2]
    assert ratings.alpha_rank(table) == pytest.approx(theirs, abs=1e-5)


def test_cycles_are_found_once_for_each_group():
    beats = np.zeros((8, 8), bool)
    for winner, loser in (0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 6), (6, 3), (6, 7):
        beats[winner, loser] = True
    assert ratings.cycles(beats) == [[0, 1, 2], [3, 4, 5, 6]]
    assert not ratings.cycles(np.triu(beats))


def test_holms_method():
    """Scores of 2.5, 2.1 and 2.0 have chances of 0.013, 0.037 and 0.047."""
    errors = np.tile([[1.0], [-1.0]], (100, 3)) * (199 / 200**2) ** 0.5
    means = Means(np.array([2.1, -2.5, 2.0]), errors)
    assert Confidence(200).significant(means).tolist() == [False, True, False]
    assert not Confidence(200, looks=2).significant(means).any()
