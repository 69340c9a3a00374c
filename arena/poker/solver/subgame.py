"""A spot, built: its tree, its runouts, and the tables that solving fills."""

import numpy as np

from arena.core.code.kernels import JIT
from arena.core.errors import ArenaError
from arena.core.system.memory import free_memory
from arena.poker.solver.cfr import RangeCFR, table_shapes
from arena.poker.solver.layout import hands_on, lay_out
from arena.poker.solver.locks import read_locks
from arena.poker.solver.range_game import RangeGame
from arena.poker.solver.runouts import harmless_swaps, runouts
from arena.poker.solver.spot import Spot, fraction
from arena.poker.solver.tree import WHAT_TO_CUT, build_tree

_ROOMY_BYTES = 10**9  # larger tables take 16 bits, unless the accuracy is finer than they allow
_FINE_ACCURACY = 0.001
_SPARE_BYTES = 3 * 10**8


class Subgame(RangeGame):
    def __init__(self, spot: Spot, allocates: bool = True) -> None:
        """Without `allocates`, tables that are in memory already will replace the blank ones."""
        if not JIT:
            raise ArenaError("The solver needs the compiler. Unset NUMBA_DISABLE_JIT.")
        self.spot, weights, root = spot, spot.weights(), build_tree(spot)
        locks = read_locks(spot, root, weights)
        swaps = harmless_swaps(
            spot.cards,
            np.vstack([weights, *(lock.chances for lock in locks)]),
            [card for lock in locks for card in lock.cards.values()],
        )
        boards = runouts(spot.cards, weights, swaps if spot.isomorphism else swaps[:1])
        streets = lay_out(root, int(spot.pot / spot.chip), spot.raked)
        numbers = 2 * int(np.prod(table_shapes(streets, boards), axis=2).sum())
        self.bits = _bits(spot, numbers) if allocates else spot.bits or 32
        self.table_bytes = numbers * self.bits // 8
        hands, scaled = list(map(hands_on, boards)), weights / weights.max(axis=1, keepdims=True)
        cfr = RangeCFR(streets, boards, hands, scaled, self.bits, locks)
        super().__init__(root, weights, cfr, spot.pot, spot.stack, spot.chip)

    def exploitability(self) -> float:
        """The mean of what two exact best responses gain, as a share of the pot."""
        responses = sum(self.cfr.mean_value(seat, best_response=True) for seat in range(2))
        averages = sum(map(self.cfr.mean_value, range(2))) if fraction(self.spot.rake) else 1
        return max(0.0, (responses - averages) / 2)


def _bits(spot: Spot, numbers: int) -> int:
    room = free_memory() - _SPARE_BYTES
    roomy = room if fraction(spot.accuracy) < _FINE_ACCURACY else min(room, _ROOMY_BYTES)
    bits = spot.bits or (32 if 4 * numbers <= roomy else 16)
    if (needed := numbers * bits // 8) > room:
        halve = "Set bits: 16, which halves it. " * (bits == 32)
        raise ArenaError(
            f"This tree needs {needed / 1e9:,.1f} GB of memory in {bits} bits, and "
            f"{max(0, room) / 1e9:,.1f} GB is free. {halve}{WHAT_TO_CUT}"
        )
    return bits
