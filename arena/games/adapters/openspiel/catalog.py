"""`openspiel:NAME(options)`."""

import os
import random
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyspiel

from arena.core.errors import ArenaError, cannot_play, described
from arena.core.spec import GameSpec, check_size
from arena.core.step import OVER
from arena.games.adapters.openspiel.entrants import SimpleGinRummyBot, can_search
from arena.games.adapters.openspiel.enumeration import enumerate_tree
from arena.games.adapters.openspiel.model import OpenSpielModel, has_perfect_information, lacking
from arena.games.adapters.openspiel.names import Parameters, filled, game_types, parse, spell
from arena.games.adapters.openspiel.rules import NO_TENSOR, OpenSpielRules, refusal, tensor_name
from arena.games.adapters.openspiel.table import OpenSpielTable, OpenSpielTables
from arena.games.builtin import kuhn, leduc, liars_dice
from arena.games.engines.python.game import PythonGame
from arena.games.engines.python.stderr import captured_stderr
from arena.games.game import GameHooks
from arena.games.presets import openspiel as presets
from arena.games.presets.defaults import with_profile
from arena.games.profile import GameProfile, profile_game
from arena.games.tree import NoTree, Tree
from arena.games.twins import Twin

TWINS = {"kuhn": "kuhn_poker", "leduc": "leduc_poker", "liars-dice": "liars_dice"}
"""Compiled games with the observations and actions of one of OpenSpiel's."""
TWIN_OPTIONS = {"dice": "numdice", "sides": "dice_sides"}
"""OpenSpiel's names for their options, where those differ."""

_BOARD = "arena.games.adapters.openspiel.board_layouts:BoardLayoutAdapter"
_CARDS = "arena.games.adapters.openspiel.card_layouts:HistoryLayoutAdapter"
_PHANTOM = "arena.games.adapters.openspiel.phantom_layouts:PhantomLayoutAdapter"
_ADAPTED = {
    "connect_four": Twin("connect-four", _BOARD),
    "othello": Twin("othello", _BOARD),
    "phantom_ttt": Twin("phantom-ttt", _PHANTOM),
    "dark_hex": Twin("dark-hex", _PHANTOM),
    "hearts": Twin("hearts", _CARDS),
    "spades": Twin("spades", _CARDS),
    "gin_rummy": Twin("gin-rummy", _CARDS),
}
_PARTNERSHIPS = ("bridge", "euchre", "python_team_dominoes", "spades", "tiny_bridge_4p")
_Type = pyspiel.GameType
_RULES_VERSIONS = {"python_liars_poker": 2, "python_hangman": 2}  # version 1 observed nothing
_PROBED_GAMES, _PROBED_MOVES = 20, 100


class OpenSpielGame(PythonGame):
    def __init__(self, spec: GameSpec, rules: OpenSpielRules) -> None:
        kind = rules.game.get_type()
        ismcts = "arena.games.adapters.openspiel.entrants:ismcts" * can_search(rules)
        hooks = GameHooks(ismcts=ismcts, hides_moves=_hides_moves(kind))
        bots = {"simple": SimpleGinRummyBot(spec, rules)} if kind.short_name == "gin_rummy" else {}
        super().__init__(spec, partial(OpenSpielTable, rules), bots=bots, hooks=hooks)
        self.rules, self.has_model = rules, not lacking(rules)
        if not (rules.in_python or rules.from_efg):
            self.batch = OpenSpielTables

    def model(self) -> OpenSpielModel:
        return OpenSpielModel(self.spec, self.rules)

    def tree(self) -> Tree:
        try:
            return replace(enumerate_tree(self.spec, self.rules), model=self.model)
        except NoTree:
            raise
        except Exception as error:
            raise NoTree.because(f"{self.spec.name} failed with {described(error)}") from error


def load(text: str) -> OpenSpielGame:
    parameters = parse(text)
    declared = game_types()[parameters["name"]]
    with cannot_play(f"openspiel:{text}"), captured_stderr() as said:  # it prints its errors too
        if declared.dynamics == _Type.Dynamics.MEAN_FIELD:
            raise ArenaError(refusal(declared))
        rules = OpenSpielRules(parameters)
        game = OpenSpielGame(_spec(rules, parameters), rules)
    os.write(2, said)
    return game


def listing() -> dict[str, str]:
    return {name: _summary(kind) for name, kind in sorted(game_types().items())}


def _tensor_size(rules: OpenSpielRules) -> int:
    """From a first deal. Refuses a game that does not keep to what it declares."""
    declared = rules.game.num_distinct_actions()
    try:
        table = OpenSpielTable(rules)
        table.deal(0)
        size = np.size(table.observe(table.player))
    except pyspiel.SpielError as error:
        if "unimplemented" not in str(error):
            raise
        size = 0
    if not size:
        raise ArenaError(NO_TENSOR)
    if not declared:
        raise ArenaError("nobody makes a move in it")
    if max(table.legal()) >= declared:
        raise ArenaError(f"it offers more actions than the {declared} that it declares")
    return size


def _tensor_changes(rules: OpenSpielRules) -> tuple[bool, bool]:
    """Whether some seat's tensor changes in random play; and if none does, whether its text does.

    In a game of one move each, such as a matrix game, neither changes.
    """
    table, rng, kind = OpenSpielTable(rules), random.Random(0), rules.game.get_type()
    named = "information_state" if kind.provides_information_state_tensor else "observation"
    tensors: dict[int, bytes] = {}
    texts = set()
    for _ in range(_PROBED_GAMES):
        table.deal(rng.getrandbits(32))
        for _ in range(_PROBED_MOVES):
            if (seat := table.player) == OVER or table.state.is_terminal():
                break
            seen = np.asarray(table.observe(seat)).tobytes()
            if tensors.setdefault(seat, seen) != seen:
                return True, False
            if getattr(kind, f"provides_{named}_string"):
                with suppress(Exception):  # a game may declare a text, and have none
                    texts.add((seat, getattr(table.state, f"{named}_string")(seat)))
            table.act(rng.choice(table.legal()))
    return False, len(texts) > len(tensors)


def _check_not_blind(rules: OpenSpielRules) -> None:
    """A Python observer that fills its `tensor`, and not its `dict`, is read by that tensor."""
    changes, text_changes = _tensor_changes(rules)
    if changes:
        return
    if rules.in_python:
        rules.reads_dict = False
        if _tensor_changes(rules)[0]:
            return
        rules.reads_dict = True
    if text_changes:
        raise ArenaError(
            "its tensor stays the same while what a seat knows changes, so a network would play "
            "blind"
        )


def _profile(rules: OpenSpielRules, given: Parameters) -> tuple[GameProfile, float]:
    """What its random play shows, and a guess at the seconds that a move takes."""
    if given["name"] in presets.SOLVING and given.get("use_double_dummy_result", True):
        return presets.BIDDING, presets.SOLVING[given["name"]]
    moves, seconds = presets.IN_PYTHON if rules.in_python else presets.IN_CPP
    game = rules.game
    bounds = game.min_utility(), game.max_utility()
    return profile_game(OpenSpielTable(rules), game.num_players(), moves, bounds), seconds


def _summary(kind: Any) -> str:
    if not kind.default_loadable:
        return f"needs options: {', '.join(sorted(kind.parameter_specification))}"
    return f"refused: {refusal(kind)}" if refusal(kind) else tensor_name(kind)


def _hides_moves(kind: Any) -> bool:
    return (
        kind.information != _Type.Information.PERFECT_INFORMATION
        or kind.dynamics == _Type.Dynamics.SIMULTANEOUS
    )


def _has_partners(parameters: Parameters) -> bool:
    wrapped = (value for value in parameters.values() if isinstance(value, dict))
    return parameters["name"] in _PARTNERSHIPS or any(map(_has_partners, wrapped))


def _twin_actions(twin: str, options: Parameters) -> tuple[str, ...]:
    """The names of the twin's actions, or none where these options make it another game."""
    if twin != "liars-dice":
        poker = kuhn if twin == "kuhn" else leduc
        return () if options.get("suit_isomorphism") else poker.ACTIONS
    dice = options["numdice"]
    even = all(options.get(f"numdice{seat}", dice) == dice for seat in range(2))
    same = even and options["players"] == 2 and options["bidding_rule"] == "reset-face"
    return liars_dice.action_names(dice, options["dice_sides"]) if same else ()


def _has_default_rules(name: str, options: Parameters) -> bool:
    """OpenSpiel ignores `pass_cards` in hearts, and arena has each `gameversion`."""
    defaults = game_types()[name].parameter_specification
    fixed = defaults.keys() - {"pass_cards", "gameversion"}
    return all(options.get(key) == defaults[key] for key in fixed)


def _spec(rules: OpenSpielRules, given: Parameters) -> GameSpec:
    name, game, kind = given["name"], rules.game, rules.game.get_type()
    if reason := refusal(kind):
        raise ArenaError(reason)
    check_size("seats", seats := game.num_players())
    check_size("actions", game.num_distinct_actions())
    if given.get("players", seats) != seats and rules.in_python:
        raise ArenaError(f"it ignores the option players, and always has {seats}")
    _tensor_size(rules)  # refuses a game that cannot be probed
    if name not in presets.SOLVING:
        _check_not_blind(rules)
    profile, seconds_a_move = _profile(rules, given)
    options = filled(given, game)  # after play, in which some games first read their defaults
    teams: tuple[int, ...] = (0, 1, 0, 1) if seats == 4 and _has_partners(given) else ()
    hidden = _hides_moves(kind)
    spec = GameSpec(
        name=f"openspiel:{spell(options)}",
        seats=seats,
        actions=game.num_distinct_actions(),
        obs_shape=(_tensor_size(rules),),  # after the probe, which may change the observer
        obs_dtype="float32",
        obs_shows_seat=False,
        observation=tensor_name(kind),
        teams=(0,) * seats if kind.utility == _Type.Utility.IDENTICAL else teams,
        payoff_range=(game.min_utility(), game.max_utility()),
        zero_sum=kind.utility == _Type.Utility.ZERO_SUM,
        open_moves=not hidden,
        perfect_information=has_perfect_information(rules),
        adapt_policy=_ADAPTED.get(name) if _has_default_rules(name, options) else None,
        rules_version=_RULES_VERSIONS.get(name, 1),
    )
    for twin, theirs in TWINS.items():
        if name == theirs and (actions := _twin_actions(twin, options)):
            spec = replace(
                spec,
                layout=twin,
                actions=actions,
                obs_shows_seat=True,
                open_moves=True,
                payoff_unit="points" if twin == "liars-dice" else "chips",
            )
    return with_profile(spec, profile, seconds_a_move)
