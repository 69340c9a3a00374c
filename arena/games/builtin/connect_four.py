"""Connect Four on bitboards, with OpenSpiel's actions. Row 0 is the lowest."""

from itertools import product
from typing import Any

import numpy as np

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.builtin.bitboards import as_rows, bitboard, mark_cells
from arena.games.engines.compiled.chance import Chance
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets

ROWS, COLUMNS = 6, 7
OWN, RIVAL, OWN_THREATS, RIVAL_THREATS, OPEN, PLANES = range(6)
BOARD = bitboard(product(range(ROWS), range(COLUMNS)))
BOTTOM = bitboard(product([0], range(COLUMNS)))
FIRST_COLUMN = bitboard(product(range(ROWS), [0]))
_STEPS = (1, 7, 8, 9)  # along each line. The eighth column stays empty, so no line wraps around.
_CENTRE = (1.0, 2.0, 4.0, 8.0, 4.0, 2.0, 1.0)

TABLE = np.dtype([("discs", np.int64, 2), ("last", np.int64), ("player", np.int8)], align=True)
"""`last` is the bit of the latest disc."""


def deal(table: Table, chance: Chance) -> None:
    pass


def open_cells(table: Table) -> int:
    """Where a disc would land."""
    taken = table.discs[0] | table.discs[1]
    return (taken << 8 | BOTTOM) & BOARD & ~taken


def legal(table: Table, mask: np.ndarray) -> None:
    top = (table.discs[0] | table.discs[1]) >> 8 * (ROWS - 1)
    for column in range(COLUMNS):
        mask[column] = not top >> column & 1


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    seat = table.player
    table.last = open_cells(table) & FIRST_COLUMN << action
    table.discs[seat] |= table.last
    if lines(table.discs[seat]):
        rewards[seat], rewards[1 - seat], table.player = 1, -1, OVER
    else:
        table.player = 1 - seat if open_cells(table) else OVER


def lines(discs: int) -> int:
    """The discs that lie in a line of four."""
    found = 0
    for step in _STEPS:
        pairs = discs & discs >> step
        starts = pairs & pairs >> 2 * step
        starts |= starts << step
        found |= starts | starts << 2 * step
    return found


def threats(discs: int) -> int:
    """The cells, taken or not, at which one more disc would make four."""
    found = 0
    for step in _STEPS:
        behind, ahead = discs << step & discs << 2 * step, discs >> step & discs >> 2 * step
        found |= behind & (discs << 3 * step | discs >> step)
        found |= ahead & (discs >> 3 * step | discs << step)
    return found


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    own, rival = table.discs[seat], table.discs[1 - seat]
    empty = BOARD & ~(own | rival)
    mark_cells(own, obs[OWN])
    mark_cells(rival, obs[RIVAL])
    mark_cells(threats(own) & empty, obs[OWN_THREATS])
    mark_cells(threats(rival) & empty, obs[RIVAL_THREATS])
    mark_cells(open_cells(table), obs[OPEN])


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """Win; or else block; or else avoid the cell under a rival's threat, and favour the centre."""
    best = -1
    for column in range(COLUMNS):
        if legal[column]:
            row = obs[OPEN, :, column].argmax()
            safe = row == ROWS - 1 or not obs[RIVAL_THREATS, row + 1, column]
            rank = 3 if obs[OWN_THREATS, row, column] else 1 if safe else 0
            rank = max(rank, 2 if obs[RIVAL_THREATS, row, column] else 0)
            if rank > best:
                weights[:], best = 0, rank
            weights[column] = _CENTRE[column] * (rank == best)


def view(table: Table, seat: int) -> dict[str, Any]:
    line = lines(int(table.discs[0])) | lines(int(table.discs[1]))
    return {
        "seat": seat,
        "board": as_rows(table.discs, ROWS, COLUMNS),
        "last": list(divmod(int(table.last).bit_length() - 1, 8)) if table.last else None,
        "line": [list(divmod(cell, 8)) for cell in range(8 * ROWS) if line >> cell & 1],
    }


def connect_four() -> CompiledGame:
    """Connect Four: drop discs into seven columns, and be the first with four in a line."""
    cells = np.arange(PLANES * ROWS * COLUMNS).reshape(PLANES, ROWS, COLUMNS)
    spec = GameSpec(
        name="connect-four",
        seats=2,
        actions=tuple(str(column + 1) for column in range(COLUMNS)),
        obs_shape=cells.shape,
        observation="each side's discs and threats, and the open cells",
        obs_shows_seat=False,
        payoff_range=(-1, 1),
        payoff_unit="wins",
        open_moves=True,
        perfect_information=True,
        symmetries=[(cells[:, :, ::-1], np.arange(COLUMNS)[::-1])],
        **presets.connect_four(),
    )
    return CompiledGame(
        spec,
        TABLE,
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        bots={"rule": rule},
        view=view,
        has_tree=False,
        hooks=GameHooks(ui="arena.play.ui.boards:ConnectFourUI", hides_moves=False),
    )
