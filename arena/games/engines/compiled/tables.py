"""A batch of tables of a compiled game."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from arena.core.distinct import as_bytes
from arena.core.errors import ArenaError
from arena.core.step import Step, no_outcome
from arena.core.streams import subseed
from arena.games.engines.compiled.batched_rules import BatchedRules
from arena.games.engines.compiled.chance import CHANCE
from arena.games.engines.compiled.loops import PROGRESS


class CompiledTables:
    before_deal: Callable[[np.ndarray], None] | None = None
    """Is told the tables whose games have just ended, while those can still be observed."""

    def __init__(self, game: BatchedRules, tables: int, seed: int) -> None:
        self._game = game
        self._key = np.uint64(subseed(seed, "chance"))
        self._tables: np.ndarray = np.repeat(game.blank, tables)
        self._progress = np.zeros(tables, PROGRESS)
        self._chance = np.zeros(1, CHANCE)

    def deal(self, games: np.ndarray) -> Step:
        self._deal(np.arange(len(games)), games)
        return self._show()

    def step(self, actions: np.ndarray, following: np.ndarray) -> Step:
        outcome = _, terminated, truncated = no_outcome(len(self._tables), self._game.spec.seats)
        self._game.loops.act(
            self._tables, self._progress, self._chance, self._game.move_limit, actions, *outcome
        )
        self._game.check_finite("The row of rewards", outcome[0])
        final = self._final(self._tables[truncated]) if truncated.any() else ()
        over = np.flatnonzero(terminated | truncated)
        if self.before_deal:
            self.before_deal(over)
        self._deal(over, following)
        return self._show(*outcome, *final)

    def view(self, table: int, seat: int) -> dict[str, Any]:
        one = self._tables[[table]]
        if self._game.view:
            # Not a NumPy record: its methods would hide a field named `round` or `size`.
            fields = {name: one[name][0] for name in one.dtype.names or ()}
            return self._game.view(SimpleNamespace(**fields), seat)
        return {"obs": self._observe(one)[0, seat].tolist()}

    def observe(self, tables: np.ndarray) -> np.ndarray:
        return self._observe(self._tables.take(tables))

    def amounts(self, tables: np.ndarray) -> np.ndarray:
        """[tables, 2]: the least and the most that the seat to act may name, or zeros."""
        bounds = np.zeros((len(tables), 2), np.int64)
        self._game.loops.amounts(self._tables, tables, bounds)
        return bounds

    def records(self, tables: np.ndarray) -> np.ndarray:
        """A copy of these tables, hidden cards and all."""
        return self._tables.take(tables)

    def arrange(self, fields: Mapping[str, Any]) -> Step:
        """Overwrite these fields of every table, as with cards that were not left to chance."""
        for name, value in fields.items():
            self._tables[name] = value
        return self._show()

    def redraw(self, share: float) -> None:
        """Give this share of all draws another outcome, and leave the rest as they would be."""
        self._chance["redrawn"] = round(share * 2**16)

    def native(self, tables: np.ndarray) -> list[Any]:
        raise ArenaError(
            f"{self._game.spec.name} is arena's own game, which another library's bot cannot "
            "read. Play that library's form of it, such as openspiel:leduc_poker."
        )

    def state(self) -> dict[str, Any]:
        return {
            "layout": self._layout(),
            "tables": as_bytes(self._tables),
            "progress": as_bytes(self._progress),
        }

    def restore(self, state: dict[str, Any]) -> Step | None:
        if state["layout"] != self._layout():
            return None
        as_bytes(self._tables)[:] = state["tables"]
        as_bytes(self._progress)[:] = state["progress"]
        return self._show()

    def close(self) -> None:
        pass

    def _layout(self) -> str:
        return f"rows {self._game.spec.rules_version} {self._tables.dtype.descr} {PROGRESS.descr}"

    def _deal(self, which: np.ndarray, games: np.ndarray) -> None:
        self._game.loops.deal(
            self._tables, self._progress, self._chance, self._game.blank, self._key, which, games
        )

    def _show(self, *outcome: np.ndarray) -> Step:
        outcome = outcome or no_outcome(len(self._tables), self._game.spec.seats)
        return Step(*self._game.show(self._tables), self._progress["game"].copy(), *outcome)

    def _observe(self, tables: np.ndarray) -> np.ndarray:
        spec = self._game.spec
        obs = np.zeros((len(tables), spec.seats, *spec.obs_shape), spec.obs_dtype)
        self._game.loops.observe(tables, obs)
        self._game.check_finite("An observation", obs.reshape(-1, *spec.obs_shape))
        return obs

    def _final(self, tables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _, legal, player = self._game.show(tables)
        to_act = player[:, None] == np.arange(self._game.spec.seats)
        return self._observe(tables), legal[:, None] * to_act[:, :, None]
