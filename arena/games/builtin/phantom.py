"""Phantom Tic-Tac-Toe and Dark Hex, with OpenSpiel's actions and information-state tensors.

A seat sees a rival's stone only by trying its cell. A set of cells is a number with a bit for each.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field, StrictBool

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.engines.compiled.chance import Chance, draw
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import NAMED_IF_SET, GameHooks
from arena.games.presets import builtin as presets

MOST_CELLS = 9
NOUGHTS = 0
"""The `goal` of tic-tac-toe. That of Hex is the size of its board."""
_LINES = 0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124
_HEX_STATES, _HEX_EMPTY = 9, 4  # of a cell in OpenSpiel's tensor, which uses only three of them
_NEIGHBOURS = (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0)

TABLE = np.dtype(
    [
        ("stones", np.int16, 2),
        ("player", np.int8),
        ("goal", np.int8),
        ("cells", np.int8),
        ("abrupt", np.int8),
        ("tried", np.int8, (2, MOST_CELLS)),  # each seat's cells in order, from 1; and then zeros
    ]
)
Abrupt = Annotated[StrictBool, Field(description="A seat that tries a taken cell loses its turn.")]


def _connects(size: int, seat: int, stones: int) -> bool:
    """The first seat joins the top and the bottom, and the second the two sides."""
    own = {divmod(cell, size) for cell in range(size * size) if stones >> cell & 1}
    reached = {cell for cell in own if cell[seat] == 0}
    for _ in own:
        reached |= own & {(row + up, at + by) for row, at in reached for up, by in _NEIGHBOURS}
    return any(cell[seat] == size - 1 for cell in reached)


def _wins() -> np.ndarray:
    """[goal, seat, stones]"""
    wins, sets = np.zeros((4, 2, 2**MOST_CELLS), np.int8), range(2**MOST_CELLS)
    wins[NOUGHTS] = [any(stones & line == line for line in _LINES) for stones in sets]
    for size in 2, 3:
        wins[size] = [list(map(partial(_connects, size, seat), sets)) for seat in range(2)]
    return wins


WINS = _wins()


def deal(table: Table, chance: Chance) -> None:
    pass


def tried_by(table: Table, seat: int) -> int:
    cells = 0
    for turn in range(MOST_CELLS):
        cells |= 1 << np.int64(table.tried[seat, turn]) >> 1  # type: ignore[assignment]
    return cells


def legal(table: Table, mask: np.ndarray) -> None:
    tried = tried_by(table, table.player)
    for cell in range(len(mask)):
        mask[cell] = not tried >> cell & 1


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    seat = table.player
    if _try(table, action):
        rewards[seat], rewards[1 - seat] = 1, -1


def _try(table: Table, cell: int) -> bool:
    """Whether that wins."""
    seat, turn, taken = table.player, 0, table.stones[0] | table.stones[1]
    while table.tried[seat, turn]:
        turn += 1
    table.tried[seat, turn] = cell + 1
    if taken >> cell & 1:
        table.player = 1 - seat if table.abrupt else seat
        return False
    table.stones[seat] |= 1 << cell
    has_won = WINS[table.goal, seat, table.stones[seat]] > 0
    table.player = OVER if has_won or taken | 1 << cell == (1 << table.cells) - 1 else 1 - seat
    return has_won


def resample(table: Table, seat: int, chance: Chance) -> None:
    """Replay the seat's own tries against a random rival, until each goes as it did."""
    own, order = table.stones[seat], 0
    for turn in range(MOST_CELLS):
        order |= np.int64(table.tried[seat, turn]) << 4 * turn  # type: ignore[assignment]
    while not _replays(table, seat, own, order, chance):
        pass


def _replays(table: Table, seat: int, own: int, order: int, chance: Chance) -> bool:
    """`order` has four bits for each try."""
    table.stones[:], table.tried[:], table.player = 0, 0, 0
    while table.player != OVER and (order or table.player != seat):
        if table.player == seat:
            cell, order = (order & 15) - 1, order >> 4
            if not (own | table.stones[1 - seat]) >> cell & 1:
                return False
        else:
            cell = draw(chance, table.cells)
            if (own & ~table.stones[seat]) >> cell & 1:  # the seat will find that cell empty
                return False
            if tried_by(table, 1 - seat) >> cell & 1:
                continue
        _try(table, cell)
    return table.player == seat


def _owner(table: Table, seat: int, tried: int, cell: int) -> int:
    """As far as the seat knows; or -1."""
    return (seat if table.stones[seat] >> cell & 1 else 1 - seat) if tried >> cell & 1 else -1


def observe_noughts(table: Table, seat: int, obs: np.ndarray) -> None:
    tried = tried_by(table, seat)
    for cell in range(MOST_CELLS):
        owner = _owner(table, seat, tried, cell)
        obs[MOST_CELLS * (0 if owner < 0 else 2 - owner) + cell] = 1
    _show_tries(table, seat, obs)


def observe_hex(table: Table, seat: int, obs: np.ndarray) -> None:
    tried = tried_by(table, seat)
    for cell in range(table.cells):
        owner = _owner(table, seat, tried, cell)
        obs[_HEX_STATES * cell + _HEX_EMPTY + (0 if owner < 0 else 1 - 2 * owner)] = 1
    _show_tries(table, seat, obs)


def _show_tries(table: Table, seat: int, obs: np.ndarray) -> None:
    cells = np.int64(table.cells)
    for turn in range(cells):
        if table.tried[seat, turn]:
            obs[len(obs) - (cells - turn) * cells + table.tried[seat, turn] - 1] = 1


def tables_seen(game: CompiledGame, obs: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """For each observation: a table that has its seat's own stones and tries, to be resampled."""
    tables, rows = game.blank.repeat(len(obs)), np.arange(len(obs))
    cells = len(game.spec.actions)
    board, tries = np.split(obs, [obs.shape[1] - cells * cells], axis=1)
    if game.blank["goal"] == NOUGHTS:
        own = board.reshape(len(obs), -1, cells)[rows, 2 - seats]
    else:
        own = board.reshape(len(obs), cells, -1)[rows, :, _HEX_EMPTY + 1 - 2 * seats]
    tables["player"], tables["stones"][rows, seats] = seats, own @ 2 ** np.arange(cells)
    tables["tried"][rows, seats, :cells] = tries.reshape(-1, cells, cells) @ np.arange(1, cells + 1)
    return tables


def view(table: Table, seat: int) -> dict[str, Any]:
    size, tried = math.isqrt(table.cells), [int(cell) - 1 for cell in table.tried[seat] if cell]
    known = int(table.stones.sum()) if table.player == OVER else int(tried_by(table, seat))
    marks = ["xo."[_owner(table, seat, known, cell)] for cell in range(size * size)]
    board = ["".join(marks[row * size :][:size]) for row in range(size)]
    return {"seat": seat, "board": board, "tried": tried}


def phantom_ttt(abrupt: Abrupt = False) -> CompiledGame:
    """Phantom Tic-Tac-Toe: three in a row, against a rival whose marks are hidden."""
    return _game(f"phantom-ttt(abrupt={abrupt})", NOUGHTS, 3, abrupt, 3, observe_noughts)


def dark_hex(
    abrupt: Abrupt = False,
    size: Annotated[int, Field(ge=2, le=3, description="Of the board: 2 or 3."), NAMED_IF_SET] = 3,
) -> CompiledGame:
    """Dark Hex: join your two sides of the board, against a rival whose stones are hidden."""
    name = f"dark-hex(abrupt={abrupt}{f',size={size}' * (size != 3)})"
    return _game(name, size, size, abrupt, _HEX_STATES, observe_hex)


def _game(
    name: str, goal: int, size: int, abrupt: bool, states: int, observe: Callable[..., None]
) -> CompiledGame:
    """The observation has `states` flags for each cell, and then the tries."""
    cells, ui = size * size, "PhantomUI" if goal == NOUGHTS else "DarkHexUI"
    spec = GameSpec(
        name=name,
        seats=2,
        actions=tuple(f"{'abc'[cell % size]}{cell // size + 1}" for cell in range(cells)),
        obs_shape=((states + cells) * cells,),
        observation="the cells that the seat has tried, in order, and who holds them",
        obs_shows_seat=False,
        payoff_range=(-1, 1),
        payoff_unit="wins",
        **presets.phantom_game(),
    )
    return CompiledGame(
        spec,
        TABLE,
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        resample=resample,
        start={"goal": goal, "cells": cells, "abrupt": abrupt},
        view=view,
        has_tree=size < 3,
        own_history="tried",
        hooks=GameHooks(ui=f"arena.play.ui.boards:{ui}", hides_moves=True),
    )
