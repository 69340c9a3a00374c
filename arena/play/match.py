"""A match: hands are played until a score reaches the goal."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.play.moves import in_words
from arena.play.table import View


class MatchRules(NamedTuple):
    goal: int
    lowest_wins: bool = False
    floor: float = -np.inf
    """A score at or below this ends the match too."""
    bags: int = 0
    """So many of these, gathered over the hands, cost the `bag_penalty`."""
    bag_penalty: int = 0


class Match:
    """Its scores are by place. Partners have the same."""

    def __init__(self, rules: MatchRules, teams: Sequence[int]) -> None:
        self.rules, self.hands, self._side_size = rules, 0, len(teams) // len(set(teams))
        self.totals, self._bags = np.zeros((2, len(teams)), np.int64)

    def add(self, view: View, places: Sequence[int]) -> list[int]:
        """From a view of a hand's end, with its `scores` and any `bags`. Gives each seat's points.

        Those scores already hold the penalty for the bags that one hand gathers by itself.
        """
        points, most = np.array(view["scores"]), self.rules.bags
        if most:
            gathered = self._bags[places] + np.array(view["bags"]) % most
            points -= self.rules.bag_penalty * (gathered // most)
            self._bags[places] = gathered % most
        self.totals[places] += points
        self.hands += 1
        return points.tolist()

    @property
    def winners(self) -> list[int]:
        """Their places. There are none before the end, and a tie is played on."""
        rules, totals = self.rules, self.totals
        leaders = np.flatnonzero(totals == (totals.min() if rules.lowest_wins else totals.max()))
        has_ended = totals.max() >= rules.goal or totals.min() <= rules.floor
        return leaders.tolist() if has_ended and len(leaders) == self._side_size else []

    def sheet(self, places: Sequence[int]) -> dict[str, Any]:
        """For a scene: by seat."""
        bags = self._bags[places].tolist() if self.rules.bags else None
        return {"totals": self.totals[places].tolist(), "bags": bags}

    @property
    def terms(self) -> str:
        return f"to {self.rules.goal}" + ", lowest wins" * self.rules.lowest_wins

    def result(self, names: Sequence[str], has_person: bool) -> str:
        """A sentence, or nothing before the end. `names` are by place."""
        if not (winners := self.winners):
            return ""
        who = in_words([names[place] for place in winners], joined_by="and")
        verb = "win" if len(winners) > 1 or (has_person and winners == [0]) else "wins"
        return f"{who} {verb} the match, with {self.totals[winners[0]]} points."
