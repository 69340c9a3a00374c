"""`openspiel:NAME(options)`."""

import dataclasses
import math
from functools import partial
from typing import Any

import pyspiel

from arena.core.errors import ArenaError, described
from arena.core.spec import GameSpec
from arena.games import kuhn, leduc
from arena.games.openspiel.bots import TreeSearch, searchable
from arena.games.openspiel.enumeration import enumerate_tree
from arena.games.openspiel.names import Parameters, filled, game_types, parse, spell
from arena.games.openspiel.rules import Rules, refusal, tensor_name
from arena.games.openspiel.table import OpenSpielTable, OpenSpielTables
from arena.games.python.defaults import survey, with_settings
from arena.games.python.game import PythonGame
from arena.games.tree import NoTree, Tree

TWINS = {"kuhn": "kuhn_poker", "leduc": "leduc_poker"}
"""Compiled games with the observations and actions of one of OpenSpiel's."""

_TWIN_ACTIONS = {"kuhn": kuhn.ACTIONS, "leduc": leduc.ACTIONS}
_PARTNERSHIPS = ("bridge", "euchre", "python_team_dominoes", "spades", "tiny_bridge_4p")
_Type = pyspiel.GameType


class OpenSpielGame(PythonGame):
    def __init__(self, spec: GameSpec, rules: Rules) -> None:
        bots = {"mcts": TreeSearch(spec)} if searchable(rules.game.get_type()) else {}
        super().__init__(spec, partial(OpenSpielTable, rules), bots=bots)
        self.rules = rules
        if not rules.in_python:
            self.batch = OpenSpielTables

    def tree(self) -> Tree:
        try:
            return enumerate_tree(self.spec, self.rules)
        except NoTree:
            raise
        except Exception as error:
            raise NoTree.because(f"{self.spec.name} failed with {described(error)}") from error


def load(text: str) -> OpenSpielGame:
    parameters = parse(text)
    name, declared = parameters["name"], game_types()[parameters["name"]]
    try:
        if declared.dynamics == _Type.Dynamics.MEAN_FIELD:
            raise _Unfit(refusal(declared))
        rules = Rules(parameters)
        return OpenSpielGame(_spec(name, rules, parameters), rules)
    except Exception as error:
        reason = error if isinstance(error, _Unfit) else f"OpenSpiel says {described(error)}"
        raise ArenaError(f"Cannot play openspiel:{text}: {reason}.") from error


def listing() -> dict[str, str]:
    return {name: _summary(kind) for name, kind in sorted(game_types().items())}


class _Unfit(Exception):
    pass


def _summary(kind: Any) -> str:
    if not kind.default_loadable:
        return f"needs options: {', '.join(sorted(kind.parameter_specification))}"
    return f"refused: {refusal(kind)}" if refusal(kind) else tensor_name(kind)


def _has_partners(parameters: Parameters) -> bool:
    wrapped = (value for value in parameters.values() if isinstance(value, dict))
    return parameters["name"] in _PARTNERSHIPS or any(map(_has_partners, wrapped))


def _spec(name: str, rules: Rules, given: Parameters) -> GameSpec:
    game, kind = rules.game, rules.game.get_type()
    if reason := refusal(kind):
        raise _Unfit(reason)
    seats, tensor = game.num_players(), rules.observer().tensor
    traits = survey(partial(OpenSpielTable, rules), seats, 400 if rules.in_python else 4000)
    options = filled(given, game)  # after play, in which some games first read their defaults
    teams: tuple[int, ...] = (0, 1, 0, 1) if seats == 4 and _has_partners(given) else ()
    spec = GameSpec(
        name=f"openspiel:{spell(options)}",
        seats=seats,
        actions=game.num_distinct_actions(),
        obs_shape=(math.prod(tensor.shape),),
        obs_dtype="float32",
        obs_shows_seat=False,
        observation=tensor_name(kind),
        teams=(0,) * seats if kind.utility == _Type.Utility.IDENTICAL else teams,
        payoff_range=(game.min_utility(), game.max_utility()),
        zero_sum=kind.utility == _Type.Utility.ZERO_SUM,
    )
    for twin, theirs in TWINS.items():
        if name == theirs and not options.get("suit_isomorphism"):
            spec = dataclasses.replace(
                spec,
                layout=twin,
                actions=_TWIN_ACTIONS[twin],
                obs_shows_seat=True,
                payoff_unit="chips",
            )
    hidden = (
        kind.information != _Type.Information.PERFECT_INFORMATION
        or kind.dynamics == _Type.Dynamics.SIMULTANEOUS
    )
    rivals = kind.utility in (_Type.Utility.ZERO_SUM, _Type.Utility.CONSTANT_SUM)
    return with_settings(spec, traits, 100e-6 if rules.in_python else 4e-6, hidden and rivals)
