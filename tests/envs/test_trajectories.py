from collections import Counter

import numpy as np
import pytest
from toys import walk

import arena
from arena.envs.collector import Collector
from arena.envs.recorder import Recorder

RANDOM = arena.load("random")


def test_a_row_links_to_its_own_seat_and_carries_the_rewards_between():
    (first, second), payoffs = arena.make(walk(length=5), tables=1).run([RANDOM, RANDOM])
    assert first.obs.tolist() == [[0, 0], [0, 2], [0, 4]]
    assert first.next_obs.tolist() == [[0, 2], [0, 4], [0, 0]]
    assert first.reward.tolist() == [1 + 2, 3 + 4, 5]
    assert first.terminated.tolist() == [False, False, True]
    assert second.reward.tolist() == [-2 - 3, -4 - 5]
    assert (second.seat.tolist(), second.probability.tolist()) == ([1, 1], [0.5, 0.5])
    assert payoffs.tolist() == [[15, -15]]


def test_a_truncated_row_keeps_its_final_observation():
    first, second = arena.make(walk(length=9, move_limit=3), tables=1).run([RANDOM, RANDOM])[0]
    assert first.truncated.tolist() == [False, True] and not first.terminated.any()
    assert first.next_obs.tolist() == [[0, 2], [0, 3]]
    assert second.truncated.tolist() == [True] and second.next_obs.tolist() == [[1, 3]]
    assert first.next_legal.all() and second.next_legal.all()


def as_tuples(rows):
    columns = (rows.game, rows.seat, rows.action, rows.reward, rows.terminated, rows.truncated)
    arrays = (rows.obs, rows.legal, rows.next_obs, rows.next_legal)
    return zip(*columns, *(map(bytes, array) for array in arrays), strict=True)


@pytest.mark.parametrize("game", ["leduc(players=3)", walk(length=9, move_limit=4)])
@pytest.mark.parametrize("whole_games", [False, True])
@pytest.mark.parametrize("every", [1, 3])
def test_each_row_is_delivered_once_however_often_it_is_asked_for(game, whole_games, every):
    def batches(whole_games, every):
        env = arena.make(game, tables=7)
        recorder = Recorder(env.spec, 7, whole_games)
        rng = np.random.default_rng(0)
        collector = Collector(env, [RANDOM], None, rng, {0: recorder}, np.arange(60))
        while collector.games < 60:
            for _ in range(every):
                collector.step()
            yield recorder.take()

    (at_once,) = batches(False, 300)
    pieces = list(batches(whole_games, every))
    assert Counter(row for rows in pieces for row in as_tuples(rows)) == Counter(as_tuples(at_once))
    games_in_pieces = sum(len(set(rows.game)) for rows in pieces)
    assert (games_in_pieces == 60) == whole_games
