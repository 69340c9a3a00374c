"""A table in the terminal."""

import contextlib
import math
import sys
import textwrap
import time
from collections.abc import Iterable, Sequence
from typing import ClassVar, TextIO

from rich.console import Console
from rich.highlighter import RegexHighlighter
from rich.theme import Theme

from arena.core.errors import ArenaError, IllegalAction
from arena.core.literals import parse_value
from arena.play.choices import Choice
from arena.play.moves import Move, tidied
from arena.play.rules import rules_of
from arena.play.session import Frame, PlaySession, tidy_number
from arena.play.setup import TOP_LEVEL

WATCHED_GAMES = 10
_PAUSE = 0.6  # seconds for a watcher to read a move
_UNASKED_GAMES = 10  # in a row, before the person gets a chance to leave
_BAR, _MOST_BARS = 20, 12
_QUITS = ("quit", "exit", "q")
_HELP = """\
Type a move by its name, or by its number where one is shown.{moves}
  hint   what {adviser} would do in your place (also ?)
  show   the table again{more}
  score  the score so far
  rules  how the game is played
  quit   leave the table"""

_UNDO_HELP = "\n  undo   take back your last move"
_LEVEL_HELP = f"\n  level  the opponent's strength: level 1 to level {TOP_LEVEL}, the strongest"


class _Colours(RegexHighlighter):
    highlights: ClassVar = [
        r"(?P<red>\w+[♥♦])",
        r"(?P<bold>\w+[♣♠])",
        r"(?P<dim>\?\?|^──.*)",
        r"(?P<cyan>(?<=\[)#?\d+(?=\] \S))",
    ]


class Terminal:
    def __init__(self, session: PlaySession, screen: TextIO) -> None:
        self._session, self._setup, self._screen = session, session.setup, screen
        self._console = Console(
            file=screen,
            markup=False,
            emoji=False,
            soft_wrap=True,
            highlighter=_Colours(),
            theme=Theme({"red": "bold red"}),
        )
        self._attended = screen.isatty()
        if self._attended:
            with contextlib.suppress(ImportError):
                import readline  # noqa: F401 (gives `input` the arrow keys)

    def run(self, games: int | None = None) -> None:
        """Until so many are played, or the person leaves."""
        session, setup = self._session, self._setup
        most = games or (WATCHED_GAMES if setup.watching else math.inf)
        advice = "" if setup.watching else " Type a move, or hint, help or quit."
        self._print(f"{setup.spec.name}, seed {session.seed}.{advice}")
        unasked = 0
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                unasked = 0 if self._game(session.games + 1 >= most) else unasked + 1
                if session.games >= most:
                    break
                if unasked % _UNASKED_GAMES == 0 < unasked and not setup.watching:
                    self._input(
                        "You have had no move to make. Press Enter to go on, or type quit: "
                    )
                session.deal()
        self._print("", f"Final score {self._score()}")

    def _game(self, is_last: bool) -> bool:
        """Whether the person had a say in it."""
        session, record, asked = self._session, self._session.record, False
        where = f", you in seat {record.seat}" * (len(record.names) > 1)
        title = f"{self._setup.ui.noun.capitalize()} {record.number}"
        title += "" if self._setup.watching else where
        self._print("", f"── {title} ".ljust(60, "─"))
        self._tell(record.frames[0])
        while True:
            for frame in session.others_moves():
                self._tell(frame)
            if not session.table.over:
                asked = True
                self._tell(self._persons_move())
                continue
            end = session.record.frames[-1]
            results = zip(record.names, end.payoffs or (), strict=True)
            self._print(f"Result: {_signed(results)}.", end.ending, f"Score {self._score()}")
            if is_last or not self._takes_ending_back():
                return asked

    def _takes_ending_back(self) -> bool:
        """A person at a board gets to look at the last position."""
        session = self._session
        if not (self._attended and self._setup.ui.drawing == "board" and session.can_take_back):
            return False
        if self._input("Press Enter for the next game, or type undo or quit: ").lower() != "undo":
            return False
        session.take_back()
        return True

    def _tell(self, frame: Frame) -> None:
        self._print(*frame.lines)
        first = frame is self._session.record.frames[0]
        plain = self._setup.ui.is_plain(frame.scene)
        is_ending = frame.payoffs and self._setup.ui.shows_ending(frame.scene)
        if is_ending or (self._setup.watching and (first or plain)):
            self._show(frame)
        if self._setup.watching and self._attended:
            time.sleep(_PAUSE)

    def _show(self, frame: Frame) -> None:
        if lines := self._setup.ui.describe(frame.scene, self._session.record.names):
            self._print("", *(f"    {line}" for line in lines), "")

    def _offer(self) -> None:
        decision = self._session.table.decision
        self._show(self._session.record.frames[-1])
        numbered = self._setup.ui.numbered
        offers = [_with_number(move) if numbered else move.label for move in decision.moves]
        if bounds := self._setup.ui.amounts(decision):
            offers.append(f"or raise {bounds['least']} to raise {bounds['most']}")
        line = ""
        for offer in offers:
            if line and len(line) + len(offer) > self._console.width:
                self._print(line.rstrip())
                line = ""
            line += f"{offer}   "
        self._print(line.rstrip())

    def _persons_move(self) -> Frame:
        session, adviser = self._session, self._setup.adviser.name
        self._offer()
        while True:
            text = self._input("Your move: ")
            match text.lower():
                case "":
                    pass
                case "hint" | "?":
                    try:
                        self._print(f"{adviser} would play:", *bars(session.hint()))
                    except ArenaError as error:
                        self._print(f"There is no hint. {error}")
                case "help":
                    moves = f"\n{self._setup.ui.typing_help}".rstrip()
                    more = (
                        _UNDO_HELP * self._setup.takes_back + _LEVEL_HELP * self._setup.has_levels
                    )
                    self._print(_HELP.format(adviser=adviser, moves=moves, more=more))
                case "show":
                    self._offer()
                case "rules":
                    paragraphs = rules_of(self._setup.spec)
                    self._print(*(textwrap.fill(each, self._console.width) for each in paragraphs))
                case "score":
                    self._print(f"Score {self._score()}")
                case _:
                    try:
                        if not self._obeys(text):
                            return session.move(text)
                    except IllegalAction as error:
                        self._print(str(error))

    def _obeys(self, text: str) -> bool:
        """Whether it is `undo` or `level`, and no move of that name."""
        session = self._session
        if any(move.label.lower() == text.lower() for move in session.table.decision.moves):
            return False
        match text.lower().split():
            case ["undo"]:
                session.take_back()
                self._offer()
            case ["level", *words]:
                asked = parse_value(" ".join(words)) if words else session.level
                session.level = self._setup.checked_level(asked)
                self._print(f"The level is {session.level} of {TOP_LEVEL}.")
            case _:
                return False
        return True

    def _input(self, prompt: str) -> str:
        """Quitting and the end of the input count as Ctrl-C."""
        try:
            with contextlib.redirect_stdout(self._screen):
                text = tidied(input(prompt))
        except EOFError:
            self._print("")
            raise KeyboardInterrupt from None
        if not sys.stdin.isatty():  # no terminal has echoed it
            self._print(text[:80])
        labels = (move.label for move in self._session.table.decision.moves)
        may_be_card = text.lower() == "q" and not self._setup.ui.numbered
        if text.lower() in _QUITS and text not in labels and not may_be_card:
            raise KeyboardInterrupt
        return text

    def _score(self) -> str:
        session, setup = self._session, self._setup
        count = session.match.hands if session.match else session.games
        games = f"{count:,} {setup.ui.noun}{'s' * (count != 1)}"
        games += f" of a match {session.match.terms}" if session.match else ""
        totals = _signed(zip(setup.names, session.totals, strict=True))
        return f"after {games}, in {setup.spec.payoff_unit}: {totals}."

    def _print(self, *lines: str) -> None:
        for line in lines:
            self._console.print(line)


def bars(choices: Sequence[Choice]) -> list[str]:
    """A line for each move; or, if they are many, for the likeliest."""
    most = _MOST_BARS * (1 if choices[0].value is None else 3)
    if len(choices) > most:
        choices = sorted(choices, key=lambda choice: -choice.probability)[:most]
    width = max(len(choice.label) for choice in choices)
    return [
        f"  {choice.label:{width}}  {choice.probability:6.1%}  "
        f"{'█' * round(_BAR * choice.probability):{_BAR}}  {_outlook(choice)}".rstrip()
        for choice in choices
    ]


def _outlook(choice: Choice) -> str:
    if choice.win_chance is not None:
        return f"wins {choice.win_chance:4.0%}"
    return "" if choice.value is None else f"earns {choice.value:+,.2f}"


def _with_number(move: Move) -> str:
    number = f"{'#' * bool(move.amount)}{move.action}"
    return f"[{number}]" if move.label == number else f"[{number}] {move.label}"


def _signed(amounts: Iterable[tuple[str, float]]) -> str:
    return ", ".join(f"{name} {_with_sign(tidy_number(amount))}" for name, amount in amounts)


def _with_sign(number: float) -> str:
    return f"{number:+,.10g}" if number else "0"
