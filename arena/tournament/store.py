"""Finished matches, kept in a report's folder."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from arena.core.errors import ArenaError, notify
from arena.core.storage.archive import Format, all_finite, digest
from arena.tournament.matches import MatchStats

MATCH = Format("arena match", 1)


class MatchStore:
    """A file holds a run of one line-up's deals, and is named after all that decides them."""

    def __init__(self, folder: Path, conditions: dict[str, Any]) -> None:
        self._folder, self._conditions = folder, conditions
        self._ends: dict[tuple[str, str], list[int]] = defaultdict(list)
        for path in folder.glob("*-*-*.safetensors"):
            key, start, end = path.stem.rsplit("-", 2)
            if end.isdecimal():
                self._ends[key, start].append(int(end))

    def read(self, members: list[str], deals: range) -> tuple[MatchStats, int] | None:
        """The longest run that starts with these deals and stays within them, and its end."""
        ends = self._ends[self._key(members), str(deals.start)]
        end = max((end for end in ends if end in range(deals.start + 1, deals.stop + 1)), default=0)
        if not end:
            return None
        path = self._path(members, range(deals.start, end))
        try:
            document = MATCH.read(path)
            with MATCH.parsing(path):
                stats = MatchStats.empty(len(members)).plus(MatchStats(**document["tally"]))
                if not all_finite(stats) or stats.deals.sum() != end - deals.start:
                    raise ValueError("its sums are impossible")
        except ArenaError as error:
            notify(f"{error} That match is played again.")
            return None
        return stats, end

    def write(self, members: list[str], deals: range, stats: MatchStats) -> None:
        sums = stats._asdict()
        if not len(stats.games):
            del sums["games"], sums["starts"]
        document = {**self._conditions, "members": members, "tally": sums}
        MATCH.write(self._path(members, deals), document)

    def _key(self, members: list[str]) -> str:
        return digest([self._conditions, members])[:32]

    def _path(self, members: list[str], deals: range) -> Path:
        return self._folder / f"{self._key(members)}-{deals.start}-{deals.stop}.safetensors"
