"""What is special to a game reaches generic code through its hooks, which are optional."""

import pickle
from dataclasses import replace
from pkgutil import resolve_name

import pytest

import arena
from arena.games.catalog import find_game
from arena.games.game import exploiter_class, hooks_of
from arena.games.registry import GAMES
from arena.play.ui import ui_of
from arena.play.ui.base import GameUI


class Own:
    """A user's `Game`, of no class of arena's. Its `hooks` mean something else."""

    hooks = ("before", "after")

    def __init__(self):
        game = find_game("limit-holdem")
        self.spec, self.open, self.bots, self.tree = game.spec, game.open, game.bots, game.tree


@pytest.mark.parametrize("name", [*filter(GAMES.is_built_in, GAMES.names()), "rlcard:uno"])
def test_every_hook_names_a_class_and_goes_with_a_copy_for_a_worker(name):
    game = find_game(name)
    hooks = hooks_of(pickle.loads(pickle.dumps(game)))
    assert hooks == hooks_of(game)
    assert (type(ui_of(game)) is GameUI) == (name == "maze")
    paths = filter(None, (hooks.ui, hooks.luck, hooks.history_writer))
    for kind in (*map(resolve_name, paths), *map(exploiter_class, hooks.exploiters)):
        assert isinstance(kind, type)


def test_a_users_own_game_needs_no_hooks():
    assert type(ui_of(Own())) is GameUI
    assert arena.evaluate(Own(), ["call", "random"], 20).deals == 10
    with pytest.raises(arena.ArenaError, match="no format for hand histories"):
        arena.evaluate(Own(), ["call", "random"], 20, hands="hands.phhs")
    with pytest.raises(arena.ArenaError, match="Local best response needs"):
        arena.exploit(Own(), "call", method="lbr")


def test_a_users_own_game_that_names_no_learner_gets_the_default():
    game = Own()
    game.spec = replace(game.spec, learner="", tuned={})
    quick = {"train.evaluations": 1, "train.evaluation_games": 8}
    run = arena.train(game, games=20, settings=quick, progress=False)
    assert run.policy.origin["learner"] == "mmd"  # for so small a budget


def test_local_best_response_is_offered_heads_up_only():
    with pytest.raises(arena.ArenaError, match="needs heads-up hold'em"):
        arena.exploit("limit-holdem(players=3)", "call", method="lbr")
