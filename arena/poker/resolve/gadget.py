"""Safe re-solving of a subgame (Burch et al. 2014; Brown and Sandholm 2017).

Solving for the rival's likely range alone is unsafe: the rival may come with other hands. So in the
*gadget* every hand may also choose between the subgame and an *alternative*, which is what it could
have won from the earlier strategy. Hands that would win more come in, until they no longer do.
"""

from decimal import Decimal
from functools import cached_property

import numpy as np

from arena.core.policy import Policy
from arena.core.system.threads import cores
from arena.games.builtin.holdem.game import Holdem
from arena.poker.ranges import facing, without
from arena.poker.resolve.tree import MenuTree
from arena.poker.solver.cfr import RangeCFR
from arena.poker.solver.layout import hands_on, lay_out
from arena.poker.solver.passes import RESPOND, Pass
from arena.poker.solver.range_game import RangeGame
from arena.poker.solver.runouts import runouts
from arena.poker.tracking import strategies

GADGET_WEIGHT = 2.0
"""Of all the hands that choose, at first, where the likely range weighs 1."""
_GROWTH, _TOLERANCE = 1.05, 0.01  # a hand weighs more while it gains over this share of the pot
_FIXED_BYTES = 400_000
_LEAST_WEIGHT = 1e-6  # so that it has an answer for any hand


class GadgetGame(RangeGame):
    """For the seat to act at the root. Values are chips won in the whole hand."""

    def __init__(self, tree: MenuTree, cards: tuple[int, ...], ranges: np.ndarray) -> None:
        self.tree, self._seat, table = tree, tree.root.kind, tree.tables[0]
        dead = int(table["pot"] - table["stake"].sum())
        weights = without((ranges / ranges.max(axis=1, keepdims=True)).clip(_LEAST_WEIGHT), cards)
        boards = runouts(cards, weights, np.zeros(1, int))
        streets = lay_out(tree.root, 1, lambda pot: pot - 1 + dead)
        cfr = RangeCFR(streets, boards, list(map(hands_on, boards)), weights)
        stack = Decimal(int((table["stack"] + table["stake"]).min()))
        super().__init__(tree.root, weights, cfr, Decimal(1), stack, Decimal(1))

    @cached_property
    def bytes(self) -> int:
        """Roughly: its regrets, its averages, as much again to work in, and its lists of hands."""
        tables = sum(each.nbytes for street in self.cfr.tables for each in street.averages)
        return 4 * tables + _FIXED_BYTES

    def play_as(self, game: Holdem, agent: Policy, seat: int) -> None:
        """Until it is solved, that seat's strategy is the agent's."""
        for street, boards in zip(self.cfr.streets, self.cfr.boards, strict=True):
            if rows := [self.tree.rows[node] for node in street.places if node.kind == seat]:
                cards, legal = [board.cards for board in boards], self.tree.legal[rows]
                found = strategies(game, agent, self.tree.tables[rows], cards)
                for board, chances in zip(boards, found, strict=True):
                    self.cfr.set_strategy(seat, board, chances[legal])

    def rivals_best(self) -> np.ndarray:
        """By combination: the counterfactual values of the rival's exact best response."""
        return self.cfr.values(Pass(1 - self._seat, RESPOND))

    def solve(self, alternatives: np.ndarray, iterations: int) -> None:
        """The `alternatives` are on the scale of `rivals_best`.

        The rival's `weights` become the mean range that came in, against which the moves are best.
        """
        cfr, rival, likely = self.cfr, 1 - self._seat, self.weights[1 - self._seat].copy()
        choosing = (likely > 0) * GADGET_WEIGHT * likely[likely > 0].mean()
        tolerated = _TOLERANCE * self.tree.tables["pot"][0] * facing(self.weights[self._seat])
        for_entering, against = np.zeros((2, len(likely)))  # regrets, as in CFR+
        with cfr.on_threads(cores() if len(cfr.streets) > 1 else 1):
            for _ in range(iterations):
                enters = for_entering / (for_entering + against).clip(1e-30)
                cfr.weights[rival] = likely + choosing * enters
                self.weights[rival] += cfr.weight * (cfr.weights[rival] - self.weights[rival])
                gain = cfr.iterate()[rival] - alternatives
                for_entering = np.maximum(0, for_entering + (1 - enters) * gain)
                against = np.maximum(0, against - enters * gain)
                choosing[(against == 0) & (gain > tolerated)] *= _GROWTH
        cfr.weights[rival] = likely
