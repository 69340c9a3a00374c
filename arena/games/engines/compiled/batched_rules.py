"""A game's rules as compiled loops over many tables. Playing and enumerating both run these."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from arena.core.errors import GameFailed
from arena.core.fields import first_where
from arena.core.spec import GameSpec
from arena.games.engines.compiled.loops import Loops, compile_rules
from arena.games.engines.compiled.rules import Bot, Rules, Table
from arena.games.model import Shown

CACHED_LOOPS = ("loops", "bot_loops")


class BatchedRules:
    """The base of `CompiledGame`, which sets and describes these attributes."""

    spec: GameSpec
    blank: np.ndarray
    """One table as it is before a deal."""
    move_limit: int
    view: Callable[[Table, int], dict[str, Any]] | None
    own_history: str | None
    built_in: bool
    """Whether the rules and bots are arena's own, whose numbers need no checks."""
    _rules: Rules

    @property
    def rules(self) -> Rules:
        """For a learner that compiles them into a loop of its own."""
        return self._rules

    @cached_property
    def loops(self) -> Loops:
        return compile_rules(self._rules, self.blank.dtype, self.spec.listed)

    @cached_property
    def bot_loops(self) -> dict[Bot, Callable[..., None]]:
        """Of the bots that have been asked for a move."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        """A worker compiles the rules for itself."""
        return {name: value for name, value in vars(self).items() if name not in CACHED_LOOPS}

    def show(self, tables: np.ndarray, observe: bool = True) -> Shown:
        """Without `observe`, there are no observations."""
        obs = np.zeros((len(tables) * observe, *self.spec.obs_shape), self.spec.obs_dtype)
        legal = np.zeros((len(tables), self.spec.legal_width), self.spec.legal_dtype)
        player = np.empty(len(tables), np.int64)
        self.loops.show(tables, obs, legal, player)
        self.check_finite("An observation", obs)
        return obs, legal, player

    def check_finite(self, what: str, rows: np.ndarray) -> None:
        if not self.built_in and rows.dtype.kind == "f" and not np.isfinite(rows).all():
            row = rows[np.argwhere(~np.isfinite(rows))[0, 0]]
            number, place = first_where(row, ~np.isfinite(row))
            raise GameFailed(
                f"{self.spec.name} failed. {what} holds {number}{place}, which is not finite."
            )
