import numpy as np
import pytest
from toys import walk

import arena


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


def test_a_registered_function_gives_its_parameters_as_options():
    def stroll(length: int = 3, move_limit: int = 50):
        return walk(length, move_limit)

    arena.register("game", "stroll", stroll)
    env = arena.make("stroll(move_limit=9)", tables=1)
    assert env.spec.name == "stroll(length=3,move_limit=9)"
    assert arena.make(env.spec.name, tables=1).spec == env.spec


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
