"""Finding an observation that shows more than the seat's view.

In a large game no two random deals give a seat the same view. So each game gets a twin that
differs in one card or one move, and both are played with the same actions. Where a seat's view
is the same in both, its observation and its legal actions must be too.
"""

import json
from contextlib import closing
from typing import Any

import numpy as np

from arena.core.code.bytecode import is_arenas
from arena.core.ragged import allows
from arena.core.sampling import uniform_actions
from arena.core.step import IDLE, OVER
from arena.core.streams import stream
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.python.game import PythonGame
from arena.games.engines.python.redrawing import deal_perturbed
from arena.games.engines.python.table import PythonTable
from arena.games.game import Game

_MOST_MOVES = 150
_MOST_TWINS = 10_000
# The shares of a twin's draws and of its moves that differ. A deal takes from 2 to 200 draws.
_CHANGES = ((1 / 4, 0), (1 / 16, 0), (1 / 64, 0), (0, 1 / 16))


def find_leak(game: Game, games: int, seed: int) -> str | None:
    """A message about the first leak that is found. Only a game with its own `view` is checked."""
    rng, twins = stream(seed, "leaks"), min(3 * games, _MOST_TWINS)
    if isinstance(game, CompiledGame) and game.view:
        found = (_compiled_leak(game, twins, draws, moves, rng) for draws, moves in _CHANGES)
    elif isinstance(game, PythonGame):
        found = (_python_leak(game, twins, draws, moves, rng) for draws, moves in _CHANGES)
    else:
        return None
    return next(filter(None, found), None)


def view_as_text(view: Any) -> str:
    return json.dumps(view, default=lambda part: getattr(part, "tolist", part.__repr__)())


def leak_message(seat: int, view: str, of_obs: bool) -> str:
    if of_obs:
        return (
            f"seat {seat} has two different observations for the view {view}. Either the "
            "observation shows something hidden, or the view leaves something out"
        )
    return (
        f"seat {seat} has two different sets of legal actions for the view {view}. "
        "They may depend only on what the seat knows"
    )


def differing_cells(obs: Any, other: Any) -> str:
    """The first few, in words."""
    places = np.argwhere(np.asarray(obs) != np.asarray(other))[:4].tolist()
    return ", ".join(f"obs{place}" for place in places)


def _described(seat: int, view: str, obs: Any, other: Any) -> str:
    cells = differing_cells(obs, other)
    return leak_message(seat, view, bool(cells)) + (f". They differ in {cells}" if cells else "")


def _compiled_leak(
    game: CompiledGame, twins: int, draws: float, moves: float, rng: np.random.Generator
) -> str | None:
    seed, rows, idle = int(rng.integers(2**31)), np.arange(twins), np.full(twins, IDLE)
    one, two = game.open(twins, seed), game.open(twins, seed)
    two.redraw(draws)
    first, second = one.deal(rows), two.deal(rows)
    unaware = np.ones((twins, game.spec.seats), bool)  # seats whose views agree in both games
    for _ in range(_MOST_MOVES):
        unaware &= ((first.player == second.player) & (first.game != IDLE))[:, None]
        if not unaware.any():
            break
        differs = (first.obs != second.obs).reshape(twins, -1).any(axis=1)
        differs |= (first.legal != second.legal).any(axis=1)
        for table in np.flatnonzero(differs & unaware[rows, first.player]).tolist():
            seat = int(first.player[table])
            if (view := view_as_text(one.view(table, seat))) == view_as_text(two.view(table, seat)):
                return _described(seat, view, first.obs[table], second.obs[table])
            unaware[table, seat] = False
        actions = uniform_actions(first.legal, rng)
        same = allows(second.legal, actions) & (rng.random(twins) >= moves)
        others = np.where(same, actions, uniform_actions(second.legal, rng))
        first, second = one.step(actions, idle), two.step(others, idle)
    return None


def _python_leak(
    game: PythonGame, twins: int, draws: float, moves: float, rng: np.random.Generator
) -> str | None:
    with closing(game.make_table()) as one, closing(game.make_table()) as two:
        if type(one).view is PythonTable.view or is_arenas(type(one)):
            return None
        for seed in rng.integers(2**32, size=twins).tolist():
            one.deal(seed)
            if draws:
                deal_perturbed(two, seed, draws, rng)
            else:
                two.deal(seed)
            if found := _played_alike(one, two, game.spec.seats, moves, rng):
                return found
    return None


def _played_alike(
    one: PythonTable, two: PythonTable, seats: int, moves: float, rng: np.random.Generator
) -> str | None:
    aware: set[int] = set()  # the seats whose views have differed between the games
    for _ in range(_MOST_MOVES):
        if (seat := one.player) == OVER or seat != two.player or len(aware) == seats:
            break
        obs, other = np.array(one.observe(seat)), np.array(two.observe(seat))
        legal, allowed = sorted(one.legal()), sorted(two.legal())
        if seat not in aware and (legal != allowed or (obs != other).any()):
            if (view := view_as_text(one.view(seat))) == view_as_text(two.view(seat)):
                return _described(seat, view, obs, other)
            aware.add(seat)
        action = legal[rng.integers(len(legal))]
        if action not in allowed:
            break
        one.act(action)
        two.act(allowed[rng.integers(len(allowed))] if rng.random() < moves else action)
    return None
