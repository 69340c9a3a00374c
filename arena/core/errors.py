"""The errors and notices that users get. Each message names the cause and the remedy."""

import difflib
import numbers
import os
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
_STANDARD = Path(os.__file__).parent  # of modules such as random and functools
_LISTED = 40  # more choices than this would bury the message


class ArenaError(ValueError):
    """A mistake or mishap whose message names the cause and the remedy."""


class IllegalAction(ArenaError):
    """An action that the rules do not allow. No table has changed."""


class Diverged(ArenaError):
    """Numbers that should be finite are not."""


class Unavailable(ArenaError):
    """A folder is busy or cannot be written, which says nothing about the work."""


class Notice(UserWarning):
    """Something that the user should know, and that does not stop the work."""


class Unregistered(ArenaError):
    """A sound file needs code that the caller has not supplied."""


class NeedsGame(ArenaError):
    """An entrant such as `rule`, of which each game has its own, was named without a game."""


class GameFailed(ArenaError):
    """A game's own code raised an error, or its worker died or hung."""


class WorkerLost(GameFailed):
    """A process on a cluster died or hung, and another can take its place."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=3)


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of an extra's packages."""
    try:
        yield
    except ImportError as error:
        raise ArenaError(
            f"{purpose} needs an extra ({error}). Install it: pip install 'arena-rl[{extra}]'."
        ) from error


@contextmanager
def cannot_play(game: str) -> Iterator[None]:
    """Around the making of another library's game: any error becomes one that names the game."""
    try:
        yield
    except Exception as error:
        reason = str(error) if isinstance(error, ArenaError) else described(error)
        raise ArenaError(f"Cannot play {game}: {reason.rstrip('.')}.") from error


def described(error: BaseException) -> str:
    """An error of someone else's code, on one line, with the place where it was raised."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [
        frame
        for frame in frames
        if not frame.filename.startswith(_PACKAGE) and Path(frame.filename).parent != _STANDARD
    ]
    place = f" ({theirs[-1].filename}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}{place}"


def unknown(what: str, name: object, choices: Iterable[str], hint: str = "") -> ArenaError:
    """The error for a name that is not among `choices`; it suggests the nearest one."""
    names = sorted(choices)
    typed = str(name)[:80]
    nearest = difflib.get_close_matches(typed.lower(), names, n=1, cutoff=0.5)
    parts = [
        f"Unknown {what} {typed!r}.",
        f"Did you mean {nearest[0]!r}?" if nearest else "",
        f"Choose from: {', '.join(names)}." if 0 < len(names) <= _LISTED else "",
        "" if names else "There are none.",
        hint,
    ]
    return ArenaError(" ".join(part for part in parts if part))


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int within [low, high]. A float such as 1e6 counts as whole."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number <= high:
            return number
    raise ArenaError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
