"""Buckets of hold'em hands that play alike, for each street. Lower ones are weaker.

They come from exact equities against a random hand. On the river that is the equity itself, and
before it the mean and the spread of the river's. Each is split by the board's texture.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from arena.core.code.kernels import NO_ALLOCATION, code_hash, kernel
from arena.core.storage.cache import cached_array
from arena.games.builtin.holdem.cards import ALL_RANKS, BITS, COUNT
from arena.poker.boards import canonical, canonical_boards, over_boards, ranked
from arena.poker.ranges import CLASS_OF, COMBO_BITS, COMBO_OF, COMBOS, SWAPPED_COMBOS

BUCKETS = 240
_RIVER_TEXTURES, _SPREADS, _TEXTURES = 5, 5, 2
_RIVER_LEVELS, _LEVELS = BUCKETS // _RIVER_TEXTURES - 2, BUCKETS // (_SPREADS * _TEXTURES)
CANNOT_LOSE = _RIVER_LEVELS * _RIVER_TEXTURES
"""From this bucket up on the river: hands that mostly split, and then the nuts."""
_SPREAD_EDGES = np.array([[0.3, 0.39, 0.47, 0.58], [0.2, 0.3, 0.4, 0.53]])  # on the flop and turn
_RIVALS = 990  # hands that a rival may hold on the river


class Buckets(NamedTuple):
    boards: np.ndarray
    """The canonical flops, turns and rivers, in rising order."""
    table: np.ndarray
    """[boards, combos]"""


@kernel(**NO_ALLOCATION)
def bucket_of(buckets: Buckets, first: int, second: int, board: int) -> int:
    """Before the flop, each of the 169 starting hands has its own."""
    if not board:
        return CLASS_OF[COMBO_OF[first, second]]
    row, swap = row_of(buckets.boards, board)
    return buckets.table[row, SWAPPED_COMBOS[swap, COMBO_OF[first, second]]]


def buckets_on(board: tuple[int, ...]) -> np.ndarray:
    """By combination. One that the board blocks has 0."""
    if not board:
        return CLASS_OF
    row, swap = row_of(buckets().boards, int(BITS[list(board)].sum()))
    return buckets().table[row, SWAPPED_COMBOS[swap]]


@kernel(**NO_ALLOCATION)
def row_of(boards: np.ndarray, board: int) -> tuple[int, int]:
    (ordered, swap), row, step = canonical(board), 0, 1 << 17
    while step:
        if row + step < len(boards) and boards[row + step] <= ordered:
            row += step
        step >>= 1
    return row, swap


@cache
def buckets() -> Buckets:
    """They take 200 MB, and are computed on first use."""
    boards = np.sort(np.concatenate([canonical_boards(cards)[0] for cards in (3, 4, 5)]))
    name = f"buckets-{code_hash((_river, _earlier))}"
    return Buckets(boards, cached_array(name, lambda: _computed(boards)))


def _computed(boards: np.ndarray) -> np.ndarray:
    table = np.zeros((len(boards), len(COMBOS)), np.uint8)
    rivers, turns, flops = (canonical_boards(cards)[0] for cards in (5, 4, 3))
    equities = np.zeros((len(rivers), len(COMBOS), 1), np.uint8)
    rows, what = boards.searchsorted(rivers), "Sorting hold'em's hands into buckets, once"
    over_boards(what, len(rivers), lambda at: _river(rivers[at], equities[at], table, rows[at]))

    def street_before(own: np.ndarray, edges: np.ndarray, *later: np.ndarray) -> np.ndarray:
        moments, rows = np.zeros((len(own), len(COMBOS), 2), np.float32), boards.searchsorted(own)
        over_boards(
            what,
            len(own),
            lambda at: _earlier(own[at], moments[at], *later, edges, table, rows[at]),
        )
        return moments

    moments = street_before(turns, _SPREAD_EDGES[1], rivers, equities)
    street_before(flops, _SPREAD_EDGES[0], turns, moments)
    return table


@kernel
def _level(equity: float, levels: int) -> int:
    """They are finer near the top, where the pots are large."""
    cube = equity * equity * equity
    return min(levels - 1, int(levels * (equity + cube * cube) / 2))


@kernel
def _texture(board: int) -> tuple[int, int]:
    """The cards that repeat a rank, and the most cards of one suit."""
    cards = ranks = suited = 0
    for suit in range(4):
        own = board >> 16 * suit & ALL_RANKS
        cards, ranks, suited = cards + COUNT[own], ranks | own, max(suited, COUNT[own])
    return cards - COUNT[ranks], suited


@kernel
def _river(boards: np.ndarray, equities: np.ndarray, table: np.ndarray, rows: np.ndarray) -> None:
    """It also fills in the `equities`, in 255ths."""
    weaker = np.zeros(len(COMBOS), np.int64)
    for at in range(len(boards)):
        (combos, strengths), (repeats, suited) = ranked(boards[at]), _texture(boards[at])
        texture = 4 if repeats > 1 or suited > 3 else 2 * (suited == 3) + repeats
        by_card, first = np.zeros(52, np.int64), 0
        while first < len(combos):
            last = first
            while last < len(combos) and strengths[last] == strengths[first]:
                last += 1
            for combo in combos[first:last]:
                weaker[combo] = first - by_card[COMBOS[combo, 0]] - by_card[COMBOS[combo, 1]]
            for combo in combos[first:last]:
                by_card[COMBOS[combo, 0]] += 1
                by_card[COMBOS[combo, 1]] += 1
            for combo in combos[first:last]:
                not_stronger = last + 1 - by_card[COMBOS[combo, 0]] - by_card[COMBOS[combo, 1]]
                equity = (weaker[combo] + not_stronger) / (2 * _RIVALS)
                level = _level(equity, _RIVER_LEVELS)
                if not_stronger == _RIVALS:
                    level = _RIVER_LEVELS + (equity > 0.75)
                equities[at, combo, 0] = int(255 * equity + 0.5)
                table[rows[at], combo] = level * _RIVER_TEXTURES + texture
            first = last


@kernel
def _earlier(
    boards: np.ndarray,
    moments: np.ndarray,
    later_boards: np.ndarray,
    later: np.ndarray,
    edges: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
) -> None:
    """It also fills in the `moments`: the river equity's mean and mean square, in 255ths.

    `later` has those of the next street; or for the river, the equity alone.
    """
    sums = np.zeros((len(COMBOS), 3))
    for at in range(len(boards)):
        sums[:] = 0
        for bit in BITS[BITS & boards[at] == 0]:
            row, swap = row_of(later_boards, boards[at] | bit)
            for combo in range(len(COMBOS)):
                if not COMBO_BITS[combo] & (boards[at] | bit):
                    given = later[row, SWAPPED_COMBOS[swap, combo]]
                    sums[combo, 0] += 1
                    sums[combo, 1] += given[0]
                    sums[combo, 2] += given[-1] if len(given) > 1 else float(given[0]) * given[0]
        repeats, suited = _texture(boards[at])
        for combo in range(len(COMBOS)):
            if not sums[combo, 0]:
                continue
            mean, square = sums[combo, 1] / sums[combo, 0], sums[combo, 2] / sums[combo, 0]
            moments[at, combo, 0], moments[at, combo, 1] = mean, square
            spread = np.sqrt(max(0.0, square - mean * mean) / max(1.0, mean * (255 - mean)))
            kind = _level(mean / 255, _LEVELS) * _SPREADS + np.searchsorted(edges, spread)
            table[rows[at], combo] = kind * _TEXTURES + (repeats > 0 or suited > 2)
