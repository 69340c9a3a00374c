"""Reading text, and writing files so that a crash or a full disk leaves the old version whole."""

import logging
import os
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from arena.core.errors import ArenaError, Unavailable

PathLike = str | os.PathLike[str]
PARTIAL = ".partial"
"""Ends the name of the hidden folder in which a file is written before it takes its place."""
MAX_BYTES = 8_000_000
"""Of a text file that a person writes."""
MAX_LOG_BYTES = 256_000_000
"""Of one that a program writes, such as hand histories."""

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # arena words its own errors about a file


def user_path(path: PathLike) -> Path:
    """With `~` expanded."""
    if "\0" in str(path):
        raise ArenaError(f"The path {str(path)!r:.80} has a null character. Remove it.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (an unknown user is no error here)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write. One rename then makes it `path`."""
    # A folder of its own also catches any temporary file that the writer makes.
    draft_folder = path.with_name(f".{path.name}.{threading.get_native_id()}{PARTIAL}")
    try:
        draft_folder.mkdir(parents=True, exist_ok=True)
        draft = draft_folder / path.name
        draft.touch()
        mode = draft.stat().st_mode
        yield draft
        draft.chmod(mode)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        shutil.rmtree(draft_folder, ignore_errors=True)


def discard_drafts(folder: Path, pattern: str = ".*") -> None:
    """Remove the drafts that killed processes left. Nobody else may be writing in the folder."""
    for draft_folder in folder.glob(pattern + PARTIAL):
        shutil.rmtree(draft_folder, ignore_errors=True)


@contextmanager
def locked(folder: Path, busy: str) -> Iterator[None]:
    """Make the folder, hold it, and clear it of drafts. `busy` is the error if it is held."""
    with _held(folder / ".lock", folder, busy):
        discard_drafts(folder)
        yield


@contextmanager
def reserved(path: Path) -> Iterator[None]:
    """Lock the name of a new file while its contents are made, so no other process takes it."""
    check_new(path)
    lock = path.with_name(f".{path.name}.lock")
    with _held(lock, path, f"Another process is writing {path}. Name another file."):
        try:
            check_new(path)
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


@contextmanager
def _held(file: Path, target: Path, busy: str) -> Iterator[None]:
    from filelock import FileLock, Timeout  # slow to import, and most commands lock nothing

    lock = FileLock(file, timeout=0)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        held = lock.acquire()
    except Timeout:
        raise Unavailable(busy) from None
    except OSError as error:
        raise cannot_write(target, error) from error
    with held:
        yield


def claim(folder: Path, names: Iterable[str], marker: Path) -> None:
    """Mark a folder as a report's. If it has no `marker` yet, none of `names` may exist in it."""
    check_folder(folder)
    for name in () if os.path.lexists(marker) else names:
        if os.path.lexists(folder / name):
            raise ArenaError(
                f"{folder / name} is in the way, and is no part of an earlier report. Write the "
                "report to another folder."
            )
    with writing(folder):
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()


def check_new(path: Path) -> None:
    """Refuse a path that exists or cannot be made, before any work is spent on it."""
    if os.path.lexists(path):
        raise ArenaError(f"{path} exists already. Remove it, or name another file.")
    check_folder(path)


def check_folder(folder: Path) -> None:
    """Refuse a path that is a file or lies under one, before any work is spent on it."""
    with writing(folder):
        nearest = next((each for each in (folder, *folder.parents) if each.exists()), None)
    if nearest and not nearest.is_dir():
        raise Unavailable(f"Cannot write {folder}: {nearest} is a file. Name a folder.")


def read_text(path: Path, limit: int = MAX_BYTES, remedy: str = "Check the path.") -> str:
    """A file in UTF-8, UTF-16 or Windows-1252. `remedy` ends the error if it cannot be opened."""
    from bs4 import UnicodeDammit  # which is slow to import

    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise cannot_read(path, error, remedy) from error
    if len(data) > limit:
        raise ArenaError(f"{path} is over the limit of {limit // 10**6} MB. Split it.")
    return cast(str, UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def cannot_read(path: Path, error: OSError, remedy: str = "Check the path.") -> ArenaError:
    reason = "it is a folder" if os.path.isdir(path) else error.strerror or error  # noqa: PTH112
    return ArenaError(f"Cannot read {path}: {reason}. {remedy}")


def remove(path: Path) -> None:
    """Delete a file, if it exists."""
    with writing(path):
        path.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cannot_write(path, error) from error


def cannot_write(path: Path, error: Exception) -> ArenaError:
    return Unavailable(
        f"Cannot write {path}: {getattr(error, 'strerror', None) or error}. "
        "Check the path, its permissions and the free space on the disk."
    )
