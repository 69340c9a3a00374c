"""A loaded OpenSpiel game, and the tensor that its seats observe."""

from functools import cached_property
from inspect import isfunction
from itertools import accumulate
from typing import Any

import pyspiel
from open_spiel.python.observation import INFO_STATE_OBS_TYPE, make_observation

from arena.core.errors import ArenaError
from arena.games.adapters.openspiel import observers
from arena.games.adapters.openspiel.names import (
    Parameters,
    game_types,
    load_game,
    reseeded,
    samples_chance,
    without_seed,
)
from arena.games.adapters.openspiel.observers import Observer

_MOST_OPENINGS = 1000
_LOADED = ("game", "openings")
NO_TENSOR = "it gives no tensor that a network could observe"


def refusal(kind: Any) -> str:
    """Why arena cannot play a game of this type, if it cannot."""
    if kind.dynamics == pyspiel.GameType.Dynamics.MEAN_FIELD:
        return "it is a mean-field game, which has a population and no seats"
    if not (kind.provides_information_state_tensor or kind.provides_observation_tensor):
        return NO_TENSOR
    return ""


def tensor_name(kind: Any) -> str:
    if kind.provides_information_state_tensor:
        return "information-state tensor"
    return "observation tensor"


class OpenSpielRules:
    """Unlike OpenSpiel's own game, it can be sent to a worker in which nothing is registered."""

    reads_dict = True
    """Whether a Python game's observation is its observer's `dict`, or else its `tensor`."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._python_class: Any = None
        self.takes_seed = reseeded(parameters, 0) != parameters
        if isfunction(type(self.game).new_initial_state) or hasattr(self.game, "make_py_observer"):
            self._python_class = type(self.game)
            self._parameters = without_seed(self.game.get_parameters()) | parameters
        self._kind = game_types()[parameters["name"]]
        self.in_python = self._python_class is not None
        # These also hold for a wrapper of a game that is in Python, or from an .efg file.
        inner = [OpenSpielRules(value) for value in parameters.values() if isinstance(value, dict)]
        self._wrapped = inner  # they travel along, so that a worker registers them
        self.calls_python: bool = self.in_python or any(each.calls_python for each in inner)
        self.from_efg: bool = parameters["name"] == "efg_game" or any(
            each.from_efg for each in inner
        )

    @cached_property
    def game(self) -> Any:
        return self.load(0)

    def load(self, seed: int) -> Any:
        options = reseeded(self._parameters, seed) if self.takes_seed else dict(self._parameters)
        if self._python_class:
            del options["name"]
            return self._python_class(options)
        return load_game(options)

    @cached_property
    def openings(self) -> tuple[list[Any], list[float]] | None:
        """The states in which the first move may be made, and the bounds between their chances.

        Copying one is quicker than dealing it. None where there are many.
        """
        if samples_chance(self.game.get_type()) or self.calls_python:
            return None
        found, waiting = [], [(self.game.new_initial_state(), 1.0)]
        while waiting:
            state, chance = waiting.pop()
            if not state.is_chance_node():
                found.append((state, chance))
                continue
            outcomes = state.chance_outcomes()
            if chance < len(outcomes) / _MOST_OPENINGS:
                return None
            waiting += [
                (state.child(outcome), chance * share) for outcome, share in outcomes if share
            ]
        states, chances = zip(*found, strict=True)
        return list(states), list(accumulate(chances))[:-1]

    @cached_property
    def first_outcomes(self) -> list[int]:
        """Chance that is fixed. Hearts without passing allows one direction, and yet lists all."""
        state = self.game.new_initial_state()
        is_listed = state.is_chance_node() and not samples_chance(self.game.get_type())
        if is_listed and len(allowed := state.legal_actions()) == 1 < len(state.chance_outcomes()):
            return allowed
        return []

    def observer(self) -> Any:
        """After `set_from(state, seat)`, its `tensor` is the one that the state itself gives.

        Where it can, it saves the cost of a Python list.
        """
        game = self.game
        recalls = game.get_type().provides_information_state_tensor
        method = "information_state_tensor" if recalls else "observation_tensor"
        if self.from_efg:
            return Observer(observers.efg_tensor, method, getattr(game, f"{method}_size")())
        if self.in_python and isfunction(getattr(type(game.new_initial_state()), method)):
            return Observer(observers.state_tensor, method)
        observer = make_observation(game, INFO_STATE_OBS_TYPE if recalls else None)
        if observer is None or observer.tensor is None:
            raise ArenaError(NO_TENSOR)
        if game.get_type().short_name == "python_hangman":
            return Observer(observers.hangman_tensor, len(observer.tensor))
        if self.in_python and self.reads_dict:
            return Observer(observers.dict_tensor, observer)
        return observer

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _LOADED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A wrapper loads its game by name, so the class alone would not do."""
        vars(self).update(state)
        if self._python_class:
            pyspiel.register_game(self._kind, self._python_class)
