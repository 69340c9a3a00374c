"""Lists of legal actions that a user builds."""

import numpy as np
import pytest

import arena
from arena import Ragged
from arena.games.catalog import find_game


@pytest.fixture(scope="module")
def step():
    return arena.make("doudizhu", tables=2).reset()


def test_rows_are_picked_and_compared():
    listed = Ragged(np.uint8([255, 0, 7]), [0, 1, 1, 3])
    assert listed[-1].tolist() == listed[np.array(2)].tolist() == [0, 7]
    assert listed[[2, 0]] == Ragged([0, 7, 255], [0, 2, 3]) != listed
    assert listed[listed.counts == 0] == Ragged([], [0, 0])
    with pytest.raises(IndexError):
        listed[0, 0]


@pytest.mark.parametrize(
    ("ids", "offsets", "words"),
    [
        ([1, 2, 3], [0, 1, 9], "offsets .* rise from 0"),
        ([1, 2, 3], [0, 4, 3], "offsets .* rise from 0"),
        ([1, 2, 3], [1, 3], "offsets .* rise from 0"),
        ([], [], "offsets .* rise from 0"),
        ([1, 2, 3], [0, 1.5, 3], "offsets .* whole numbers"),
        ([[1], [2, 3]], [0, 1, 3], "ids .* flat list"),
        ([True, False], [0, 2], "ids .* whole numbers"),
        ([-1], [0, 1], "from 0 to 65,534"),
        ([70_000], [0, 1], "from 0 to 65,534"),
    ],
)
def test_what_is_no_list_of_actions_is_refused(ids, offsets, words):
    with pytest.raises(arena.ArenaError, match=words):
        Ragged(ids, offsets)


def test_a_policy_answers_in_the_order_that_it_is_asked(step):
    rule, legal = arena.load("rule", game="doudizhu"), step.legal[0]
    chances = rule.probabilities(step.obs[0], [0, 255])
    assert (rule.probabilities(step.obs[0], np.uint8([255, 0])) == chances[::-1]).all()
    mask = np.isin(np.arange(27_472), legal)
    for wrong in (mask, mask.astype(np.int8), [3, 3], [27_472], [[0], [1, 2]], None):
        with pytest.raises(arena.ArenaError, match="lists its legal actions"):
            rule.probabilities(step.obs[0], wrong)


@pytest.mark.parametrize(
    ("game", "legal", "chances"),
    [
        ("doudizhu", [0], [1]),
        ("doudizhu", [0, 1], [0.5, 0.5]),
        ("doudizhu", np.int8([1, 0]), [0.5, 0.5]),
        ("doudizhu", [9, 0], [0.5, 0.5]),
        ("leduc", [0, 1, 1], [0, 0.5, 0.5]),
        ("kuhn", [0, 1], [0, 1]),
        ("kuhn", np.int8([0, 1]), [0, 1]),
    ],
)
def test_random_play_tells_one_list_from_one_mask_by_its_game(game, legal, chances):
    obs = np.zeros(find_game(game).spec.obs_shape, np.uint8)
    assert arena.load("random", game).probabilities(obs, legal).tolist() == chances
    with pytest.raises(arena.ArenaError, match="a mask or a list"):
        arena.load("random").probabilities(obs, legal)


def test_random_play_needs_no_game_for_a_mask_of_bools():
    assert arena.load("random").probabilities(None, [False, True]).tolist() == [0, 1]
