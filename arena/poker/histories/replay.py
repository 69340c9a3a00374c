"""The results of hand histories, computed, beside those that they record."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from arena.core.display import Displayed, Rows
from arena.core.errors import ArenaError, notify
from arena.core.storage.files import PathLike, user_path
from arena.poker.histories.dealer import Dealer, unit_of
from arena.poker.histories.phh import Hand, SettledHand, checked_hand
from arena.poker.histories.reading import read_hands

_ROUNDING = Decimal("0.005")  # of a chip
StackList = list[float | None]
"""In the order of `players`. None is unknown."""


@dataclass(frozen=True)
class ReplayedHand:
    """One hand, as the engine played it."""

    file: str
    hand: str
    finishing_stacks: StackList
    recorded_stacks: StackList | None
    """The file's own result, if it has one."""
    differs: bool
    """Whether the two differ by more than the way in which they split an odd chip."""
    undecided: str
    """Why the history does not say who wins. Empty for a hand that is settled."""
    players: list[str]
    """From the left of the button on. They are p1, p2 and so on if the file has no names."""
    rake: float
    """What the room kept, which the finishing stacks lack. A PHH hand is played without one."""


@dataclass(frozen=True)
class RefusedHand:
    """A hand or a file that could not be played, and why."""

    file: str
    hand: str | None
    """None for a whole file, or for what stands above its first hand."""
    message: str


@dataclass(frozen=True, repr=False)
class HandHistoryReplay(Displayed):
    """What `arena.replay` gives."""

    hands: list[ReplayedHand]
    refused: list[RefusedHand]

    def _headline(self) -> str:
        differing, refused = sum(hand.differs for hand in self.hands), len(self.refused)
        return f"{len(self.hands):,} hands, of which {differing:,} differ; {refused:,} refused"

    def _rows(self) -> Rows:
        return self.hands


def replay(*files: PathLike) -> HandHistoryReplay:
    """Play hand histories through the hold'em engine.

    What cannot be played is listed in `refused`. If that is everything, it is an error.

    Args:
        files: A card room's text files, ACPC logs or PHH.

    Example:
        >>> result = arena.evaluate("nolimit-holdem", ["rule", "random"], 4, hands="four.phhs")
        >>> len(arena.replay("four.phhs").hands)
        4
    """
    for file in files:
        if not isinstance(file, str | os.PathLike):
            raise ArenaError(f"replay takes paths, as in replay(*paths), not {file!r:.80}.")
    hands, refused = [], []
    for each in (each for file in files for each in replay_file(os.fspath(file))):
        if isinstance(each, RefusedHand):
            refused.append(each)
        else:
            hands.append(each[0])
    if refused and not hands:
        raise ArenaError("\n".join(each.message for each in refused))
    if refused:
        notify(f"Left out, and listed in `refused`: {len(refused):,}. {refused[0].message}")
    return HandHistoryReplay(hands, refused)


def replay_file(file: str) -> Iterator[tuple[ReplayedHand, Hand] | RefusedHand]:
    """Each hand's result beside the hand itself, or why it is refused."""
    try:
        for name, fields in read_hands(user_path(file)):
            if isinstance(fields, ArenaError):
                yield _refusal(file, name, fields)
            else:
                yield _replay_hand(file, str(name), fields)
    except ArenaError as error:
        yield RefusedHand(file, None, str(error))


def _refusal(file: str, name: str | None, error: ArenaError, action: str = "") -> RefusedHand:
    place = f"all of {file}" if name is None else f"{file}, hand {repr(name)[1:-1]:.80}{action}"
    return RefusedHand(file, name, f"Cannot replay {place}: {error}.")


def _replay_hand(
    file: str, name: str, fields: dict[str, Any]
) -> tuple[ReplayedHand, Hand] | RefusedHand:
    place = ""
    try:
        hand = checked_hand(fields)
        dealer = Dealer(hand)
        for number, action in enumerate(hand.actions, 1):
            place = f", action {number} ({action!r:.60})"
            dealer.perform(action)
    except ArenaError as error:
        return _refusal(file, name, error, place)
    stacks, undecided = dealer.finish()
    rake = Decimal(0)
    if isinstance(fields, SettledHand):
        stacks, rake = fields["finishing_stacks"], fields.rake
    recorded = None if hand.finishing_stacks is None else _listed(hand.finishing_stacks)
    differs, players = _differs(hand, stacks), _players(fields, len(stacks))
    return ReplayedHand(
        file, name, _listed(stacks), recorded, differs, undecided, players, _plain(rake)
    ), hand


def _differs(hand: Hand, stacks: list[Decimal | None]) -> bool:
    if hand.finishing_stacks is None:
        return False
    pairs, chip = zip(stacks, hand.finishing_stacks, strict=True), unit_of(hand)
    gaps = [(ours - its) / chip for ours, its in pairs if ours is not None and its is not None]
    lost = abs(sum(gaps if len(gaps) == len(stacks) else (), Decimal(0)))
    return any(abs(gap) >= 1 for gap in gaps) or lost >= _ROUNDING


def _players(fields: dict[str, Any], seats: int) -> list[str]:
    names = fields.get("players")
    if isinstance(names, list) and [type(name) for name in names] == [str] * seats:
        return names
    return [f"p{seat + 1}" for seat in range(seats)]


def _listed(stacks: Iterable[Decimal | None]) -> StackList:
    return [None if stack is None else _plain(stack) for stack in stacks]


def _plain(amount: Decimal) -> float:
    return float(amount) if amount % 1 else int(amount)
