"""What a job may spend: games, steps or time."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from arena.core.errors import ArenaError, whole_number
from arena.core.spec import GameSpec

MAX_COUNT = 10**15
MAX_SECONDS = 10**9
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_PART = (
    r"(\d+\.?\d*|\.\d+) *(h|m|s)(?:(?<=h)(?:ours?|rs?)|(?<=m)in(?:ute)?s?|(?<=s)ec(?:ond)?s?)? *"
)


@dataclass(frozen=True)
class Budget:
    unit: Literal["games", "steps", "seconds"]
    amount: Annotated[float, Field(gt=0)]

    def __str__(self) -> str:
        return f"{self.amount:,.10g} {self.unit}"

    def rough_seconds(self, spec: GameSpec) -> float:
        """An estimate from the spec's speeds, so it is the same on every machine."""
        pace = {"games": spec.games_a_second, "steps": spec.steps_a_second, "seconds": 1}
        return self.amount / pace[self.unit]

    def rough_games(self, spec: GameSpec) -> float:
        a_step = min(1, spec.games_a_second / spec.steps_a_second)
        games_a_unit = {"games": 1, "steps": a_step, "seconds": spec.games_a_second}
        return self.amount * games_a_unit[self.unit]

    @staticmethod
    def given(games: int | None, steps: int | None, time: str | float | None) -> "Budget | None":
        if sum(limit is not None for limit in (games, steps, time)) > 1:
            raise ArenaError("Give one budget only: games, steps or time.")
        if games is not None:
            return Budget("games", whole_number("games", games, 1, MAX_COUNT))
        if steps is not None:
            return Budget("steps", whole_number("steps", steps, 1, MAX_COUNT))
        return None if time is None else Budget("seconds", parse_duration(time))


def parse_duration(time: str | float) -> float:
    """Seconds from a number of them, or from text such as `90s`, `10m` or `1h30m`."""
    text = str(time).strip().lower()
    try:
        if len(text) < 100 and re.fullmatch(f"(?:{_PART})+", text):
            parts = re.findall(_PART, text)
            seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
        else:
            seconds = float(text)
        if 0 < seconds <= MAX_SECONDS:
            return seconds
    except ValueError:
        pass
    raise ArenaError(f"time must be a positive duration such as 90s, 10m or 1h30m, not {time!r}.")
