"""The base class of UIs. It fits any game, by that game's own text and names for moves."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from arena.core.errors import ArenaError, IllegalAction
from arena.core.spec import GameSpec
from arena.games.game import Game
from arena.play.match import MatchRules
from arena.play.moves import Move, find_move, listed, tidied
from arena.play.table import DecisionPoint, PlayTable, View

Scene = dict[str, Any]
"""What is on the table, as plain values. The browser gets it, so it holds nothing hidden."""

BLUE, GREEN, ORANGE, RED = "#7fb2dd", "#86c991", "#f6c453", "#e8695a"
_NOT_SHOWN = ("obs", "legal", "legal_names", "legal_actions", "actions")
_DEALS_COMPARED = 32
_MOST_NUMBERS = 1000
_MOVER = re.compile(r"^Player: \d+ Action: ")  # as OpenSpiel begins each move of gin rummy
_MARKS = ".XO#@%&+*"


class SituationText(NamedTuple):
    """A decision as a person describes it to `arena ask`."""

    hand: str = ""
    board: str = ""
    history: tuple[str, ...] = ()


class ChartPanel(NamedTuple):
    """A part of a strategy chart. A cell is the mean over its situations."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    cells: Sequence[Sequence[Sequence[SituationText]]]
    captions: Sequence[Sequence[str]] = ()


class GameUI:
    drawing = "plain"
    """The name of its script in the browser's page."""
    noun = "game"
    open_choices = False
    """Whether a seat's choice of moves gives away nothing hidden."""
    hides_retries = False
    """Whether a rival's moves in a row must look like one."""
    asks_forced = True
    """Whether a person is asked for the only legal move."""
    numbered = True
    """Whether a bare number is an action's. Where cards are digits, it is not."""
    separator = re.compile(r"[,;\n](?![^(\[]{0,100}[)\]])")
    """Between the moves of a history. What it captures is kept."""
    between_cards = " "
    """Joins the cards of a hand or a board that comes as a list."""
    typing_help = ""
    """What `help` adds in the terminal about this game's moves."""
    match_rules: MatchRules | None = None
    """If its games are the hands of a match. A view of a hand's end then has `scores`."""
    chart_colours: ClassVar[Mapping[str, str]] = {}
    """By the action's name."""
    chart_scale = "Spectral", 0.1, 0.92
    """For the other actions: a matplotlib colour map, and the part of it that they span."""

    def __init__(self, game: Game) -> None:
        self.game, self.spec = game, game.spec

    def moves(self, view: View, legal: list[int]) -> list[Move]:
        names = [self.spec.actions[action] for action in legal]
        labels = view.get("legal_names") or names
        moves = []
        for action, label, name in zip(legal, labels, names, strict=True):
            full = str(label).strip() or name
            short = _MOVER.sub("", full)
            words = (name.lower(),) * (not name.isdecimal()) + (full.lower(),) * (short != full)
            moves.append(Move(action, short, words))
        return moves

    def read_typed(self, text: str, decision: DecisionPoint) -> Move:
        """The move that a person has typed or pasted. Subclasses override `read`."""
        return self.read(tidied(text), decision)

    def read_line(self, text: str, decision: DecisionPoint) -> list[Move]:
        """Where a seat makes several moves in a row, a person may type them together."""
        return [self.read(text, decision)]

    def read(self, text: str, decision: DecisionPoint) -> Move:
        move = find_move(text, decision.moves)
        if move and not self._mistakes_number(text, move):
            return move
        raise IllegalAction(f"{text!r:.40} is not a move here. Choose {listed(decision.moves)}.")

    def _mistakes_number(self, text: str, move: Move) -> bool:
        """Where moves are named 1 to 7, a 4 that cannot be played must not pass for action 4."""
        by_number = text.isdecimal() and text != move.label and int(text) == move.action
        if not by_number or text == self.spec.actions[move.action]:
            return False
        return not self.numbered or text in self.spec.actions

    def recall(self, text: str, decisions: Sequence[DecisionPoint]) -> Move | None:
        """Reads one part of a history, more strictly. None for a separator, such as poker's `/`."""
        return self.read(text, decisions[-1])

    def is_choice(self, decision: DecisionPoint) -> bool:
        """Whether the person is asked. If not, the `unasked_move` is made silently."""
        return self.asks_forced or len(decision.moves) > 1

    def unasked_move(self, decision: DecisionPoint) -> Move:
        return decision.moves[0]

    def is_open(self, decision: DecisionPoint) -> bool:
        """Whether all seats see the move."""
        return self.spec.open_moves

    def told(self, decision: DecisionPoint) -> str:
        """The move that was made, for the log. One that is no news gives nothing."""
        return decision.made.label if decision.made and self.is_choice(decision) else ""

    def prepare(self, table: PlayTable, hands: int) -> None:
        """After the deal in a match that has had so many hands."""

    def nearest_action(self, decision: DecisionPoint) -> int:
        """The one that was made; or for an amount that is off the menu, the closest on it."""
        assert decision.made
        return decision.made.action

    def amounts(self, decision: DecisionPoint) -> dict[str, Any] | None:
        """Where a person may name one: the `least` and the `most`."""
        return None

    def equity(self, view: View) -> float | None:
        """Where a game has that notion: the seat's share of the pot against random hands."""
        return None

    def scene(self, views: Mapping[int, View]) -> Scene:
        """From the views of the seats that may be seen. The first is the one that matters most."""
        view = next(iter(views.values()))
        facts = {key: value for key, value in view.items() if key not in _NOT_SHOWN}
        if self.spec.open_moves and "observation" in facts:
            facts.pop("information_state", None)  # which would only list the moves
        if facts or "obs" not in view:
            lines = [_fact(key, value, len(facts)) for key, value in facts.items()]
            return {"text": "\n".join(lines)}
        return {"text": as_text(np.asarray(view["obs"]))}

    def describe(self, scene: Scene, names: Sequence[str]) -> list[str]:
        """For a terminal."""
        return scene["text"].splitlines()

    def is_plain(self, scene: Scene) -> bool:
        """Whether it is a board or a text, which the news of a move do not convey."""
        return "text" in scene or self.drawing == "board"

    def shows_ending(self, scene: Scene) -> bool:
        """Whether a terminal describes this last scene of a game, beyond its news."""
        return self.is_plain(scene)

    def news(self, before: Scene | None, after: Scene, names: Sequence[str]) -> list[str]:
        """What a move brought about, such as a new card. Without `before`, what the deal did."""
        return []

    def hidden_seats(self, scene: Scene) -> Sequence[int]:
        """Those whose cards the scene does not show, so that a hand history leaves them out."""
        return range(self.spec.seats)

    def stage(self, table: PlayTable, situation: SituationText) -> None:
        """Bring the table to that decision, or say why no game can come to it."""
        check_legible(self.spec)
        if situation.hand or situation.board:
            raise ArenaError(
                f"A situation of {self.spec.name} has no hand or board, only a history of moves. "
                "Cards can be named only in arena's own card games."
            )
        seen = set()
        for deal in range(_DEALS_COMPARED):
            table.deal(deal)
            self.follow(table, situation.history)
            seen.add(b"".join(each.obs.tobytes() for each in table.decisions))
            if len(seen) > 1:
                raise ArenaError(
                    f"Chance has a part in {self.spec.name}, so moves alone do not describe a "
                    "situation. Type `hint` in `arena play`, or call policy.probabilities."
                )

    def follow(self, table: PlayTable, history: Sequence[str]) -> None:
        """Make these moves, which must leave a decision to be made."""
        for text in history:
            count = len(table.decisions)
            try:
                if move := self.recall(text, table.decisions):
                    table.play(move)
            except IllegalAction as error:
                raise ArenaError(f"Move {count} of the history is impossible. {error}") from None
            if table.over:
                raise ArenaError(
                    f"Move {count} of the history, {text!r:.40}, leaves nobody a decision: the "
                    f"{self.noun} is over. End the history before it."
                )

    def chart(self, table: PlayTable) -> list[ChartPanel]:
        raise ArenaError(f"{self.spec.name} has no strategy chart. Use `arena ask` instead.")


def check_legible(spec: GameSpec) -> None:
    """Refuse a game that cannot be put into words."""
    if spec.continuous or (spec.pixels and spec.seats == 1):
        cause = "Its actions are continuous" if spec.continuous else "It is played from pictures"
        raise ArenaError(
            f"{spec.name.partition('(')[0]} cannot be played or asked about in words. {cause}. "
            "Watch an agent, without --web: `arena play GAME ENTRANT --watch`."
        )


def _fact(key: str, value: Any, facts: int) -> str:
    if isinstance(value, list) and all(isinstance(item, str | int) for item in value):
        value = " ".join(map(str, value))
    text = (value if isinstance(value, str) else json.dumps(value, default=str)).strip("\n")
    name, gap = str(key).replace("_", " "), "\n" if "\n" in text else " "
    return text if facts == 1 and key == "observation" else f"{name}:{gap}{text}"


def beside_names(names: Sequence[str], texts: Iterable[str]) -> list[str]:
    """A line for each name, with the texts aligned."""
    width = max(map(len, names))
    return [f"{name:{width}}  {text}".rstrip() for name, text in zip(names, texts, strict=True)]


def as_text(obs: np.ndarray) -> str:
    """A board with a plane for each kind of piece is drawn. The first plane's are X."""
    planes = obs.ndim == 3 and obs.shape[2] < len(_MARKS) and np.isin(obs, (0, 1)).all()
    if planes and obs.sum(axis=2).max() <= 1:
        pieces = obs.astype(int) @ np.arange(1, obs.shape[2] + 1)
        return "\n".join(" ".join(_MARKS[piece] for piece in row) for row in pieces)
    return np.array2string(obs, 80, precision=3, suppress_small=True, threshold=_MOST_NUMBERS)
