"""A review's folder: the report, and the verdicts from which a later review goes on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter

from arena.core.errors import ArenaError
from arena.core.storage.archive import Format
from arena.core.storage.files import claim, locked, write_text
from arena.poker.review.results import Review
from arena.poker.review.verdicts import Verdict

VERDICTS = Format("arena review", 1, sealed=True)
_BY_HAND = TypeAdapter(dict[str, dict[int, Verdict]])
PAGE, _FILE = "report.html", "verdicts.json"


class ReviewFolder:
    """Without a `path`, it keeps nothing on disk."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.verdicts: dict[str, dict[int, Verdict]] = {}
        """By a hash of all that they depend on, and then by the action's number."""

    @contextmanager
    def opened(self) -> Iterator[None]:
        if not self._path:
            yield
            return
        claim(self._path, (PAGE, _FILE), self._path / ".arena-review")
        with locked(self._path, f"Another review is writing to {self._path}. Wait for it."):
            if (file := self._path / _FILE).exists():
                self.verdicts = _read_verdicts(file)
            yield

    def save(self) -> None:
        if self._path:
            hands = _BY_HAND.dump_python(self.verdicts, mode="json")
            VERDICTS.write_json(self._path / _FILE, {"hands": hands})

    def write_report(self, review: Review) -> None:
        if self._path:
            from arena.core.pages.render import render  # jinja2 is slow to import

            write_text(self._path / PAGE, render(__package__, PAGE, {}, review=review))


def _read_verdicts(file: Path) -> dict[str, dict[int, Verdict]]:
    try:
        stored = VERDICTS.read_json(file)
        with VERDICTS.parsing(file):
            return _BY_HAND.validate_python(stored["hands"])
    except ArenaError as error:
        raise ArenaError(f"{error} Or remove it, to judge all hands again.") from error
