"""Many tables of one game, played in step."""

import reprlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from arena.core.errors import ArenaError, IllegalAction, whole_number
from arena.core.policy import Policy, check_seatable
from arena.core.sampling import sample
from arena.core.step import IDLE, Step
from arena.core.streams import stream
from arena.envs.collector import Collector
from arena.envs.recorder import Recorder
from arena.envs.trajectories import Trajectories
from arena.games.catalog import find_game
from arena.games.game import Game

MAX_TABLES = 2**20


def make(game: str | Game, tables: int | None = None, seed: int = 0, workers: int = 0) -> "Env":
    """Open tables of a game, such as `make("leduc(players=3)", tables=4096)`."""
    if workers != 0:
        raise ArenaError(f"workers must be 0, not {workers!r}: games run in this process.")
    found = find_game(game)
    return Env(found, found.spec.tables if tables is None else tables, seed)


class Env:
    """A game's cards depend on the seed and the game's number alone, so any deal can be replayed.

    Fresh games are numbered so that table `t` plays `t`, `t + tables`, `t + 2 * tables`, ...
    """

    def __init__(self, game: Game, tables: int, seed: int) -> None:
        self.spec = game.spec
        self.tables = whole_number("tables", tables, 1, MAX_TABLES)
        self._rng = stream(seed, "actions")
        self._engine = game.open(self.tables, seed)
        self._fresh = np.arange(self.tables)  # each table's next unplayed game number
        self._listed: np.ndarray | None = None  # the deals asked for, then IDLE
        self._cursor = np.arange(self.tables)  # where in that list each table goes on
        self._shown: tuple[np.ndarray, np.ndarray] | None = None  # legal and player

    def reset(self, deals: ArrayLike | None = None) -> Step:
        """Start fresh games, which never run out; or exactly the listed game numbers.

        Table `t` plays `deals[t]`, `deals[t + tables]` and so on, and is then idle: its player is
        -1 and its action is ignored.
        """
        self._listed = None if deals is None else np.append(_game_numbers(deals), IDLE)
        self._cursor = np.arange(self.tables)
        step = self._engine.deal(self._following())
        self._move_on(True)
        return self._show(step)

    def step(self, actions: ArrayLike) -> Step:
        """Play one action at each table. If any is illegal, none is played."""
        step = self._engine.step(self._checked(actions), self._following())
        self._move_on(step.terminated | step.truncated)
        return self._show(step)

    def sample_actions(self) -> np.ndarray:
        """An action for each table, uniform over the legal ones."""
        return sample(self._current()[0], self._rng)

    def run(
        self, policies: Sequence[Policy], deals: ArrayLike | None = None
    ) -> tuple[list[Trajectories], np.ndarray]:
        """Play whole games with a policy in each seat: a fresh one a table, or the listed `deals`.

        Returns each seat's trajectories, and the payoffs [games, seats]. Games that were in play
        are dropped.
        """
        seats = self.spec.seats
        if not isinstance(policies, Sequence) or len(policies) != seats:
            raise ArenaError(f"{self.spec.name} needs a list of {seats} policies, one a seat.")
        seated = [check_seatable(policy, self.spec) for policy in policies]
        if deals is None:
            deals, self._fresh = self._fresh, self._fresh + self.tables
        recorders = {seat: Recorder(self.spec, self.tables) for seat in range(seats)}
        payoffs = Collector(
            self, seated, lambda *_: np.arange(seats), self._rng, recorders, _game_numbers(deals)
        ).finish()
        self._shown = None
        return [recorder.take() for recorder in recorders.values()], payoffs

    def view(self, table: int, seat: int) -> dict[str, Any]:
        """What a seat may know about its table, in the game's own terms."""
        table = whole_number("table", table, 0, self.tables - 1)
        if self._current()[1][table] == IDLE:
            raise ArenaError(f"Table {table} is idle: it has played all of its deals.")
        return self._engine.view(table, whole_number("seat", seat, 0, self.spec.seats - 1))

    def state(self) -> dict[str, Any]:
        """What `restore` needs to take up an endless run of fresh games."""
        rng = self._rng.bit_generator.state
        return {"engine": self._engine.state(), "fresh": self._fresh, "rng": rng}

    def restore(self, state: dict[str, Any]) -> Step | None:
        """The step at which `state` was saved, or None if its games cannot be taken up."""
        self._fresh, self._listed = state["fresh"], None
        self._rng.bit_generator.state = state["rng"]
        step = self._engine.restore(state["engine"])
        return step and self._show(step)

    def close(self) -> None:
        self._engine.close()
        self._shown = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _following(self) -> np.ndarray:
        if self._listed is None:
            return self._fresh
        return self._listed.take(self._cursor, mode="clip")

    def _move_on(self, dealt: np.ndarray | bool) -> None:
        if self._listed is None:
            self._fresh = self._fresh + dealt * self.tables
        else:
            self._cursor += dealt * self.tables

    def _show(self, step: Step) -> Step:
        self._shown = step.legal.copy(), step.player.copy()  # the caller may change the step's own
        return step

    def _current(self) -> tuple[np.ndarray, np.ndarray]:
        if self._shown is None:
            raise ArenaError("No game is in play. Call env.reset() first.")
        return self._shown

    def _checked(self, actions: ArrayLike) -> np.ndarray:
        legal, player = self._current()
        chosen = _whole_numbers(actions)
        if chosen is None or len(chosen) != self.tables:
            raise ArenaError(
                f"step needs {self.tables} whole numbers, an action for each table, not "
                f"{reprlib.repr(actions)}."
            )
        table = _first_illegal(legal, player, chosen)
        if table >= 0:
            names = dict(enumerate(self.spec.actions))
            action = int(chosen[table])
            allowed = ", ".join(f"{at} ({names[at]})" for at in names if legal[table, at])
            raise IllegalAction(
                f"Action {action} ({names.get(action, 'no such action')}) is illegal at table "
                f"{table}, where seat {player[table]} may play: {allowed or 'nothing'}."
            )
        return chosen


def _game_numbers(deals: ArrayLike) -> np.ndarray:
    numbers = _whole_numbers(deals)
    if numbers is None or (numbers < 0).any():
        raise ArenaError("deals must be a list of game numbers, each from 0 to 2**63 - 1.")
    return numbers


def _whole_numbers(values: ArrayLike) -> np.ndarray | None:
    """None unless `values` is a flat list of them."""
    try:
        numbers = np.asarray(values)
    except ValueError:  # rows of unequal length
        return None
    whole = numbers.dtype.kind in "iu" or numbers.size == 0
    return np.ascontiguousarray(numbers, np.int64) if whole and numbers.ndim == 1 else None


@njit(cache=True, nogil=True)
def _first_illegal(legal: np.ndarray, player: np.ndarray, actions: np.ndarray) -> int:
    for table, action in enumerate(actions):
        if player[table] != IDLE and not (0 <= action < legal.shape[1] and legal[table, action]):
            return table
    return -1
