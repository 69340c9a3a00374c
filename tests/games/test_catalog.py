from http import HTTPMethod
from pathlib import Path

import numpy as np
import pytest
from toys import walk

import arena
from arena.games.catalog import find_game
from arena.games.registry import GAMES, options_of


@pytest.mark.parametrize(
    "typed", ["leduc", " leduc ", "leduc()", "leduc(players=2)", "leduc ( players = 2, )"]
)
def test_names_are_canonical(typed):
    assert arena.make(typed, tables=1).spec.name == "leduc(players=2)"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("ledcu", "Did you mean 'leduc'"),
        ("LEDUC", "Did you mean 'leduc'"),
        ("leduc(player=3)", "Did you mean 'players'"),
        ("leduc(players=1)", "greater than or equal to 2"),
        ("kuhn(players=11)", "less than or equal to 10"),
        ("leduc(players=2.5)", "cannot be 2.5"),
        ("leduc(players=true)", "should be a number"),
        ("leduc(3)", "Cannot read the options"),
        ("leduc(players=3", "Cannot read the options"),
        ("leduc(players=2,players=3)", "Write each once"),
        ("leduc(players=len('ab'))", "cannot be .len"),  # a call is text, and is never run
        ("leduc(players=1+1)", "Cannot read the options"),
        ("leduc(" + "[" * 2000, "limit of 1000 characters"),
        (3, "neither a game nor"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(typed, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.make(typed)


@pytest.mark.parametrize("game", GAMES.names())
def test_true_is_no_number_in_any_option(game):
    for key, field in options_of(game).model_fields.items():
        for value in () if isinstance(field.default, bool) else ("true", "[1,true]"):
            with pytest.raises(arena.ArenaError, match=f"{key} cannot be"):
                find_game(f"{game}({key}={value})")


def test_a_registered_function_gives_its_parameters_as_options():
    def stroll(length: int = 3, move_limit: int = 50, *more, **others):
        return walk(length, move_limit)

    arena.register("game", "stroll", stroll)
    env = arena.make("stroll(move_limit=9)", tables=1)
    assert env.spec.name == "stroll(length=3,move_limit=9)"
    assert arena.make(env.spec.name, tables=1).spec == env.spec


def test_a_name_with_a_choice_or_a_path_reads_back():
    given = []

    def stroll(way: HTTPMethod = HTTPMethod.GET, map: Path = Path("a")):
        given.append((way, map))
        return walk()

    arena.register("game", "stroll", stroll)
    name = find_game(find_game("stroll(way=PUT)").spec.name).spec.name
    assert name == "stroll(map='a',way='PUT')" and given == [(HTTPMethod.PUT, Path("a"))] * 2


@pytest.mark.parametrize(("kind", "cause"), [(np.ndarray, "ndarray"), ("Deck", "'Deck' is not")])
def test_an_option_of_a_type_that_no_name_can_hold_is_refused(kind, cause):
    def stroll(deck: kind = None):
        return walk()

    arena.register("game", "stroll", stroll)
    with pytest.raises(arena.ArenaError, match=f"cannot be checked: .*{cause}"):
        find_game("stroll")


@pytest.mark.parametrize(
    ("kind", "name", "thing", "message"),
    [
        ("game", "leduc", walk, "built-in"),
        ("game", "a b", walk, "cannot name"),
        ("game", "x", 3, "neither a game"),
        ("gmae", "x", walk, "Did you mean 'game'"),
        ("learner", "x", dict, "A learner is a class with"),
        ("policy", "x", "random", "not an instance"),
    ],
)
def test_a_bad_registration_is_refused(kind, name, thing, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.register(kind, name, thing)


def test_a_spec_takes_the_form_that_its_files_read_back():
    loose = {"actions": range(2), "obs_shape": 2, "obs_dtype": np.uint8}
    run = arena.train(walk(spec=loose), games=50, progress=False)
    spec = arena.load(run.path).spec
    assert (spec.actions, spec.obs_shape, spec.obs_dtype) == (("0", "1"), (2,), "uint8")


@pytest.mark.parametrize("bad", [{"rules_version": "1.1"}, {"obs_dtype": "bytes8"}, {"seats": 1.5}])
def test_an_impossible_spec_is_refused_at_once(bad):
    with pytest.raises(arena.ArenaError, match=next(iter(bad))):
        walk(spec=bad)
