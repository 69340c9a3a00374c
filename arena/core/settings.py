"""Typed settings that refuse what they do not know."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from arena.core.errors import ArenaError, unknown

Share = Annotated[float, Field(ge=0, le=1)]
Momentum = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Rows = Annotated[int, Field(ge=1, le=10**9)]
Power = Annotated[float, Field(ge=0, le=4)]
Purification = Annotated[float, Field(ge=1, le=16)]
MAX_BATCH = 2**20
Batch = Annotated[int, Field(ge=1, le=MAX_BATCH)]
Passes = Annotated[int, Field(ge=1, le=1000)]
_OF_KEYS = {"missing": "it lacks the key", "extra_forbidden": "it has the unknown key"}


class _Ignored(ValueError):
    def __init__(self, name: str, needed: str) -> None:
        super().__init__(f"{name} needs {needed}")
        self.name = name


class Settings(BaseModel):
    """The options of a game, a learner or a run, as a pydantic model that refuses unknown keys.

    A field's docstring is its description.

    Example:
        >>> class Config(arena.Settings):
        ...     learning_rate: float = 0.001
        >>> Config(learning_rate=0.01).learning_rate
        0.01
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _refuse_bool_as_number(
        cls, given: Any, check: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        """Refuse a bool that pydantic would turn into a number, however deep in a value it is."""
        plain = cls.model_fields[str(info.field_name)].annotation in (int, float)
        checked = None if plain and isinstance(given, bool) else check(given)
        if _has_bool(given) and not _has_bool(checked):
            raise ValueError("it should be a number, not true or false")
        return checked

    def refuse_changes(self, unused: Iterable[str], needed: str) -> None:
        """For a validator: these settings would be ignored without what is `needed`."""
        for name in unused:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise _Ignored(name, needed)

    @classmethod
    def checked(
        cls, values: Mapping[str, Any], what: str, prefix: str = "", tuned: Mapping[str, Any] = {}
    ) -> Self:
        """Settings from `values`. Errors speak of a `what`, and put `prefix` before each key.

        `tuned` replaces defaults, but for those that `values` leave without a use.
        """
        for key in values:
            if key not in cls.model_fields:
                raise unknown(what, f"{prefix}{key}", (prefix + name for name in cls.model_fields))
        try:
            return cls(**{**tuned, **values})
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem.get("ctx", {}).get("error")
            if isinstance(cause, _Ignored) and cause.name not in values:
                useful = {key: tuned[key] for key in tuned if key != cause.name}
                return cls.checked(values, what, prefix, useful)
            reason = problem["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
            reason = reason[0].lower() + reason[1:].replace(
                "a valid tuple", "a list, in [brackets]"
            )
            if not problem["loc"]:
                raise ArenaError(f"These {what}s do not go together: {reason}.") from None
            key, inner = str(problem["loc"][0]), problem["loc"][-1]
            if problem["type"] in _OF_KEYS and isinstance(inner, str) and inner != key:
                reason = f"{_OF_KEYS[problem['type']]} {inner!r:.40}"
            given = f"be {values[key]!r:.80}" if key in values else "be left out"
            raise ArenaError(f"The {what} {prefix}{key} cannot {given}: {reason}.") from None


def _has_bool(value: Any) -> bool:
    if isinstance(value, BaseModel):
        value = dict(value)
    if isinstance(value, dict):
        return any(map(_has_bool, value.values()))
    if isinstance(value, list | tuple | set | frozenset):
        return any(map(_has_bool, value))
    return isinstance(value, bool)


def linear_decay(start: float, end: float, progress: float) -> float:
    """A setting that falls in a line over a run. One that starts below its end stays there."""
    return start + min(end - start, 0) * progress


def section(settings: Mapping[str, Any], name: str) -> dict[str, Any]:
    """The dotted keys under `name`, without it: `agent.hidden` gives `hidden`."""
    prefix = f"{name}."
    return {key[len(prefix) :]: value for key, value in settings.items() if key.startswith(prefix)}
