"""OpenSpiel's game strings, which nest: `misere(game=hex(board_size=5))`."""

import re
import weakref
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any

import numpy as np
import open_spiel.python.games  # noqa: F401 (registers the games written in Python)
import pyspiel

from arena.core.errors import ArenaError, unknown
from arena.games.adapters.openspiel.gambit import rewritten
from arena.games.adapters.options import like_defaults

Parameters = dict[str, Any]
"""A game's options, and its `name`. An option that is a game is such a dict itself."""

_TOKEN = re.compile(r"""\s*(?:([(),=])|'([^']*)'|"([^"]*)"|([^(),='"]+))\s*""")
_PLAIN = re.compile(r"[^\s(),='\"]([^\n(),='\"]*[^\s(),='\"])?")
_WORDS = {"true": True, "false": False}
_MAX_DEPTH = 8
_SEED = "rng_seed"


def samples_chance(kind: Any) -> bool:
    return kind.chance_mode == pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC


def reseeded(parameters: Parameters, seed: int) -> Parameters:
    """The parameters, with this seed for each game in them that samples its own chance."""
    options = {
        key: reseeded(value, seed) if isinstance(value, dict) else value
        for key, value in parameters.items()
    }
    return options | {_SEED: seed} if _takes_seed(parameters["name"]) else options


def without_seed(options: Parameters) -> Parameters:
    return {key: value for key, value in options.items() if key != _SEED}


def load_game(parameters: Parameters) -> Any:
    with ExitStack() as copies:
        options = rewritten(parameters, copies)
        game = pyspiel.load_game(options.pop("name"), options)
        # To unpickle a state, such as one from a worker, OpenSpiel reads the game's file again.
        weakref.finalize(game, copies.pop_all().close)
    return game


def filled(parameters: Parameters, game: Any = None) -> Parameters:
    """The parameters, with the defaults that the loaded `game` has read."""
    read = without_seed((game or load_game(reseeded(parameters, 0))).get_parameters())
    known = game_types()[parameters["name"]].parameter_specification
    given = {key: filled(it) if isinstance(it, dict) else it for key, it in parameters.items()}
    return {key: value for key, value in read.items() if key in known} | given


@cache
def _takes_seed(name: str) -> bool:
    kind = game_types()[name]
    return samples_chance(kind) and _SEED in kind.parameter_specification


def game_types() -> dict[str, Any]:
    return {kind.short_name: kind for kind in pyspiel.registered_games()}


def parse(text: str) -> Parameters:
    """Checked against what each game declares. Text may be quoted, and must be if it has commas."""
    parser = _Parser(text)
    parameters = parser.game(parser.word(), 0)
    parser.expect("")
    return parameters


def spell(parameters: Parameters) -> str:
    """The canonical spelling. A default that takes several lines, such as a map, is left out."""
    defaults = game_types()[parameters["name"]].parameter_specification
    listed = ",".join(
        f"{key}={_spelled(value)}"
        for key, value in sorted(parameters.items())
        if key != "name"
        and not (isinstance(value, str) and value == defaults[key] and (not value or "\n" in value))
    )
    return f"{parameters['name']}({listed})" if listed else parameters["name"]


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return spell(value)
    if isinstance(value, float):
        return np.format_float_positional(value, trim="0")
    return f"'{value}'" if isinstance(value, str) and not _PLAIN.fullmatch(value) else str(value)


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def game(self, name: str, depth: int) -> Parameters:
        kinds = game_types()
        if name not in kinds:
            raise unknown("OpenSpiel game", name, kinds, "`arena games` lists them.")
        if depth > _MAX_DEPTH:
            raise self._unreadable()
        defaults, given = kinds[name].parameter_specification, {}
        if self._takes("("):
            while not self._takes(")"):
                key = self.word()
                self.expect("=")
                if key not in defaults:
                    raise unknown(f"{name} option", key, defaults)
                if key == _SEED and _takes_seed(name):
                    raise ArenaError(f"arena's own seed fixes the deals. Leave out {_SEED}.")
                if key in given:
                    raise self._unreadable()
                given[key] = self._value(defaults[key], depth)
                if not self._takes(","):
                    self.expect(")")
                    break
        return {"name": name, **like_defaults(name, given, defaults)}

    def word(self) -> str:
        token = _TOKEN.match(self._text, self._at)
        if not token or token[1]:
            raise self._unreadable()
        self._at = token.end()
        return token[4].strip() if token[4] else token[2] or token[3] or ""

    def expect(self, mark: str) -> None:
        if not (self._takes(mark) if mark else self._at == len(self._text)):
            raise self._unreadable()

    def _takes(self, mark: str) -> bool:
        token = _TOKEN.match(self._text, self._at)
        if token and token[1] == mark:
            self._at = token.end()
            return True
        return False

    def _value(self, default: Any, depth: int) -> Any:
        blank = self._text[self._at :].startswith((",", ")"))  # as OpenSpiel writes empty text
        word = "" if blank else self.word()
        if isinstance(default, dict):
            return self.game(word, depth + 1)
        if not isinstance(default, str):
            for number in (int, float):
                with suppress(ValueError):
                    if abs(number(word)) < 2**31:
                        return number(word)
            return _WORDS.get(word.lower(), word)
        return word

    def _unreadable(self) -> ArenaError:
        return ArenaError(
            f"Cannot read the OpenSpiel game {self._text!r}. Write each option once, as in "
            "'openspiel:leduc_poker(players=3)'."
        )
