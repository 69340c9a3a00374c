"""The model of a compiled game. A state is a copy of a table's record."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from arena.core.errors import ArenaError, GameFailed
from arena.core.sampling import uniform_actions
from arena.core.step import OVER
from arena.core.streams import stream
from arena.games.engines.compiled.batched_rules import BatchedRules
from arena.games.engines.compiled.chance import CHANCE, draw
from arena.games.engines.compiled.compiler import borrowed, compile_loop
from arena.games.engines.compiled.rules import Rules
from arena.games.model import MAX_ROLLOUT, Model, NotSearchable, Shown, new_streams

_PROBED_GAMES, _PROBED_MOVES, _MOST_RETRACED = 64, 200, 1024
_REMEDY = "the rule resample(table, seat, chance), which draws afresh what a seat does not know"


class _Loops(NamedTuple):
    deal: Callable[..., None]
    act: Callable[..., None]
    resample: Callable[..., None]
    roll_out: Callable[..., None]
    retrace: Callable[..., None]


class CompiledModel(Model):
    def __init__(self, game: BatchedRules, rules: Rules) -> None:
        self.spec, self.state_bytes = game.spec, game.blank.itemsize
        self._game, self._resamples = game, rules.resample is not None
        self.retraces, self.move_limit = rules.retrace is not None, game.move_limit
        self._loops = _compile(rules, game.blank.dtype, self.spec.listed)

    def check_searchable(self) -> None:
        """A search must be able to draw afresh what its seat does not know."""
        if not (self._resamples or self.spec.perfect_information):
            raise NotSearchable.because(
                self.spec,
                f"it lacks {_REMEDY}. If nothing is hidden, give its spec perfect_information=True",
            )
        if not self._resamples:
            self.deal(streams := new_streams(_PROBED_GAMES, 0))
            if (streams != new_streams(_PROBED_GAMES, 0)).any():
                raise NotSearchable.because(
                    self.spec,
                    f"its deal draws, so a table may hold cards or dice to come. It lacks {_REMEDY}"
                    ". If all that is dealt is seen at once, that rule can do nothing",
                )

    @cached_property
    def pays_early(self) -> bool:  # type: ignore[override]
        """As far as some random games show."""
        states, rng = self.start(_PROBED_GAMES), stream(0, "probe")
        for move in range(_PROBED_MOVES):
            actions = uniform_actions(self.show(states, observe=False)[1], rng)
            rewards = self.act(states, actions, new_streams(len(states), move))
            if rewards[going := states["player"] != OVER].any():
                return True
            if not len(states := states[going]):
                break
        return False

    def copy(self, states: np.ndarray) -> np.ndarray:
        return self._checked(states).copy()

    def show(self, states: np.ndarray, observe: bool = True) -> Shown:
        return self._game.show(self._checked(states), observe)

    def deal(self, streams: np.ndarray) -> np.ndarray:
        states = self._game.blank.repeat(len(streams))
        self._loops.deal(states, streams, np.zeros(1, CHANCE))
        return states

    def act(self, states: np.ndarray, actions: np.ndarray, streams: np.ndarray) -> np.ndarray:
        rewards = np.zeros((len(states), self.spec.seats), np.float32)
        self._loops.act(states, streams, np.zeros(1, CHANCE), actions, rewards)
        self._game.check_finite("The row of rewards", rewards)
        return rewards

    def resample(self, states: np.ndarray, streams: np.ndarray) -> None:
        if self._resamples:
            self._loops.resample(states, streams, np.zeros(1, CHANCE))

    def roll_out(self, states: np.ndarray, streams: np.ndarray) -> np.ndarray:
        spec, moves = self.spec, min(self.move_limit, MAX_ROLLOUT)
        returns = np.zeros((len(states), spec.seats), np.float32)
        legal = np.zeros(spec.legal_width, spec.legal_dtype)
        scratch = legal, np.zeros(len(legal), np.int64), np.zeros(spec.seats, np.float32)
        self._loops.roll_out(states.copy(), streams, np.zeros(1, CHANCE), moves, *scratch, returns)
        self._game.check_finite("The row of rewards", returns)
        return returns

    def retrace(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts, counts = self._game.blank.repeat(len(states)), np.zeros(len(states), np.int64)
        moves = np.zeros((len(states), _MOST_RETRACED), np.int32)
        self._loops.retrace(starts, counts, self._checked(states), moves)
        places = np.arange(counts.max(initial=0))
        return starts, np.where(places < counts[:, None], moves[:, : len(places)], np.int64(-1))

    def states_at(self, engine: Any, tables: np.ndarray) -> np.ndarray:
        return engine.records(tables)

    def _checked(self, states: np.ndarray) -> np.ndarray:
        fits = isinstance(states, np.ndarray) and states.dtype == self._game.blank.dtype
        if not (fits and states.ndim == 1):
            raise ArenaError(f"These are no flat array of the states of {self.spec.name}.")
        return states


def _compile(rules: Rules, layout: np.dtype, listed: bool) -> _Loops:
    deal, act, _, legal, _, resample, retrace = rules

    def deal_each(states: np.ndarray, streams: np.ndarray, chances: np.ndarray) -> None:
        chance = chances[0]
        for at in range(len(states)):
            chance.stream = streams[at]
            deal(states[at], chance)
            streams[at] = chance.stream

    def act_each(
        states: np.ndarray,
        streams: np.ndarray,
        chances: np.ndarray,
        actions: np.ndarray,
        rewards: np.ndarray,
    ) -> None:
        chance, rewards = chances[0], borrowed(rewards)
        for at in range(len(states)):
            chance.stream = streams[at]
            act(states[at], actions[at], chance, rewards[at])
            streams[at] = chance.stream

    def resample_each(states: np.ndarray, streams: np.ndarray, chances: np.ndarray) -> None:
        chance = chances[0]
        for at in range(len(states)):
            if states[at].player != OVER:
                chance.stream = streams[at]
                resample(states[at], np.int64(states[at].player), chance)  # type: ignore[misc, arg-type]
                streams[at] = chance.stream

    def roll_out_each(
        states: np.ndarray,
        streams: np.ndarray,
        chances: np.ndarray,
        moves: int,
        mask: np.ndarray,
        ids: np.ndarray,
        rewards: np.ndarray,
        returns: np.ndarray,
    ) -> None:
        chance, mask, rewards = chances[0], borrowed(mask), borrowed(rewards)
        for at in range(len(states)):
            chance.stream = streams[at]
            for _ in range(moves):
                if states[at].player == OVER:
                    break
                if listed:  # a constant, so only one branch is compiled
                    count = legal(states[at], mask)
                    for place in range(count):
                        ids[place], mask[place] = mask[place], 0
                else:
                    legal(states[at], mask)
                    count = 0
                    for action in range(len(mask)):
                        ids[count] = action
                        count += mask[action]
                        mask[action] = False
                if not count:
                    raise GameFailed("In this game a seat is to act, and has no legal action.")
                act(states[at], ids[draw(chance, count)], chance, rewards)
                for seat in range(len(rewards)):
                    returns[at, seat] += rewards[seat]
                    rewards[seat] = 0
            streams[at] = chance.stream

    def retrace_each(
        starts: np.ndarray, counts: np.ndarray, states: np.ndarray, moves: np.ndarray
    ) -> None:
        for at in range(len(states)):
            counts[at] = retrace(states[at], starts[at], moves[at])  # type: ignore[misc]

    loops = deal_each, act_each, resample_each, roll_out_each, retrace_each
    return _Loops(*(compile_loop(loop, layout, changed=2) for loop in loops))
