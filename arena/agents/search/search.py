"""A batch of searches, round by round."""

from typing import Any

import numpy as np

from arena.agents.search.evaluators import LeafEvaluator
from arena.agents.search.forest import MAX_TREE_BYTES, Forest, nodes_for, tree_bytes
from arena.agents.search.results import SearchResult, conclude
from arena.agents.search.selection import SearchRules
from arena.agents.search.simulation import (
    ACTION,
    RESAMPLED,
    SOURCE,
    TARGET,
    TREE,
    arrive,
    descend,
    expand,
)
from arena.core.distinct import row_hashes
from arena.core.errors import ArenaError
from arena.core.spec import GameSpec
from arena.core.streams import hashed
from arena.games.model import Model

_BATCH_BYTES, _BATCH_TREES = 300 * 10**6, 512
_USUAL_MOVES = 32  # a position is taken to have so many legal ones, or as many as its root
_NO_KEYS = np.zeros(0, np.uint64)


def search(
    model: Model,
    states: np.ndarray,
    seeds: np.ndarray,
    evaluator: LeafEvaluator,
    simulations: int,
    considered: int = 0,
    even: bool = False,
) -> SearchResult:
    """Search each state for its seat to act. A result depends on its own seed and state alone.

    `considered` and `even` are as in `SearchRules`.
    """
    spec = model.spec
    least_spread = float(evaluator.least_spread)
    rules = SearchRules(simulations, evaluator.guided, least_spread, considered, even)
    result = SearchResult.blank(len(states), spec.legal_width, spec.seats)
    most = min(_BATCH_TREES, _BATCH_BYTES // check_memory(spec, simulations, model, states))
    batches = -(-len(states) // max(1, most))
    for batch in range(batches):
        rows = slice(len(states) * batch // batches, len(states) * (batch + 1) // batches)
        forest = _grow(model, states[rows], hashed(seeds[rows]), evaluator, rules)
        conclude(forest, rules, SearchResult(*(each[rows] for each in result)))
    return result


def check_memory(
    spec: GameSpec, simulations: int, model: Model | None = None, states: Any = None
) -> int:
    """The bytes of one tree: of a search from these states, or else the least to expect."""
    moves, state_bytes = min(spec.legal_width, _USUAL_MOVES), model.state_bytes if model else 0
    if model and moves < spec.legal_width:
        legal = model.show(states, observe=False)[1]
        moves = int(np.count_nonzero(legal, axis=1).max(initial=moves))
    needed = tree_bytes(simulations, spec.seats, moves, state_bytes)
    if needed > MAX_TREE_BYTES:
        raise ArenaError(
            f"A search of {simulations:,} simulations in {spec.name} would need about "
            f"{-(-needed // 10**9):,} GB of memory, and the limit is {MAX_TREE_BYTES // 10**9} GB. "
            f"Use fewer than {simulations * MAX_TREE_BYTES // needed:,}."
        )
    return needed


def _grow(
    model: Model,
    roots: np.ndarray,
    streams: np.ndarray,
    evaluator: LeafEvaluator,
    rules: SearchRules,
) -> Forest:
    spec, count = model.spec, len(roots)
    shown = _, legal, player = model.show(roots, rules.guided)
    forest = Forest.new(streams, spec.seats, rules.simulations, _count(legal))
    trees = forest.trees
    trees["sampled"] = _has_hidden_state(model, roots, streams)
    is_unbounded = model.pays_early or spec.relative
    trees["loss"], trees["win"] = (-np.inf, np.inf) if is_unbounded else spec.payoff_range
    states = np.empty(count * nodes_for(rules.simulations), roots.dtype)  # by node
    states.put(trees["root"], roots)
    priors, values = evaluator(model, roots, shown, hashed(streams))
    used = expand(forest, rules, 0, np.arange(count), legal, spec.listed, player, priors, values)

    all_moves, all_streams = np.empty((RESAMPLED + 1, count), np.int64), np.empty(count, np.uint64)
    all_leaves, sampled = np.empty(count + 1, np.int64), trees["sampled"].any()
    while count := descend(forest, rules, all_moves, all_streams):
        moves, streams = all_moves[:, :count], all_streams[:count].copy()
        children = model.copy(states.take(moves[SOURCE]))
        if sampled and len(fresh := np.flatnonzero(moves[RESAMPLED])):
            model.resample(drawn := children.take(fresh), hashed(streams[fresh]))
            children.put(fresh, drawn)
        rewards = spec.counted(model.act(children, moves[ACTION], streams))
        states.put(moves[TARGET], children)

        drew = streams != all_streams[:count]
        keyed = bool(sampled or drew.any())
        shown = obs, legal, player = model.show(children, keyed or rules.guided)
        keys = row_hashes(obs, legal) if keyed else _NO_KEYS
        leaves = all_leaves[: arrive(forest, moves[TREE], drew, rewards, player, keys, all_leaves)]
        if not len(leaves):
            continue
        if len(leaves) < count:
            children, streams = children.take(leaves), streams.take(leaves)
            obs = obs.take(leaves, axis=0) if rules.guided else obs
            shown = obs, legal, player = obs, legal.take(leaves, axis=0), player.take(leaves)

        priors, values = evaluator(model, children, shown, streams)
        forest, at = forest.with_room(used, _count(legal)), moves[TREE].take(leaves)
        used = expand(forest, rules, used, at, legal, spec.listed, player, priors, values)
    return forest


def _count(legal: np.ndarray) -> int:
    return int(np.count_nonzero(legal))


def _has_hidden_state(model: Model, roots: np.ndarray, streams: np.ndarray) -> np.ndarray | bool:
    """Even a game of perfect information may hold dice that are still to be shown."""
    if not model.spec.perfect_information:
        return True
    model.resample(model.copy(roots), after := streams.copy())
    return after != streams
