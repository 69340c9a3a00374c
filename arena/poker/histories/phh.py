"""Reading PHH, the poker hand history format (Kim 2024): TOML, with one hand or several."""

import re
import reprlib
import tomllib
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StrictBool, ValidationError, model_validator

from arena.core.errors import ArenaError

MAX_SEATS = 23  # as many as one deck serves
MAX_AMOUNT = 10**15
MAX_DECIMALS = 8
USUAL_CAP = 4
VARIANTS = {"NT": "no-limit Texas hold'em", "FT": "limit Texas hold'em"}
_HEADER = re.compile(r"""^[ \t]*\[[ \t]*([\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*]""", re.MULTILINE)
_KEY = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
# tomllib takes quadratic time and memory for the first. Python cannot print the second.
_OVERSIZED = {
    "a key of over 16 parts": re.compile(rf"\.(?:[ \t]*+{_KEY}[ \t]*+\.){{15}}"),
    "a number of over 1,000 digits": re.compile(r"0[xob][0-9A-Fa-f_]{1001}"),
}
_ABOVE = "there is text above the first hand. Give each hand a header, as [1]"
_OTHER_FORMATS = "Nor is it an ACPC log, or an English hand history of a room that arena knows."

FinalStack = Annotated[Decimal, Field(ge=0, le=MAX_SEATS * MAX_AMOUNT)]
Amount = Annotated[Decimal, Field(ge=0, le=MAX_AMOUNT, decimal_places=MAX_DECIMALS)]
Blind = Annotated[Decimal, Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT, decimal_places=MAX_DECIMALS)]
Bet = Annotated[Amount, Field(gt=0)]
NamedHand = tuple[str | None, dict[str, Any] | ArenaError]
"""A hand's name, and its fields or why they cannot be read. Text above the hands has no name."""


class Hand(BaseModel):
    """The fields that decide a result. A stack of None is unknown, which PHH writes as `inf`."""

    variant: Literal["NT", "FT"]
    starting_stacks: Annotated[list[Bet | None], Field(min_length=2, max_length=MAX_SEATS)]
    antes: list[Amount]
    blinds_or_straddles: list[Blind]
    min_bet: Bet | None = None
    small_bet: Bet | None = None
    big_bet: Bet | None = None
    actions: list[str]
    ante_trimming_status: StrictBool = False
    finishing_stacks: list[FinalStack | None] | None = None
    raise_cap: Annotated[int, Field(ge=1, alias="_raise_cap")] = USUAL_CAP
    full_blinds: Annotated[StrictBool, Field(alias="_full_blinds")] = False
    """A call costs the whole big blind, even if that is all-in for less. Card rooms play so."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for name in ("min_bet",) if self.variant == "NT" else ("small_bet", "big_bet"):
            if getattr(self, name) is None:
                raise ValueError(f"the field {name} is missing")
        seats = len(self.starting_stacks)
        for name in ("antes", "blinds_or_straddles", "finishing_stacks"):
            if (listed := getattr(self, name)) is not None and len(listed) != seats:
                raise ValueError(f"{name} lists {len(listed)} players, and starting_stacks {seats}")
        return self


class SettledHand(dict[str, Any]):
    """The fields of a room's hand, whose `finishing_stacks` are checked and are after the rake."""

    def __init__(self, fields: dict[str, Any], rake: Decimal) -> None:
        super().__init__(fields)
        self.rake = rake


def phh_hands(text: str, path: Path) -> Iterator[NamedHand]:
    """A hand has the name of its table. A lone hand has its number, or 1."""
    try:
        document = _parsed(text)
    except ArenaError as error:
        parts = list(_parsed_apart(text))
        if not any(name and _is_hand(fields) for name, fields in parts):
            raise ArenaError(f"Cannot read {path}: {error}. {_OTHER_FORMATS}") from None
        yield from parts
        return
    if not document:
        raise ArenaError(f"{path} holds no hand.")
    tables = {name: value for name, value in document.items() if isinstance(value, dict)}
    if len(tables) < len(document):
        if not any(map(_is_hand, tables.values())):
            yield _shown(document.get("hand", 1))[:40], document
            return
        yield None, ArenaError(_ABOVE)
    yield from tables.items()


def _parsed(text: str, lines_above: int = 0) -> dict[str, Any]:
    for what, pattern in _OVERSIZED.items():
        if found := pattern.search(text):
            line = lines_above + text.count("\n", 0, found.start()) + 1
            raise ArenaError(f"line {line} has {what}, which is the limit")
    try:
        return tomllib.loads(text, parse_float=_number)
    except ArithmeticError:
        raise ArenaError("it has a number with too large an exponent") from None
    except RecursionError:
        raise ArenaError("its brackets are nested too deeply") from None
    except ValueError as error:
        cause = re.sub(r"(?<=at line )\d+", lambda at: str(int(at[0]) + lines_above), str(error))
        raise ArenaError(f"it is not TOML, as PHH is. {cause}") from None


def _parsed_apart(text: str) -> Iterator[NamedHand]:
    """Header by header, so that a typing error or a repeated header costs no other hand."""
    headers = list(_HEADER.finditer(text))
    ends = [*(header.start() for header in headers), len(text)]
    if re.search(r"^[ \t]*[^#\s]", text[: ends[0]], re.MULTILINE):
        yield None, ArenaError(_ABOVE)
    lines = text.count("\n", 0, ends[0])
    for header, end in zip(headers, ends[1:], strict=True):
        part = text[header.start() : end]
        try:
            yield from _parsed(part, lines).items()
        except ArenaError as error:
            yield header[1].strip("'\""), error
        lines += part.count("\n")


def _is_hand(fields: object) -> bool:
    return isinstance(fields, dict) and "actions" in fields


def checked_hand(fields: dict[str, Any]) -> Hand:
    """Its error is a clause, which the caller puts after the hand's name."""
    if "variant" in fields and fields["variant"] not in list(VARIANTS):
        known = " and ".join(f"{code} ({name})" for code, name in VARIANTS.items())
        variant = reprlib.repr(fields["variant"])
        raise ArenaError(f"the variant is {variant:.40}, and arena plays {known}")
    try:
        return Hand.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
        if problem["type"] == "missing":
            reason = f"the field {problem['loc'][0]} is missing"
        elif problem["loc"]:
            held = _shown(problem["input"])
            reason = f"{problem['loc'][0]} cannot hold {held:.60}: {reason.lower()}"
        raise ArenaError(reason) from None


def _shown(value: object) -> str:
    """A table may be nested too deeply for `str`."""
    return reprlib.repr(value) if isinstance(value, dict | list) else str(value)


def _number(text: str) -> Decimal | None:
    return None if text in ("inf", "+inf") else Decimal(text)
