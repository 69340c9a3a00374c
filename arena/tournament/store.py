"""Finished matches, kept in a report's folder."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from arena.core.errors import ArenaError, notify
from arena.core.storage.archive import Format, all_finite, digest
from arena.tournament.entries import LineUp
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

    def read(self, members: LineUp, deals: range) -> tuple[MatchStats, range]:
        """The sums of the first deals, as far as they are stored; and the deals that remain."""
        stats = MatchStats.empty(len(members))
        while stored := self._longest_run(members, deals):
            path = self._path(members, stored)
            try:
                document = MATCH.read(path)
                with MATCH.parsing(path):
                    more = MatchStats.empty(len(members)).plus(MatchStats(**document["tally"]))
                    if not all_finite(more) or more.deals.sum() != len(stored):
                        raise ValueError("its sums are impossible")
            except ArenaError as error:
                notify(f"{error} That match is played again.")
                break
            stats, deals = stats.plus(more), deals[len(stored) :]
        return stats, deals

    def write(self, members: LineUp, deals: range, stats: MatchStats) -> None:
        """A match is left out if a member has no hash, since its code may change unseen."""
        if not all(member.info.hash for member in members):
            return
        identities = [member.identity for member in members]
        document = {**self._conditions, "members": identities, "tally": stats._asdict()}
        MATCH.write(self._path(members, deals), document)

    def _longest_run(self, members: LineUp, deals: range) -> range:
        """Of the stored ones that start with these deals and stay within them. It may be empty."""
        ends = self._ends[self._key(members), str(deals.start)]
        return range(deals.start, max((end for end in ends if end <= deals.stop), default=0))

    def _key(self, members: LineUp) -> str:
        return digest([self._conditions, [member.identity for member in members]])[:32]

    def _path(self, members: LineUp, deals: range) -> Path:
        return self._folder / f"{self._key(members)}-{deals.start}-{deals.stop}.safetensors"
