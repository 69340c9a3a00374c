"""The compiled parts of a simulation. Between them, the model moves and the leaves are evaluated.

In a *round* every tree goes down until it needs the model, which then makes one move for each.
A move that draws nothing, with no card hidden, is *certain*. Its edge keeps its child, so it is
played only once, and proofs can pass through it. After any other move, the node is found by what
the seat to act observes. With hidden cards that is information-set search (Cowling et al. 2012).
"""

import math
from typing import Any

import numpy as np

from arena.agents.search.forest import MAX_DEPTH, NONE, Forest, inlined, search_kernel
from arena.agents.search.selection import SearchRules, select
from arena.core.step import OVER
from arena.core.streams import GOLDEN, mix_bits

TREE, SOURCE, TARGET, ACTION, RESAMPLED = range(5)
"""The rows of a round's `moves`: whose each is, the slots of the states before and after it, its
action, and whether its state is first drawn afresh."""
_LEAST_PRIOR = 1e-12
inlined(mix_bits)  # which lets kernels call it


@inlined
def _random_bits(tree: Any) -> Any:
    tree.stream += GOLDEN
    return mix_bits(tree.stream)


@inlined
def _uniform(tree: Any) -> float:
    """Between 0 and 1, and neither."""
    return (np.float64(np.int64(_random_bits(tree) >> np.uint64(12))) + 0.5) / 2.0**52


@search_kernel
def descend(forest: Forest, rules: SearchRules, moves: np.ndarray, streams: np.ndarray) -> int:
    """Fills in the moves that the model must make, with a stream for each. Gives their number."""
    count = 0
    for at in range(len(forest.trees)):
        tree = forest.trees[at]
        while tree.simulations < rules.simulations:
            if tree.depth and (forest.nodes[tree.node].proof != NONE or tree.depth == MAX_DEPTH):
                _back_up(forest, at, tree.node)
                continue
            chosen = select(forest, tree, rules)
            if chosen == NONE:
                break
            forest.path[at, tree.depth, 0], forest.path[at, tree.depth, 1] = tree.node, chosen
            edge, spare = forest.edges[chosen], tree.root + tree.nodes
            if edge.child == NONE:
                moves[TREE, count], moves[ACTION, count] = at, edge.action
                moves[SOURCE, count] = spare if tree.sampled and tree.depth else tree.node
                moves[TARGET, count] = spare
                moves[RESAMPLED, count] = tree.sampled and not tree.depth
                streams[count], count = _random_bits(tree), count + 1
                break
            for seat in range(len(forest.returns)):
                forest.path_rewards[at, tree.depth, seat] = forest.rewards[edge.child, seat]
            tree.node, tree.depth = edge.child, tree.depth + 1
    return count


@search_kernel
def arrive(
    forest: Forest,
    trees: np.ndarray,
    drew: np.ndarray,
    rewards: np.ndarray,
    player: np.ndarray,
    keys: np.ndarray,
    leaves: np.ndarray,
) -> int:
    """After the model's moves. Fills in the rows that reached a new leaf, and gives their number.

    `keys` are hashes of the observations, and are read only after a move that is not certain.
    """
    count = 0
    for row in range(len(trees)):
        at, seat = trees[row], player[row]
        tree = forest.trees[at]
        new, edge = tree.root + tree.nodes, forest.path[at, tree.depth, 1]
        for each in range(rewards.shape[1]):
            forest.path_rewards[at, tree.depth, each] = rewards[row, each]
            forest.rewards[new, each], forest.values[new, each] = rewards[row, each], 0
            if rewards[row, each] and seat != OVER:  # so the payoff range bounds no return
                tree.win, tree.loss = np.inf, -np.inf
        tree.depth += 1
        if not (tree.sampled or drew[row]):
            forest.edges[edge].child = new
        elif seat == OVER:
            _back_up(forest, at, new)
            continue
        else:
            edge = _own_last_edge(forest, at, seat) if tree.sampled else edge
            history = mix_bits(np.uint64(edge + 1) * GOLDEN + np.uint64(seat))
            tree.node = _found(forest, at, mix_bits(keys[row] + history), new)
            if tree.node != new:
                continue
        tree.node, tree.nodes = new, tree.nodes + 1
        forest.nodes[new].proof = 0 if seat == OVER else NONE
        leaves[count], count = row, count + (seat != OVER)
    return count


@inlined
def _own_last_edge(forest: Forest, at: int, seat: int) -> int:
    """A seat recalls its own moves. Of the others' it knows only what it observes."""
    for depth in range(forest.trees[at].depth - 1, -1, -1):
        if forest.nodes[forest.path[at, depth, 0]].seat == seat:
            return forest.path[at, depth, 1]
    return NONE


@inlined
def _found(forest: Forest, at: int, key: Any, new: int) -> int:
    """The node with this key. If there is none, `new` gets it."""
    last = forest.slots.shape[1] - 1
    slot = np.int64(key >> np.uint64(32)) & last
    while forest.slots[at, slot]:
        if forest.nodes[forest.slots[at, slot]].key == key:
            return forest.slots[at, slot]
        slot = (slot + 1) & last
    forest.slots[at, slot], forest.nodes[new].key = new, key
    return new


@search_kernel
def expand(
    forest: Forest,
    rules: SearchRules,
    used: int,
    trees: np.ndarray,
    legal: np.ndarray,
    listed: bool,
    player: np.ndarray,
    priors: np.ndarray,
    values: np.ndarray,
) -> int:
    """Give each tree's new leaf its edges, and back up its value. Gives the edges now `used`."""
    for row in range(len(trees)):
        tree = forest.trees[trees[row]]
        node, total = forest.nodes[tree.node], 0.0
        node.first, node.visits, node.seat = used, 0, player[row]
        node.proof = node.best = NONE
        for column in range(legal.shape[1]):
            if legal[row, column]:
                place = used
                if not rules.guided:  # shuffled as they are added
                    place = node.first + int(_uniform(tree) * (used + 1 - node.first))
                    forest.edges[used] = forest.edges[place]
                edge, used = forest.edges[place], used + 1
                edge.action = legal[row, column] - 1 if listed else column
                edge.q, edge.visits, edge.column = 0, 0, column
                edge.child = edge.proof = NONE
                edge.prior = max(priors[row, column], _LEAST_PRIOR) if rules.guided else 1
                total += edge.prior
        node.count = used - node.first
        for at in range(node.first, used):
            forest.edges[at].prior /= total
            if rules.considered and not tree.depth:  # the logit, and Gumbel noise
                forest.root_noise[at] = math.log(forest.edges[at].prior / -math.log(_uniform(tree)))
        for seat in range(values.shape[1]):
            forest.values[tree.node, seat] = values[row, seat]
        if not node.count:
            node.proof = 0
        if tree.depth:
            _back_up(forest, trees[row], tree.node)
    return used


@inlined
def _back_up(forest: Forest, at: int, leaf: int) -> None:
    """End a simulation with the value of this node, and start the next."""
    tree, returns = forest.trees[at], forest.returns
    for seat in range(len(returns)):
        returns[seat] = forest.values[leaf, seat]
    for depth in range(tree.depth - 1, -1, -1):
        place, chosen = forest.path[at, depth, 0], forest.path[at, depth, 1]
        node, edge = forest.nodes[place], forest.edges[chosen]
        for seat in range(len(returns)):
            returns[seat] += forest.path_rewards[at, depth, seat]
        own = returns[node.seat]
        tree.lowest, tree.highest = min(tree.lowest, own), max(tree.highest, own)
        node.visits += 1
        edge.visits += 1
        proven = edge.child != NONE and forest.nodes[edge.child].proof != NONE
        share = np.float32(1) / np.float32(edge.visits)
        edge.q = own if proven else edge.q + share * (own - edge.q)
        for seat in range(0 if depth else len(returns)):
            mean = forest.root_q[chosen, seat]
            mean += share * (returns[seat] - mean)
            forest.root_q[chosen, seat] = returns[seat] if proven else mean
        if proven and edge.proof == NONE:
            _prove(forest, tree, place, chosen)
        if node.best != NONE and forest.edges[node.best].q >= edge.q:  # the seat would play that
            for seat in range(len(returns)):
                returns[seat] = _through(forest, forest.edges[node.best], seat)
    tree.node, tree.depth, tree.simulations = tree.root, 0, tree.simulations + 1


@inlined
def _prove(forest: Forest, tree: Any, place: int, chosen: int) -> None:
    """An edge is proven. So is its node, if that move wins or all are proven (Winands et al. 2008).

    Of equal moves the quickest is best; but of losses, the slowest.
    """
    node, edge = forest.nodes[place], forest.edges[chosen]
    edge.proof = forest.nodes[edge.child].proof + 1
    best = forest.edges[chosen if node.best == NONE else node.best]
    sooner = edge.proof >= best.proof if edge.q <= tree.loss else edge.proof <= best.proof
    if edge.q > best.q or (edge.q == best.q and sooner):
        node.best, best = chosen, edge
    for at in range(node.first, node.first + node.count if best.q < tree.win else 0):
        if forest.edges[at].proof == NONE:
            return
    node.proof = min(best.proof, 2**15 - 1)
    for seat in range(len(forest.returns)):
        forest.values[place, seat] = _through(forest, best, seat)


@inlined
def _through(forest: Forest, edge: Any, seat: int) -> float:
    """What a proven edge earns."""
    return forest.rewards[edge.child, seat] + forest.values[edge.child, seat]
