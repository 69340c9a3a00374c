"""The model of an OpenSpiel game. A state is one of the library's own, never at a chance node."""

import random
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyspiel

from arena.core.errors import GameFailed
from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.adapters.openspiel.names import samples_chance
from arena.games.adapters.openspiel.rules import OpenSpielRules
from arena.games.adapters.openspiel.table import CHANCE, TERMINAL, next_bits, play_chance
from arena.games.model import MAX_ROLLOUT, Model, NotSearchable, Shown

_Type = pyspiel.GameType
RESAMPLING = {"bargaining": 2, "euchre": 4, "kuhn_poker": 10, "leduc_poker": 10, "oh_hell": 7}
RESAMPLING |= {"universal_poker": 2}
"""The games whose `resample_from_infostate` is sound, up to so many seats. That of hearts gives
impossible states, and those of gin rummy, blackjack and colored trails keep some hidden cards."""
_PROBED_DEALS = 64


def has_perfect_information(rules: OpenSpielRules) -> bool:
    declared = rules.game.get_type().information == _Type.Information.PERFECT_INFORMATION
    return declared and not lacking(rules)


def lacking(rules: OpenSpielRules) -> str:
    """Why a game has no model, if it has none."""
    kind = rules.game.get_type()
    if kind.dynamics != _Type.Dynamics.SEQUENTIAL:
        return "its seats move at the same time, and search needs turns"
    if samples_chance(kind):
        return "it draws its own chance, so a copy of a state knows the future"
    if kind.information == _Type.Information.PERFECT_INFORMATION and not _hides_its_deal(rules):
        return ""
    if rules.game.num_players() <= RESAMPLING.get(kind.short_name, 0):
        return ""
    return "it hides cards or moves, and lacks a sound resample_from_infostate to draw them afresh"


def _hides_its_deal(rules: OpenSpielRules) -> bool:
    """Whether different deals look alike, as hangman's do, whatever its type declares."""
    if not rules.game.new_initial_state().is_chance_node():
        return False
    observer, histories = rules.observer(), defaultdict(set)
    has_text = rules.game.get_type().provides_observation_string
    for bits in range(_PROBED_DEALS):
        state = rules.game.new_initial_state()
        if (seat := play_chance(state, bits << 56)[0]) != TERMINAL:
            observer.set_from(state, seat)
            text = state.observation_string(seat) if has_text else ""
            seen = seat, np.asarray(observer.tensor).tobytes(), text, *state.legal_actions()
            histories[seen].add(tuple(sorted(state.history())))
    return any(len(each) > 1 for each in histories.values())


class OpenSpielModel(Model):
    def __init__(self, spec: GameSpec, rules: OpenSpielRules) -> None:
        kind = rules.game.get_type()
        if reason := lacking(rules):
            raise NotSearchable.because(spec, reason)
        self.spec, self._rules, self._observer = spec, rules, rules.observer()
        self.pays_early = kind.reward_model == _Type.RewardModel.REWARDS
        self.state_bytes = 500 + 4 * spec.obs_shape[0] + 16 * min(rules.game.max_game_length(), 200)

    def copy(self, states: np.ndarray) -> np.ndarray:
        return _as_array(state.clone() for state in states)

    def show(self, states: np.ndarray, observe: bool = True) -> Shown:
        obs = np.zeros((len(states) * observe, *self.spec.obs_shape), np.float32)
        legal = np.zeros((len(states), len(self.spec.actions)), bool)
        players = [state.current_player() for state in states]
        actions: list[int] = []
        counts, observer = [0] * len(states), self._observer
        for row, (state, player) in enumerate(zip(states, players, strict=True)):
            if player != TERMINAL:
                actions += (offered := state.legal_actions())
                counts[row] = len(offered)
                if observe:
                    observer.set_from(state, player)
                    obs[row] = observer.tensor
        legal[np.arange(len(states)).repeat(counts), actions] = True
        return obs, legal, np.maximum(np.array(players, np.int64), OVER)

    def deal(self, streams: np.ndarray) -> np.ndarray:
        states = _as_array(self._rules.game.new_initial_state() for _ in streams)
        for row, state in enumerate(states):
            if state.is_chance_node():
                streams[row] = play_chance(state, int(streams[row]))[1]
        return states

    def act(self, states: np.ndarray, actions: np.ndarray, streams: np.ndarray) -> np.ndarray:
        rewards, before = np.zeros((len(states), self.spec.seats), np.float32), self._paid(states)
        for row, (state, action) in enumerate(zip(states, actions.tolist(), strict=True)):
            state.apply_action(action)
            if (mover := state.current_player()) == CHANCE:
                mover, streams[row] = play_chance(state, int(streams[row]))
            if mover == TERMINAL or self.pays_early:
                rewards[row] = state.returns()
        return (rewards - before).astype(np.float32, copy=False)

    def resample(self, states: np.ndarray, streams: np.ndarray) -> None:
        for row, state in enumerate(() if self.spec.perfect_information else states):
            if (seat := state.current_player()) != TERMINAL:
                streams[row] = bits = next_bits(int(streams[row]))
                sampler = pyspiel.UniformProbabilitySampler(bits >> 33, 0.0, 1.0)
                states[row] = drawn = state.resample_from_infostate(seat, sampler)
                if drawn.information_state_string(seat) != state.information_state_string(seat):
                    raise GameFailed(f"{self.spec.name} drew a state that does not fit a seat's.")

    def roll_out(self, states: np.ndarray, streams: np.ndarray) -> np.ndarray:
        play = _roll_out_in_python if self._rules.calls_python else _roll_out_in_cpp
        returns = np.array(list(map(play, states, (streams >> np.uint64(33)).tolist())))
        return (returns - self._paid(states)).astype(np.float32)

    def states_at(self, engine: Any, tables: np.ndarray) -> np.ndarray:
        return _as_array(engine.native(tables))

    def _paid(self, states: np.ndarray) -> Any:
        return np.array([state.returns() for state in states]) if self.pays_early else 0


def _as_array(states: Iterable[Any]) -> np.ndarray:
    return np.fromiter(states, object)


def _roll_out_in_cpp(state: Any, seed: int) -> list[float]:
    seats = range(state.num_players())
    bots = [pyspiel.make_uniform_random_bot(seat, seed ^ (1 + seat)) for seat in seats]
    return pyspiel.evaluate_bots(state.clone(), bots, seed)


def _roll_out_in_python(state: Any, seed: int) -> list[float]:
    """The library's own rollout crashes on a game that is written in Python."""
    state, rng = state.clone(), random.Random(seed)
    for _ in range(MAX_ROLLOUT):
        if state.is_terminal():
            break
        state.apply_action(rng.choice(state.legal_actions()))
        if state.is_chance_node():
            play_chance(state, rng.getrandbits(64))
    return state.returns()
