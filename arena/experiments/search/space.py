"""The values that a search may give one key."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from pydantic import Field, model_validator

from arena.core.errors import ArenaError
from arena.core.settings import Settings
from arena.experiments.batch_files.keys import is_key, key_of, kind_for
from arena.experiments.batch_files.values import value_of

MAX_VALUES = 1000
# Runs that differ in these have scores that cannot be ranked, or the same scores.
_FIXED = (
    *("name", "game", "opponent", "demonstrations", "seed", "seeds", "workers", "device"),
    *("test_games", "solved"),
)


class Range(Settings):
    low: float
    high: float
    log: bool = False
    points: Annotated[int, Field(ge=2, le=MAX_VALUES)] = 5
    """For a method that tries each value."""

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and with log above 0")
        return self


@dataclass(frozen=True)
class Axis:
    """Optuna holds a choice as its JSON, because it takes no lists."""

    choices: list[Any] | None = None
    range: Range | None = None
    whole: bool = False

    @classmethod
    def read(cls, key: str, given: Any, agent: str | None = None) -> Self:
        if not is_key(key) or key in (*_FIXED, "notes"):
            raise ArenaError(
                "A search varies settings, the budget, agent, selfplay and irl; not this."
            )
        if isinstance(given, dict):
            typed = {key_of(str(name)): given[name] for name in given}
            ends = {
                end: value_of(key, typed[end], {"."}) for end in ("low", "high") if end in typed
            }
            span, whole = Range.checked(typed | ends, "range entry"), kind_for(key, agent) is int
            if whole and not (span.low.is_integer() and span.high.is_integer()):
                raise ArenaError("It takes whole numbers, so low and high must be whole.")
            return cls(range=span, whole=whole)
        listed = given if isinstance(given, list) else []
        choices = [value_of(key, each, {"."}) for each in listed[: MAX_VALUES + 1]]
        if not 0 < len(set(map(json.dumps, choices))) == len(choices) <= MAX_VALUES:
            raise ArenaError(
                f"Give a list of up to {MAX_VALUES:,} different values, or a range such as "
                "{low: 0.0001, high: 0.01, log: true}."
            )
        return cls(choices)

    @cached_property
    def values(self) -> list[Any]:
        """Its choices, or evenly spaced points of its range."""
        if not (span := self.range):
            return self.choices or []
        points = (np.geomspace if span.log else np.linspace)(span.low, span.high, span.points)
        tidy = (round(each) if self.whole else float(f"{each:.12g}") for each in points)
        # Optuna refuses a value that rounding has moved past an end.
        return list(dict.fromkeys(min(max(each, span.low), span.high) for each in tidy))

    @property
    def distribution(self) -> BaseDistribution:
        if not (span := self.range):
            return CategoricalDistribution(list(map(json.dumps, self.values)))
        if self.whole:
            return IntDistribution(int(span.low), int(span.high), span.log)
        return FloatDistribution(span.low, span.high, span.log)

    def parameter(self, value: Any) -> Any:
        return value if self.range else json.dumps(value)

    def value(self, parameter: Any) -> Any:
        return parameter if self.range else json.loads(parameter)
