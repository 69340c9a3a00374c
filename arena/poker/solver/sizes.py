"""Bet and raise sizes, and the moves of a line of play, as people write them."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from arena.core.errors import ArenaError
from arena.core.literals import bounded
from arena.games.builtin.holdem.betting import ROUNDS

SEATS, STREETS = ("oop", "ip"), ROUNDS[1:]
ALL_IN, ANY_CARD = "all-in", "*"
MAX_SIZES = 12
TWO_DECIMALS = "an amount has at most two decimals, and no mark between its thousands"
"""1.500 is 1500 in many countries."""
SizeTable = dict[str, dict[str, list[str]]]
"""By street, and then by seat."""

_NUMBER = r"(\d{1,15}(?:\.\d{1,15})?|\.\d{1,15})"
_SIZE = re.compile(rf"{_NUMBER} ?(%|x|chips)", re.ASCII)
_MOVE = re.compile(rf"([a-z]+) ?(?:to )?{_NUMBER}?", re.ASCII)
_CARD = re.compile(r"[2-9tjqka][cdhs]|\*")
_VERBS = {"x": "check", "c": "call", "f": "fold", "b": "bet", "r": "raise", "allin": ALL_IN}
_TYPED = str.maketrans("♣♦♥♠", "cdhs", "\ufe0e\ufe0f")


class Move(NamedTuple):
    verb: str
    amount: Decimal | None
    """The seat's total on this street."""

    @property
    def label(self) -> str:
        amount = f" {self.amount:f}" if self.amount else ""
        return self.verb + " to" * (self.verb == "raise") + amount

    @property
    def size(self) -> str | None:
        """With which a tree has this move, if it names one."""
        if self.verb in ("bet", "raise") and self.amount:
            return f"{self.amount:f} chips"
        return ALL_IN if self.verb == ALL_IN else None


def size_table(given: Any, what: str, defaults: SizeTable) -> SizeTable:
    """From a list, or from mappings by street and by seat, nested either way.

    What they leave out keeps its default.
    """
    table = {street: dict(by_seat) for street, by_seat in defaults.items()}

    def fill(part: Any, streets: tuple[str, ...], seats: tuple[str, ...]) -> None:
        if not isinstance(part, dict):
            for street in streets:
                table[street] |= dict.fromkeys(seats, _sizes(part, what))
            return
        for name, inner in in_lower_case(part, f"The {what} have").items():
            if name in STREETS and len(streets) > 1:
                fill(inner, (name,), seats)
            elif name in SEATS and len(seats) > 1:
                fill(inner, streets, (name,))
            else:
                raise ArenaError(
                    f"The {what} cannot have the key {name!r:.40} there. They go by street "
                    "(flop, turn, river) and by seat (oop, ip)."
                )

    if given is not None:
        fill(given, STREETS, SEATS)
    return table


def in_lower_case(given: Mapping[Any, Any], owner_has: str) -> dict[str, Any]:
    """With its keys so. `owner_has` begins the error for two keys that are then the same."""
    lowered: dict[str, Any] = {}
    for key, value in given.items():
        if (name := str(key).lower()) in lowered:
            raise ArenaError(f"{owner_has} the key {name!r:.40} twice. Remove one.")
        lowered[name] = value
    return lowered


def chips_in(table: SizeTable) -> list[Decimal]:
    """The amounts of the sizes that are given in chips."""
    sizes = (size for by_seat in table.values() for own in by_seat.values() for size in own)
    return [Decimal(size.removesuffix("chips")) for size in sizes if size.endswith("chips")]


def amount_of(size: str, pot: int, price: int, chip: Decimal) -> int | None:
    """What a bet or raise goes to, where `pot` includes the call. None is all-in."""
    if not (found := _SIZE.fullmatch(size)):
        return None
    number = Decimal(found[1])
    exact = {"%": price + number * pot / 100, "x": number * price, "chips": number / chip}
    return int(exact[found[2]] + Decimal("0.5"))


def read_line(line: str | list[str] | tuple[str, ...]) -> list[Move | str]:
    """Moves, and between streets the names of cards: `check, bet 94, call, 7c`."""
    text = line if isinstance(line, str) else ",".join(map(str, line))
    return [_step(part) for part in re.split("[,;\n]", bounded(text)) if part.strip()]


def _step(text: str) -> Move | str:
    words = re.sub("all[ _-]?in", "allin", " ".join(text.lower().translate(_TYPED).split()))
    if _CARD.fullmatch(card := words.replace("10", "t")):
        return card.capitalize()
    if found := _MOVE.fullmatch(words):
        verb = _VERBS.get(found[1], found[1])
        if len((found[2] or "").partition(".")[2]) > 2:
            raise ArenaError(f"Cannot read the move {text.strip()!r:.40}: {TWO_DECIMALS}.")
        if verb in _VERBS.values():
            return Move(verb, Decimal(found[2]) if found[2] else None)
    raise ArenaError(
        f"Cannot read the move {text.strip()!r:.40}. Put commas between moves and cards, as in "
        "'check, bet 94, raise to 260, call, 7c'."
    )


def _sizes(given: Any, what: str) -> list[str]:
    listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
    parts = (" ".join(part.lower().split()) for each in listed for part in str(each).split(","))
    sizes = list(dict.fromkeys(_size(part, what) for part in parts if part))
    if len(sizes) > MAX_SIZES:
        raise ArenaError(f"The {what} list {len(sizes):,} sizes, and the limit is {MAX_SIZES}.")
    return sizes


def _size(text: str, what: str) -> str:
    if re.fullmatch("all[ _-]?in", text):
        return ALL_IN
    found = _SIZE.fullmatch("100%" if text == "pot" else text)
    if found and found[2] == "chips" and len(found[1].partition(".")[2]) > 2:
        raise ArenaError(f"Cannot read the size {text!r} in the {what}: {TWO_DECIMALS}.")
    if found and Decimal(found[1]) and (found[2] != "x" or what == "raises"):
        return found[0]
    multiple = ", 3x for a multiple of the bet" * (what == "raises")
    raise ArenaError(
        f"Cannot read the size {text!r:.40} in the {what}. Write 50% for a share of the pot"
        f"{multiple}, 90 chips, or all-in."
    )
