"""Othello on bitboards, with OpenSpiel's actions. Row 0 is the top one, and seat 0 is black."""

from itertools import product
from typing import Any

import numpy as np

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.builtin.bitboards import as_rows, bitboard, count_cells, mark_cells
from arena.games.engines.compiled.chance import Chance
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets

SIDE, PASS = 8, 64
ACTIONS = (*(f"{column}{row}" for row in range(1, SIDE + 1) for column in "abcdefgh"), "pass")
OWN, RIVAL, OWN_MOVES, RIVAL_MOVES, PLANES = range(5)
START = bitboard([(3, 4), (4, 3)]), bitboard([(3, 3), (4, 4)])
_INNER = range(1, SIDE - 1)
# For each line: the step along it, and the cells that can be turned over, which are not at its end.
_LINES = (
    (1, bitboard(product(range(SIDE), _INNER))),
    (8, bitboard(product(_INNER, range(SIDE)))),
    (7, bitboard(product(_INNER, _INNER))),
    (9, bitboard(product(_INNER, _INNER))),
)
_QUARTER = np.array([[9, -3, 4, 3], [-3, -6, -1, 0], [4, -1, 2, 1], [3, 0, 1, 1]])
_WORTH = np.pad(_QUARTER, (0, SIDE // 2), "symmetric").ravel()  # of each cell, to the rule bot

TABLE = np.dtype(
    [("discs", np.int64, 2), ("moves", np.int64), ("last", np.int8), ("player", np.int8)],
    align=True,
)
"""`moves` are the cells open to the seat to act. `last` is that of the latest disc, or `PASS`."""


def deal(table: Table, chance: Chance) -> None:
    table.moves = moves_of(table.discs[0], table.discs[1])


def lowered(cells: int, step: int) -> int:
    """A shift to the right that does not repeat the top bit."""
    return cells >> step & (1 << 64 - step) - 1


def runs(start: int, through: int, step: int) -> tuple[int, int]:
    """The cells of `through` that join those of `start` without a gap: upward, and downward."""
    up, down = start << step & through, lowered(start, step) & through
    for _ in range(SIDE - 3):
        up, down = up | up << step & through, down | down >> step & through
    return up, down


def moves_of(own: int, rival: int) -> int:
    found = 0
    for step, inner in _LINES:
        up, down = runs(own, rival & inner, step)
        found |= up << step | down >> step
    return found & ~(own | rival)


def legal(table: Table, mask: np.ndarray) -> None:
    for cell in range(PASS):
        mask[cell] = table.moves >> cell & 1
    mask[PASS] = not table.moves


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    seat = table.player
    own, rival = table.discs[seat], table.discs[1 - seat]
    if action != PASS:
        disc, turned = 1 << action, 0
        for step, inner in _LINES:
            up, down = runs(disc, rival & inner, step)
            turned |= (up if up << step & own else 0) | (down if down >> step & own else 0)
        own, rival, table.last = own | disc | turned, rival ^ turned, action
        table.discs[seat], table.discs[1 - seat] = own, rival
    table.player, table.moves = 1 - seat, moves_of(rival, own)
    if not (table.moves or moves_of(own, rival)):
        rewards[seat] = np.sign(count_cells(own) - count_cells(rival))
        rewards[1 - seat], table.player = 0 - rewards[seat], OVER


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    own, rival = table.discs[seat], table.discs[1 - seat]
    mark_cells(own, obs[OWN])
    mark_cells(rival, obs[RIVAL])
    mark_cells(moves_of(own, rival), obs[OWN_MOVES])
    mark_cells(moves_of(rival, own), obs[RIVAL_MOVES])


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """Take a corner, or else an edge; keep away from the cells beside a corner."""
    best = -np.inf
    for cell in range(PASS):
        if legal[cell]:
            best = max(best, _WORTH[cell])
    for cell in range(PASS):
        weights[cell] = _WORTH[cell] == best
    weights[PASS] = 1


def view(table: Table, seat: int) -> dict[str, Any]:
    return {
        "seat": seat,
        "board": as_rows(table.discs, SIDE, SIDE),
        "last": None if table.last == PASS else list(divmod(int(table.last), SIDE)),
    }


def _symmetries() -> list[tuple[np.ndarray, np.ndarray]]:
    cells = np.arange(PLANES * PASS).reshape(PLANES, SIDE, SIDE)
    images = [
        np.rot90(each, turns, (1, 2)) for each in (cells, cells[:, ::-1]) for turns in range(4)
    ]
    return [(image, np.append(image[0], PASS)) for image in images[1:]]


def othello() -> CompiledGame:
    """Othello: enclose the other side's discs to turn them over, and end with more."""
    spec = GameSpec(
        name="othello",
        seats=2,
        actions=ACTIONS,
        obs_shape=(PLANES, SIDE, SIDE),
        observation="each side's discs, and the cells where each could move",
        obs_shows_seat=False,
        seats_alike=True,
        payoff_range=(-1, 1),
        payoff_unit="wins",
        open_moves=True,
        perfect_information=True,
        symmetries=_symmetries(),
        **presets.othello(),
    )
    return CompiledGame(
        spec,
        TABLE,
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        start={"discs": START, "last": PASS},
        bots={"rule": rule},
        view=view,
        has_tree=False,
        hooks=GameHooks(ui="arena.play.ui.boards:OthelloUI", hides_moves=False),
    )
