"""`arena.table`."""

import copy
import random

import pyspiel
import pytest

import arena

GAMES = ["leduc", "nolimit-holdem", "connect-four", "doudizhu", "blackjack", "openspiel:goofspiel"]


def seen(game):
    views = [game.view(seat) for seat in range(game.spec.seats)]
    return game.player, game.legal, game.payoffs, views


@pytest.mark.parametrize("name", GAMES)
def test_each_legal_name_plays_and_a_copy_goes_its_own_way(name):
    game, rng = arena.table(name, seed=1), random.Random(0)
    while not game.over:
        before, twin = seen(game), game.copy()
        assert list(game.ask("random").probabilities) == game.legal
        twin.play(move := rng.choice(game.legal))
        assert seen(game) == before
        game.play(move)
        assert seen(game) == seen(twin)
    assert (game.player, game.legal) == (arena.OVER, [])
    assert seen(copy.deepcopy(game)) == seen(game) and "over" in repr(game)
    assert not game.spec.zero_sum or game.spec.seats == 1 or sum(game.payoffs) == 0


def test_it_keeps_step_with_openspiel():
    game, rng = arena.table("connect-four"), random.Random(0)
    state = pyspiel.load_game("connect_four").new_initial_state()
    while not state.is_terminal():
        assert game.player == state.current_player()
        assert game.legal == [str(1 + action) for action in state.legal_actions()]
        game.play(action := rng.choice(state.legal_actions()))
        state.apply_action(action)
    assert game.over and game.payoffs == state.returns()


@pytest.mark.parametrize(
    "move", ["fold", "dance", "", 0, 7, -1, 1.0, True, None, "x" * 10**6], ids=range(10)
)
def test_an_illegal_move_names_the_legal_ones_and_changes_nothing(move):
    game = arena.table("leduc")
    before = seen(game)
    with pytest.raises(arena.IllegalAction, match="may play call or raise"):
        game.play(move)
    assert seen(game) == before


def test_a_finished_game_takes_no_move_and_no_question():
    game = arena.table("leduc")
    for move in ("bet", "fold"):
        game.play(move)
    assert game.payoffs == [1, -1]
    for call in (game.play, game.ask, game.choose):
        with pytest.raises(arena.ArenaError, match="is over"):
            call("random")


def test_an_exact_raise_is_played_and_copied():
    game = arena.table("nolimit-holdem")
    with pytest.raises(arena.IllegalAction, match=r"goes to 4 up to 200.*may play fold"):
        game.play("raise to 3")
    game.play("raise to 7")
    assert game.copy().view(game.player)["to_call"] == 5


def test_advice_is_that_of_ask_and_a_view_is_a_copy_without_the_rivals_cards():
    game = arena.table("nolimit-holdem", seed=4)
    game.play("call")
    own, other = (game.view(seat)["cards"] for seat in (game.player, 1 - game.player))
    assert game.ask("rule") == arena.ask("nolimit-holdem", "rule", own, history="call")
    assert not any(card in str(game.view(game.player)) for card in other)
    game.view(game.player)["cards"].clear()
    assert game.view(game.player)["cards"] == own and "You" in game.describe(0)


def test_the_seed_fixes_the_cards_and_the_choices():
    def played(seed):
        game, moves = arena.table("uno", seed), []
        while not game.over and len(moves) < 12:
            moves.append(game.choose("random"))
            game.play(moves[-1])
        return moves, game.view(0)

    assert played(1) == played(1) != played(2) and played(None) != played(None)


def test_a_search_chooses_its_best_move():
    game = arena.table("connect-four")
    for move in "121212":
        game.play(move)
    assert game.choose("mcts(simulations=50)") == "1"
