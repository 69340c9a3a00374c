"""Liar's dice."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from arena.core.errors import ArenaError, IllegalAction
from arena.games.game import Game
from arena.play.moves import Move
from arena.play.table import DecisionPoint, PlayTable, View
from arena.play.ui.base import ChartPanel, GameUI, Scene, SituationText, beside_names

_CHALLENGES = ("l", "liar!", "lie", "call", "challenge", "doubt", "dudo", "bluff")
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_COUNTED = {word: str(count) for count, word in enumerate(_NUMBERS.split(), 1)}
_BID = re.compile(r"(?:bid )?(\w+?) ?[-x\u00d7* ] ?(\w+?)(?:'?s)?")
_MOST_CHARTED = 24  # bids


class LiarsDiceUI(GameUI):
    drawing = "dice"
    open_choices = True
    chart_colours: ClassVar = {"liar": "#c9ced6"}

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        all_dice, self._sides = _parts(self.spec.actions[-2])  # the highest bid
        self._dice = all_dice // self.spec.seats

    def moves(self, view: View, legal: list[int]) -> list[Move]:
        liar = len(self.spec.actions) - 1
        return [
            Move(liar, "liar", _CHALLENGES, "l") if at == liar else Move(at, self.spec.actions[at])
            for at in legal
        ]

    def read(self, text: str, decision: DecisionPoint) -> Move:
        """A bid is `2-4`, `2 4`, `2x4` or `two fours`."""
        words = re.sub(r"\bsix(es)?\b", "6", text.lower())  # whose x is no sign
        if bid := _BID.fullmatch(words):
            count, face = (_COUNTED.get(word, word) for word in bid.groups())
            text = f"{count}-{face}" if (count + face).isdecimal() else text
        return super().read(text, decision)

    def recall(self, text: str, decisions: Sequence[DecisionPoint]) -> Move | None:
        if text.isdecimal():
            raise IllegalAction(f"{text!r:.40} is half a bid. Write count-face, as in 1-3.")
        return super().recall(text, decisions)

    def scene(self, views: Mapping[int, View]) -> Scene:
        view, seats = next(iter(views.values())), range(self.spec.seats)
        cups = [views[seat]["dice"] if seat in views else [None] * self._dice for seat in seats]
        bids, wild, found = [_parts(bid) for bid in view["bids"]], self._sides, None
        if "shown" in view:
            found = int(np.isin(view["shown"], (bids[-1][1], wild)).sum())
        return {"dice": view.get("shown", cups), "bids": bids, "wild": wild, "found": found}

    def describe(self, scene: Scene, names: Sequence[str]) -> list[str]:
        bids = ", ".join(f"{count}-{face}" for count, face in scene["bids"])
        return [
            *beside_names(names, map(_told, scene["dice"])),
            f"Bids: {bids or 'none yet'}. A bid is count-face, and {scene['wild']} is wild.",
        ]

    def news(self, before: Scene | None, after: Scene, names: Sequence[str]) -> list[str]:
        if after["found"] is None:
            return []
        (count, face), cups = after["bids"][-1], zip(names, after["dice"], strict=True)
        verdict = "true" if after["found"] >= count else "false"
        return [
            *(f"{name}: show {_told(dice)}" for name, dice in cups),
            f"The bid {count}-{face} was {verdict}: the dice have {after['found']}.",
        ]

    def stage(self, table: PlayTable, situation: SituationText) -> None:
        if situation.board:
            raise ArenaError("Liar's dice has no board. Leave it out.")
        sides, text = self._sides, situation.hand
        faces = re.findall("[0-9]" if sides < 10 else "[0-9]{1,3}", text)
        if (
            re.search(r"[^0-9 ,\[\]]", text)
            or len(faces) != self._dice
            or not all(1 <= int(face) <= sides for face in faces)
        ):
            raise ArenaError(
                f"The hand is a face from 1 to {sides} for each die, as in "
                f"{','.join(['2'] * self._dice)}, not {text!r:.40}."
            )
        table.deal(0)
        table.arrange({"face": sorted(int(face) - 1 for face in faces)})  # for both seats
        self.follow(table, situation.history)

    def chart(self, table: PlayTable) -> list[ChartPanel]:
        if self._dice > 1 or len(self.spec.actions) > _MOST_CHARTED:
            raise ArenaError(
                f"A chart of liar's dice needs one die each, and under {_MOST_CHARTED} bids. Use "
                "`arena ask` for single situations."
            )
        faces = [str(face) for face in range(1, self._sides + 1)]
        rows = {"first to bid": (), **{f"after {bid}": (bid,) for bid in self.spec.actions[:-1]}}
        cells = [[[SituationText(face, "", said)] for face in faces] for said in rows.values()]
        return [ChartPanel("The first two moves, by the own die", list(rows), faces, cells)]


def _parts(bid: str) -> tuple[int, int]:
    count, face = bid.split("-")
    return int(count), int(face)


def _told(dice: Sequence[int | None]) -> str:
    return " ".join(f"[{die or '?'}]" for die in dice)
