"""What a finished search says about its root."""

import math
from typing import Any, NamedTuple

import numpy as np

from arena.agents.search.forest import NONE, Forest, inlined, search_kernel
from arena.agents.search.selection import SearchRules, best_sampled, is_lost, value_weight


class SearchResult(NamedTuple):
    """A row for each root. Columns are those of its legal actions: of a mask, or of slots."""

    column: np.ndarray
    """[roots]: the move to make."""
    policy: np.ndarray
    """[roots, columns]: each move's share of the visits; or with Gumbel noise, the improved policy.
    A move that is proven to lose gets nothing, and one that is proven best gets all."""
    q: np.ndarray
    """[roots, columns]: what the seat to act can expect from here on. NaN if a move is untried."""
    values: np.ndarray
    """[roots, seats]: what each seat can expect under `policy`."""
    proven: np.ndarray
    """bool [roots]: whether `values` is exact."""
    simulations: np.ndarray
    """[roots]: how many were made. A proof ends a search early."""

    @classmethod
    def blank(cls, roots: int, columns: int, seats: int) -> "SearchResult":
        return cls(
            np.zeros(roots, np.int64),
            np.zeros((roots, columns), np.float32),
            np.full((roots, columns), np.nan, np.float32),
            np.zeros((roots, seats), np.float32),
            np.zeros(roots, np.bool_),
            np.zeros(roots, np.int64),
        )


@search_kernel
def conclude(forest: Forest, rules: SearchRules, result: SearchResult) -> None:
    for row in range(len(forest.trees)):
        tree = forest.trees[row]
        root, policy = forest.nodes[tree.root], result.policy[row]
        result.proven[row], result.simulations[row] = root.proof != NONE, tree.simulations
        if not root.count:  # a game that its deal has decided offers action 0
            policy[0] = 1
            continue
        if root.proof != NONE:
            best = root.best
            policy[forest.edges[best].column] = 1
        elif rules.considered:
            best = best_sampled(forest, tree, rules, rules.simulations)
            _improved_policy(forest, tree, rules, policy)
        else:
            best = _by_visits(forest, tree, policy)
        result.column[row], total, tried = forest.edges[best].column, 0.0, 0.0
        for at in range(root.first, root.first + root.count):
            total += policy[forest.edges[at].column]
            tried += policy[forest.edges[at].column] * (forest.edges[at].visits > 0)
        for seat in range(0 if tried else len(forest.returns)):
            result.values[row, seat] = forest.values[tree.root, seat]
        for at in range(root.first, root.first + root.count):
            edge = forest.edges[at]
            if edge.visits:
                result.q[row, edge.column] = edge.q
                for seat in range(len(forest.returns) if tried else 0):
                    result.values[row, seat] += (
                        policy[edge.column] / tried * forest.root_q[at, seat]
                    )
            policy[edge.column] /= total


@inlined
def _by_visits(forest: Forest, tree: Any, weights: np.ndarray) -> int:
    """The most visited move; or a proven one, such as a draw, if that is better."""
    root, best = forest.nodes[tree.root], NONE
    most: Any = -1, -np.inf
    for at in range(root.first, root.first + root.count):
        edge = forest.edges[at]
        rank = np.int64(edge.visits), np.float64(edge.q if edge.visits else edge.prior)
        if edge.proof == NONE:
            weights[edge.column] = edge.visits
            if rank > most:
                best, most = at, rank
    safe = root.best != NONE and not is_lost(tree, forest.edges[root.best])
    if safe and forest.edges[root.best].q >= forest.edges[best].q:
        weights[:], best = 0, root.best
    weights[forest.edges[best].column] += 1  # so that it is the likeliest
    return best


@inlined
def _improved_policy(forest: Forest, tree: Any, rules: SearchRules, weights: np.ndarray) -> None:
    """The prior, tilted by the values. An untried move is valued as the root is."""
    root, weight = forest.nodes[tree.root], value_weight(forest, tree, rules)
    earned = tried = 0.0
    for at in range(root.first, root.first + root.count):
        edge = forest.edges[at]
        if edge.visits:
            earned, tried = earned + edge.prior * edge.q, tried + edge.prior
    estimate = forest.values[tree.root, root.seat]
    untried = (estimate + root.visits * earned / tried) / (1 + root.visits)
    highest = -np.inf
    for at in range(root.first, root.first + root.count):
        edge = forest.edges[at]
        logit = math.log(edge.prior) + weight * ((edge.q if edge.visits else untried) - untried)
        weights[edge.column] = -np.inf if is_lost(tree, edge) else logit
        highest = max(highest, weights[edge.column])
    for at in range(root.first, root.first + root.count):
        column = forest.edges[at].column
        weights[column] = math.exp(weights[column] - highest)
