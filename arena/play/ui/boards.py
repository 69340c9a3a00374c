"""Games with two colours of discs on a grid."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from arena.core.errors import ArenaError
from arena.play.moves import Move
from arena.play.table import DecisionPoint, PlayTable, View
from arena.play.ui.base import GameUI, Scene, SituationText

_MARKS = {"x": "X", "o": "O", ".": "·"}


class BoardUI(GameUI):
    """A scene's `rows` run from the top down, and its cells are `[row, column]`."""

    drawing = "board"
    open_choices = True
    numbered = False
    colours: ClassVar[tuple[str, str]]
    written_move: ClassVar[re.Pattern[str]]
    """Finds the moves in a history that has nothing between them."""

    def moves(self, view: View, legal: list[int]) -> list[Move]:
        return [Move(action, self.spec.actions[action]) for action in legal]

    def describe(self, scene: Scene, names: Sequence[str]) -> list[str]:
        """The last move is in brackets."""
        lines = ["   " + "".join(f" {name} " for name in scene["columns"])]
        for row, (name, cells) in enumerate(zip(scene["row_names"], scene["rows"], strict=True)):
            marks = (
                ("[{}]" if [row, column] == scene["last"] else " {} ").format(_MARKS[cell])
                for column, cell in enumerate(cells)
            )
            indent = " " * row * (scene["grid"] == "hexes")
            lines.append(f"{indent}{name:>2} {''.join(marks)}".rstrip())
        sides = zip("XO", names, scene["details"], strict=True)
        return [*lines, "", *(f"{mark}  {name}: {detail}" for mark, name, detail in sides)]

    def stage(self, table: PlayTable, situation: SituationText) -> None:
        if situation.hand or situation.board:
            raise ArenaError(
                f"A position of {self.spec.name} is given as its moves, in the history. Leave out "
                "the hand and the board."
            )
        table.deal(0)
        for text in self.written_move.findall(" ".join(situation.history)):
            only, *others = table.decision.moves
            unwritten_pass = only.label == "pass" != text.lower() and not others
            self.follow(table, ["pass", text] if unwritten_pass else [text])


class ConnectFourUI(BoardUI):
    colours = "red", "yellow"
    written_move = re.compile(r"#?\d|[^\s\d]+")
    typing_help = "A move is a column, from 1 to 7."

    def scene(self, views: Mapping[int, View]) -> Scene:
        view = next(iter(views.values()))
        top = len(view["board"]) - 1
        return {
            "grid": "drops",
            "rows": view["board"][::-1],
            "row_names": [""] * len(view["board"]),
            "columns": self.spec.actions,
            "last": view["last"] and [top - view["last"][0], view["last"][1]],
            "line": [[top - row, column] for row, column in view["line"]],
            "colours": self.colours,
            "details": self.colours,
        }


class OthelloUI(BoardUI):
    colours = "black", "white"
    written_move = re.compile(r"pass|[a-z]\d+|\S+", re.IGNORECASE)
    typing_help = "A move is a cell, such as d3. Without one, you pass by yourself."

    def is_choice(self, decision: DecisionPoint) -> bool:
        return decision.moves[0].label != "pass"

    def scene(self, views: Mapping[int, View]) -> Scene:
        view = next(iter(views.values()))
        counts = ("".join(view["board"]).count(mark) for mark in "xo")
        return {
            "grid": "squares",
            "rows": view["board"],
            "row_names": list("12345678"),
            "columns": list("abcdefgh"),
            "last": view["last"],
            "line": [],
            "colours": self.colours,
            "details": [
                f"{colour}, {count}" for colour, count in zip(self.colours, counts, strict=True)
            ],
        }

    def news(self, before: Scene | None, after: Scene, names: Sequence[str]) -> list[str]:
        if not (before and before["rows"] == after["rows"]):
            return []
        row, column = after["last"]  # the last disc is never turned before the next one
        return [f"{names['ox'.index(after['rows'][row][column])]}: pass"]


class PhantomUI(BoardUI):
    """Phantom Tic-Tac-Toe. The log leaves out a rival's tries, whose number is hidden too."""

    colours = "black", "white"
    open_choices, hides_retries = False, True
    written_move = re.compile(r"[a-z]\d+|\S+", re.IGNORECASE)
    typing_help = "A move is a cell, such as b2. You see a rival's stone once you try its cell."
    grid: ClassVar[str] = "squares"
    details: ClassVar[tuple[str, str]] = colours

    def told(self, decision: DecisionPoint) -> str:
        return ""

    def scene(self, views: Mapping[int, View]) -> Scene:
        view, size = next(iter(views.values())), math.isqrt(len(self.spec.actions))
        boards = zip(*(each["board"] for each in views.values()), strict=True)
        return {
            "grid": self.grid,
            "rows": ["".join(map(max, zip(*rows, strict=True))) for rows in boards],
            "row_names": list("123"[:size]),
            "columns": list("abc"[:size]),
            "last": list(divmod(view["tried"][-1], size)) if view["tried"] else None,
            "line": [],
            "colours": self.colours,
            "details": self.details,
            "tried": [[seat, each["tried"]] for seat, each in views.items()],
        }

    def news(self, before: Scene | None, after: Scene, names: Sequence[str]) -> list[str]:
        earlier, marks = dict(before["tried"] if before else ()), "".join(after["rows"])
        return [
            f"{names[seat]}: {self.spec.actions[cell]}{', taken' * (marks[cell] != 'xo'[seat])}"
            for seat, tried in after["tried"]
            for cell in tried[len(earlier.get(seat, tried)) :]
        ]


class DarkHexUI(PhantomUI):
    grid, details = "hexes", ("top to bottom", "side to side")
