"""What a search found. These fields are the keys of its JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.core.display import Displayed, Rows
from arena.core.literals import assignments
from arena.core.storage.archive import Format

SEARCH = Format("arena search", 1)
FINDINGS = "search.json"
FRESH = "fresh"


@dataclass(frozen=True)
class Trial:
    """One set of settings that a search has tried."""

    number: int
    status: str
    value: float | None
    """Over the seeds that it ran. None where it failed, or never solved the game."""
    seeds: int
    settings: dict[str, Any]
    message: str


@dataclass(frozen=True)
class Retest:
    """Settings on seeds that the search has not seen."""

    value: float | None
    scores: list[float]
    message: str


@dataclass(frozen=True)
class Gain:
    """How much better the best trial is than the start, on the fresh seeds. More is better."""

    value: float | None
    low: float | None
    high: float | None
    """Of its 95% interval. None with one seed, or where a value is missing."""


@dataclass(frozen=True, repr=False)
class Search(Displayed):
    """What `arena.search` gives: its trials, and the best one beside the start on fresh seeds."""

    path: str
    method: str
    objective: str
    minimises: bool
    trials: list[Trial]
    best: Trial
    fresh_seeds: list[int]
    winner: Retest
    start: Retest
    importance: dict[str, float]
    gain: Gain

    def _headline(self) -> str:
        best = assignments(self.best.settings)
        return f"{self.path}, the best of {len(self.trials):,} trials: {best}"

    def _rows(self) -> Rows:
        return [vars(trial) | trial.settings for trial in self.trials]


def importance_in(folder: Path) -> dict[str, float]:
    """Empty unless the folder is that of a finished search."""
    path = folder / FINDINGS
    if not (path.exists() and (folder / "trials").is_dir()):
        return {}
    document = SEARCH.read_json(path)
    with SEARCH.parsing(path):
        return {key: float(share) for key, share in document["importance"].items()}
