"""What a job may spend: games, steps or time."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from arena.core.durations import parse_duration
from arena.core.errors import ArenaError, whole_number
from arena.core.spec import GameSpec

MAX_COUNT = 10**15


@dataclass(frozen=True)
class Budget:
    unit: Literal["games", "steps", "seconds"]
    amount: Annotated[float, Field(gt=0)]

    def __str__(self) -> str:
        return f"{self.amount:,.10g} {self.unit}"

    @property
    def is_timed(self) -> bool:
        return self.unit == "seconds"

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
