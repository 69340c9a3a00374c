"""An OpenSpiel state as one table."""

from bisect import bisect
from typing import Any, Self

import numpy as np
import pyspiel

from arena.core.step import OVER
from arena.games.adapters.openspiel.observers import is_to_act
from arena.games.adapters.openspiel.rules import OpenSpielRules
from arena.games.engines.python.table import PythonTable
from arena.games.engines.python.tables import PythonTables

CHANCE = int(pyspiel.PlayerId.CHANCE)
TERMINAL = int(pyspiel.PlayerId.TERMINAL)
_SIMULTANEOUS = int(pyspiel.PlayerId.SIMULTANEOUS)
# Knuth's MMIX generator. Seeding one of the library's would cost more than a game of Leduc.
_MULTIPLIER, _INCREMENT, _BITS = 6364136223846793005, 1442695040888963407, 2**64 - 1


class Position:
    """A state in which simultaneous moves are made in turn. None is seen until all are made."""

    mover: int
    """A seat, `CHANCE` or `TERMINAL`."""

    def __init__(self, state: Any) -> None:
        self.state = state
        self._joint: tuple[int, ...] | None = None
        self._arrive()

    def play(self, action: int) -> None:
        if self._joint is None:
            self.state.apply_action(action)
            self.mover = self.state.current_player()
            if self.mover == _SIMULTANEOUS:
                self._arrive()
        else:
            self._gather((*self._joint, action))

    def child(self, action: int) -> Self:
        child = object.__new__(type(self))
        child.state, child._joint = self.state.clone(), self._joint
        child.play(action)
        return child

    def _arrive(self) -> None:
        self.mover = self.state.current_player()
        self._joint = None
        if self.mover == _SIMULTANEOUS:
            self._gather(())

    def _gather(self, joint: tuple[int, ...]) -> None:
        for seat in range(len(joint), self.state.num_players()):
            if self.state.legal_actions(seat):
                self.mover, self._joint = seat, joint
                return
            joint = (*joint, 0)  # what OpenSpiel expects from a seat that has no move
        self.state.apply_actions(list(joint))
        self._arrive()


class OpenSpielTable(Position, PythonTable):
    """A move takes OpenSpiel about a microsecond, so the usual move calls no helper."""

    def __init__(self, rules: OpenSpielRules) -> None:
        self._rules, self._kind, self.observer = rules, rules.game.get_type(), rules.observer()
        self._pays_early = self._kind.reward_model == pyspiel.GameType.RewardModel.REWARDS

    def deal(self, seed: int) -> None:
        rules = self._rules
        if rules.openings:
            states, bounds = rules.openings
            self.state = states[bisect(bounds, seed / 2**32)].clone()
        else:
            game = rules.load(seed % 2**31) if rules.takes_seed else rules.game
            self.state = game.new_initial_state()
            for outcome in rules.first_outcomes:
                self.state.apply_action(outcome)
        self._bits = seed * _MULTIPLIER
        self._paid: Any = 0.0
        self._joint = None
        self.player = self.mover = self.state.current_player()
        self._usual = self.mover >= 0
        if self._usual:
            return
        self._arrive()
        if self.mover == CHANCE:
            self._play_chance()
        self.player = max(self.mover, 0)  # a game decided at the deal offers seat 0 action 0
        self._usual = self._joint is None and self.mover >= 0

    def act(self, action: int) -> Any:
        state = self.state
        if self._usual:
            state.apply_action(action)
            self.player = self.mover = state.current_player()
            if self.player >= 0 and not self._pays_early:
                return None
            if self.player == TERMINAL and not self._pays_early:
                self.player = OVER
                return state.returns()
            if self.player == _SIMULTANEOUS:
                self._arrive()
        elif self.mover != TERMINAL:
            self.play(action)
        if self.mover == CHANCE:
            self._play_chance()
        self._usual = self._joint is None
        self.player = OVER if self.mover == TERMINAL else self.mover
        if self._pays_early:
            before, self._paid = self._paid, np.array(state.returns())
            return (self._paid - before).tolist()
        return state.returns() if self.player == OVER else None

    def observe(self, seat: int) -> np.ndarray:
        self.observer.set_from(self.state, seat)
        return self.observer.tensor

    def legal(self) -> list[int]:
        if self._usual:
            return self.state.legal_actions()
        return self.state.legal_actions(self.player) or [0]

    def view(self, seat: int) -> dict[str, Any]:
        state, view = self.state, PythonTable.view(self, seat)
        # Of an .efg game, OpenSpiel tells every seat what the mover knows.
        told = not self._rules.from_efg or is_to_act(state, seat)
        if told and self._kind.provides_information_state_string:
            view["information_state"] = state.information_state_string(seat)
        if told and self._kind.provides_observation_string:
            view["observation"] = state.observation_string(seat)
        offered = view["legal"] if self.mover == seat else ()
        return view | {"legal_names": [state.action_to_string(seat, each) for each in offered]}

    def native(self) -> Any:
        return self.state.clone()

    def _play_chance(self) -> None:
        self.mover, self._bits = play_chance(self.state, self._bits)
        if self.mover == _SIMULTANEOUS:
            self._arrive()


def next_bits(bits: int) -> int:
    return (bits * _MULTIPLIER + _INCREMENT) & _BITS


def play_chance(state: Any, bits: int) -> tuple[int, int]:
    """From a chance node to the next that is none. Gives who moves there, and the new bits."""
    mover = CHANCE
    while mover == CHANCE:
        left = (bits := next_bits(bits)) / 2.0**64
        for outcome, probability in state.chance_outcomes():  # noqa: B007
            left -= probability
            if left < 0:
                break
        state.apply_action(outcome)
        mover = state.current_player()
    return mover, bits


class OpenSpielTables(PythonTables):
    """For a game written in C++, whose observers are buffers of float32."""

    def _look(self, tables: list[Any], seats: list[int]) -> tuple[np.ndarray, list[int], list[int]]:
        obs, ends = bytearray(), []
        actions: list[int] = []
        if tables:
            fill, buffer = tables[0].observer._observation.set_from, tables[0].observer.tensor.data
            for table in tables:
                fill(table.state, table.player)
                obs += buffer
                actions += table.state.legal_actions() if table._usual else table.legal()
                ends.append(len(actions))
        return np.frombuffer(obs, np.float32).reshape(-1, *self._spec.obs_shape), actions, ends
