"""What the games share whose moves are mostly cards from the hand."""

from collections.abc import Iterable, Sequence

from arena.core.errors import ArenaError, IllegalAction
from arena.games.cards import read_cards, spelled
from arena.play.moves import Move, find_move, listed
from arena.play.table import DecisionPoint, View
from arena.play.ui.base import GameUI

CARDS = 52


class CardUI(GameUI):
    """The first actions are the cards, and a view has the seat's `hand`."""

    noun = "hand"
    numbered = False
    typing_help = "A card is typed as QS, qs or 10h. Its rank is enough, if only one fits."

    def moves(self, view: View, legal: list[int]) -> list[Move]:
        """The cards come in the order of the hand."""
        cards = [self.spec.actions.index(card) for card in view["hand"]]
        return [
            *(Move(at, spelled([self.spec.actions[at]])) for at in cards if at in legal),
            *(self.other_move(view, at) for at in legal if at >= CARDS),
        ]

    def other_move(self, view: View, action: int) -> Move:
        return Move(action, self.spec.actions[action])

    def read(self, text: str, decision: DecisionPoint) -> Move:
        if move := self._meant(text, decision.moves):
            return move
        raise IllegalAction(f"{self._fault(text, decision)}. Choose {listed(decision.moves)}.")

    def recall(self, text: str, decisions: Sequence[DecisionPoint]) -> Move:
        """No other moves are offered, because those of a hidden hand are made up."""
        if move := self._meant(text, decisions[-1].moves):
            return move
        raise IllegalAction(f"{self._fault(text, decisions[-1])}.")

    def rule_against(self, card: str, view: View) -> str:
        """Why a card of the hand is not legal."""
        return f"{spelled([card])} cannot be played now"

    def with_actions(self, cards: Iterable[str]) -> list[tuple[str, int]]:
        """For a scene, whose cards are clicked."""
        return [(card, self.spec.actions.index(card)) for card in cards]

    def _meant(self, text: str, moves: Sequence[Move]) -> Move | None:
        if text.startswith("#") or any(text.lower() in (m.label.lower(), *m.words) for m in moves):
            return find_move(text, moves)
        cards, names = typed_cards(text), self.spec.actions
        fitting = [
            move
            for move in moves
            if sorted(cards) == sorted(names[move.action].split())
            or (move.action < CARDS and cards == [names[move.action][0]])
        ]
        return fitting[0] if len(fitting) == 1 else None

    def _fault(self, text: str, decision: DecisionPoint) -> str:
        cards = typed_cards(text)
        if len(cards) != 1:
            return f"{text!r:.40} is not a move here"
        if len(cards[0]) == 1:
            return f"{text!r:.40} does not name one card that can be played"
        if cards[0] not in decision.view["hand"]:
            return f"{spelled(cards)} is not in the hand"
        return self.rule_against(cards[0], decision.view)


def typed_cards(text: str) -> list[str]:
    """As their actions are named; or none, if the text is no cards. A suit may come first."""
    for reading in (text, text[1:] + text[:1]):
        try:
            return [card.upper() for card in read_cards(reading, "move", "QS")]
        except ArenaError:
            continue
    return []


def whole_cards(text: str, part: str) -> list[str]:
    """Of a part of a situation. Each needs its suit, and none may come twice."""
    cards = [card.upper() for card in read_cards(text, part, "QS 10H 2C")]
    for card in cards:
        if len(card) == 1 or cards.count(card) > 1:
            fault = "has no suit" if len(card) == 1 else "comes twice"
            raise ArenaError(f"In the {part}, the card {spelled([card])} {fault}.")
    return cards
