"""Who won what at the end of a hand of poker."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from arena.games.cards import spelled
from arena.play.moves import in_words
from arena.play.ui.base import Scene


class ShownHand(NamedTuple):
    strength: Any
    """The greater wins."""
    name: str = ""
    cards: Sequence[str] = ()


def payout(stakes: Sequence[int], live: Mapping[int, ShownHand], dead: int = 0) -> Scene:
    """The end of a scene: its `pots`, their total `pot`, and the chips that are `returned`.

    `stakes` has what each seat put in, and `live` the seats that did not fold. `dead` chips belong
    to the main pot.
    """
    called = sorted(stakes)[-2]
    returned = [(seat, stakes[seat] - called) for seat in live if stakes[seat] > called]
    stakes = [min(stake, called) if seat in live else stake for seat, stake in enumerate(stakes)]
    left = total = sum(stakes) + dead
    levels, pots = sorted({stakes[seat] for seat in live}), []
    for number, level in enumerate(levels):
        beyond = sum(max(0, stake - level) for stake in stakes)
        chips = left if level == levels[-1] else left - beyond
        left -= chips
        hands = {seat: hand for seat, hand in live.items() if stakes[seat] >= level}
        best = max(hands.values(), key=lambda hand: hand.strength)
        pots.append(
            {
                "name": _name(number, len(levels)),
                "chips": chips,
                "seats": [seat for seat, hand in hands.items() if hand.strength == best.strength],
                "hand": best.name,
                "cards": list(best.cards),
            }
        )
    return {"pot": total, "pots": pots, "returned": returned}


def payout_lines(scene: Scene, names: Sequence[str]) -> list[str]:
    lines = [f"Uncalled {chips:,} returned to {names[seat]}" for seat, chips in scene["returned"]]
    for pot in scene["pots"]:
        winners = [names[seat] for seat in pot["seats"]]
        taken = f"{'split by' if winners[1:] else 'to'} {in_words(winners, joined_by='and')}"
        hand = f", with {pot['hand']}" if pot["hand"] else ""
        cards = f": {spelled(pot['cards'])}" if pot["cards"] else ""
        lines.append(f"{pot['name']} of {pot['chips']:,} {taken}{hand}{cards}")
    return lines


def _name(number: int, pots: int) -> str:
    if number:
        return f"Side pot {number}" if pots > 2 else "Side pot"
    return "Main pot" if pots > 1 else "Pot"
