"""Games without chance: openings, distinct games, and intervals that count a repeat once."""

from itertools import permutations

import numpy as np
import pyspiel
import pytest
from toys import Always, walk

import arena
from arena.games.catalog import find_game
from arena.tournament.estimators import probes

BOARD = "openspiel:tic_tac_toe"


class Prefers(arena.Policy):
    """The first legal one of these actions."""

    def __init__(self, name, order):
        self.name, self.order = name, list(order)

    def probabilities(self, obs, legal, player=None):
        return np.eye(legal.shape[1])[np.take(self.order, legal[:, self.order].argmax(axis=1))]


LOW, CENTRE = Prefers("low", range(9)), Prefers("centre", [4, 0, 2, 6, 8, 1, 3, 5, 7])


def after(opening, seated):
    """The payoffs by OpenSpiel itself."""
    state = pyspiel.load_game("tic_tac_toe").new_initial_state()
    for action in opening:
        state.apply_action(action)
    while not state.is_terminal():
        order = seated[state.current_player()].order
        state.apply_action(next(each for each in order if each in state.legal_actions()))
    return state.returns()


def test_each_opening_is_played_from_both_sides_and_counts_once():
    paid = [
        (after(opening, [CENTRE, LOW])[0] + after(opening, [LOW, CENTRE])[1]) / 2
        for opening in permutations(range(9), 2)
    ]
    result = arena.evaluate(BOARD, [LOW, CENTRE], 8000, workers=0)
    row = next(row for row in result.standings if row.name == "centre")
    assert (result.opening_moves, result.openings, result.distinct_games) == (2, 72, 144)
    assert (row.games, row.distinct_games, result.pairs[0].distinct_games) == (8000, 144, 144)
    assert row.mean == pytest.approx(np.mean(paid), abs=0.02)
    assert 1 < (row.high - row.mean) / (2 * np.std(paid) / 72**0.5) < 2
    assert row.elo_high - row.elo_low > 30
    assert any("2 random moves" in sentence for sentence in result.verdict)


@pytest.mark.parametrize("options", [{}, {"estimator": "plain"}])
def test_an_opening_favours_neither_of_two_equal_entrants(options):
    result = arena.evaluate(BOARD, [LOW, Prefers("twin", range(9))], 100, **options)
    assert result.pairs[0].mean == 0 < result.pairs[0].high and result.estimator == "duplicate"


def test_entrants_that_vary_their_own_games_play_from_the_usual_start():
    result = arena.evaluate(BOARD, [LOW, "random"], 200)
    assert result.opening_moves == 0 and 50 < result.distinct_games < 200
    assert arena.evaluate(BOARD, [LOW, "random", CENTRE], 20).opening_moves == 2


@pytest.mark.parametrize(
    ("game", "options"), [("openspiel:phantom_ttt", {}), (BOARD, {"opening_moves": 0})]
)
def test_one_repeated_line_of_play_has_no_winner(game, options):
    slow = Prefers("slow", [1, 3, 5, 7, 8, 6, 2, 0, 4])
    result = arena.evaluate(game, [CENTRE, slow], 4000, until_decided=True, workers=0, **options)
    (pair,) = result.pairs
    assert (pair.mean, pair.low, pair.high, pair.significant) == (1, -1, 1, False)
    assert (result.distinct_games, result.repeated) == (2, [["centre", "slow"]])
    assert (result.opening_moves, result.stopped, result.deals) == (0, "repeating", 500)
    assert result.verdict[0].startswith("No clear winner")


def test_a_stopping_rule_stops_when_the_openings_run_out():
    result = arena.evaluate(BOARD, [LOW, CENTRE], precision=0.01, workers=0)
    assert (result.stopped, result.openings) == ("repeating", 72) and result.deals < 2000


def test_a_mixed_strategy_in_a_matrix_game_keeps_its_value_and_its_precision():
    result = arena.evaluate("openspiel:matrix_rps", [Always(0), Always(1), "random"], 4000)
    assert (result.opening_moves, result.distinct_games, result.repeated) == (0, 14, [])
    assert [pair.significant for pair in result.pairs] == [True, False, False]
    assert all(pair.high - pair.low < 0.06 for pair in result.pairs)


def no_deal(table, chance):
    pass


def take(table, action, chance, rewards):
    """Each move pays its seat what it picks. A game lasts nine, or ends on two large picks."""
    rewards[table.player], rewards[1 - table.player] = action, -action
    table.moves += 1
    over = table.moves == 9 or (action == 3 and table.coin == 3)
    table.coin, table.player = action, arena.OVER if over else 1 - table.player


def last_pick(table, seat, obs):
    obs[0], obs[1] = table.coin, table.moves


def late_draw(table, action, chance, rewards):
    take(table, action, chance, rewards)
    if table.moves == 9 and not arena.draw(chance, 10**6):
        rewards[0] += 1


def picks(**rules):
    usual = {"deal": no_deal, "act": take, "observe": last_pick}
    return walk(spec={"actions": 4}, **usual | rules)


def test_a_compiled_game_gets_openings_that_may_pay_or_end_it():
    result = arena.evaluate(picks(), [Always(2), Always(1)], 6000, opening_moves=3)
    ended = 7 / 64  # of the openings, and the others leave three moves to each side
    assert (result.openings, result.standings[0].name) == (61, "always-2")
    assert result.standings[0].mean == pytest.approx(3 * (1 - ended), abs=0.05)
    assert arena.evaluate(picks(), [Always(2), Always(1)], 20).opening_moves == 2


def test_a_one_player_game_keeps_its_score_and_says_that_it_is_one_game():
    lake = "gym:FrozenLake-v1(is_slippery=False,max_episode_steps=9)"
    result = arena.evaluate(lake, [Always(2), "random"], 50)
    counts = {row.name: row.distinct_games for row in result.standings}
    assert counts["always-2"] == 1 < counts["random"] and result.opening_moves == 0
    assert result.verdict[-1].startswith("Every game of always-2 was the same")


@pytest.mark.parametrize(
    ("game", "chance", "hidden"),
    [
        ("kuhn", True, None),
        (lambda: picks(act=late_draw), True, None),
        ("gym:FrozenLake-v1", True, None),
        ("openspiel:pig", True, None),
        ("pettingzoo:classic.tictactoe_v3", False, False),
        ("pettingzoo:classic.rps_v2", False, True),
        (picks, False, False),
    ],
)
def test_probes_find_chance_and_hidden_moves(game, chance, hidden):
    found = game() if callable(game) else find_game(game)
    with arena.make(found, 3) as env:
        assert probes.has_chance(found, env) == chance
    assert chance or probes.hides_moves(found) == hidden


@pytest.mark.parametrize("name", ["phantom_ttt", "dark_hex", "nim", "hex(board_size=3)"])
def test_the_probe_for_hidden_moves_agrees_with_what_openspiel_declares(name, monkeypatch):
    game = find_game(f"openspiel:{name}")
    declared = probes.hides_moves(game)
    assert game.hooks.hides_moves is not None
    monkeypatch.delattr(game, "hooks")
    assert probes.hides_moves(game) == declared == (name in ("phantom_ttt", "dark_hex"))


def test_a_game_with_chance_counts_no_distinct_games():
    result = arena.evaluate("kuhn", [Always(0), Always(1)], 100)
    assert (result.distinct_games, result.opening_moves, result.repeated) == (None, 0, [])


def test_an_executor_plays_the_same_openings():
    with arena.executor(jobs=0) as executor:
        apart = arena.evaluate(BOARD, [LOW, CENTRE], 60, executor=executor)
    assert apart == arena.evaluate(BOARD, [LOW, CENTRE], 60)


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("kuhn", {"opening_moves": 1}, "has chance"),
        ("gym:CliffWalking-v1", {"opening_moves": 1}, "no rival"),
        (BOARD, {"opening_moves": 9}, "most games .* are over"),
        (BOARD, {"opening_moves": -1}, "opening_moves must be"),
        (BOARD, {"opening_moves": 1, "exact": True}, "usual start"),
    ],
)
def test_openings_that_cannot_work_are_refused(game, options, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.evaluate(game, ["random", "random"], **options)
