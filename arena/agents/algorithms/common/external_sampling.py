"""External sampling (Lanctot et al. 2009) over a game's model, with all deals one move at a time.

So a network is asked about thousands of situations at once. `traversal.py` is the same walk,
compiled around a table.

In a long game the traversing seat's moves multiply past any limit. It may then follow up only a few
of them, and *probe* the others (Gibson et al. 2012): each is played out once, by the strategy.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from arena.agents.buffers.samples import Samples
from arena.agents.networks.features import feature_count, features
from arena.core.code.kernels import kernel
from arena.core.distinct import distinct
from arena.core.errors import ArenaError, GameFailed
from arena.core.step import OVER
from arena.games.engines.compiled.model import CompiledModel

Strategy = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The probabilities, from a network's inputs and the legal actions."""
_MOST_BYTES = 2**31


class Traversals(NamedTuple):
    advantages: Samples
    """Where the traversing seat acts: each move's value, less that of the strategy."""
    strategies: Samples
    """Where another seat acts, which it reaches as often as its own play leads there."""
    moves: int


class _Level(NamedTuple):
    """The decisions after a number of moves, and the moves that were made from them."""

    inputs: np.ndarray
    legal: np.ndarray
    strategy: np.ndarray
    """These three are by situation."""
    situation: np.ndarray
    splits: np.ndarray
    is_probe: np.ndarray
    """These three are by decision. It `splits` if all its moves are made."""
    decision: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    """These three are by move. The reward is the traversing seat's."""
    goes_on: np.ndarray
    """The moves that lead to the next level's decisions."""


def traverse(
    model: CompiledModel, strategy: Strategy, deals: int, branches: int, rng: np.random.Generator
) -> Traversals:
    """Walk each deal once for each seat, which follows up so many `branches` of each decision."""
    levels = list(_levels(model, strategy, deals, branches, rng))
    values, advantages, strategies = np.zeros(len(levels[-1].goes_on), np.float32), [], []
    for level in reversed(levels):
        values, means, own_visits, others_visits = _backed_up(level, values)
        advantages.append(_samples(level, means, own_visits))
        strategies.append(_samples(level, level.strategy, others_visits))
    moves = sum(len(level.action) for level in levels)
    return Traversals(Samples.joined(advantages), Samples.joined(strategies), moves)


def most_moves(model: CompiledModel) -> int:
    """That fit in memory, in one call."""
    return _MOST_BYTES // (
        model.state_bytes + 4 * (feature_count(model.spec) + model.spec.legal_width)
    )


def _levels(
    model: CompiledModel, strategy: Strategy, deals: int, branches: int, rng: np.random.Generator
) -> Iterator[_Level]:
    seats, streams = model.spec.seats, rng.integers(2**64, size=deals, dtype=np.uint64)
    states, traverser = model.deal(streams).repeat(seats), np.tile(np.arange(seats), deals)
    streams, is_probe, moves = streams.repeat(seats), np.zeros(len(states), bool), 0
    for _ in range(model.move_limit):
        obs, legal, player = model.show(states)
        first, situation = distinct(inputs := features(model.spec, obs, player), legal)
        inputs, legal = inputs.take(first, axis=0), legal.take(first, axis=0)
        if not legal.any(axis=1).all():
            raise GameFailed("In this game a seat is to act, and has no legal action.")
        chances, splits = strategy(inputs, legal), (player == traverser) & ~is_probe
        draws = rng.random(len(states), np.float32)
        decision, action, probes = _followed(legal, chances, situation, splits, branches, draws)
        moves += len(action)
        if moves > most_moves(model):
            raise ArenaError(
                f"The moves of {model.spec.name} multiply past what fits in memory. Lower "
                "agent.branches, or choose a learner that plays games."
            )
        # All of a decision's moves get the same chance, which lowers the variance.
        states, streams, traverser = (each.take(decision) for each in (states, streams, traverser))
        rewards = model.spec.counted(model.act(states, action, streams))
        reward = rewards.take(np.arange(len(action)) * seats + traverser)
        goes_on = np.flatnonzero(states["player"] != OVER)
        by_move = decision, action, reward
        yield _Level(inputs, legal, chances, situation, splits, is_probe, *by_move, goes_on)
        if not len(goes_on):
            return
        lines = states, streams, traverser, probes | is_probe.take(decision)
        states, streams, traverser, is_probe = (each.take(goes_on) for each in lines)


def _samples(level: _Level, target: np.ndarray, visits: np.ndarray) -> Samples:
    """A forced move teaches nothing."""
    rows = np.flatnonzero(visits * (level.legal.sum(axis=1) > 1))
    columns = level.inputs, level.legal, target, visits
    return Samples(*(column.take(rows, axis=0) for column in columns))


@kernel
def _followed(
    legal: np.ndarray,
    strategy: np.ndarray,
    situation: np.ndarray,
    splits: np.ndarray,
    branches: int,
    draws: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each move that is made: its decision, its action, and whether it starts a probe."""
    width, made = legal.shape[1], 0
    room = len(splits) + splits.sum() * width
    decisions, actions = np.empty(room, np.int64), np.empty(room, np.int64)
    probes = np.zeros(room, np.bool_)
    for decision in range(len(splits)):
        at, start = situation[decision], made
        if splits[decision]:
            for action in range(width):
                decisions[made], actions[made] = decision, action
                made += legal[at, action]
            count = made - start
            for turn in range(branches, count):
                probes[start + (int(draws[decision] * count) + turn) % count] = True
            continue
        left, drawn = draws[decision], 0
        for action in range(width):
            drawn = action if left >= 0 and strategy[at, action] > 0 else drawn
            left -= strategy[at, action]
        decisions[made], actions[made], made = decision, drawn, made + 1
    return decisions[:made], actions[:made], probes[:made]


@kernel
def _backed_up(level: _Level, next_values: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each decision's value. By situation: the mean advantages, and both kinds of visits."""
    returns, values = level.reward.copy(), np.zeros(len(level.situation), np.float32)
    for place, move in enumerate(level.goes_on):
        returns[move] += next_values[place]
    for move, decision in enumerate(level.decision):
        chance = level.strategy[level.situation[decision], level.action[move]]
        values[decision] += returns[move] * (chance if level.splits[decision] else 1)
    sums = np.zeros(level.strategy.shape, np.float32)
    for move, decision in enumerate(level.decision):
        advantage = (returns[move] - values[decision]) * level.splits[decision]
        sums[level.situation[decision], level.action[move]] += advantage
    own, others = np.zeros(len(sums), np.float32), np.zeros(len(sums), np.float32)
    for decision, at in enumerate(level.situation):
        own[at] += level.splits[decision]
        others[at] += not (level.splits[decision] or level.is_probe[decision])
    return values, sums / np.maximum(own, np.float32(1)).reshape(-1, 1), own, others
