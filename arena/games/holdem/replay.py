"""The results of hand histories, computed, beside those that they record."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from arena.core.errors import ArenaError
from arena.core.files import PathLike, user_path
from arena.games.holdem.dealer import Dealer, unit_of
from arena.games.holdem.phh import checked_hand, read_hands

_ROUNDING = Decimal("0.005")  # of a chip
Stacks = list[float | None]
"""In the file's player order. None is unknown."""


@dataclass(frozen=True)
class ReplayedHand:
    file: str
    hand: str
    finishing_stacks: Stacks
    recorded_stacks: Stacks | None
    """The file's own result, if it has one."""
    differs: bool
    """Whether the two differ by more than the way in which they split an odd chip."""


@dataclass(frozen=True)
class Replay:
    hands: list[ReplayedHand]


def replay(*files: PathLike) -> Replay:
    """Play PHH files through the hold'em engine."""
    for file in files:
        if not isinstance(file, str | os.PathLike):
            raise ArenaError(f"replay takes paths, as in replay(*paths), not {file!r:.80}.")
    return Replay(
        [
            _replay_hand(os.fspath(file), name, fields)
            for file in files
            for name, fields in read_hands(user_path(file))
        ]
    )


def _replay_hand(file: str, name: str, fields: dict[str, Any]) -> ReplayedHand:
    place = ""
    try:
        hand = checked_hand(fields)
        dealer = Dealer(hand)
        for number, action in enumerate(hand.actions, 1):
            place = f", action {number} ({action!r:.60})"
            dealer.perform(action)
        place = ""
        stacks = dealer.finishing_stacks()
    except ArenaError as error:
        raise ArenaError(f"Cannot replay {file}, hand {name}{place}: {error}.") from None
    if hand.finishing_stacks is None:
        return ReplayedHand(file, name, _plain(stacks), None, False)
    pairs, chip = zip(stacks, hand.finishing_stacks, strict=True), unit_of(hand)
    gaps = [(ours - its) / chip for ours, its in pairs if ours is not None and its is not None]
    lost = abs(sum(gaps if len(gaps) == len(stacks) else (), Decimal(0)))
    differs = any(abs(gap) >= 1 for gap in gaps) or lost >= _ROUNDING
    return ReplayedHand(file, name, _plain(stacks), _plain(hand.finishing_stacks), differs)


def _plain(stacks: Iterable[Decimal | None]) -> Stacks:
    return [None if stack is None else (float if stack % 1 else int)(stack) for stack in stacks]
