"""Typed settings that refuse what they do not know."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from arena.core.errors import ArenaError, unknown


class Settings(BaseModel):
    """The options of a game, a learner or a run. A field's docstring is its description."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _truth_is_no_number(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and kind in (int, float):
            raise ValueError("it should be a number")
        return value

    @classmethod
    def checked(cls, values: Mapping[str, Any], what: str, prefix: str = "") -> Self:
        """Settings from `values`. Errors speak of a `what`, and put `prefix` before each key."""
        for key in values:
            if key not in cls.model_fields:
                raise unknown(what, f"{prefix}{key}", (prefix + name for name in cls.model_fields))
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
            reason = reason[0].lower() + reason[1:]
            if not problem["loc"]:
                raise ArenaError(f"These {what}s do not go together: {reason}.") from None
            key = str(problem["loc"][0])
            given = f"be {values[key]!r:.80}" if key in values else "be left out"
            raise ArenaError(f"The {what} {prefix}{key} cannot {given}: {reason}.") from None


def section(settings: Mapping[str, Any], name: str) -> dict[str, Any]:
    """The dotted keys under `name`, without it: `agent.hidden` gives `hidden`."""
    prefix = f"{name}."
    return {key[len(prefix) :]: value for key, value in settings.items() if key.startswith(prefix)}
