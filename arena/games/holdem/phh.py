"""Reading PHH, the poker hand history format (Kim 2024): TOML, with one hand or several."""

import tomllib
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StrictBool, ValidationError, model_validator

from arena.core.errors import ArenaError

MAX_BYTES = 256 * 2**20
MAX_SEATS = 23  # as many as one deck serves
MAX_AMOUNT = 10**15
MAX_DECIMALS = 8
USUAL_CAP = 4
VARIANTS = {"NT": "no-limit Texas hold'em", "FT": "limit Texas hold'em"}

Result = Annotated[Decimal, Field(ge=0, le=MAX_SEATS * MAX_AMOUNT)]
Amount = Annotated[Decimal, Field(ge=0, le=MAX_AMOUNT, decimal_places=MAX_DECIMALS)]
Blind = Annotated[Decimal, Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT, decimal_places=MAX_DECIMALS)]
Bet = Annotated[Amount, Field(gt=0)]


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
    finishing_stacks: list[Result | None] | None = None
    raise_cap: Annotated[int, Field(ge=1, alias="_raise_cap")] = USUAL_CAP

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


def read_hands(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each hand's name and fields. The name is its table's; a lone hand has its number, or 1."""
    try:
        with path.open("rb") as file:
            contents = file.read(MAX_BYTES + 1)
        if len(contents) > MAX_BYTES:
            raise ArenaError(f"it is over the limit of {MAX_BYTES >> 20} MB. Split it")
        document = tomllib.loads(contents.decode("utf-8-sig"), parse_float=_number)
    except OSError as error:
        raise ArenaError(f"Cannot read {path}: {error.strerror}. Give a PHH file.") from None
    except UnicodeDecodeError:
        raise ArenaError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8.") from None
    except ArenaError as error:
        raise ArenaError(f"Cannot read {path}: {error}.") from None
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise ArenaError(f"Cannot read {path}: it is not TOML, as PHH is. {error}.") from None
    if not document:
        raise ArenaError(f"{path} holds no hand.")
    if all(isinstance(value, dict) for value in document.values()):
        yield from document.items()
    elif any(isinstance(value, dict) and "actions" in value for value in document.values()):
        raise ArenaError(
            f"{path} has fields above its first hand. Give each hand a header, as [1]."
        )
    else:
        yield f"{document.get('hand', 1)!s:.40}", document


def checked_hand(fields: dict[str, Any]) -> Hand:
    """Raises an error that goes on a sentence."""
    if "variant" in fields and fields["variant"] not in list(VARIANTS):
        known = " and ".join(f"{code} ({name})" for code, name in VARIANTS.items())
        raise ArenaError(f"the variant is {fields['variant']!r:.40}, and arena plays {known}")
    try:
        return Hand.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
        if problem["type"] == "missing":
            reason = f"the field {problem['loc'][0]} is missing"
        elif problem["loc"]:
            reason = f"{problem['loc'][0]} cannot hold {problem['input']!s:.60}: {reason.lower()}"
        raise ArenaError(reason) from None


def _number(text: str) -> Decimal | None:
    return None if text in ("inf", "+inf") else Decimal(text)
