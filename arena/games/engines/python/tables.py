"""A batch of tables of a Python game."""

import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from arena.core.code.kernels import kernel
from arena.core.errors import ArenaError, GameFailed, described
from arena.core.fields import cast
from arena.core.spec import GameSpec
from arena.core.step import IDLE, OVER, Step, no_outcome
from arena.core.streams import subseed
from arena.games.engines.compiled.chance import stream_of
from arena.games.engines.compiled.compiler import compile_loop
from arena.games.engines.python.checks import (
    InvalidOutput,
    as_numbers,
    as_reward,
    brief,
    shaped,
    stored,
)
from arena.games.engines.python.table import PythonTable

_MASKS_IN_A_ROW = 64  # fewer could be true lists of actions, with a 0 or a 1 repeated by chance


class PythonTables:
    """A game in play is saved as its number and its actions, and taken up by playing them again."""

    before_deal: Callable[[np.ndarray], None] | None = None
    """As in `CompiledTables`."""

    def __init__(
        self,
        spec: GameSpec,
        table: Callable[[], PythonTable],
        move_limit: int,
        tables: int,
        seed: int,
    ) -> None:
        self._spec, self._move_limit = spec, move_limit
        self._key = np.uint64(subseed(seed, "chance"))
        self._games = np.full(tables, IDLE)
        self._playing: list[int] = []  # the tables that are not idle
        self._floats = [each.name for each in spec.arrays if np.dtype(each.dtype).kind == "f"]
        self._like_masks: int | None = 0  # decisions, until one has a true list of actions
        self._played: list[list[Any]] = [[] for _ in range(tables)]
        with self._game_errors():
            self._tables = [table() for _ in range(tables)]
        if not isinstance(self._tables[0], PythonTable):
            raise ArenaError(f"The tables of {spec.name} must be of a subclass of PythonTable.")

    def deal(self, games: np.ndarray) -> Step:
        with self._game_errors():
            self._deal(list(range(len(games))), games)
            self._playing = np.flatnonzero(self._games != IDLE).tolist()
            return self._show()

    def step(self, actions: np.ndarray, following: np.ndarray) -> Step:
        rewards, terminated, truncated = no_outcome(len(self._games), self._spec.seats)
        tables, records, limit = self._tables, self._played, self._move_limit
        chosen, over, paid, ends = actions.tolist(), [], [], []
        amounts: list[float] = []
        with self._game_errors():
            for at in self._playing:
                table, played, action = tables[at], records[at], chosen[at]
                played.append(action)
                earned = table.act(action)
                if earned is not None:
                    paid.append(at)
                    amounts.extend(earned)
                    ends.append(len(amounts))
                if table.player == OVER or (len(played) >= limit and not table.mid_round):
                    over.append(at)
            if paid:
                rewards[paid] = self._as_rewards(amounts, ends)
            final: tuple[np.ndarray | None, ...] = None, None
            scores = None
            if self._spec.shaped:
                scores = np.zeros_like(rewards)
                scores[self._playing, 0] = [tables[at].score for at in self._playing]
            truncated_seats = np.zeros(rewards.shape, bool)
            if over:
                terminated[over] = True
                if cut := [at for at in over if tables[at].truncated or tables[at].player != OVER]:
                    terminated[cut], truncated[cut], truncated_seats[cut] = False, True, True
                if self._end_seats(over, truncated_seats) or cut:
                    final = self._final(np.flatnonzero(truncated_seats.any(axis=1)).tolist())
                if self.before_deal:
                    self.before_deal(np.array(over))
                self._deal(over, following)
            return self._show(rewards, terminated, truncated, *final, scores, truncated_seats)

    def view(self, table: int, seat: int) -> dict[str, Any]:
        with self._game_errors():
            return self._tables[table].view(seat)

    def observe(self, tables: np.ndarray) -> np.ndarray:
        spec = self._spec
        each = [self._tables[at] for at in tables.tolist() for _ in range(spec.seats)]
        seats = list(range(spec.seats)) * len(tables)
        with self._game_errors():
            obs = self._observations(each, seats)
            self._check_finite(obs, each, seats)
        return obs.reshape(len(tables), spec.seats, *spec.obs_shape)

    def native(self, tables: np.ndarray) -> list[Any]:
        with self._game_errors():
            return [self._tables[at].native() for at in tables.tolist()]

    def state(self) -> dict[str, Any]:
        moves = np.array([len(played) for played in self._played])
        flat = [np.ravel(played) for played in self._played]
        dtype = np.float32 if self._spec.continuous else np.int32
        actions = np.zeros((len(flat), max(map(len, flat))), dtype)
        for row, played in zip(actions, flat, strict=True):
            row[: len(played)] = played
        with self._game_errors():
            shown = _checksums(self._show())
        saved = {"games": self._games, "moves": moves, "actions": actions, "shown": shown}
        return {"layout": self._layout(), **saved}

    def restore(self, state: dict[str, Any]) -> Step | None:
        if state["layout"] != self._layout() or not self._spec.replayable:
            return None
        self.deal(state["games"])
        shape = self._spec.action_shape
        with self._game_errors():
            for at in self._playing:
                table = self._tables[at]
                numbers = state["actions"][at, : state["moves"][at] * math.prod(shape)]
                self._played[at] = numbers.reshape(-1, *shape).tolist()
                for action in self._played[at]:
                    if not shape and action not in table.legal():
                        return None
                    table.act(action)
                    if table.player == OVER:
                        return None
            step = self._show()
        return step if (_checksums(step) == state["shown"]).all() else None

    def close(self) -> None:
        tables, self._tables = self._tables, []
        with self._game_errors():
            for table in tables:
                table.close()

    @contextmanager
    def _game_errors(self) -> Iterator[None]:
        """Around the game's own code."""
        try:
            yield
        except InvalidOutput as error:
            raise GameFailed(f"In {self._spec.name}, {error}.") from None
        except ArenaError:
            raise
        except Exception as error:
            raise GameFailed(f"{self._spec.name} failed. {described(error)}.") from error

    def _layout(self) -> str:
        return f"actions {self._spec.rules_version}"

    def _deal(self, which: list[int], games: np.ndarray) -> None:
        if not self._tables:
            raise ArenaError("This environment is closed. Make a new one.")
        self._games[which] = numbers = games.take(which)
        listed = numbers.tolist()
        for at, number, seed in zip(
            which, listed, _seeds(self._key, numbers).tolist(), strict=True
        ):
            self._played[at].clear()
            if number != IDLE:
                self._tables[at].deal(seed)
        if IDLE in listed:
            self._playing = np.flatnonzero(self._games != IDLE).tolist()

    def _show(self, *outcome: Any) -> Step:
        spec, playing, count = self._spec, self._playing, len(self._games)
        tables = self._tables if len(playing) == count else [self._tables[at] for at in playing]
        seats = [table.player for table in tables]
        if strays := set(seats).difference(range(spec.seats)):
            raise GameFailed(
                f"{spec.name} has the player {strays.pop()}, which is none of its seats. A game "
                "that is decided at the deal must still offer one action."
            )
        obs, *offered = self._look(tables, seats)
        self._check_finite(obs, tables, seats)
        self._check_offered(*offered)
        legal = np.zeros((len(tables), len(spec.actions)), bool)
        if not _mark(legal, *(np.fromiter(each, np.int64, len(each)) for each in offered)):
            raise GameFailed(f"{spec.name} offers an action outside 0 to {len(spec.actions) - 1}.")
        shown = [obs, legal, np.fromiter(seats, np.int64, len(seats))]
        if len(playing) < count:
            for place, (rows, blank) in enumerate(zip(shown, (0, False, IDLE), strict=True)):
                shown[place] = np.full((count, *rows.shape[1:]), blank, rows.dtype)
                shown[place][playing] = rows
        obs, legal, player = shown
        outcome = outcome or no_outcome(count, spec.seats)
        return Step(obs, legal, player, self._games.copy(), *outcome)

    def _look(self, tables: list[Any], seats: list[int]) -> tuple[np.ndarray, list[int], list[int]]:
        """What these seats observe, all that they may play, and where each one's actions end.

        One list, because a list for each table would keep the garbage collector busy.
        """
        obs = self._observations(tables, seats)
        actions: list[int] = []
        ends = []
        for table in tables:
            actions.extend(table.legal())
            ends.append(len(actions))
        return obs, actions, ends

    def _observations(self, tables: list[Any], seats: list[int]) -> np.ndarray:
        """Those that need a cast are checked together, which is far quicker than one by one."""
        shape, dtype = self._spec.obs_shape, np.dtype(self._spec.obs_dtype)
        obs = np.empty((len(tables), *shape), dtype)
        rows: list[int] = []
        others: list[Any] = []  # copies, because one array or list may serve every call
        flat = len(shape) == 1
        for row, table in enumerate(tables):
            seen = table.observe(seats[row])
            if type(seen) is np.ndarray:
                if seen.dtype == dtype and seen.shape == shape:
                    obs[row] = seen
                    continue
                others.append(seen.copy())
            elif flat and type(seen) is list:
                others.append(tuple(seen))
            else:
                values = as_numbers(seen)
                others.append(seen if values is None else values.copy())
            rows.append(row)
        if not rows:
            return obs
        with suppress(TypeError, ValueError):  # their shapes differ
            batch = np.array(others)
            if batch.shape[1:] == shape and batch.dtype.kind in "biuf":
                batch, lost = cast(batch, dtype)
                if lost is None and len(rows) == len(obs):
                    return batch
                if lost is None:
                    obs[rows] = batch
                    return obs
        for row, seen in zip(rows, others, strict=True):
            obs[row] = self._checked(tables[row], seats[row], seen)
        return obs

    def _checked(self, table: PythonTable, seat: int, seen: Any) -> np.ndarray:
        spec, where = self._spec, f"the observation of seat {seat}"
        try:
            return stored(shaped(seen, spec.obs_shape, where), spec.obs_dtype, where)
        except InvalidOutput:
            table.check_observation(seat)
            raise

    def _check_finite(self, obs: np.ndarray, tables: list[Any], seats: list[int]) -> None:
        for array in self._floats:
            values = self._spec.unpack(obs)[array] if self._spec.obs_fields else obs
            if not np.isfinite(values).all():
                row = np.argwhere(~np.isfinite(values))[0, 0]
                tables[row].check_observation(seats[row])
                where = f"the observation{f'[{array!r}]' if array else ''} of seat {seats[row]}"
                stored(values[row], values.dtype, where)

    def _check_offered(self, actions: list[Any], ends: list[int]) -> None:
        """A mask in place of a list of actions would read as the actions 0 and 1."""
        if not actions:
            return
        count = len(self._spec.actions)
        wrong = isinstance(actions[0], bool | np.bool_) or (
            not isinstance(actions[0], int | np.integer) and np.mod(actions, 1).any()
        )
        if self._like_masks is not None:
            like = count > 2 and len(actions) == count * len(ends) and max(actions) <= 1
            self._like_masks = self._like_masks + len(ends) if like else None
        if wrong or (self._like_masks or 0) >= _MASKS_IN_A_ROW:
            raise InvalidOutput(
                f"legal() gives {brief(np.array(actions[: ends[0]]))}. It must list the numbers of "
                "the legal actions, as numpy.flatnonzero does for a mask"
            )

    def _as_rewards(self, amounts: list[float], ends: list[int]) -> np.ndarray:
        seats = self._spec.seats
        if ends != list(range(seats, seats * len(ends) + 1, seats)):
            raise GameFailed(f"{self._spec.name} must pay a reward to each seat, or return None.")
        try:
            rewards, lost = cast(np.fromiter(amounts, float, len(amounts)), np.float32)
        except (TypeError, ValueError):
            paid = [as_reward(each, f" of seat {at % seats}") for at, each in enumerate(amounts)]
            rewards, lost = cast(np.array(paid), np.float32)
        if lost is not None:
            at = lost.argmax()
            raise InvalidOutput(
                f"the reward {brief(amounts[at])} of seat {at % seats} is no finite float32"
            )
        return rewards.reshape(-1, seats)

    def _end_seats(self, over: list[int], truncated_seats: np.ndarray) -> bool:
        """Enter the endings of tables that have one for each seat. True if any was cut off."""
        found = False
        for at in over:
            if (seats := self._tables[at].truncated_seats()) is not None:
                listed = list(seats)
                if any(
                    type(seat) in (bool, np.bool_) or seat not in range(self._spec.seats)
                    for seat in listed
                ):
                    raise InvalidOutput(f"truncated_seats() gives {brief(seats)}, not seat numbers")
                truncated_seats[at] = False
                truncated_seats[at, listed] = True
                found = found or bool(listed)
        return found

    def _final(self, tables: list[int]) -> tuple[np.ndarray, np.ndarray]:
        legal = np.zeros((len(tables), self._spec.seats, len(self._spec.actions)), bool)
        for row, at in zip(legal, tables, strict=True):
            for seat, actions in self._tables[at].final_legal().items():
                row[seat, list(actions)] = True
        return self.observe(np.array(tables)), legal


def _fill_seeds(key: np.uint64, games: np.ndarray) -> np.ndarray:
    seeds = np.empty(len(games), np.uint32)
    for at, game in enumerate(games):
        seeds[at] = stream_of(key, game) >> np.uint64(32)
    return seeds


_seeds = compile_loop(_fill_seeds, np.dtype(np.uint32))


@kernel
def _mark(legal: np.ndarray, actions: np.ndarray, ends: np.ndarray) -> bool:
    """Each row has the `actions` up to its end, in turn. False if one is out of range."""
    start = 0
    for row, end in enumerate(ends):
        for action in actions[start:end]:
            if not 0 <= action < legal.shape[1]:
                return False
            legal[row, action] = True
        start = end
    return True


def _checksums(step: Step) -> np.ndarray:
    rows = zip(step.obs, step.legal, step.player.tolist(), strict=True)
    return np.array([zlib.crc32(obs, zlib.crc32(legal, seat)) for obs, legal, seat in rows])
