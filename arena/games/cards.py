"""Playing cards as people type and read them."""

import re
from collections.abc import Iterable

from arena.core.errors import ArenaError

_SIGNS = {"c": "♣", "d": "♦", "h": "♥", "s": "♠"}
_TYPED = str.maketrans("♣♦♥♠♧♢♡♤", "cdhscdhs", " ,;-[]'\"\ufe0e\ufe0f")
_CARD = "[2-9tjqka][cdhs]?"


def read_cards(text: str, part: str, example: str) -> list[str]:
    """`As Kd`, `as,kd` or `A♠K♦` as `["As", "Kd"]`. A card without a suit is its rank alone."""
    letters = text.lower().replace("10", "t").translate(_TYPED)
    if not re.fullmatch(f"({_CARD})*", letters):
        raise ArenaError(f"Cannot read the {part} {text!r:.60}. Write it as in {example}.")
    return [card.capitalize() for card in re.findall(_CARD, letters)]


def spelled(cards: Iterable[str | None]) -> str:
    """`A♠ 10♦`. A card that lies face down is None."""
    return " ".join(
        card[0].replace("T", "10") + _SIGNS.get(card[1:].lower(), "") if card else "??"
        for card in cards
    )
