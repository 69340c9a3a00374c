"""Ranges: a weight for each of the 1,326 combinations of two cards, and their notation."""

import re
from itertools import combinations, permutations

import numpy as np

from arena.core.errors import ArenaError
from arena.games.builtin.holdem.cards import BITS, NAMES, RANKS

COMBOS = np.array([(high, low) for low, high in combinations(range(52), 2)])
"""[combos, 2]: the cards of each, the higher first."""
COMBO_BITS = BITS[COMBOS].sum(axis=1)
COMBO_NAMES = [NAMES[high] + NAMES[low] for high, low in COMBOS]
COMBO_OF = np.zeros((52, 52), np.int64)
COMBO_OF[*COMBOS.T] = COMBO_OF[*COMBOS.T[::-1]] = np.arange(len(COMBOS))

SWAPPED_CARDS = (
    np.arange(52) // 4 * 4 + np.array(list(permutations(range(4))))[:, np.arange(52) % 4]
)
"""[24, cards]: what each card becomes under each renaming of the suits. The first changes none."""
SWAPPED_COMBOS = COMBO_OF[SWAPPED_CARDS[:, COMBOS[:, 0]], SWAPPED_CARDS[:, COMBOS[:, 1]]]

_HIGH, _LOW = COMBOS.T // 4
_SUITED = COMBOS[:, 0] % 4 == COMBOS[:, 1] % 4
CLASS_NAMES = [
    RANKS[high] + RANKS[low] + ("" if high == low else "os"[int(suited)])
    for high, low, suited in zip(_HIGH, _LOW, _SUITED, strict=True)
]
"""By combination: which of the 169 starting hands it is, such as `AKs`."""
_, ONE_OF_EACH_CLASS, CLASS_OF = np.unique(CLASS_NAMES, return_index=True, return_inverse=True)
"""A combination for each starting hand; and by combination, the number of its starting hand."""

MAX_RANGE_LENGTH = 100_000
"""In characters. All combinations, each with a weight of 17 digits, take a third of it."""
_CLASS = re.compile("([2-9tjqka])([2-9tjqka])([so]?)")
_COMBO = re.compile("([2-9tjqka][cdhs])([2-9tjqka][cdhs])")
_WEIGHT = re.compile(r"(\d{1,3}(?:\.\d*)?|\.\d+)(e-\d{1,2})?(%?)", re.ASCII)
_DECIMAL_COMMA = re.compile(r":0,(\d{1,9})(?=[ ,;]|$)")  # 0,75 would be none, and then the hand 75
_TYPED = str.maketrans("♣♦♥♠\u2013\u2014\u2212", "cdhs---", "\ufe0e\ufe0f")
_EVERY_HAND = ("any", "random")


def read_range(text: str, what: str) -> np.ndarray:
    """From PioSOLVER's notation. Of two weights for a hand, the later holds.

    Errors speak of `what`.
    """
    if len(text) > MAX_RANGE_LENGTH:
        raise ArenaError(
            f"Cannot read {what}: it is over the limit of {MAX_RANGE_LENGTH:,} characters. Name "
            "each hand once."
        )
    weights = np.zeros(len(COMBOS))
    tight = re.sub(" ?([:-]) ?", r"\1", " ".join(text.translate(_TYPED).split()))
    if comma := _DECIMAL_COMMA.search(tight):
        raise ArenaError(
            f"Cannot read the weight 0,{comma[1]} in {what}. Write 0.{comma[1]}; or, for a weight "
            "of 0 and then another hand, 0.0."
        )
    for token in filter(None, re.split("[ ,;]", tight)):
        hands, weighted, weight = token.lower().partition(":")
        try:
            weights[_combos(hands.replace("10", "t"))] = _weight(weight) if weighted else 1
        except ArenaError as error:
            raise ArenaError(f"Cannot read {token!r:.40} in {what}: {error}.") from None
    return weights


def without(weights: np.ndarray, cards: tuple[int, ...]) -> np.ndarray:
    """Less the hands that hold one of these cards."""
    return weights * (COMBO_BITS & BITS[list(cards)].sum() == 0)


def facing(weights: np.ndarray) -> np.ndarray:
    """For each hand, the weight of a rival's hands that share no card with it."""
    by_card = np.bincount(COMBOS.ravel(), weights.repeat(2).astype(float), 52)
    total = weights.sum(dtype=float)
    left = total - by_card[COMBOS].sum(axis=1) + weights
    return left * (left > 1e-5 * total)  # less is lost in the rounding of the solver's sums


def _weight(text: str) -> float:
    if found := _WEIGHT.fullmatch(text):
        weight = float(text.removesuffix("%")) / (100 if found[3] else 1)
        if weight <= 1:
            return weight
    raise ArenaError("a weight is a number from 0 to 1, as in AKs:0.5")


def _combos(hands: str) -> np.ndarray:
    if hands in _EVERY_HAND:
        return np.arange(len(COMBOS))
    if named := _COMBO.fullmatch(hands):
        if named[1] == named[2]:
            raise ArenaError("it has the same card twice")
        return COMBO_OF[*(NAMES.index(card.capitalize()) for card in named.groups())]
    first, spans, last = hands.partition("-")
    high, low, suits = _class(first if spans else first.removesuffix("+"))
    if spans:
        chosen = _between(high, low, *_class(last, suits)[:2])
    elif not first.endswith("+"):
        chosen = _between(high, low, high, low)
    elif high - low <= 1:  # pairs and connectors climb together
        chosen = _between(high, low, len(RANKS) - 1, len(RANKS) - 1 - high + low)
    else:
        chosen = _between(high, low, high, high - 1)
    return chosen & ((suits == "s") == _SUITED) if suits else chosen


def _class(text: str, due_suits: str | None = None) -> tuple[int, int, str]:
    if not (found := _CLASS.fullmatch(text)):
        raise ArenaError("hands are written as QQ, AKs, AKo, AK, AsKh, 88+, AJo+, A5s-A2s or any")
    low, high = sorted(RANKS.index(rank.upper()) for rank in found.group(1, 2))
    if high == low and found[3]:
        raise ArenaError("a pair is neither suited nor offsuit")
    if due_suits not in (None, found[3]):
        raise ArenaError("both ends of a span are suited, or offsuit, or neither")
    return high, low, found[3]


def _between(high: int, low: int, other_high: int, other_low: int) -> np.ndarray:
    spanned = (min(low, other_low) <= _LOW) & (max(low, other_low) >= _LOW)
    if high - low == other_high - other_low:
        return spanned & (high - low == _HIGH - _LOW)
    if high == other_high and high not in (low, other_low):
        return spanned & (high == _HIGH)
    raise ArenaError("a span keeps its high card, as A5s-A2s does, or its gap, as 98s-54s does")
