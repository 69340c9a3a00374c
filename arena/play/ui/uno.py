"""UNO."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from arena.core.errors import ArenaError, IllegalAction
from arena.games.builtin import uno
from arena.games.builtin.uno import ACTIONS, CARD_NAMES, CARD_OF, COLOURS, DRAW, FACES, NAME, PASS
from arena.play.moves import Move, find_move, listed
from arena.play.table import DecisionPoint, PlayTable, View
from arena.play.ui.base import GameUI, Scene, SituationText, beside_names

_COLOUR = "(red|green|blue|yellow|[rgby](?!e[vd]))"
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_FACES = {  # the longest first
    uno.DRAW_FOUR: r"(?:wild ?)?(?:draw ?(?:four|4)|\+ ?(?:four|4))|wd?4|wild ?(?:four|4)",
    uno.DRAW_TWO: r"draw ?(?:two|2)|\+ ?(?:two|2)|d2",
    uno.PLAIN_WILD: "wild|w",
    uno.REVERSE: "reverse|rev",
    **{digit: f"{digit}|{word}" for digit, word in enumerate(_NUMBERS)},
    uno.SKIP: "skip|s",
}
_FACE = f"({'|'.join(_FACES.values())})"
_CARD = re.compile(f"{_COLOUR} ?{_FACE}|{_FACE}(?: ?{_COLOUR})?")
_HELD = re.compile(rf"{_COLOUR} ?(?!w|(?:draw|\+) ?[f4]){_FACE}|{_FACE}(?: ?{_COLOUR}$)?")
"""Among others, with no comma to say which face a colour belongs to."""
_KEYS = {DRAW: "d", PASS: "p"}
_IN_DECK = np.bincount(uno.DECK)


class UnoUI(GameUI):
    drawing = "uno"
    numbered = False
    typing_help = "Cards are typed as in `red 7` or `wild blue`."
    between_cards = ", "

    def moves(self, view: View, legal: list[int]) -> list[Move]:
        return [Move(at, ACTIONS[at], _words(at), _KEYS.get(at, "")) for at in legal]

    def read(self, text: str, decision: DecisionPoint) -> Move:
        """A card is `red 7`, `r7`, `blue +2` or `wild green`; or a face, if only one fits."""
        moves, words = decision.moves, _plain(text).removesuffix(" uno")
        cause = f"{text!r:.40} is not a move here"
        if card := _CARD.fullmatch(words):
            colour, face = _parts(card)
            fitting = [m for m in moves if m.action < DRAW and m.action % 15 == face]
            fitting = [move for move in fitting if colour in (None, move.action // 15)]
            if len(fitting) == 1:
                return fitting[0]
            cause = "Say the colour" if fitting else _fault(colour, face, decision.view)
            moves = fitting or moves
        elif not words.isdecimal() and (move := find_move(words, moves)):
            return move
        elif words in ("pass", *_words(PASS)) and decision.view["colour"]:
            cause = "You may pass only after you draw a card that fits"
        elif words in ("draw", *_words(DRAW)) and decision.view["drawn"]:
            cause = "You have drawn already"
        raise IllegalAction(f"{cause}. Choose {listed(moves)}.")

    def scene(self, views: Mapping[int, View]) -> Scene:
        view = next(iter(views.values()))
        hands = [views[seat]["hand"] if seat in views else None for seat in range(self.spec.seats)]
        shared = {key: view[key] for key in ("top", "colour", "direction", "pile", "drawn")}
        return shared | {"hands": view.get("shown", hands), "left": view["cards_left"]}

    def describe(self, scene: Scene, names: Sequence[str]) -> list[str]:
        seats = zip(scene["left"], scene["hands"], strict=True)
        held = (f"{left:2} left  {', '.join(hand or ())}" for left, hand in seats)
        order = f" Play goes {'down' if scene['direction'] > 0 else 'up'} this list."
        lines = [*beside_names(names, held), f"On top: {_top(scene)}." + order * (len(names) > 2)]
        if scene["drawn"]:
            lines.append(f"You drew {scene['drawn']}. Play it, or pass.")
        return lines

    def news(self, before: Scene | None, after: Scene, names: Sequence[str]) -> list[str]:
        if not before:
            return [f"Turned up: {after['top']}"]
        lines = []
        for name, had, has, old, new in zip(
            names, before["left"], after["left"], before["hands"], after["hands"], strict=True
        ):
            if has > had and old and new:
                gained = (Counter(new) - Counter(old)).elements()
                lines.append(f"{name}: take {', '.join(gained)}")
            elif has > had + 1:
                lines.append(f"{name}: take {has - had} cards")
            lines += [f"{name}: UNO!"] * (has == 1 < had)
        return lines

    def stage(self, table: PlayTable, situation: SituationText) -> None:
        """Seat 0 is to act. The board is the discards, and the history each other seat's cards."""
        seats, hands = self.spec.seats, np.zeros((self.spec.seats, uno.KINDS), np.int64)
        held, discards = _cards(situation.hand, "hand"), _cards(situation.board, "board")
        told = re.sub(r"(?<=\d) ?cards?", "", " ".join(situation.history).lower())
        counts = told.split()
        counted = all(re.fullmatch(r"[1-9][0-9]?", count) for count in counts)
        if not counted or len(counts) not in (0, seats - 1):
            raise ArenaError(
                "In UNO the history says how many cards each other seat "
                f"holds, in the order of play, as in {', '.join(['3 cards'] * (seats - 1))!r}."
            )
        sizes = [len(held), *(map(int, counts) if counts else [uno.DEALT] * (seats - 1))]
        (colour, top) = discards[-1]
        if colour is None:
            raise ArenaError("The top card is a wild. Say its colour, as in 'wild red'.")
        hands[0] = np.bincount([card for _, card in held], minlength=uno.KINDS)
        pile = np.bincount([card for _, card in discards], minlength=uno.KINDS)
        spare = _IN_DECK - hands[0] - pile
        if (spare < 0).any() or spare.sum() < sum(sizes[1:]):
            what = f"of the card {CARD_NAMES[spare.argmin()]}" if (spare < 0).any() else "cards"
            raise ArenaError(f"The deck does not have so many {what}.")
        owners = np.repeat(np.arange(1, seats), sizes[1:])
        np.add.at(hands, (owners, np.repeat(np.arange(uno.KINDS), spare)[: len(owners)]), 1)
        table.deal(0)
        fields = {"hand": hands, "size": sizes, "discards": pile, "top": top, "colour": colour}
        table.arrange(fields | {"player": 0, "direction": 1, "stock": spare.sum() - len(owners)})


def _plain(text: str) -> str:
    words = re.sub(r"[-_,:.!()\[\]'\"]", " ", text.lower().replace("plus", "+"))
    return " ".join(words.split())


def _words(action: int) -> tuple[str, ...]:
    if action >= NAME:
        return COLOURS[action - NAME], COLOURS[action - NAME][0]
    return {DRAW: ("d", "take"), PASS: ("p", "keep")}.get(action, ())


def _parts(card: re.Match[str]) -> tuple[int | None, int]:
    colour, face = card[1] or card[4], card[2] or card[3]
    number = next(at for at, pattern in _FACES.items() if re.fullmatch(pattern, face))
    return "rgby".index(colour[0]) if colour else None, number


def _cards(text: str, part: str) -> list[tuple[int | None, int]]:
    """Each with its colour, which a wild need not have."""
    found, unread = [], ""
    for words in map(_plain, re.split("[,;]", text)):
        if card := _CARD.fullmatch(words):
            found.append(_parts(card))
        else:
            found += map(_parts, _HELD.finditer(words))
            unread += _HELD.sub("", words).strip()
    plain = any(colour is None and face < uno.PLAIN_WILD for colour, face in found)
    if plain or not found or unread:
        raise ArenaError(
            f"The {part} is a list of cards, such as 'red 7, blue skip, wild', not {text!r:.40}."
        )
    return [(colour, int(CARD_OF[(colour or 0) * 15 + face])) for colour, face in found]


def _fault(colour: int | None, face: int, view: View) -> str:
    name = FACES[face]
    if colour is not None and face < uno.PLAIN_WILD:
        name = f"{COLOURS[colour]} {name}"
    if not view["colour"]:
        return "Name a colour first"
    if not any(card == name or card.partition(" ")[2] == name for card in view["hand"]):
        return f"You hold no {name}"
    if view["drawn"]:
        return "Only the card that you drew may be played now"
    if face == uno.DRAW_FOUR:
        return f"A wild draw four may not be played while you hold a {view['colour']} card"
    return f"{name} does not go on {_top(view)}"


def _top(seen: Mapping[str, str]) -> str:
    named = seen["top"].startswith("wild") and seen["colour"]
    return f"{seen['top']}, named {named}" if named else seen["top"]
