"""Legal actions as lists, for a game that has very many.

A user sees a `Ragged`. Inside arena the lists are *slots*: a row for each decision, with each legal
action's number plus 1, and then zeros. Slots are true where a mask would be, so what works on a
mask's columns works on them; only the step from a column to its action differs.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.core.code.kernels import kernel
from arena.core.errors import ArenaError

SLOT = "uint16"
MAX_LISTED = 2**16 - 1
"""The most actions that such a game may have."""


@dataclass(frozen=True, eq=False)
class Ragged:
    """Lists of legal actions, one for each row. `legal[r]` is that of row `r`.

    Args:
        ids: All lists, one after another. Those of a game are in rising order.
        offsets: Row `r` has `ids[offsets[r] : offsets[r + 1]]`.

    Example:
        >>> arena.Ragged(np.array([0, 5, 2]), np.array([0, 2, 3])).counts.tolist()
        [2, 1]
    """

    ids: np.ndarray
    offsets: np.ndarray

    def __post_init__(self) -> None:
        """Compiled loops follow the offsets unchecked, and a slot would wrap a larger number."""
        for name in ("ids", "offsets"):
            if (numbers := whole_numbers(given := getattr(self, name))) is None:
                raise ArenaError(
                    f"The {name} of a Ragged are a flat list of whole numbers, not {given!r:.60}."
                )
            object.__setattr__(self, name, numbers)
        if not _divides(self.offsets, len(self.ids)):
            raise ArenaError(
                f"The offsets of a Ragged rise from 0 to the number of its ids, {len(self.ids):,}. "
                f"These do not: {self.offsets.tolist()!r:.60}."
            )
        if self.ids.view(np.uint64).max(initial=0) >= MAX_LISTED:  # as are those below 0
            raise ArenaError(f"The ids of a Ragged are actions, from 0 to {MAX_LISTED - 1:,}.")

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Ragged)
            and np.array_equal(self.offsets, other.offsets)
            and np.array_equal(self.ids, other.ids)
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: Any) -> Any:
        """One row's actions; or for a slice, a mask or a list of rows, a `Ragged` of those."""
        if isinstance(rows, int | np.integer):
            row = range(len(self))[rows]
            return self.ids[self.offsets[row] : self.offsets[row + 1]]
        chosen = np.arange(len(self))[rows]
        return Ragged.of(self.slots()[chosen]) if chosen.ndim else self[chosen]

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.offsets)

    @classmethod
    def of(cls, slots: np.ndarray) -> "Ragged":
        return cls(*_listed(slots))

    def slots(self) -> np.ndarray:
        """As wide as the longest list."""
        return self.spread((self.ids + 1).astype(SLOT))

    def spread(self, values: np.ndarray, width: int = 0) -> np.ndarray:
        """From a number for each of `ids`, to the rows that line up with the slots."""
        if values.shape != self.ids.shape:
            raise ArenaError(f"{len(self.ids):,} ids need as many values, not {values.shape}.")
        rows = np.zeros((len(self), max(width, self.counts.max(initial=1))), values.dtype)
        _spread(values, self.offsets, rows)
        return rows

    def gather(self, rows: np.ndarray) -> np.ndarray:
        """The inverse of `spread`."""
        return _gather(rows, self.offsets)


def whole_numbers(given: Any) -> np.ndarray | None:
    """`given` as an int64 array, or None unless it is a flat list of whole numbers."""
    with suppress(ValueError):  # of lists whose lengths differ
        numbers = np.asarray(given)
        if numbers.ndim == 1 and (numbers.dtype.kind in "iu" or not numbers.size):
            return np.ascontiguousarray(numbers, np.int64)
    return None


def is_listed(legal: np.ndarray) -> bool:
    return legal.dtype == SLOT


def as_mask(legal: np.ndarray) -> np.ndarray:
    """Which columns hold a legal action."""
    return legal.astype(bool, copy=False)


def narrowed(legal: np.ndarray) -> np.ndarray:
    """Without the slots that no row fills."""
    return np.ascontiguousarray(legal[:, : _widest(legal)]) if is_listed(legal) else legal


def with_choice(legal: np.ndarray) -> np.ndarray:
    """The rows that have more than one legal action."""
    return np.flatnonzero(legal[:, 1:2] if is_listed(legal) else legal.sum(axis=1) > 1)


def actions_in(legal: np.ndarray) -> np.ndarray:
    """The numbers of the legal actions in one row."""
    return legal[legal > 0].astype(np.int64) - 1 if is_listed(legal) else np.flatnonzero(legal)


def action_at(legal: np.ndarray, column: np.ndarray) -> np.ndarray:
    """The action in this column of each row. A row without any legal action gives 0."""
    if not is_listed(legal):
        return column
    return np.maximum(legal[np.arange(len(legal)), column].astype(np.int64) - 1, 0)


def column_of(legal: np.ndarray, action: np.ndarray) -> np.ndarray:
    """The column of each row's action. An action that is not listed gives 0."""
    return _find(legal, action) if is_listed(legal) else action


def allows(legal: np.ndarray, action: np.ndarray) -> np.ndarray:
    """Whether each row's action, which may be any number, is legal there."""
    column = column_of(legal, action)
    known = (column >= 0) & (column < legal.shape[1])
    held = legal[np.arange(len(legal)), column * known]
    return (held == action + 1) & (held > 0) if is_listed(legal) else known & held


def alone(action: np.ndarray) -> np.ndarray:
    """Slots that list only this action in each row, so that no other is scored."""
    return (action[:, None] + 1).astype(SLOT)


def widened(legal: np.ndarray, actions: int) -> np.ndarray:
    """One row as a mask over all actions."""
    mask = np.zeros(actions, bool)
    mask[actions_in(legal)] = True
    return mask


@kernel
def _divides(offsets: np.ndarray, count: int) -> bool:
    for row in range(len(offsets) - 1):
        if offsets[row] > offsets[row + 1]:
            return False
    return len(offsets) > 0 and offsets[0] == 0 and offsets[-1] == count


@kernel
def are_choices(ids: np.ndarray, offsets: np.ndarray, actions: int) -> bool:
    """Whether each row lists actions of a game that has so many, and none of them twice."""
    last_row = np.full(actions, -1, np.int32)
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            if not 0 <= ids[at] < actions or last_row[ids[at]] == row:
                return False
            last_row[ids[at]] = row
    return True


@kernel
def _count(row: np.ndarray) -> int:
    count = 0
    while count < len(row) and row[count]:
        count += 1
    return count


@kernel
def _widest(slots: np.ndarray) -> int:
    width = 1
    for row in range(len(slots)):
        while width < slots.shape[1] and slots[row, width]:
            width += 1
    return width


@kernel
def _listed(slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.zeros(len(slots) + 1, np.int64)
    for row in range(len(slots)):
        offsets[row + 1] = offsets[row] + _count(slots[row])
    return _gather(slots, offsets).astype(np.int64) - 1, offsets


@kernel
def _gather(rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    values = np.empty(offsets[-1], rows.dtype)
    for row in range(len(rows)):
        for at in range(offsets[row], offsets[row + 1]):
            values[at] = rows[row, at - offsets[row]]
    return values


@kernel
def _spread(values: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(rows)):
        for at in range(offsets[row], offsets[row + 1]):
            rows[row, at - offsets[row]] = values[at]


@kernel
def _find(slots: np.ndarray, action: np.ndarray) -> np.ndarray:
    columns = np.zeros(len(slots), np.int64)
    for row in range(len(slots)):
        for column in range(slots.shape[1]):
            if slots[row, column] == action[row] + 1:
                columns[row] = column
            if not 0 < slots[row, column] <= action[row]:
                break
    return columns
