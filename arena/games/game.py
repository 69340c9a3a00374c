"""What every game offers, however its rules are written."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from arena.core.policy import Policy
from arena.core.spec import GameSpec
from arena.core.step import Step
from arena.games.tree import Tree


class Tables(Protocol):
    """A batch of tables. A game's chance depends on the seed and its number, and nothing else."""

    def deal(self, games: np.ndarray) -> Step:
        """Start these game numbers, one a table. `IDLE` leaves a table empty."""

    def step(self, actions: np.ndarray, following: np.ndarray) -> Step:
        """Play legal `actions`. A table whose game ends goes on to its `following` number."""

    def view(self, table: int, seat: int) -> dict[str, Any]:
        """What that seat may know, in the game's own terms."""

    def observe(self, tables: np.ndarray) -> np.ndarray:
        """[tables, seats, *obs_shape]: what each seat observes."""

    def native(self, tables: np.ndarray) -> list[Any]:
        """These tables as their own library holds them."""

    def state(self) -> dict[str, Any]:
        """A `layout`, and arrays with a row for each table, whose rows may be padded with zeros."""

    def restore(self, state: dict[str, Any]) -> Step | None:
        """Take up saved games, or answer None if that cannot be done."""

    def close(self) -> None: ...


class SizedTables(Tables, Protocol):
    """Of a `sized` game. The action `len(spec.actions) + amount` plays that exact amount."""

    def amounts(self, tables: np.ndarray) -> np.ndarray:
        """[tables, 2]: the least and the most that the seat to act may name, or zeros."""


@runtime_checkable
class Game(Protocol):
    spec: GameSpec

    def open(self, tables: int, seed: int) -> Tables: ...

    def bots(self) -> Mapping[str, Policy]:
        """The game's own opponents, by name."""

    def tree(self) -> Tree:
        """Every way that a game can go. Raises `NoTree` where that cannot be listed."""
