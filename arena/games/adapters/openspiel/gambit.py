"""Gambit's .efg and .nfg files, rewritten in the part of each format that OpenSpiel reads.

OpenSpiel refuses much that Gambit writes, and misreads some in silence. It drops an outcome that an
inner node refers to, and merges a node's moves where they have the same label. In an .nfg file, it
repeats the payoff before one that it cannot read.
"""

import math
import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from arena.core.errors import ArenaError
from arena.core.storage.files import MAX_LOG_BYTES, read_text

_TOKEN = re.compile(r'"(?:\\"|[^"])*+"|[{}"]|[^\s{},"]+')
_ROUNDING = 1e-3  # by which the probabilities of a chance node may miss a sum of 1


def rewritten(parameters: dict[str, Any], copies: ExitStack) -> dict[str, Any]:
    """A game's parameters, with a rewritten copy for each file. Closing `copies` removes those."""
    options: dict[str, Any] = {
        key: rewritten(value, copies) if isinstance(value, dict) else value
        for key, value in parameters.items()
    }
    if options["name"] not in ("efg_game", "nfg_game"):
        return options
    if not (filename := options.get("filename")):
        raise ArenaError("it needs the option filename")
    if not os.path.isfile(filename):  # noqa: PTH113 (`Path` fails on a name that is too long)
        raise ArenaError(f"there is no file {filename}")
    tokens = _Tokens(read_text(Path(filename), MAX_LOG_BYTES))
    text = _Efg(tokens).text() if options["name"] == "efg_game" else _nfg_text(tokens)
    copy = Path(copies.enter_context(TemporaryDirectory(prefix="arena-gambit-")), "game")
    copy.write_text(text, "utf-8")
    return options | {"filename": str(copy)}


class _Tokens:
    def __init__(self, text: str) -> None:
        self._text, self._found = text, _TOKEN.finditer(text)
        self._taken = self._next = next(self._found, None)

    @property
    def ahead(self) -> str:
        return self._next[0] if self._next else ""

    def take(self) -> str:
        token, self._taken, self._next = self.ahead, self._next, next(self._found, None)
        return token

    def takes(self, mark: str) -> bool:
        return self.ahead == mark and bool(self.take())

    def expect(self, *marks: str) -> str:
        if (token := self.take()) not in marks:
            raise self.needs(" or ".join(marks) or "the end of the game")
        return token

    def has_label(self) -> bool:
        return len(self.ahead) > 1 and self.ahead.startswith('"')

    def label(self) -> str:
        quoted, token = self.has_label(), self.take()
        if not quoted:
            raise self.needs("a label in quotes")
        return token[1:-1].replace('\\"', "'")

    def optional_label(self) -> str:
        return self.label() if self.has_label() else ""

    def labels(self) -> list[str]:
        self.expect("{")
        labels = [self.label()]
        while not self.takes("}"):
            labels.append(self.label())
        return labels

    def whole(self, what: str, least: int = 0, most: int = 2**31 - 1) -> int:
        with suppress(ValueError):
            if least <= (number := int(self.take())) <= most:
                return number
        raise self.needs(what)

    def number(self, what: str) -> float:
        above, slash, below = self.take().partition("/")
        with suppress(ValueError, ZeroDivisionError):
            if math.isfinite(number := float(above) / float(below if slash else 1)):
                return number
        raise self.needs(what)

    def payoffs(self, players: int) -> list[float]:
        return [self.number(f"a payoff for each of {players} players") for _ in range(players)]

    def needs(self, what: str) -> ArenaError:
        if not self._taken:
            return ArenaError(f"the file ends where it needs {what}")
        return self.fault(f"has {self._taken[0]:.40} where it needs {what}")

    def fault(self, text: str) -> ArenaError:
        line = self._text.count("\n", 0, self._taken.start() if self._taken else None) + 1
        return ArenaError(f"line {line} of the file {text}")


class _Branching(NamedTuple):
    """An information set, or a chance node's moves."""

    name: str
    labels: list[str]
    chances: list[float]


class _Efg:
    """The nodes are listed depth first, and a payoff is the sum of the outcomes on the way."""

    def __init__(self, tokens: _Tokens) -> None:
        self._tokens = tokens
        self._players = _players(tokens, "EFG", "2")
        tokens.optional_label()
        self._outcomes = {0: [0.0] * len(self._players)}
        self._sets: dict[tuple[int, int], _Branching] = {}  # by player and number; chance is 0

    def text(self) -> str:
        tokens, nodes, waiting = self._tokens, [], [self._outcomes[0]]
        while waiting:
            kind, name = tokens.expect("c", "p", "t"), tokens.label()
            key, branching = (None, None) if kind == "t" else self._branching(kind)
            earned = self._outcome()
            paid = [before + now for before, now in zip(waiting.pop(), earned, strict=True)]
            if branching:
                waiting += [paid] * len(branching.labels)
            nodes.append((name, key, branching, paid))
        tokens.expect("")
        numbers, counts = {}, [0] * (len(self._players) + 1)
        for player, number in sorted(self._sets):  # OpenSpiel counts them from 1, without a gap
            numbers[player, number] = counts[player] = counts[player] + 1
        lines = [f'EFG 2 R "" {_braced(self._players)}']
        for name, key, branching, paid in nodes:
            if not (key and branching):
                lines.append(f't "{name}" {len(lines)} "" {{ {" ".join(map(repr, paid))} }}')
                continue
            start = f'p "{name}" {key[0]}' if key[0] else f'c "{name}"'
            moves = _braced(branching.labels, branching.chances)
            lines.append(f'{start} {numbers[key]} "{branching.name}" {moves} 0')
        return "\n".join(lines) + "\n"

    def _branching(self, kind: str) -> tuple[tuple[int, int], _Branching]:
        tokens, players = self._tokens, len(self._players)
        player = tokens.whole(f"a player from 1 to {players}", 1, players) if kind == "p" else 0
        key = player, tokens.whole("the number of an information set")
        name, known = tokens.optional_label(), self._sets.get(key)
        if known and tokens.ahead != "{":
            return key, known
        labels, chances = (tokens.labels(), []) if player else self._chances()
        if not (known and player):
            known = self._sets[key] = _Branching(name, _distinct(labels), chances)
        if len(labels) != len(known.labels):
            raise tokens.fault(
                f"gives {len(labels)} moves to an information set that has {len(known.labels)}"
            )
        return key, known

    def _chances(self) -> tuple[list[str], list[float]]:
        tokens, labels, chances = self._tokens, [], []
        tokens.expect("{")
        while not tokens.takes("}"):
            labels.append(tokens.label())
            chances.append(tokens.number("a probability"))
        total = sum(chances)
        if abs(total - 1) > _ROUNDING or min(chances) < 0:
            raise tokens.fault("has probabilities that are negative, or do not add up to 1")
        return labels, [chance / total for chance in chances]

    def _outcome(self) -> list[float]:
        tokens = self._tokens
        number = tokens.whole("the number of an outcome")
        tokens.optional_label()
        if tokens.takes("{"):
            payoffs = tokens.payoffs(len(self._players))
            tokens.expect("}")
            self._outcomes.setdefault(number, payoffs)
            return payoffs
        if number not in self._outcomes:
            raise tokens.fault(f"gives no payoffs for outcome {number}")
        return self._outcomes[number]


def _nfg_text(tokens: _Tokens) -> str:
    """Each combination of strategies has either its payoffs, or the number of an outcome."""
    players, counts = _players(tokens, "NFG", "1"), []
    tokens.expect("{")
    for _ in players:
        named = tokens.ahead == "{"
        counts.append(len(tokens.labels()) if named else tokens.whole("a number of strategies", 1))
    tokens.expect("}")
    tokens.optional_label()
    if tokens.takes("{"):
        outcomes = [[0.0] * len(players)]
        while tokens.expect("{", "}") == "{":
            tokens.optional_label()
            outcomes.append(tokens.payoffs(len(players)))
            tokens.expect("}")
        last = len(outcomes) - 1
        rows = [
            outcomes[tokens.whole(f"an outcome from 0 to {last}", 0, last)]
            for _ in range(math.prod(counts))
        ]
    else:
        rows = [tokens.payoffs(len(players)) for _ in range(math.prod(counts))]
    tokens.expect("")
    payoffs = " ".join(repr(payoff) for row in rows for payoff in row)
    return f'NFG 1 R "" {_braced(players)} {{ {" ".join(map(str, counts))} }}\n{payoffs}\n'


def _players(tokens: _Tokens, kind: str, version: str) -> list[str]:
    tokens.expect(kind)
    tokens.expect(version)
    tokens.expect("R", "D")
    tokens.label()
    return [str(seat + 1) for seat, _ in enumerate(tokens.labels())]


def _distinct(labels: list[str]) -> list[str]:
    if len(set(labels)) == len(labels):
        return labels
    return [f"{label} ({at + 1})".strip() for at, label in enumerate(labels)]


def _braced(labels: list[str], chances: list[float] | None = None) -> str:
    words = [f'"{label}"' for label in labels]
    if chances:
        words = [f"{word} {chance!r}" for word, chance in zip(words, chances, strict=True)]
    return f"{{ {' '.join(words)} }}"
