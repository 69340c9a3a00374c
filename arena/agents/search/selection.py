"""Which move a simulation takes: by UCT or PUCT, or at the root by sequential halving."""

import math
from typing import Any, NamedTuple

import numpy as np

from arena.agents.search.forest import NONE, Forest, inlined

_PUCT = 0.25  # the weight of exploration, for returns that are spread over a range of 1
_AT_ROOT = 2  # times that, because a visit to a poor move costs nothing there but time
_FIRST_PLAY = 0.1  # how much worse than its node an untried move is taken to be, on that scale
_VISIT_OFFSET, _VALUE_SCALE = 50, 0.4  # c_visit and c_scale of Danihelka et al. (2022)


class SearchRules(NamedTuple):
    simulations: int
    guided: bool
    """Whether moves have priors."""
    least_spread: float
    """Exploration scales with the range of a tree's returns, which counts as this at least."""
    considered: int = 0
    """With Gumbel noise: how many root moves are drawn. With 0, the root is like any node."""
    even: bool = False
    """All root moves are searched alike, to value each of them."""


@inlined
def spread(tree: Any, rules: SearchRules) -> float:
    return max(tree.highest - tree.lowest, rules.least_spread)


@inlined
def is_lost(tree: Any, edge: Any) -> bool:
    return edge.proof != NONE and edge.q <= tree.loss


@inlined
def select(forest: Forest, tree: Any, rules: SearchRules) -> int:
    """An edge of the node at which the tree's simulation is. NONE ends the search.

    UCT and PUCT leave out proven edges, where nothing is left to learn.
    """
    node = forest.nodes[tree.node]
    if tree.depth == 0:
        if rules.even:
            return _least_visited(forest, node)
        if node.proof != NONE:
            return NONE
        if rules.considered:
            due = _visits_due(min(rules.considered, node.count), rules.simulations, node.visits)
            return best_sampled(forest, tree, rules, due)
        if node.visits < node.count <= rules.simulations // 2:  # so that no win in one is missed
            return node.first + node.visits
    if rules.guided:
        return _puct(forest, tree, spread(tree, rules))
    return _uct(forest, tree, spread(tree, rules))


@inlined
def _uct(forest: Forest, tree: Any, scale: float) -> int:
    """Kocsis and Szepesvari (2006). The edges are shuffled, and each is first tried once."""
    node = forest.nodes[tree.node]
    if node.visits < node.count:
        return node.first + node.visits
    weight = np.float32(scale * math.sqrt(math.log(node.visits)))
    best, most = node.first, np.float32(-np.inf)
    for at in range(node.first, node.first + node.count):
        edge = forest.edges[at]
        score = edge.q + weight / np.sqrt(np.float32(edge.visits))
        if score > most and edge.proof == NONE:
            best, most = at, score
    return best


@inlined
def _puct(forest: Forest, tree: Any, scale: float) -> int:
    """Silver et al. (2018)."""
    node = forest.nodes[tree.node]
    earned, tried = forest.values[tree.node, node.seat], np.float32(0)
    for at in range(node.first, node.first + node.count):
        edge = forest.edges[at]
        earned += edge.q * np.float32(edge.visits)
        tried += edge.prior * np.float32(edge.visits > 0)
    untried = np.float32(earned / (1 + node.visits) - _FIRST_PLAY * scale * np.sqrt(tried))
    weight = np.float32(
        _PUCT * (1 if tree.depth else _AT_ROOT) * scale * math.sqrt(1 + node.visits)
    )
    best, most = node.first, np.float32(-np.inf)
    for at in range(node.first, node.first + node.count):
        edge = forest.edges[at]
        score = edge.q if edge.visits else untried
        score += weight * edge.prior / np.float32(1 + edge.visits)
        if score > most and edge.proof == NONE:
            best, most = at, score
    return best


@inlined
def _least_visited(forest: Forest, node: Any) -> int:
    best = NONE
    for at in range(node.first, node.first + node.count):
        edge = forest.edges[at]
        if edge.proof == NONE and (best == NONE or edge.visits < forest.edges[best].visits):
            best = at
    return best


@inlined
def _visits_due(moves: int, simulations: int, done: int) -> int:
    """Sequential halving: the visits so far of the move that is next.

    Each phase shares its part of the budget among the moves left, and the better half stays.
    """
    phases, visits = max(1, math.ceil(math.log2(moves))), 0
    while True:
        each = max(1, simulations // (phases * moves))
        if done < each * moves:
            return visits + done // moves
        done, visits, moves = done - each * moves, visits + each, min(moves, max(2, moves // 2))


@inlined
def value_weight(forest: Forest, tree: Any, rules: SearchRules) -> float:
    """What a unit of `q` adds to a root move's logit. More visits earn more trust."""
    root, most = forest.nodes[tree.root], 0
    for at in range(root.first, root.first + root.count):
        most = max(most, forest.edges[at].visits)
    return (_VISIT_OFFSET + most) * _VALUE_SCALE / spread(tree, rules)


@inlined
def best_sampled(forest: Forest, tree: Any, rules: SearchRules, due: int) -> int:
    """The best by noisy logit and value, of the root moves with `due` visits or the nearest number.

    A move that is proven to lose is left out.
    """
    root, weight = forest.nodes[tree.root], value_weight(forest, tree, rules)
    best, nearest, most = root.first, -(2**31), -np.inf
    for at in range(root.first, root.first + root.count):
        edge = forest.edges[at]
        rank = edge.visits if edge.visits <= due else -edge.visits
        score = forest.root_noise[at] + weight * edge.q
        if not is_lost(tree, edge) and (rank > nearest or (rank == nearest and score > most)):
            best, nearest, most = at, rank, score
    return best
