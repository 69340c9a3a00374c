"""When a tournament has played enough."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from arena.core.errors import ArenaError
from arena.tournament.statistics.crosstable import Crosstable

_FIRST_LOOK = 500  # deals. With fewer, a rare large pot may not have shown yet.
_GROWTH = 1.5


@dataclass(frozen=True)
class StoppingRule:
    until_decided: bool
    precision: float | None

    def __post_init__(self) -> None:
        given = self.precision
        if given is not None and not (isinstance(given, Real) and 0 < given < math.inf):
            raise ArenaError(f"precision must be a number above 0, such as 0.01, not {given!r}.")

    def __bool__(self) -> bool:
        return bool(self.until_decided or self.precision)

    def looks(self, cap: int) -> list[int]:
        """The deals after which to look. They are fixed before any game."""
        early = (round(_FIRST_LOOK * _GROWTH**look) for look in range(100) if self)
        return [*(deals for deals in early if deals < cap), cap]

    def reason(self, table: Crosstable, line_ups: np.ndarray, no_new_opening: bool) -> str | None:
        """Why the tournament may stop now, or None if it must go on."""
        met = {}
        if self.until_decided:
            met["decided"] = table.pair_confidence.significant(table.margins)
        if self.precision:
            met["precise"] = table.confidence.margin(table.payoffs) <= self.precision
        if not met or all(each.all() for each in met.values()):
            return " and ".join(met) or None
        stuck = np.zeros(table.counted.shape, bool)  # more games cannot settle these
        for line_up in line_ups[table.repeated]:
            stuck[np.ix_(line_up, line_up)] = True
        excused = {"decided": stuck[*table.pairs.T], "precise": stuck.diagonal()}
        settled = all((met[rule] | excused[rule]).all() for rule in met)
        return "repeating" if settled or no_new_opening else None
