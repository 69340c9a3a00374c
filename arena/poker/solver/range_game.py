"""A betting tree over two ranges, with its tables: all that a `Position` reads."""

from decimal import Decimal
from functools import cached_property

import numpy as np

from arena.poker.solver.cfr import RangeCFR
from arena.poker.solver.layout import lay_out
from arena.poker.solver.passes import EVALUATE, Pass
from arena.poker.solver.runouts import Board
from arena.poker.solver.tree import CHANCE, Node

_KEPT_STREETS = 16


class RangeGame:
    def __init__(
        self,
        root: Node,
        weights: np.ndarray,
        cfr: RangeCFR,
        pot: Decimal,
        stack: Decimal,
        chip: Decimal,
    ) -> None:
        """The `pot` is the unit of the values in `cfr`, and the `chip` that of a node's `spent`."""
        self.root, self.weights, self.cfr = root, weights, cfr
        self.pot, self.stack, self.chip = pot, stack, chip
        self._kept: dict[tuple, np.ndarray] = {}

    def showdowns(self, seat: int, board: Board, reach: np.ndarray) -> np.ndarray:
        """By combination: its share of the pot if nobody bets, summed by the rival's reach."""
        roots, cfr = self._checked_down
        return cfr.values_after(Pass(seat, EVALUATE), roots[board.street], board, reach)[0]

    def values_after(self, seat: int, root: Node, board: Board, reach: np.ndarray) -> np.ndarray:
        """As `RangeCFR` gives them. Those of the latest few streets are kept."""
        key = self.cfr.iterations, seat, root, board, reach.tobytes()
        if (values := self._kept.pop(key, None)) is None:
            values = self.cfr.values_after(Pass(seat, EVALUATE), root, board, reach)
        self._kept = dict([*self._kept.items(), (key, values)][-_KEPT_STREETS:])
        return values

    @cached_property
    def _checked_down(self) -> tuple[list[Node], RangeCFR]:
        roots = [Node(len(self.cfr.streets) - 1, (0, 0))]
        while street := roots[0].street:
            roots.insert(0, Node(street - 1, (0, 0), kind=CHANCE, children=roots[:1]))
        cfr = self.cfr
        return roots, RangeCFR(lay_out(roots[0], 1, float), cfr.boards, cfr.hands, cfr.weights)
