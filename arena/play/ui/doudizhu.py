"""Dou Dizhu."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from arena.core.errors import ArenaError, IllegalAction
from arena.games.builtin.doudizhu.game import HELD
from arena.games.builtin.doudizhu.moves import (
    COUNTS,
    DECK,
    KIND,
    KINDS,
    NAMES,
    PASS,
    RANKS,
    spelled,
)
from arena.games.builtin.doudizhu.observation import SEATS
from arena.play.moves import Move, find_move, listed
from arena.play.table import DecisionPoint, PlayTable, View
from arena.play.ui.base import GameUI, Scene, SituationText, beside_names
from arena.play.ui.rlcard import RLCardUI

_PASSES = ("pass", "p", "-")
_WORDS = {
    r"rocket|(both\W*)?jokers": "br",
    r"(black|small|little)\W*joker": "b",
    r"(red|big)\W*joker": "r",
    "10": "t",
}
_IGNORED = re.compile(r"[\s,;./+\-\[\]'\"♠♥♦♣♤♡♢♧\ufe0f]")
_TYPING_HELP = "Cards are typed in any order, as in `33344`. The jokers are B and R."
_ROLES = ("landlord", "peasant", "peasant")
_WHOLE_DECK = np.array(list(map(spelled(DECK).count, RANKS)))


class DouDizhuUI(GameUI):
    drawing = "doudizhu"
    typing_help = _TYPING_HELP
    numbered = False

    def moves(self, view: View, legal: list[int]) -> list[Move]:
        return [Move(at, NAMES[at], *((_PASSES, "p") if at == PASS else ())) for at in legal]

    def read(self, text: str, decision: DecisionPoint) -> Move:
        """Cards come in any order and case, with or without spaces."""
        if move := _meant(text, decision.moves):
            return move
        raise IllegalAction(f"{_fault(text, decision.view)}. Choose {listed(decision.moves)}.")

    def recall(self, text: str, decisions: Sequence[DecisionPoint]) -> Move:
        """No other moves are offered, because those of a hidden hand are made up."""
        if move := _meant(text, decisions[-1].moves):
            return move
        leader = f"Seat {decisions[-1].seat} leads, so it"
        raise IllegalAction(f"{_fault(text, decisions[-1].view, leader)}.")

    def scene(self, views: Mapping[int, View]) -> Scene:
        view = next(iter(views.values()))
        hands = [views[seat]["hand"] if seat in views else None for seat in range(SEATS)]
        last: list[str | None] = [None] * SEATS
        for age, move in enumerate(reversed(view["recent"][1 - SEATS :]), 1):
            last[(view["moves"] - age) % SEATS] = move
        return {
            "hands": view.get("shown", hands),
            "left": view["cards_left"],
            "last": last,
            "played": "".join(sorted("".join(view["played"]), key=RANKS.index)),
            "to_beat": "" if "shown" in view else _described(_to_beat(view)),
            "stake": view["stake"],
            "over": "shown" in view,
        }

    def describe(self, scene: Scene, names: Sequence[str]) -> list[str]:
        seats = zip(_ROLES, scene["left"], scene["hands"], strict=True)
        held = (f"{role:8}  {left:2} left  {_grouped(hand or '')}" for role, left, hand in seats)
        to_beat = f"To beat: {scene['to_beat']}." if scene["to_beat"] else "A free lead."
        return [
            *beside_names(names, held),
            f"Played: {_grouped(scene['played']) or 'nothing'}",
            to_beat + f" The stake is {scene['stake']}." * (scene["stake"] > 1),
        ]

    def news(self, before: Scene | None, after: Scene, names: Sequence[str]) -> list[str]:
        if not before:
            return [f"{names[0]}: landlord"]
        held = zip(names, after["hands"], strict=True) if after["over"] else ()
        return [f"{name}: show {_grouped(hand)}" for name, hand in held if hand]

    def stage(self, table: PlayTable, situation: SituationText) -> None:
        """The hand is as it was dealt, or as it is now. The unseen cards fill the other hands."""
        if situation.board:
            raise ArenaError("Dou Dizhu has no board. Leave it out.")
        hands, seat = np.zeros((SEATS, len(RANKS)), np.int64), len(situation.history) % SEATS
        for at, text in enumerate(situation.history):
            if (counts := _laid(text)) is None:
                raise ArenaError(
                    f"Move {at + 1} of the history, {text!r:.40}, is no list of cards. Put commas "
                    "between the moves, as in '33344, pass, 55566'."
                )
            hands[at % SEATS] += counts
        if (held := _counts(situation.hand)) is None:
            raise ArenaError(
                f"The hand is a list of cards, such as 3345TJ2BR, not {situation.hand!r:.40}."
            )
        if held.sum() not in (HELD[seat], now := HELD[seat] - hands[seat].sum()):
            raise ArenaError(
                f"Seat {seat} is to act. It was dealt {HELD[seat]} cards and holds {max(now, 0)}, "
                f"and this hand has {held.sum()}. The history starts with the landlord's lead, and "
                "has every pass."
            )
        hands[seat] = held + hands[seat] * (held.sum() == now)
        spare = _WHOLE_DECK - hands.sum(axis=0)
        if (spare < 0).any():
            card = RANKS[spare.argmin()]
            raise ArenaError(f"The hand and the history have too many of the card {card}.")
        if (hands.sum(axis=1) > HELD).any():
            raise ArenaError("The hand and the history have more cards than a seat is dealt.")
        owners = np.repeat(np.arange(SEATS), HELD - hands.sum(axis=1))
        np.add.at(hands, (owners, np.repeat(np.arange(len(RANKS)), spare)), 1)
        table.deal(0)
        table.arrange({"hand": hands @ 16 ** np.arange(len(RANKS))})
        self.follow(table, situation.history)


class RLCardDouDizhuUI(RLCardUI):
    """RLCard's table as it describes itself, with cards that are typed as at ours."""

    typing_help = _TYPING_HELP
    numbered = False

    def read(self, text: str, decision: DecisionPoint) -> Move:
        if move := _meant(text, decision.moves):
            return move
        raise IllegalAction(f"{text!r:.40} is not a move here. Choose {listed(decision.moves)}.")


def _meant(text: str, moves: Sequence[Move]) -> Move | None:
    if text.startswith("#"):
        return find_move(text, moves)
    counts = _laid(text)
    name = None if counts is None else _named(counts) or NAMES[PASS]
    return next((move for move in moves if move.label == name), None)


def _fault(text: str, view: View, leader: str = "You lead, so you") -> str:
    if (counts := _laid(text)) is None:
        return f"{text!r:.40} is no list of cards, such as 33344; the jokers are B and R"
    if not (name := _named(counts)):
        return f"{leader} cannot pass"
    if (counts > _counts(view["hand"])).any():
        return f"The hand {view['hand']} does not have {name:.40}"
    if name not in NAMES:
        return f"{name} is no combination"
    return f"{name} does not beat {_described(_to_beat(view))}"


def _laid(text: str) -> np.ndarray | None:
    """The cards of a move. A pass has none."""
    return COUNTS[PASS] if text.lower().rstrip(".!") in _PASSES else _counts(text)


def _counts(text: str) -> np.ndarray | None:
    """By rank; or None, if the text is no cards."""
    letters = text.lower()
    for word, ranks in _WORDS.items():
        letters = re.sub(word, ranks, letters)
    letters = _IGNORED.sub("", letters).upper()
    sound = letters and set(letters) <= set(RANKS)
    return np.array([letters.count(rank) for rank in RANKS]) if sound else None


def _named(counts: np.ndarray) -> str:
    return "".join(rank * count for rank, count in zip(RANKS, counts, strict=True))


def _grouped(cards: str) -> str:
    return " ".join(rank * cards.count(rank) for rank in RANKS if rank in cards)


def _to_beat(view: View) -> str:
    """The move to beat, if any."""
    return next((move for move in view["recent"][:-SEATS:-1] if move != NAMES[PASS]), "")


def _described(move: str) -> str:
    return move and f"{move} ({KINDS[KIND[NAMES.index(move)]]})"
