"""A spot: all that a user says about what is to be solved."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from arena.core.errors import ArenaError
from arena.core.settings import Settings
from arena.games.builtin.holdem.cards import NAMES
from arena.games.cards import read_cards
from arena.poker.ranges import facing, read_range, without
from arena.poker.solver.sizes import (
    SEATS,
    STREETS,
    TWO_DECIMALS,
    Move,
    SizeTable,
    chips_in,
    in_lower_case,
    read_line,
    size_table,
)

MAX_POTS = 10_000
"""The deepest stack, in pots."""
MAX_LINES, MAX_LOCKS = 100, 1000
_CENT = Decimal("0.01")
_USUAL_BETS = {  # by the cards on the board. Each street that is still to come multiplies a tree.
    3: {"flop": ["50%"], "turn": ["75%"], "river": ["75%"]},
    4: {"turn": ["33%", "75%"], "river": ["50%", "100%"]},
    5: {"river": ["33%", "75%", "150%", "all-in"]},
}
_USUAL_RAISES = {3: ["75%"], 4: ["60%"], 5: ["60%", "all-in"]}


def _joined(given: Any) -> Any:
    """Text from a list, or from a number that YAML or JSON made of a pair such as 22."""
    if isinstance(given, list | tuple):
        return ",".join(map(str, given))
    return str(given) if type(given) in (int, float) else "" if given is None else given


def _whole(given: Any) -> Any:
    """YAML's values are text."""
    return int(given) if isinstance(given, str) and given.isdecimal() else given


def percent(text: str) -> str | None:
    """Tidied, if it is a share from 0% to 100%."""
    found = re.fullmatch(r"(\d{1,3}(?:\.\d{1,9})?|\.\d{1,9}) ?%|0", text.strip(), re.ASCII)
    return f"{found[1] or 0}%" if found and float(found[1] or 0) <= 100 else None


def fraction(share: str) -> float:
    return float(share.removesuffix("%")) / 100


def _share(text: str) -> str:
    if not (share := percent(text)):
        raise ValueError("it should be a share of the pot with its sign, such as 0.5% or 5%")
    return share


def _in_cents(amount: Decimal) -> Decimal:
    """Zeros at the end count too."""
    if int(amount.as_tuple().exponent) < -2:
        raise ValueError(TWO_DECIMALS)
    return amount


Text = Annotated[str, BeforeValidator(_joined)]
Percent = Annotated[Text, AfterValidator(_share)]
Chips = Annotated[Decimal, Field(ge=0, le=10**15), AfterValidator(_in_cents)]


class Lock(Settings):
    node: Text = ""
    """The moves and cards that lead to it. `*` is any card."""
    strategy: dict[str, Text]
    """By move: a range, whose weights are its hands' chances of that move; one share for all
    hands; or `rest`."""


class Spot(Settings):
    board: Text
    pot: Annotated[Chips, Field(gt=0)]
    stack: Chips
    """What each seat has left: the smaller of the two stacks."""
    oop: Text
    """The range of the seat out of position, which acts first on each street."""
    ip: Text
    bets: Any = None
    raises: Any = None
    max_raises: Annotated[int | None, Field(ge=0, le=100)] = None
    """On each street."""
    min_bet: Chips = Decimal(0)
    lines: tuple[Text, ...] = ()
    """Lines of play that the tree must have, whatever its sizes."""
    rake: Percent = "0%"
    rake_cap: Chips | None = None
    locks: tuple[Lock, ...] = ()
    accuracy: Percent = "0.5%"
    """The exploitability at which to stop."""
    bits: Annotated[Literal[16, 32] | None, BeforeValidator(_whole)] = None
    isomorphism: bool = True

    @classmethod
    def read(cls, given: Any) -> Self:
        """Checked, and with all its sizes written out."""
        if not isinstance(given, Mapping):
            raise ArenaError("A spot is a mapping with the keys board, pot, stack, oop and ip.")
        spot = cls.checked(in_lower_case(given, "The spot has"), "spot key")
        for what, most in ("lines", MAX_LINES), ("locks", MAX_LOCKS):
            if (count := len(getattr(spot, what))) > most:
                raise ArenaError(f"The spot has {count:,} {what}, and the limit is {most:,}.")
        if spot.stack > MAX_POTS * spot.pot:
            raise ArenaError(f"The stack is over the limit of {MAX_POTS:,} times the pot.")
        if not fraction(spot.accuracy):
            raise ArenaError("No solution is exact. Give an accuracy above 0, such as 0.1%.")
        if spot.rake_cap is not None and not fraction(spot.rake):
            raise ArenaError("The spot has a rake_cap, but no rake. Add one, as in rake: 5%.")
        spot.weights()
        cards = len(spot.cards)
        none: SizeTable = {street: {seat: [] for seat in SEATS} for street in STREETS}
        sizes: dict[str, SizeTable] = {}
        for what, usual in ("bets", _USUAL_BETS[cards]), ("raises", _USUAL_RAISES[cards]):
            sizes[what] = size_table(getattr(spot, what), what, size_table(usual, what, none))
        board = "".join(NAMES[card] for card in spot.cards)
        return spot.model_copy(update={"board": board, **sizes})

    @property
    def cards(self) -> tuple[int, ...]:
        names = read_cards(self.board, "board", "QsJh2h")
        if bare := [name for name in names if name not in NAMES]:
            raise ArenaError(f"The board's {bare[0]} needs a suit: c, d, h or s.")
        if twice := [name for name in names[:53] if names.count(name) > 1]:
            raise ArenaError(f"The board has {twice[0]} twice, and the deck has one.")
        if not 3 <= len(names) <= 5:
            raise ArenaError(f"A board has 3, 4 or 5 cards, and this one has {len(names)}.")
        return tuple(map(NAMES.index, names))

    @cached_property
    def chip(self) -> Decimal:
        """To which bets are rounded."""
        steps = (step for line in self.lines for step in read_line(line))
        amounts = [step.amount or 0 for step in steps if isinstance(step, Move)]
        amounts += [
            self.pot,
            self.stack,
            self.min_bet,
            *chips_in(self.bets),
            *chips_in(self.raises),
        ]
        return _CENT if any(amount % 1 for amount in amounts) else Decimal(1)

    def weights(self) -> np.ndarray:
        """[seats, combos]: the ranges, less the hands that the board blocks."""
        ranges = []
        for seat in SEATS:
            if not (weights := read_range(getattr(self, seat), f"the range {seat}")).any():
                raise ArenaError(f"The range {seat} has no hand. Write it as in 88+,AQs+,KQo:0.5.")
            ranges.append(without(weights, self.cards))
            if not ranges[-1].any():
                raise ArenaError(f"The range {seat} is empty: each hand has a card of the board.")
        if not ranges[0] @ facing(ranges[1]):
            raise ArenaError("The two ranges never meet: each pair of hands shares a card.")
        return np.array(ranges)

    def raked(self, pot: int) -> float:
        """What is paid out of a pot that was called. Both are in units of `chip`."""
        cap = np.inf if self.rake_cap is None else float(self.rake_cap / self.chip)
        return pot - min(pot * fraction(self.rake), cap)
