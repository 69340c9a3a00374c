"""One pass over all histories of a two-seat game, depth first, compiled together with its rules.

Histories whose tables are equal, but for a field of each seat's `own_history`, go on alike. So they
share a *node*, which has a list of sequences for each seat, and stands for every pair of one from
each list. The rules run once for each sequence of the seat to act, and not once for each pair.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from arena.core.code.atomics import atomic_add
from arena.core.code.kernels import record
from arena.core.errors import GameFailed
from arena.core.step import OVER
from arena.core.streams import GOLDEN, mix_bits
from arena.games.engines.compiled.batched_rules import BatchedRules
from arena.games.engines.compiled.chance import CHANCE, MAX_LISTED_DRAWS, next_outcome
from arena.games.engines.compiled.compiler import borrowed, compile_loop
from arena.games.engines.compiled.streaming.states import FULL, StateTable, find_or_add, word_hash
from arena.games.tree import EMPTY

SAMPLING, COUNTING, LISTING, VALUING = range(4)
"""What a pass is for: to guess its steps; to count the nodes at `split`; to find all information
states; or to add up what each sequence earns."""
PAUSED, DONE, NO_ROOM, TOO_WIDE, TOO_LONG = range(5)
_DEAL, _SKIPPED, _END = -1, -2, -1  # as a node's moves; and as the place after a list's last entry
_STACK_BYTES = 2**28  # each for a thread's nodes and its entries. Unused room takes no memory.
_MOST_STEPS_A_NODE = 2**27
_MANY_OUTCOMES = 2**16  # after which an unlikely one is taken to stand for the rest
_COMPARED = 16  # of the latest children, for one to merge with
_SAMPLED = 16  # one child in so many, and at least one

NODE = record(
    table=np.uint64,  # its hash
    paid=(np.float64, 2),
    first=(np.int32, 2),  # of each seat's entries
    free=np.int64,  # from here on, the entries are no longer needed when its turn comes
    moves=np.int64,
    weight=np.float64,  # the nodes that it stands for, in a sample
)
ENTRY = record(
    key=np.uint64,  # a hash of the sequence
    chance=np.float64,  # of the outcomes that followed its seat's moves
    reach=np.float64,  # that, times the probabilities of those moves
    sequence=np.int64,
    next=np.int32,
    moves=np.int32,
)
TALLY = record(
    nodes=np.int64,  # on the stack
    met=np.int64,  # of the nodes at `split`
    ticket=np.int64,  # the number of the one that this thread takes next
    steps=np.int64,
    weighted_steps=np.float64,
    outcomes=np.float64,  # of the move that was too wide
    largest_payoff=np.float64,
    values=(np.float64, 2),
    unmoved=(np.float64, 2),  # what each seat earns without a move of its own
)


class Pass(NamedTuple):
    """What the threads share. Each walks the top of the tree, and takes tickets for the rest."""

    purpose: int
    split: int
    """The moves after which each node belongs to one thread."""
    tickets: np.ndarray
    """[1]: how many have been taken."""
    states: StateTable
    probabilities: np.ndarray = np.zeros((0, 0))
    earned: np.ndarray = np.zeros(0)
    scale: float = 1.0
    """Each term is multiplied by this and rounded. Sums are then exact, in any order."""


class Stack(NamedTuple):
    """A thread's own. A table is kept as words, with zeros in place of `own_history`."""

    tally: np.ndarray
    nodes: np.ndarray
    tables: np.ndarray
    entries: np.ndarray
    histories: np.ndarray
    """[entries, bytes]: the seat's row of `own_history`."""


class Scratch(NamedTuple):
    """Two tables, each as a record, as words and as bytes; and what the rules write."""

    here: np.ndarray
    child: np.ndarray
    words: np.ndarray
    raw: np.ndarray
    obs: np.ndarray
    mask: np.ndarray
    seen: np.ndarray
    """The words that hold `obs` and `mask`."""
    rewards: np.ndarray
    chances: np.ndarray


class Walker:
    """One thread's part in a pass."""

    def __init__(self, game: BatchedRules) -> None:
        self._game, self._walk, self._scratch = game, _compiled_walk(game), _scratch(game)
        words, width = self._scratch.words.shape[1], _history_bytes(game)[1]
        nodes = _STACK_BYTES // (NODE.itemsize + 8 * words)
        entries = _STACK_BYTES // (ENTRY.itemsize + width)
        self._stack = Stack(
            np.zeros(1, TALLY),
            np.zeros(nodes, NODE),
            np.zeros((nodes, words), np.uint64),
            np.zeros(entries, ENTRY),
            np.zeros((entries, width), np.uint8),
        )
        self.tally = self._stack.tally[0]

    def start(self) -> None:
        stack = self._stack
        stack.tally.fill(0)
        self.tally.nodes, self.tally.ticket = 1, -1
        stack.nodes[0] = 0, (0, 0), (0, 1), 2, _DEAL, 1
        stack.tables[0].view(np.uint8)[: self._game.blank.itemsize] = self._game.blank.view(
            np.uint8
        )
        stack.entries[:2] = [(seat + 1, 1, 1, EMPTY, _END, 0) for seat in range(2)]

    def walk(self, shared: Pass, steps: int, leads: bool = True, seed: int = 0) -> int:
        """For about so many more steps. The thread that `leads` adds up the top of the tree."""
        until, limit = self.tally.steps + steps, self._game.move_limit
        return self._walk(self._scratch, self._stack, shared, until, leads, limit, np.uint64(seed))


def _history_bytes(game: BatchedRules) -> tuple[int, int]:
    """Where `own_history` starts in a table, and the size of a seat's row."""
    if not game.own_history:
        return 0, 0
    fields: Any = game.blank.dtype.fields
    kind, start = fields[game.own_history][:2]
    return start, kind.itemsize // 2


def _scratch(game: BatchedRules) -> Scratch:
    spec, size = game.spec, game.blank.itemsize
    words = np.zeros((2, -(-size // 8)), np.uint64)
    here, child = (row.view(np.uint8)[:size].view(game.blank.dtype) for row in words)
    obs_bytes, actions = np.zeros(spec.obs_shape, spec.obs_dtype).nbytes, len(spec.actions)
    seen = np.zeros(-(-(obs_bytes + actions) // 8), np.uint64)
    obs, mask = np.split(seen.view(np.uint8)[: obs_bytes + actions], [obs_bytes])
    shown = obs.view(spec.obs_dtype).reshape(spec.obs_shape), mask.view(bool), seen
    chances = np.zeros(1, CHANCE)
    chances["listing"] = True
    return Scratch(
        here, child, words, words.view(np.uint8), *shown, np.zeros(2, np.float32), chances
    )


def _is_mine(node: Any, tally: Any, shared: Pass) -> bool:
    if node.moves != shared.split:
        return node.moves != _SKIPPED
    if shared.purpose != COUNTING and tally.ticket < tally.met:
        tally.ticket = atomic_add(shared.tickets, 0, 1)
    tally.met += 1
    return tally.ticket == tally.met - 1


def _node_for(stack: Stack, at: int, scratch: Scratch, words: int, code: np.uint64) -> int:
    """For the child of the node `at`: one of that node's latest children, or a new one."""
    tally, parent, rewards = stack.tally[0], stack.nodes[at], scratch.rewards
    first, second = parent.paid[0] + rewards[0], parent.paid[1] + rewards[1]
    for other in range(tally.nodes - 1, max(at, tally.nodes - 1 - _COMPARED), -1):
        node = stack.nodes[other]
        if node.table == code and node.paid[0] == first and node.paid[1] == second:
            return other
    node = stack.nodes[tally.nodes]
    node.table, node.paid[0], node.paid[1] = code, first, second
    node.first[0] = node.first[1] = _END
    for word in range(words):
        stack.tables[tally.nodes, word] = scratch.words[1, word]
    tally.nodes += 1
    return tally.nodes - 1


def _finish(stack: Stack, at: int, rival: int, free: int, samples: bool, seed: np.uint64) -> None:
    """The children of the node `at` share its rival's list. It is then done with."""
    parent, children = stack.nodes[at], stack.tally[0].nodes - at - 1
    stride = max(1, min(children, _SAMPLED)) if samples else 1
    kept = np.int64(mix_bits(seed + np.uint64(stack.tally[0].steps)) >> np.uint64(1)) % stride
    for child in range(children):
        node = stack.nodes[at + 1 + child]
        node.first[rival], node.free, node.weight = (
            parent.first[rival],
            free,
            parent.weight * stride,
        )
        node.moves = _SKIPPED if samples and child % stride != kept else parent.moves + 1
    parent.moves = _SKIPPED


def _pay(shared: Pass, tally: Any, seat: int, sequence: int, counterfactual_payoff: float) -> None:
    amount = np.rint(counterfactual_payoff * shared.scale)
    if sequence == EMPTY:
        tally.unmoved[seat] += amount
    elif amount:
        atomic_add(shared.earned, sequence, amount)


def _compiled_walk(game: BatchedRules) -> Callable[..., int]:
    deal, act, observe, legal, *_ = game.rules
    (offset, width), actions = _history_bytes(game), len(game.spec.actions)
    words = -(-game.blank.itemsize // 8)

    def decision(scratch: Scratch, entry: Any, shared: Pass) -> tuple[np.uint64, int]:
        """The key and the number of the information state in which an entry's seat now is."""
        table = scratch.here[0]
        scratch.seen[:] = 0
        legal(table, scratch.mask)
        if not scratch.mask.any():
            raise GameFailed("In this game a seat is to act, and has no legal action.")
        if shared.purpose < LISTING:
            return entry.key, 0
        observe(table, np.int64(table.player), scratch.obs)  # type: ignore[arg-type]
        key = mix_bits(entry.key + word_hash(scratch.seen, len(scratch.seen)))
        return key, find_or_add(shared.states, key, entry.sequence, scratch.raw[0])

    def outcome(scratch: Scratch, action: int) -> float:
        """Makes the child for the outcome that the odometer shows, and gives its probability."""
        chance, outcomes = scratch.chances[0], 1.0
        for word in range(words):
            scratch.words[1, word] = scratch.words[0, word]
        chance.draws = scratch.rewards[0] = scratch.rewards[1] = 0
        if action == _DEAL:
            deal(scratch.child[0], chance)
        else:
            act(scratch.child[0], action, chance, scratch.rewards)
        for place in range(min(chance.draws, MAX_LISTED_DRAWS)):
            outcomes *= chance.sizes[place]
        return 1 / outcomes

    def expand(scratch: Scratch, stack: Stack, shared: Pass, adds: bool, limit: int) -> int:
        """The node on top of the stack. Gives the first free entry, or minus the fault."""
        tally, chance, rewards = stack.tally[0], scratch.chances[0], scratch.rewards
        at, began = tally.nodes - 1, tally.steps
        node, entries, is_deal = stack.nodes[at], stack.entries, stack.nodes[at].moves == _DEAL
        for word in range(words):
            scratch.words[0, word] = stack.tables[at, word]
        seat = 0 if is_deal else int(scratch.here[0].player)
        row, free = offset + seat * width, node.free
        rival_reach, place = 0.0, node.first[1 - seat]
        while adds and place != _END:
            rival_reach, place = rival_reach + entries[place].reach, entries[place].next
        own_payoff = rival_payoff = 0.0  # of the games that end here, times this seat's reach
        place, again = node.first[seat], np.int32(_END)
        while place != _END:
            entry = entries[place]
            for byte in range(width):
                scratch.raw[0, row + byte] = stack.histories[place, byte]
            key, state = (entry.key, 0) if is_deal else decision(scratch, entry, shared)
            if state == FULL:
                return -NO_ROOM
            if width and 2 * entry.moves + 2 >= limit:  # a node's lines differ in length
                return -TOO_LONG
            for action in range(_DEAL if is_deal else 0, 0 if is_deal else actions):
                if not (is_deal or scratch.mask[action]):
                    continue
                sequence, reach, payoff = EMPTY, entry.reach, 0.0
                if not is_deal:
                    sequence = state * actions + action
                    if shared.purpose == VALUING:
                        reach *= shared.probabilities[state, action]
                has_more, first = True, tally.steps
                while has_more:
                    share = outcome(scratch, action)
                    tally.steps += 1
                    is_full = free == len(entries) or tally.nodes == len(stack.nodes)
                    is_wide = share * len(entries) < 1 and tally.steps - first > _MANY_OUTCOMES
                    is_wide |= chance.draws > MAX_LISTED_DRAWS
                    if is_full or is_wide or tally.steps - began > _MOST_STEPS_A_NODE:
                        tally.outcomes = 1 / share if is_wide else tally.steps - began
                        return -TOO_WIDE
                    has_more = next_outcome(chance)
                    if scratch.child[0].player == OVER or node.moves + 1 >= limit:
                        own = node.paid[seat] + rewards[seat]
                        other = node.paid[1 - seat] + rewards[1 - seat]
                        size = abs(own) + abs(other)
                        if not size <= tally.largest_payoff:
                            tally.largest_payoff = np.inf if np.isnan(size) else size
                        payoff += share * own
                        rival_payoff += reach * share * other
                        continue
                    new = entries[free]
                    new.key = key if is_deal else mix_bits(key + np.uint64(action + 1) * GOLDEN)
                    new.chance, new.reach = entry.chance * share, reach * share
                    new.sequence, new.moves = sequence, entry.moves + 1
                    for byte in range(width):
                        stack.histories[free, byte] = scratch.raw[1, row + byte]
                        scratch.raw[1, row + byte] = 0
                    code = word_hash(scratch.words[1], words)
                    if width and code == node.table and not (rewards[0] or rewards[1]):
                        new.next, again = again, np.int32(free)  # only its own history has changed
                    else:
                        child = stack.nodes[_node_for(stack, at, scratch, words, code)]
                        new.next, child.first[seat] = child.first[seat], free
                    free += 1
                if adds and payoff:
                    _pay(shared, tally, seat, sequence, entry.chance * rival_reach * payoff)
                    own_payoff += reach * payoff
            place = entry.next
            if place == _END:
                place, again = again, np.int32(_END)
        place = node.first[1 - seat]
        while adds and rival_payoff and place != _END:
            entry, place = entries[place], entries[place].next
            _pay(shared, tally, 1 - seat, entry.sequence, entry.chance * rival_payoff)
        tally.values[seat] += np.rint(rival_reach * own_payoff * shared.scale)
        tally.values[1 - seat] += np.rint(rival_reach * rival_payoff * shared.scale)
        tally.weighted_steps += node.weight * (tally.steps - began)
        return free

    def walk(
        scratch: Scratch,
        stack: Stack,
        shared: Pass,
        until: int,
        leads: bool,
        limit: int,
        seed: np.uint64,
    ) -> int:
        scratch, stack, shared = borrowed(scratch), borrowed(stack), borrowed(shared)
        tally = stack.tally[0]
        while tally.nodes and tally.steps < until:
            at = tally.nodes - 1
            node = stack.nodes[at]
            if not _is_mine(node, tally, shared):
                tally.nodes -= 1
                continue
            adds = shared.purpose == VALUING and (leads or node.moves >= shared.split)
            free = expand(scratch, stack, shared, adds, limit)
            if free < 0:
                return -free
            rival = 1 if node.moves == _DEAL else 1 - int(scratch.here[0].player)
            _finish(stack, at, rival, free, shared.purpose == SAMPLING, seed)
        return PAUSED if tally.nodes else DONE

    return compile_loop(walk, game.blank.dtype)
