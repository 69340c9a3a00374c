"""Discounted CFR (Brown and Sandholm 2019) over a public tree, with a vector over each range."""

import math
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np

from arena.core.code.vectors import LANES, aligned
from arena.poker.ranges import COMBOS, facing
from arena.poker.solver.layout import Hands, Street, padded
from arena.poker.solver.locks import NodeLock
from arena.poker.solver.passes import (
    DOWN,
    EVALUATE,
    LEARN,
    RESPOND,
    UP,
    Pass,
    Rows,
    Tables,
    average_strategy,
    walk,
)
from arena.poker.solver.runouts import Board
from arena.poker.solver.tree import Node

# The paper has 1.5, 0.5 and 2. On turns and rivers these need 30% fewer iterations.
_ALPHA, _KEEP_NEGATIVE, _GAMMA = 1.5, 0.25, 6
_RIVERS_A_TASK = 3  # in a turn spot. It fixes the order of a sum, so the cores have no say in it.
_COUNTING = np.arange(padded(len(COMBOS)), dtype=np.int32)
_STORAGE = {16: np.uint16, 32: np.float32}


def table_shapes(streets: list[Street], boards: list[list[Board]]) -> list[list[tuple[int, int]]]:
    """By street and seat: of the regrets, and again of the averages."""
    return [
        [
            (len(dealt) * int(slots), padded(max(len(board.combos[seat]) for board in dealt)))
            for seat, slots in enumerate(street.forest.slots)
        ]
        for street, dealt in zip(streets, boards, strict=True)
    ]


class RangeCFR:
    """Values are in starting pots. `weights` are [seats, combos], with 1 as each seat's largest."""

    def __init__(
        self,
        streets: list[Street],
        boards: list[list[Board]],
        hands: list[Hands],
        weights: np.ndarray,
        bits: int = 32,
        locks: Sequence[NodeLock] = (),
    ) -> None:
        self.streets, self.boards, self.hands = streets, boards, hands
        self.weights, self.iterations = weights.astype(np.float32), 0
        self._scales = [1 / float(each.sum()) for each in self.weights[::-1]]
        self._map: Any = map
        self._of_thread = threading.local()
        self._widths = [padded(int(each.counts.max()) + 1) for each in hands]
        self.tables = []
        for street, shapes in enumerate(table_shapes(streets, boards)):
            regrets, averages = (
                (np.zeros(shapes[0], _STORAGE[bits]), np.zeros(shapes[1], _STORAGE[bits]))
                for _ in range(2)
            )
            own = [lock for lock in locks if lock.node.street == street]
            self.tables.append(Tables(regrets, averages, *self._locks(street, own)))

    @contextmanager
    def on_threads(self, count: int) -> Iterator[None]:
        """They share out the boards of the second street. No result depends on their number."""
        with ThreadPoolExecutor(count) as pool:
            self._map = pool.map if count > 1 else map
            try:
                yield
            finally:
                self._map = map

    @property
    def weight(self) -> float:
        """Of the next iteration, in the averages."""
        return 1 - (self.iterations / (self.iterations + 1)) ** _GAMMA

    def iterate(self) -> list[np.ndarray]:
        """One update of each seat, in turn. It gives each one's `values` as they then were."""
        keep_positive = self.iterations**_ALPHA / (self.iterations**_ALPHA + 1)
        values = [
            self.values(Pass(seat, LEARN, scale, keep_positive, _KEEP_NEGATIVE, self.weight))
            for seat, scale in enumerate(self._scales)
        ]
        self.iterations += 1
        return values

    def values(self, how: Pass) -> np.ndarray:
        """By combination: the seat's counterfactual values at the root."""
        leaving = np.zeros((1, len(COMBOS)), np.float32)
        self._visit(how, self.boards[0][0], self.weights, leaving)
        return leaving[0]

    def mean_value(self, seat: int, best_response: bool = False) -> float:
        """Against the rival's average strategy."""
        own, values = (
            self.weights[seat],
            self.values(Pass(seat, RESPOND if best_response else EVALUATE)),
        )
        return float(own.astype(float) @ values / (own @ facing(self.weights[1 - seat])))

    def strategy(self, node: Node, board: Board) -> np.ndarray:
        """[actions, combos]: the average. It is 0 for hands that the seat cannot hold."""
        street, combos = self.streets[node.street], board.combos[node.kind]
        chances = aligned(len(node.children), self._widths[node.street])
        place = street.place_of(node)
        average_strategy(street.forest, self.tables[node.street], board.place, place, chances)
        return _by_combo(chances, combos)

    def set_strategy(self, seat: int, board: Board, chances: np.ndarray) -> None:
        """Its averages in 32 bits, from [slots, combos]: a row for each action of each of its
        nodes on that street, in the order of the street's `places`."""
        table = self.tables[board.street].averages[seat]
        combos, first = board.combos[seat], board.place * len(chances)
        table[first : first + len(chances), : len(combos)] = chances[:, combos]

    def values_after(self, how: Pass, root: Node, board: Board, reach: np.ndarray) -> np.ndarray:
        """[rows, combos]: the values of the nodes that a street's root leads to on that street.

        The rival plays its average, and comes to the root with this `reach`.
        """
        seat = how.seat
        part, unit = self.streets[root.street].places[root][0], reach.max() or 1
        before = reach[board.parent.combos[1 - seat]] if board.parent else reach
        height = self.streets[root.street - 1].height if board.parent else 2
        entering = np.tile((before / unit).astype(np.float32), (height, 1))
        unused = np.zeros((height, len(COMBOS)), np.float32)
        rows = self._visit(how, board, entering, unused, (part, part + 1))
        bounds = self.streets[root.street].forest.parts[part]
        return unit * _by_combo(rows.values[: bounds["last"] - bounds["first"]], board.combos[seat])

    def _visit(
        self,
        how: Pass,
        board: Board,
        entering: np.ndarray,
        leaving: np.ndarray,
        parts: tuple[int, int] | None = None,
        count: int = 1,
        shared: bool = True,
    ) -> Rows:
        """Walk a board and all that can follow it. On the river, so many boards from this on."""
        street = board.street
        forest, rows = self.streets[street].forest, self._rows(street)
        same = forest, self.hands[street], self.tables[street], rows, how
        where = (board.place, board.place + count), parts or (0, len(forest.parts))
        if not board.children:
            walk(*same, DOWN | UP, *where, entering, leaving)
            return rows
        walk(*same, DOWN, *where, entering, leaving)
        exits, twins = self.streets[street].exits, board.twins[how.seat]
        to_river = not board.children[0].children
        each = (_RIVERS_A_TASK if shared else len(board.children)) if to_river else 1

        def visit_from(first: int) -> np.ndarray:
            gathered = np.zeros((len(exits), rows.values.shape[1]), np.float32)
            more = min(each, len(board.children) - first)
            self._visit(how, board.children[first], rows.reach, gathered, None, more, False)
            return gathered

        tasks = range(0, len(board.children), each)
        total: Any = sum((self._map if shared else map)(visit_from, tasks))
        left = 52 - len(board.cards) - 4  # cards that can come, whatever the two hands are
        ways = math.comb(left, len(board.children[0].cards) - len(board.cards))
        rows.values[exits] = 0
        rows.values[exits, : twins.shape[1]] = total[:, twins].mean(axis=1) / ways
        walk(*same, UP, *where, entering, leaving)
        return rows

    def _rows(self, street: int) -> Rows:
        """Each thread keeps its own, since fresh memory costs more than a small walk."""
        kept = vars(self._of_thread).setdefault("rows", {})
        if street not in kept:
            height, width = self.streets[street].height, self._widths[street]
            by_hand = aligned(width, LANES), aligned(width, LANES), aligned(52, LANES)
            kept[street] = Rows(aligned(height, width), aligned(height, width), *by_hand, _COUNTING)
        return kept[street]

    def _locks(self, at: int, locks: list[NodeLock]) -> tuple[np.ndarray, np.ndarray]:
        street, width = self.streets[at], self._widths[at]
        locked = np.zeros((len(self.boards[at]), len(street.forest.nodes)), np.int32)
        blocks, row = [np.zeros((1, width), np.float32)], 1
        for lock in locks:
            chances = np.vstack([lock.chances, np.maximum(0, 1 - lock.chances.sum(axis=0))])
            for board in filter(lock.holds_on, self.boards[at]):
                combos = board.combos[lock.node.kind]
                blocks.append(np.zeros((len(chances), width), np.float32))
                blocks[-1][:, : len(combos)] = chances[:, combos]
                locked[board.place, street.place_of(lock.node)], row = row, row + len(chances)
        return locked, np.vstack(blocks)


def _by_combo(rows: np.ndarray, combos: np.ndarray) -> np.ndarray:
    spread = np.zeros((len(rows), len(COMBOS)))
    spread[:, combos] = rows[:, : len(combos)]
    return spread
