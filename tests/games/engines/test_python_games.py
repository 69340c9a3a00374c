from pathlib import Path

import numpy as np
import pytest
from python_toys import Guess, guess
from toys import Always

import arena


def test_it_keeps_the_contract_and_is_learned():
    arena.check_game(guess())
    run = arena.train(guess(), "dqn", opponent="random", games=6000, progress=False)
    # Half of a game's 4 moves are the agent's, and it gains half a point on each.
    assert arena.evaluate(guess(), [run.policy, "random"], 4000).standings[0].mean > 0.9


@pytest.mark.parametrize("legal", [np.array([1]), range(1, 2), {1}])
def test_legal_actions_may_come_in_any_collection(legal):
    env = arena.make(guess(type("Kind", (Guess,), {"legal": lambda self: legal})), tables=2)
    assert env.reset().legal.tolist() == [[False, True]] * 2


def test_a_fault_while_games_are_replayed_is_not_blamed_on_the_checkpoint():
    arena.register("game", "coins", guess(fault="raise", switch="switch"))
    arena.train("coins", games=300, out="run", progress=False)
    Path("switch").touch()
    with pytest.raises(arena.ArenaError, match=r"^coins failed. ZeroDivisionError"):
        arena.resume("run", games=100)


def test_the_move_limit_truncates_with_what_each_seat_saw():
    env = arena.make(guess(move_limit=1), tables=4)
    env.reset()
    step = env.step([0] * 4)
    assert step.truncated.all() and not step.terminated.any()
    assert step.final_obs[:, :, [0, 2]].tolist() == [[[0, 1], [1, 1]]] * 4
    assert step.final_legal.tolist() == [[[False, False], [True, True]]] * 4


def test_its_own_bots_are_entrants_also_when_it_is_registered():
    game = arena.PythonGame(guess().spec, Guess, bots={"heads": Always(0)})
    arena.register("game", "coins", game)
    assert arena.evaluate("coins", ["heads"], games=10).standings[0].name == "heads"


def test_chance_that_ignores_the_seed_is_a_breach_unless_declared():
    with pytest.raises(arena.ArenaError, match="went differently"):
        arena.check_game(guess(seeded=False))
    arena.check_game(guess(seeded=False, spec={"replayable": False}))


@pytest.mark.parametrize("declared", [True, False])
def test_games_that_cannot_be_replayed_resume_as_fresh_ones(declared):
    arena.register("game", "coins", guess(seeded=False, spec={"replayable": not declared}))
    arena.train("coins", games=500, out="run", settings={"train.tables": 64}, progress=False)
    with pytest.warns(UserWarning, match="fresh ones"):
        assert arena.resume("run", games=500, progress=False).metrics[-1]["games"] >= 1000


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"act": lambda self, action: 1 / 0}, r"ZeroDivisionError.*test_python_games.py, line"),
        ({"act": lambda self, action: [1]}, "a reward to each seat"),
        ({"act": lambda self, action: 1}, "not iterable"),
        ({"observe": lambda self, seat: 1}, r"the shape \(3,\)"),
        ({"observe": lambda self, seat: np.array([0, 0.5, 0])}, "does not fit into uint8"),
        ({"observe": lambda self, seat: np.array([0, -1, 0])}, "does not fit into uint8"),
        ({"legal": lambda self: [-1]}, "outside 0 to 1"),
        ({"legal": lambda self: [2]}, "outside 0 to 1"),
        ({"observe": lambda self, seat: [1, 2]}, "shape"),
        ({"deal": lambda self, seed: setattr(self, "player", arena.OVER)}, "decided at the deal"),
        ({"act": lambda self, action: setattr(self, "player", 2)}, "none of its seats"),
    ],
)
def test_a_faulty_table_gives_an_error_with_the_cause(changes, message):
    with pytest.raises(arena.ArenaError, match=message):
        env = arena.make(guess(type("Faulty", (Guess,), changes)), tables=2)
        env.reset()
        env.step(np.zeros(2, int))
