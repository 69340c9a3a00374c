"""Turning one policy's moves, step by step, into trajectories."""

from typing import Any

import numpy as np

from arena.core.code.kernels import kernel
from arena.core.policy import Moves, Turn
from arena.core.spec import GameSpec
from arena.core.step import Step
from arena.envs.trajectories import END, Trajectories

_OPEN = -2  # the `next` of a row whose successor or ending is not yet known
_FINAL = -3  # the `next` of a truncated game's last observation, which is no decision
_NONE = -1


class Recorder:
    """A log of rows. Each is delivered once; those that are not ready stay for the next time."""

    def __init__(
        self, spec: GameSpec, tables: int, whole_games: bool = False, leads: bool = False
    ) -> None:
        """With `leads`, the rewards are as `GameSpec.counted` gives them."""
        self._whole_games, self._spec, self._leads = whole_games, spec, leads
        self._log = {
            "obs": np.zeros((0, *spec.obs_shape), spec.obs_dtype),
            "legal": np.zeros((0, spec.legal_width), spec.legal_dtype),
            "action": np.zeros((0, *spec.action_shape), spec.action_dtype),
            **{name: np.zeros(0, np.int64) for name in ("seat", "table", "game", "next")},
            **{name: np.zeros(0, np.float32) for name in ("probability", "reward")},
        }
        self._own = set(self._log)
        self._size = 0
        self._latest = np.full((tables, spec.seats), _NONE)  # each seat's open row
        self._began = np.zeros(tables, np.int64)  # the log's size when each table's game began

    def add(self, turn: Turn, moves: Moves) -> None:
        start = self._append(
            len(turn.table),
            obs=turn.obs,
            legal=turn.legal,
            seat=turn.player,
            table=turn.table,
            game=turn.game,
            action=moves.action,
            probability=moves.probability,
            reward=0,
            next=_OPEN,
            **moves.columns,
        )
        _link(self._latest, self._log["next"], turn.table, turn.player, start)

    def settle(self, step: Step) -> None:
        """Credit a step's rewards to the open rows, and close those whose game is over."""
        if step.final_obs is not None and step.final_legal is not None:
            self._add_final(step, step.final_obs, step.final_legal)
        log, over = self._log, step.terminated | step.truncated
        rewards = self._spec.counted(step.rewards) if self._leads else step.rewards
        _settle(self._latest, log["next"], log["reward"], rewards, over)
        if self._whole_games:
            self._began[over] = self._size

    @property
    def ready(self) -> int:
        """The rows that `take` would deliver."""
        return len(self._ready_and_waiting()[0])

    def take(self) -> Trajectories:
        rows, kept = self._ready_and_waiting()
        trajectories = self._trajectories(rows)
        for column in self._log.values():
            column[: len(kept)] = column.take(kept, axis=0)
        _renumber(kept, self._size, self._latest.reshape(-1), self._log["next"][: len(kept)])
        self._size = len(kept)
        self._began[:] = 0
        return trajectories

    def take_none(self) -> Trajectories:
        """A batch without rows."""
        return self._trajectories(np.zeros(0, np.int64))

    def state(self) -> dict[str, Any]:
        log = {name: column[: self._size] for name, column in self._log.items()}
        return {"log": log, "latest": self._latest, "began": self._began}

    def restore(self, state: dict[str, Any]) -> None:
        self._log, self._latest, self._began = state["log"], state["latest"], state["began"]
        self._size = len(self._log["next"])

    def _ready_and_waiting(self) -> tuple[np.ndarray, np.ndarray]:
        following = self._log["next"][: self._size]
        waits = following == _OPEN
        if self._whole_games:
            waits = np.arange(self._size) >= self._began[self._log["table"][: self._size]]
        return np.flatnonzero(~waits & (following != _FINAL)), np.flatnonzero(waits)

    def _trajectories(self, rows: np.ndarray) -> Trajectories:
        log = self._log
        situations, following, truncated = _arrange(log["next"][: self._size], rows)
        return Trajectories(
            all_obs=log["obs"].take(situations, axis=0),
            all_legal=log["legal"].take(situations, axis=0),
            all_seat=log["seat"].take(situations),
            all_action=log["action"].take(situations, axis=0),
            next=following,
            probability=log["probability"].take(rows),
            reward=log["reward"].take(rows),
            truncated=truncated,
            game=log["game"].take(rows),
            columns={name: log[name].take(rows, axis=0) for name in log if name not in self._own},
        )

    def _add_final(self, step: Step, obs: np.ndarray, legal: np.ndarray) -> None:
        """For the seats that were truncated. The open row of any other leads to `END`."""
        tables = np.flatnonzero(step.cut_off)
        going = self._latest[tables] != _NONE
        if step.truncated_seats is not None:
            going &= step.truncated_seats[tables]
        cut, seat = np.nonzero(going)
        rows, legal = self._latest[tables[cut], seat], legal[cut, seat]
        # A seat that was not to act has no legal actions; those of its last decision stand in.
        legal = np.where(legal.any(axis=1, keepdims=True), legal, self._log["legal"][rows])
        start = self._append(
            len(rows), obs=obs[cut, seat], legal=legal, seat=seat, table=tables[cut], next=_FINAL
        )
        self._log["next"][rows] = np.arange(start, self._size)

    def _append(self, count: int, **columns: Any) -> int:
        start, self._size = self._size, self._size + count
        for name, values in columns.items():
            if name not in self._log:
                shape = (len(self._log["next"]), *values.shape[1:])
                self._log[name] = np.zeros(shape, values.dtype)
        if self._size >= len(self._log["next"]):  # the last row stays spare, for `_link`
            for name, column in self._log.items():
                self._log[name] = np.zeros((2 * self._size + 1, *column.shape[1:]), column.dtype)
                self._log[name][:start] = column[:start]
        for name, values in columns.items():
            self._log[name][start : self._size] = values
        return start


@kernel
def _link(
    latest: np.ndarray, following: np.ndarray, tables: np.ndarray, seats: np.ndarray, start: int
) -> None:
    """A seat without an open row writes to `following[_NONE]`, the spare row. It saves a branch."""
    for at in range(len(tables)):
        following[latest[tables[at], seats[at]]] = start + at
        latest[tables[at], seats[at]] = start + at


@kernel
def _settle(
    latest: np.ndarray,
    following: np.ndarray,
    earned: np.ndarray,
    rewards: np.ndarray,
    over: np.ndarray,
) -> None:
    for table in range(len(latest)):
        for seat in range(latest.shape[1]):
            if over[table] | (rewards[table, seat] != 0) and latest[table, seat] != _NONE:
                row = latest[table, seat]
                earned[row] += rewards[table, seat]
                if over[table]:
                    following[row] = END if following[row] == _OPEN else following[row]
                    latest[table, seat] = _NONE


@kernel
def _arrange(following: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log entries that `rows` need, each row's link into those, and which were truncated."""
    unplaced = -2
    place = np.full(len(following) + 1, unplaced)
    place[END] = END
    situations = np.empty(2 * len(rows), np.int64)
    for at, row in enumerate(rows):
        place[row], situations[at] = at, row
    links, truncated = np.empty(len(rows), np.int64), np.zeros(len(rows), np.bool_)
    count = len(rows)
    for at, row in enumerate(rows):
        successor = following[row]
        beyond = place[successor] == unplaced
        links[at] = count if beyond else place[successor]
        truncated[at] = beyond & (following[successor] == _FINAL)
        situations[count] = successor
        count += beyond
    return situations[:count], links, truncated


@kernel
def _renumber(kept: np.ndarray, size: int, latest: np.ndarray, following: np.ndarray) -> None:
    """Point references to the `kept` rows at the front of the log, where they now are."""
    place = np.empty(size + 3, np.int64)
    place[size:] = np.arange(-3, 0)  # the negative markers map to themselves
    for at, row in enumerate(kept):
        place[row] = at
    for references in (latest, following):
        for at in range(len(references)):
            references[at] = place[references[at]]
