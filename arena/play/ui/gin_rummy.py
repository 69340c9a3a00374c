"""Gin rummy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arena.core.errors import ArenaError
from arena.games.builtin.gin_rummy.melds import DECK
from arena.games.builtin.gin_rummy.observation import BEST
from arena.games.builtin.gin_rummy.table import (
    DRAW_STOCK,
    DRAW_UPCARD,
    HELD,
    KNOCK,
    MELD,
    PASS,
    SEATS,
)
from arena.games.cards import spelled
from arena.play.match import MatchRules
from arena.play.moves import Move
from arena.play.table import DecisionPoint, PlayTable, View
from arena.play.ui.base import Scene, SituationText, beside_names
from arena.play.ui.cards import CardUI, typed_cards, whole_cards

_WORDS = {
    DRAW_UPCARD: ("u", "take", "upcard", "take upcard", "draw upcard"),
    DRAW_STOCK: ("s", "draw", "stock", "draw stock"),
    PASS: ("p", "pass", "done"),
    KNOCK: ("n", "knock", "gin"),
}
"""The first is its key in the browser."""
_MOTTOS = {
    "offer": "take the upcard, or pass",
    "draw": "draw a card",
    "discard": "discard a card",
    "wall": "the stock is used up: knock with the upcard, or pass",
    "knock": "a knock: discard a card",
    "lay off": "lay off on the knocker's melds",
}


class GinRummyUI(CardUI):
    drawing = "gin_rummy"
    typing_help = (
        f"Type take for the upcard, draw for the stock, or knock.\n{CardUI.typing_help}\n"
        "After a knock, your best melds are laid for you."
    )
    match_rules = MatchRules(100)

    def other_move(self, view: View, action: int) -> Move:
        name = self.spec.actions[action]
        if action >= MELD:
            return Move(action, spelled(name.split()))
        words, upcard = _WORDS[action], view["upcard"]
        if action == DRAW_UPCARD:
            name, words = f"take {spelled([upcard])}", (*words, f"take {upcard.lower()}")
        label = "done" if action == PASS and view["knocker"] is not None else name
        return Move(action, label, words, words[0])

    def is_choice(self, decision: DecisionPoint) -> bool:
        phase = decision.view["phase"]
        return phase not in ("meld", "defend") and (phase != "lay off" or len(decision.moves) > 1)

    def unasked_move(self, decision: DecisionPoint) -> Move:
        return next(move for move in decision.moves if decision.obs[BEST + move.action])

    def told(self, decision: DecisionPoint) -> str:
        told = super().told(decision).removesuffix("done")
        if not (told and decision.made and decision.made.action < len(DECK)):
            return told
        return f"{'lay off' if decision.view['phase'] == 'lay off' else 'discard'} {told}"

    def rule_against(self, card: str, view: View) -> str:
        reasons = {
            "discard": "was just taken, so it cannot be discarded",
            "knock": "would leave too much deadwood for a knock",
            "lay off": "fits none of the knocker's melds",
        }
        return f"{spelled([card])} {reasons.get(view['phase'], 'cannot go before a card is drawn')}"

    def scene(self, views: Mapping[int, View]) -> Scene:
        view = next(iter(views.values()))
        is_over = "scores" in view
        return {
            "hands": [self._hand(views, seat) for seat in range(SEATS)],
            "motto": _outcome(view) if is_over else _MOTTOS.get(view["phase"], "melds are laid"),
            "over": is_over,
            **{key: view[key] for key in ("upcard", "discards", "stock", "drawn", "knocker")},
            **{key: view[key] for key in ("laid", "laid_off")},
        }

    def _hand(self, views: Mapping[int, View], seat: int) -> dict[str, Any]:
        """Of a hidden hand, the cards that were picked up lie open."""
        view = next(iter(views.values()))
        own = views.get(seat) or view["shown"][seat]
        groups = [*own["melds"], own["unmatched"]] if own else [view["known"][seat]]
        return {
            "groups": list(map(self.with_actions, groups)),
            "hidden": view["cards_left"][seat] - sum(map(len, groups)),
            "deadwood": own and _deadwood(own),
        }

    def shows_ending(self, scene: Scene) -> bool:
        return True

    def describe(self, scene: Scene, names: Sequence[str]) -> list[str]:
        def in_words(hand: dict[str, Any], laid: list[list[str]]) -> str:
            *melds, rest = ([card for card, _ in group] for group in hand["groups"])
            parts = [f"laid {_bracketed(laid)} " * bool(laid), _bracketed(melds)]
            parts.append(spelled([*rest, *[None] * hand["hidden"]]))
            parts.append(f" deadwood {hand['deadwood']}" * bool(hand["deadwood"]))
            return " ".join(filter(None, parts))

        upcard = spelled([scene["upcard"]]) if scene["upcard"] else "none"
        return [
            *beside_names(names, map(in_words, scene["hands"], scene["laid"])),
            f"Upcard: {upcard}. Stock: {scene['stock']} cards.",
            *[f"Discarded: {spelled(scene['discards'])}"] * bool(scene["discards"]),
            *[f"Laid off: {spelled(scene['laid_off'])}"] * bool(scene["laid_off"]),
            *([f"Drawn: {spelled([scene['drawn']])}"] if scene["drawn"] else []),
            f"{scene['motto'].capitalize()}.",
        ]

    def news(self, before: Scene | None, after: Scene, names: Sequence[str]) -> list[str]:
        if not before:
            return [f"The upcard is {spelled([after['upcard']])}."]
        seats = zip(names, before["laid"], after["laid"], strict=True)
        lines = [f"{name}: meld {spelled(now[-1])}" for name, was, now in seats if now != was]
        if after["over"]:
            left = (
                f"{name} {hand['deadwood']}"
                for name, hand in zip(names, after["hands"], strict=True)
            )
            lines.append(f"{after['motto'].capitalize()}. Deadwood: {', '.join(left)}.")
        return lines

    def stage(self, table: PlayTable, situation: SituationText) -> None:
        """The hand is the ten cards that were dealt, and then those drawn from the stock."""
        held, upcard = whole_cards(situation.hand, "hand"), whole_cards(situation.board, "board")
        history = situation.history
        if len(held) == HELD + 1 and not history:
            history, upcard = ("pass", "pass", "draw"), upcard or _spare(held)[:1]
        if len(upcard) != 1 or upcard[0] in held:
            raise ArenaError("In gin rummy, the board is the first upcard: one that is not held.")
        drawers, thrown, seat = _followed(history)
        if len(held) != HELD + drawers.count(seat):
            raise ArenaError(
                f"Seat {seat} is to act. Give its {HELD} first cards, and then the "
                f"{drawers.count(seat)} that it drew from the stock. This hand has {len(held)}."
            )
        shown = [card for card in dict.fromkeys(thrown[1 - seat]) if card not in held + upcard]
        cards = {seat: iter(held), 1 - seat: iter(shown + _spare(held + upcard + shown))}
        first = [next(cards[owner]) for owner in np.arange(SEATS).repeat(HELD).tolist()]
        deck = [*first, *upcard, *(next(cards[owner], "") for owner in drawers)]
        numbers = np.array([DECK.index(card) for card in (*filter(None, deck), *_spare(deck))])
        table.deal(0)
        hands = (1 << numbers[: SEATS * HELD]).reshape(SEATS, HELD).sum(axis=1)
        table.arrange({"deck": numbers, "hand": hands, "upcard": DECK.index(upcard[0])})
        self.follow(table, history)


def _followed(history: Sequence[str]) -> tuple[list[int], list[list[str]], int]:
    """The seat of each draw from the stock, each seat's discards, and the seat that is to act."""
    drawers, thrown, seat = [], [[] for _ in range(SEATS)], 0  # type: ignore[var-annotated]
    for text in map(str.lower, history):
        if text in _WORDS[KNOCK]:
            raise ArenaError("A history of gin rummy ends before the knock.")
        drawers += [seat] * (text in _WORDS[DRAW_STOCK])
        cards = [card for card in typed_cards(text) if card in DECK]
        if not (cards or text.startswith("take ") or any(text in each for each in _WORDS.values())):
            raise ArenaError(
                f"The history has {text!r:.40}, which is none of take, draw, pass or a card with "
                "its suit."
            )
        thrown[seat] += cards
        seat ^= bool(cards) or text in _WORDS[PASS]
    return drawers, thrown, seat


def _deadwood(hand: View) -> str:
    after = hand.get("after_discard")
    return f"{hand['deadwood']}" + f", then {after} at best" * (after is not None)


def _spare(used: Sequence[str]) -> list[str]:
    return [card for card in reversed(DECK) if card not in used]


def _bracketed(melds: Sequence[Sequence[str]]) -> str:
    return " ".join(f"[{spelled(meld)}]" for meld in melds)


def _outcome(view: View) -> str:
    if (knocker := view["knocker"]) is None:
        return "nobody knocked"
    if not view["cards_left"][knocker]:
        return "gin"
    return "an undercut" if view["scores"][1 - knocker] else "a knock"
