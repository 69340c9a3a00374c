"""External sampling (Lanctot et al. 2009), compiled together with a game's rules.

For each seat in turn, it tries all of that seat's moves, and samples chance and the other seats.
Where the abstraction allows it, a *group* of deals walks the tree together. The rules then run once
for all the deals that make the same moves, and each deal costs only a look at its bucket.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from arena.agents.abstraction import VISIT, Abstraction
from arena.agents.buffers.regret_updates import RegretUpdates, append
from arena.agents.buffers.regrets import (
    AVERAGE,
    REGRETS,
    TINY,
    UNKNOWN,
    RegretTable,
    add_average,
    add_regret,
    block_of,
    matching_weight,
)
from arena.core.code.kernels import NO_ALLOCATION, kernel, record
from arena.core.code.vectors import prefetch
from arena.core.errors import ArenaError, GameFailed
from arena.core.streams import GOLDEN, mix_bits
from arena.games.engines.compiled.chance import CHANCE, draw, stream_of
from arena.games.engines.compiled.compiler import borrowed, compile_loop
from arena.games.engines.compiled.game import CompiledGame

MAX_DEPTH, MAX_MOVES = 128, 5_000_000
"""Of one traversal: the decisions in a row at which it branches, and the moves for each deal."""
DONE, NO_ROOM, TOO_LARGE = range(3)
_FIRST_ROWS = 2**17
_UNPRUNED = 20  # one traversal in so many tries every move
_AVERAGED = 1024  # deals of a visit stand for all in the average: float32 cannot add billions
_inlined = kernel(forceinline=True, **NO_ALLOCATION)
_mixed = kernel(mix_bits)

FRAME = record(
    stream=np.uint64,  # all of a decision's moves get the same chance, which lowers the variance
    earned=np.float64,  # by the traversing seat, so far
    key=np.int64,
    block=np.int64,
    row=np.int64,  # of `buckets` that the seat to act sees
    action=np.int64,  # the latest that was followed
    first=np.int64,  # of the visits that have come here
    count=np.int64,
    free=np.int64,  # from here on, `count` visits and values for each action are this frame's
)


class Stack(NamedTuple):
    """A frame for each decision on the way, and room to work in. Unused room takes no memory."""

    frames: np.ndarray
    legal: np.ndarray
    counts: np.ndarray
    """[frames, actions]: the visits that go on with each action."""
    visits: np.ndarray
    values: np.ndarray
    buckets: np.ndarray
    """[views, deals]"""
    obs: np.ndarray
    rewards: np.ndarray
    counted: np.ndarray
    """[seats, seats]: what one seat's reward counts for each."""

    @classmethod
    def of(cls, game: CompiledGame, abstraction: Abstraction, group: int) -> "Stack":
        spec, shape = game.spec, (MAX_DEPTH + 1, len(game.spec.actions))
        room = (1 + shape[0] * shape[1]) * group
        return cls(
            np.zeros(shape[0], FRAME),
            np.zeros(shape, bool),
            np.zeros(shape, np.uint64),
            np.zeros(room, VISIT),
            np.zeros(room, abstraction.precision),
            np.zeros((abstraction.views, group), np.uint8),
            np.zeros(spec.obs_shape, spec.obs_dtype),
            np.zeros(spec.seats, np.float32),
            spec.counted(np.eye(spec.seats, dtype=np.float32)),
        )


class Weights(NamedTuple):
    """Of an iteration: in the regrets and in the average. A move with less regret is pruned."""

    regrets: float
    average: float
    least_regret: float
    floor: float
    """Of the regrets. It is near enough to the pruning line for a move to come back."""
    exploration: float
    in_place: bool
    """Whether only updates of new keys go to the log. That is faster, but threads then race."""


@_inlined
def _prefetch(here: Any, actions: int) -> None:
    """The table is far larger than the cache. Asked for together, its rows come in together."""
    visits, buckets, sums, _ = here
    for visit in visits[: 2 * len(sums)]:
        prefetch(sums[buckets[visit.deal]], REGRETS, 0)
        prefetch(sums[buckets[visit.deal]], AVERAGE, actions - 1)


@_inlined
def _add_average(here: Any, actions: int, frame: Any, weights: Weights, log: RegretUpdates) -> bool:
    """False if the turn must start again with a larger log."""
    visits, buckets, sums, legal = here
    rows = min(len(visits), _AVERAGED)
    weight = sums.dtype.type(weights.average * len(visits) / rows)
    if weights.in_place and frame.block != UNKNOWN:
        for visit in visits[:rows]:
            add_average(sums, buckets[visit.deal], actions, legal, weight)
        return True
    place = append(log, frame.key, frame.block, rows, actions, weight)
    if place >= 0:
        update = log.updates[place]
        for action in range(actions):
            log.numbers[update.numbers + action] = legal[action]
        for at in range(rows):
            log.buckets[np.uint64(update.first + at)] = buckets[visits[at].deal]
    return place >= 0 or weights.in_place


@_inlined
def _sample(
    here: Any, actions: int, exploration: float, salt: np.uint64, on: np.ndarray, counts: np.ndarray
) -> None:
    """Each visit goes `on` with one action, by regret matching."""
    visits, buckets, sums, legal = here
    choices, last, stride = 0, np.uint64(0), np.uint64(len(visits))
    for action in range(actions):
        choices, last = choices + legal[action], np.uint64(action) if legal[action] else last
    extra, whole = np.float32(exploration / choices), np.float32((1 + exploration) / 2**24)
    for visit in visits:
        bucket, total = buckets[visit.deal], np.float32(0)
        for action in range(actions):
            total += matching_weight(sums, bucket, action, legal[action])
        bits = _mixed(salt + np.uint64(visit.deal) * GOLDEN) >> np.uint64(40)
        left, chosen = np.float32(np.int32(bits)) * whole * total, np.uint64(0)
        for action in range(actions - 1):
            left -= (
                matching_weight(sums, bucket, action, legal[action]) + total * extra * legal[action]
            )
            chosen += np.uint64(left >= 0)
        chosen = min(chosen, last)
        on[chosen * stride + counts[chosen]] = visit
        counts[chosen] += np.uint64(1)


@_inlined
def _branch(
    here: Any, actions: int, least: float, free: int, stack: Stack, counts: np.ndarray
) -> None:
    """Each visit goes on with every action that is not pruned. Those that are keep a NaN."""
    visits, buckets, sums, legal = here
    count, line = len(visits), sums.dtype.type(least)
    stack.values[free : free + actions * count] = np.nan
    for at in range(count):
        deal, best = visits[at].deal, sums.dtype.type(-np.inf)
        for action in range(actions):
            regret = sums[buckets[deal], REGRETS, action]
            best = regret if legal[action] & (regret > best) else best
        for action in range(actions):
            if legal[action]:
                visit = stack.visits[np.uint64(free + action * count) + counts[action]]
                visit.deal, visit.slot = deal, free + at * actions + action
                counts[action] += np.uint64(sums[buckets[deal], REGRETS, action] >= min(line, best))


@_inlined
def _add_regrets(
    here: Any, actions: int, frame: Any, weights: Weights, values: np.ndarray, log: RegretUpdates
) -> bool:
    """It also passes the values up. False if the turn must start again with a larger log."""
    visits, buckets, sums, _ = here
    weight, floor = sums.dtype.type(weights.regrets), sums.dtype.type(weights.floor)
    direct, place, free = weights.in_place and frame.block != UNKNOWN, -1, frame.free
    if not direct:
        place = append(log, frame.key, frame.block, len(visits), len(visits) * actions, 0.0)
    first_row, first_gain = log.updates[place].first, log.updates[place].numbers
    for at in range(len(visits)):
        bucket, first = buckets[visits[at].deal], np.uint64(free + at * actions)
        total = value = np.float32(0)
        for action in range(actions):
            found = values[first + np.uint64(action)]
            chance = matching_weight(sums, bucket, action, found == found)
            total, value = total + chance, value + chance * (found if found == found else TINY)
        value = values[visits[at].slot] = value / total
        if direct:
            for action in range(actions):
                gain = values[first + np.uint64(action)] - value
                add_regret(sums, bucket, action, weight * (gain if gain == gain else TINY), floor)
        elif place >= 0:
            log.buckets[np.uint64(first_row + at)] = bucket
            for action in range(actions):
                gain = values[first + np.uint64(action)] - value
                log.numbers[np.uint64(first_gain + at * actions + action)] = (
                    gain if gain == gain else TINY
                )
    return place >= 0 or weights.in_place


def _at(stack: Stack, sums: np.ndarray, depth: int) -> Any:
    """A frame's visits, the bucket of each deal, its block of the table, and what is legal."""
    frame = stack.frames[depth]
    visits = stack.visits[frame.first : frame.first + frame.count]
    return visits, stack.buckets[frame.row], sums[frame.block], stack.legal[depth]


class Turns(NamedTuple):
    """Turn `n` is that of seat `n % seats` on the `group` deals of number `n // seats`."""

    first: int
    last: int
    group: int
    rows: int
    """Once the log has so many, no further turn begins."""


class Traverser:
    """One shard's traversals."""

    turns: Turns
    """Those that are left."""

    def __init__(
        self, game: CompiledGame, abstraction: Abstraction, largest_group: int, seed: int
    ) -> None:
        self._name, stack = game.spec.name, Stack.of(game, abstraction, largest_group)
        room = game.blank.repeat(MAX_DEPTH + 2), np.zeros(1, CHANCE), game.blank, stack
        context = abstraction.context(largest_group)
        self._walk = partial(_compiled_walk(game, abstraction), *room, context, np.uint64(seed))
        self.log = RegretUpdates.of(_FIRST_ROWS, len(game.spec.actions), abstraction.precision)

    def traverse(self, table: RegretTable, weights: Weights) -> int:
        """Play some turns into an emptied log. Gives the moves that it made."""
        self.log.used[:], steps, why = 0, 0, NO_ROOM
        while why == NO_ROOM:
            turn, moves, why = self._walk(table, self.log, weights, self.turns)
            self.turns, steps = self.turns._replace(first=turn), steps + moves
            if why == NO_ROOM:
                self.log = self.log.doubled()
        if why == TOO_LARGE:
            raise ArenaError(
                f"mccfr tries all of a seat's moves, and in {self._name} they are too many for "
                "one deal. Choose a learner that plays games."
            )
        return steps


def _compiled_walk(game: CompiledGame, abstraction: Abstraction) -> Callable[..., Any]:
    """It gives the turn at which it stopped, the moves of the turns before, and why it stopped."""
    (deal, locate, pay), act = abstraction.compiled(game.rules), game.rules.act
    seats, actions = game.spec.seats, len(game.spec.actions)

    def walk(
        states: np.ndarray,
        chances: np.ndarray,
        blank: np.ndarray,
        stack: Stack,
        context: Any,
        key: np.uint64,
        table: RegretTable,
        log: RegretUpdates,
        weights: Weights,
        turns: Turns,
    ) -> tuple[int, int, int]:
        stack, table, context = borrowed(stack), borrowed(table), borrowed(context)
        states, log, chance = borrowed(states), borrowed(log), chances[0]
        frames, counts, steps, dealt = stack.frames, stack.counts, 0, np.uint64(0)
        group, least = turns.group, 0.0
        for turn in range(turns.first, turns.last):
            seat, depth, action, began = turn % seats, 0, -1, steps
            if log.used[0].rows >= turns.rows:
                return turn, steps, DONE
            log.used[1] = log.used[0]
            if not seat or turn == turns.first:
                states[-1], chance.stream = blank[0], stream_of(key, turn // seats)
                deal(states[-1], chance, stack.buckets[:, :group], context)
                least = weights.least_regret if draw(chance, _UNPRUNED) else -np.inf
                dealt = chance.stream
            states[0], chance.stream, frame = states[-1], dealt, frames[0]
            frame.earned, frame.first, frame.count, frame.free = 0, 0, group, group
            for at in range(group):
                stack.visits[at].deal = stack.visits[at].slot = at
            while depth >= 0:
                state, frame, legal = states[depth], frames[depth], stack.legal[depth]
                if action >= 0:
                    stack.rewards[:] = 0
                    act(state, action, chance, stack.rewards)
                    for paid in range(len(stack.rewards)):
                        frame.earned += stack.rewards[paid] * stack.counted[paid, seat]
                    steps += frame.count
                visits = stack.visits[frame.first : frame.first + frame.count]
                if pay(state, seat, frame.earned, visits, stack.values, context):
                    depth -= 1
                else:
                    legal[:], counts[depth] = False, 0
                    frame.key, frame.row = locate(state, stack.obs, legal, context)
                    frame.block, frame.action = block_of(table, frame.key), -1
                    if depth == MAX_DEPTH or steps - began > MAX_MOVES * group:
                        return turn, steps, TOO_LARGE
                    if not legal.any():
                        raise GameFailed("In this game a seat is to act, and has no legal action.")
                    here = _at(stack, table.sums, depth)
                    if group > 1:
                        _prefetch(here, actions)
                    if state.player == seat:
                        _branch(here, actions, least, frame.free, stack, counts[depth])
                    else:
                        chance.stream += GOLDEN
                        salt, on = mix_bits(chance.stream), stack.visits[frame.free :]
                        _sample(here, actions, weights.exploration, salt, on, counts[depth])
                        if not _add_average(here, actions, frame, weights, log):
                            return turn, began, NO_ROOM
                        action = counts[depth].argmax()
                        if counts[depth, action] == frame.count:  # they need no new frame
                            continue
                    frame.stream = chance.stream
                while depth >= 0:  # back to the latest decision that has a move left to follow
                    frame, action = frames[depth], frames[depth].action + 1
                    while action < actions and not counts[depth, action]:
                        action += 1
                    if action < actions:
                        states[depth + 1], chance.stream = states[depth], frame.stream
                        frame.action, later = action, frames[depth + 1]
                        later.earned, later.count = frame.earned, counts[depth, action]
                        later.first = frame.free + action * frame.count
                        later.free, depth = frame.free + actions * frame.count, depth + 1
                        break
                    if states[depth].player == seat:
                        here = _at(stack, table.sums, depth)
                        if not _add_regrets(here, actions, frame, weights, stack.values, log):
                            return turn, began, NO_ROOM
                    depth -= 1
        return turns.last, steps, DONE

    return compile_loop(walk, game.blank.dtype)
