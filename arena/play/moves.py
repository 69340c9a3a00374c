"""Moves as people name them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from arena.core.errors import IllegalAction

_LISTED = 12  # more choices than this would bury the message


@dataclass(frozen=True)
class Move:
    action: int
    """Its number in the game. An amount that is off the menu counts on from the last action."""
    label: str
    """What it means here and now: `raise to 12`."""
    words: tuple[str, ...] = ()
    """What else a person may type for it, in lower case."""
    key: str = ""
    """In the browser."""
    amount: int = 0
    """Of a move that has a size. Its number is typed with a `#`, lest it pass for an amount."""


def tidied(text: str) -> str:
    """Without the spaces, wide letters, dashes and invisible marks that come with pasted text."""
    letters = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text))
    letters = letters.replace("\N{IDEOGRAPHIC COMMA}", ",")
    return " ".join("".join(c for c in letters if unicodedata.category(c) != "Cf").split())


def find_move(text: str, moves: Sequence[Move]) -> Move | None:
    """By label, synonym or number. A label wins, so `#3` is for where `3` is one."""
    if exact := [move for move in moves if move.label == text]:
        return exact[0]
    bare = _bare(text)
    alike = [move for move in moves if bare == _bare(move.label) or text.lower() in move.words]
    if len(alike) > 1:
        raise IllegalAction(f"{text!r} could mean {listed(alike)}. Type one of them exactly.")
    if not alike and re.fullmatch(r"#?[0-9]{1,9}", text):
        alike = [move for move in moves if move.action == int(text.lstrip("#"))]
    return alike[0] if alike else None


def _bare(text: str) -> str:
    """In lower case, and with spaces only between words."""
    return re.sub(r" ?(\W) ?", r"\1", tidied(text).lower())


def listed(moves: Sequence[Move]) -> str:
    return in_words([move.label for move in moves])


def in_words(names: Sequence[str], most: int = _LISTED, joined_by: str = "or") -> str:
    """`a, b or c`."""
    shown = [*names[:most], *[f"{len(names) - most:,} more"] * (len(names) > most)]
    return f" {joined_by} ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))
