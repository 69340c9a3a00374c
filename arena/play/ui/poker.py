"""What the poker games' UIs share."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from arena.core.errors import IllegalAction
from arena.games.cards import spelled
from arena.play.moves import Move, find_move
from arena.play.table import DecisionPoint, PlayTable, View
from arena.play.ui.base import BLUE, GREEN, RED, GameUI, Scene, SituationText, beside_names
from arena.play.ui.pots import payout_lines

FOLDS = ("fold", "folds", "f")
_CHECKS = ("check", "checks", "k", "x")
CALLS = ("call", "calls", "c", "limp", *_CHECKS)
RAISES = ("raise", "raises", "bet", "bets", "reraise", "re-raise", "r", "b")


def folding(action: int, *words: str) -> Move:
    return Move(action, "fold", FOLDS + words, "f")


def calling(action: int, owed: int, *words: str) -> Move:
    return Move(action, f"call {owed}" if owed else "check", CALLS + words, "c")


def raising(action: int, to: int, opens: bool) -> Move:
    """The one raise of a limit game."""
    sized = (f"{word} {size}" for word in RAISES for size in (to, f"to {to}"))
    return Move(action, f"bet {to}" if opens else f"raise to {to}", (*RAISES, *sized), "r")


class PokerUI(GameUI):
    """Its scene has `seats`, `board`, `board_places`, `round`, `pot` and `button`.

    A seat has `cards`, with None for one that is face down, `hand`, `stack`, `bet` and `folded`.
    The last scene of a hand also has its `payout`.
    """

    drawing = "poker"
    noun = "hand"
    open_choices = True
    chart_colours: ClassVar = {"fold": BLUE, "pass": BLUE, "call": GREEN, "bet": RED, "raise": RED}
    separator = re.compile(r"[;\n]|((?<!\d)/|/(?!\d))|,(?!\d{3}\b)")

    def read(self, text: str, decision: DecisionPoint) -> Move:
        if text.lower() in FOLDS and not find_move(text, decision.moves):
            raise IllegalAction("There is no bet to fold to. Check instead.")
        move = super().read(text, decision)
        if text.lower() in _CHECKS and move.label != "check":
            raise IllegalAction(f"A seat that faces a bet cannot check. It may {move.label}.")
        return move

    def recall(self, text: str, decisions: Sequence[DecisionPoint]) -> Move | None:
        if text == "/":
            boards = [decision.view.get("board") for decision in decisions[-2:]]
            if boards[0] == boards[-1]:
                raise IllegalAction("A / comes between two rounds, and this one has not ended.")
            return None
        return self.read(text, decisions[-1])

    def describe(self, scene: Scene, names: Sequence[str]) -> list[str]:
        board = f"Board {spelled(scene['board'])}    " if scene["board"] else ""
        texts = []
        for seat, facts in enumerate(scene["seats"]):
            cards = "folded" if facts["folded"] else spelled(facts["cards"])
            notes = (
                facts["hand"] if not facts["folded"] else "",
                "" if facts["stack"] is None else f"stack {facts['stack']:,}",
                f"bet {facts['bet']:,}" if facts["bet"] else "",
                "button" if seat == scene["button"] else "",
            )
            texts.append(f"{cards:7}  {', '.join(filter(None, notes))}")
        return [f"{board}Pot {scene['pot']:,}", *beside_names(names, texts)]

    def news(self, before: Scene | None, after: Scene, names: Sequence[str]) -> list[str]:
        lines = []
        if before and before["board"] != after["board"]:
            street = "Board" if after["showdown"] else after["round"].capitalize()
            lines.append(f"{street}: {spelled(after['board'])}")
        for name, seat in zip(names, after["seats"], strict=True):
            if after["showdown"] and not seat["folded"]:
                lines.append(f"{name}: show {spelled(seat['cards'])}, {seat['hand']}".rstrip(", "))
        return lines + payout_lines(after, names) if "pots" in after else lines

    def hidden_seats(self, scene: Scene) -> Sequence[int]:
        return [at for at, seat in enumerate(scene["seats"]) if None in seat["cards"]]

    def stage(self, table: PlayTable, situation: SituationText) -> None:
        """The betting says whose turn it is, whatever the cards. That seat then gets the hand."""
        table.deal(0)
        self.follow(table, situation.history)
        fields = self.dealt(situation, table.decision.view)
        table.deal(0)
        table.arrange(fields)
        self.follow(table, situation.history)

    @abstractmethod
    def dealt(self, situation: SituationText, view: View) -> Mapping[str, Any]:
        """The table's fields that give the seat of this view the situation's cards."""


def stacked(deck: int, cards: int, known: Mapping[int, int]) -> list[int]:
    """Different cards for so many places. Some places' cards are known."""
    spare = (card for card in range(deck) if card not in known.values())
    return [known[place] if place in known else next(spare) for place in range(cards)]
