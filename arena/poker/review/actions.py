"""A hand history as its players met it: each move, with the table as it then stood."""

from dataclasses import dataclass
from decimal import Decimal

from arena.games.builtin.holdem import betting
from arena.games.builtin.holdem.cards import BITS
from arena.poker.histories.dealer import Dealer, words_of
from arena.poker.histories.phh import Hand
from arena.poker.solver.sizes import Move

_CARD_OF = {int(bit): card for card, bit in enumerate(BITS)}
_PLAYED = ("f", "cc", "cbr")


@dataclass(frozen=True)
class Action:
    """Amounts are in the hand's smallest chip, and are those before the move."""

    seat: int
    round: int
    verb: str
    """`fold`, `check`, `call`, `bet` or `raise`."""
    to: int
    """Of a bet or a raise: the seat's total in this round."""
    owed: int
    pot: int
    stacks: dict[int, int]
    """By each seat that has not folded."""
    board: tuple[int | None, ...]
    """None is a card that the history does not give."""

    def label(self, chip: Decimal) -> str:
        return Move(self.verb, self.to * chip).label


@dataclass(frozen=True)
class PlayedHand:
    actions: list[Action]
    dealt: dict[int, tuple[int, int]]
    """By seat: the hole cards that the history gives at the deal."""
    known: dict[int, tuple[int, int]]
    """And with those that were shown later."""
    chip: Decimal
    posted: list[int]
    """By seat: its blind or straddle."""
    big_blind: int
    min_bet: int
    pot: int
    """At the end, without a bet that nobody called."""
    seats: int
    is_limit: bool


def played(hand: Hand) -> PlayedHand:
    """Of a hand that replays."""
    dealer, actions, dealt = Dealer(hand), [], None
    table, posted = dealer.table, list(dealer.table.bet)
    for text in hand.actions:
        words = words_of(text)
        if len(words) < 2 or words[1] not in _PLAYED:
            dealer.perform(text)
            continue
        dealt = _known(dealer) if dealt is None else dealt
        seat = int(words[0][1:]) - 1
        owed, opens = betting.owed(table, seat), not table.price
        verb = {"f": "fold", "cc": "call" if owed else "check", "cbr": "bet" if opens else "raise"}
        to = int(Decimal(words[2]) / dealer.unit) if words[1] == "cbr" else 0
        stacks = {each: table.stack[each] for each in range(table.seats) if table.live >> each & 1}
        board = tuple(map(_CARD_OF.get, dealer.board))
        actions.append(
            Action(seat, table.round, verb[words[1]], to, owed, table.pot, stacks, board)
        )
        dealer.perform(text)
    second, most = sorted(table.stake)[-2:]
    min_bet, is_limit = table.min_bet[0], hand.variant == "FT"
    cards = dealt or {}, _known(dealer)
    return PlayedHand(
        actions,
        *cards,
        dealer.unit,
        posted,
        _big_blind(hand, dealer.unit) or min_bet,
        min_bet,
        table.pot - most + second,
        table.seats,
        is_limit,
    )


def _big_blind(hand: Hand, chip: Decimal) -> int:
    """0 if none was posted in full. The smallest bet may differ from it, as after a straddle."""
    blind, stack = hand.blinds_or_straddles[1], hand.starting_stacks[len(hand.antes) > 2]
    is_full = stack is None or stack > blind + max(hand.antes)
    return int(max(hand.blinds_or_straddles[:2]) / chip) if is_full and blind > 0 else 0


def _known(dealer: Dealer) -> dict[int, tuple[int, int]]:
    whole = ((seat, hole) for seat, hole in enumerate(dealer.holes) if len(hole) == 2 and all(hole))
    return {seat: (_CARD_OF[first], _CARD_OF[second]) for seat, (first, second) in whole}
