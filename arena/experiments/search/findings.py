"""What a search found. These fields are the keys of its JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.core.storage.archive import Format

SEARCH = Format("arena search", 1)
FINDINGS = "search.json"
FRESH = "fresh"


@dataclass(frozen=True)
class Trial:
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


@dataclass(frozen=True)
class Search:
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


def importance_in(folder: Path) -> dict[str, float]:
    """Empty unless the folder is that of a finished search."""
    path = folder / FINDINGS
    if not (path.exists() and (folder / "trials").is_dir()):
        return {}
    document = SEARCH.read_json(path)
    with SEARCH.parsing(path):
        return {key: float(share) for key, share in document["importance"].items()}
