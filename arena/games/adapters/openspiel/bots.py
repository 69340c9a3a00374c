"""OpenSpiel's bots as policies."""

import random
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import numpy as np
import pyspiel
from open_spiel.python.algorithms import mcts
from pydantic import Field

from arena.core.settings import Settings
from arena.core.spec import GameSpec
from arena.games.adapters.openspiel.names import samples_chance
from arena.games.engines.python.bots import ExternalBot, Player


def searchable(kind: Any) -> bool:
    return (
        kind.information == pyspiel.GameType.Information.PERFECT_INFORMATION
        and kind.dynamics == pyspiel.GameType.Dynamics.SEQUENTIAL
        and kind.reward_model == pyspiel.GameType.RewardModel.TERMINAL
        and not samples_chance(kind)  # a copy of such a state knows the future
    )


class SearchSettings(Settings):
    simulations: Annotated[int, Field(ge=2, le=10**7)] = 1000


class TreeSearch(ExternalBot):
    """OpenSpiel's MCTS with one random rollout a simulation, which also proves wins and losses."""

    costly = True
    repeatable = True

    def __init__(self, spec: GameSpec, in_python: bool, /, **options: Any) -> None:
        super().__init__("mcts", spec)
        self._in_python = in_python  # the search in C++ crashes on a game written in Python
        self._simulations = SearchSettings.checked(options, "mcts option").simulations
        self.recipe = f"mcts {self._simulations}"

    def with_options(self, options: Mapping[str, Any]) -> "TreeSearch":
        return TreeSearch(self.spec, self._in_python, **options)

    def seated(self, seat: int) -> Player:
        return self._search

    def _search(self, state: Any) -> int:
        if state.is_terminal():
            return 0
        low, high = self.spec.payoff_range
        game, seeds = state.get_game(), (random.getrandbits(31), random.getrandbits(31))
        shared = {"uct_c": high - low, "max_simulations": self._simulations, "solve": True}
        if self._in_python:
            rng = np.random.RandomState(seeds[0])
            rollouts = mcts.RandomRolloutEvaluator(1, rng)
            return mcts.MCTSBot(game, evaluator=rollouts, random_state=rng, **shared).step(state)
        rollouts = pyspiel.RandomRolloutEvaluator(1, seeds[0])
        return pyspiel.MCTSBot(
            game, rollouts, max_memory_mb=1000, seed=seeds[1], verbose=False, **shared
        ).step(state)


class OpenSpielBot(ExternalBot):
    """`bot(seat)` gives the `pyspiel.Bot` for one game. If `informed`, it hears of every move."""

    def __init__(
        self, name: str, spec: GameSpec, bot: Callable[[int], Any], informed: bool
    ) -> None:
        super().__init__(name, spec)
        self._bot, self._informed = bot, informed

    def seated(self, seat: int) -> Player:
        bot = self._bot(seat)
        step = _Follower(bot).step if self._informed else bot.step
        return lambda state: 0 if state.is_terminal() else step(state)


class _Follower:
    """Tells a bot of the moves that were made since its last one."""

    def __init__(self, bot: Any) -> None:
        self._bot = bot
        bot.restart()  # as OpenSpiel does before each game
        self._state: Any = None
        self._own: int | None = None  # the place of its last move in the history

    def step(self, state: Any) -> int:
        if self._state is None:
            self._state = state.get_game().new_initial_state()
        history = state.history()
        while (at := len(self._state.history())) < len(history):
            if self._state.is_simultaneous_node():
                joint = history[at : at + state.num_players()]
                self._bot.inform_actions(self._state, joint)
                self._state.apply_actions(joint)
            else:
                if at != self._own:
                    self._bot.inform_action(self._state, self._state.current_player(), history[at])
                self._state.apply_action(history[at])
        self._own = len(history)
        return self._bot.step(state)
