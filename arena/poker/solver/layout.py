"""The tree and the runouts as arrays, street by street, for the compiled passes.

All lines of betting that reach a street make one forest, which is walked once for each of that
street's boards. A node has a row of numbers, with a column for each hand.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from arena.core.code.kernels import record
from arena.core.code.vectors import LANES
from arena.poker.ranges import COMBOS
from arena.poker.solver.runouts import Board
from arena.poker.solver.tree import CHANCE, FOLDED, Node

_PART_ENDS = 2 * LANES  # so that the rows of a part stay in the processor's cache

NODE = record(
    kind=np.int32,
    first=np.int32,  # the row of its first child. The others follow.
    count=np.int32,
    slot=np.int32,  # of its first action, among a board's rows in its seat's tables
    reach=(np.int32, 2),  # by seat: the row that holds its reach, which a rival's move leaves as is
    entry=(np.int32, 2),  # of a root: the rows of that reach on the street before
    exit=np.int32,  # of a root: its number among the roots
)
PART = record(first=np.int32, last=np.int32, first_end=np.int32, last_end=np.int32)
"""Whole lines that are walked together: their nodes and their terminal nodes. A node's row is its
place in its part. Only the river has several parts."""
HAND = record(
    high=np.uint8,
    low=np.uint8,
    source=np.uint16,  # its place on the board before
    twin=np.uint16,  # the first hand that differs from it only by a harmless swap of suits
    same=np.uint16,  # the same cards among the rival's hands, or else the place after the last
    weaker=np.uint16,  # how many of the rival's hands it beats,
    not_stronger=np.uint16,  # and how many it beats or ties
    next=np.uint16,  # the next of the seat's hands that is stronger
)
INNER = -1
"""The `exit` of a node that is no root."""


class Forest(NamedTuple):
    nodes: np.ndarray
    parts: np.ndarray
    ends: np.ndarray
    """[3, terminals]: the rows of each seat's reach and of the node, in whole vectors a part."""
    payoffs: np.ndarray
    """[3, terminals], in starting pots: each seat's payoff for a tie, and what a win adds to it."""
    slots: np.ndarray
    """By seat: the rows that a board takes in its tables."""


class Hands(NamedTuple):
    hands: np.ndarray
    """[boards, seats, hands]"""
    counts: np.ndarray
    """[boards, seats]"""
    copies: np.ndarray
    """[boards]"""


class Street(NamedTuple):
    forest: Forest
    places: dict[Node, tuple[int, int]]
    """Each node's part, and its row there."""
    exits: np.ndarray
    """The rows of the chance nodes, in the order of the next street's roots."""
    height: int
    """The rows that the largest part needs, and a spare one."""

    def place_of(self, node: Node) -> int:
        """Among the forest's nodes."""
        part, row = self.places[node]
        return int(self.forest.parts[part]["first"]) + row


def padded(count: int) -> int:
    return max(1, -(-count // LANES)) * LANES


def lay_out(root: Node, pot: int, raked: Callable[[int], float]) -> list[Street]:
    streets, roots = [], {root: (0, 1)}
    while roots:
        street, roots = _street(roots, pot, raked)
        streets.append(street)
    return streets


def _street(
    roots: dict[Node, tuple[int, int]], pot: int, raked: Callable[[int], float]
) -> tuple[Street, dict[Node, tuple[int, int]]]:
    """From each root's `entry`. It also gives those of the next street."""
    parts = list(_parts([_line(root) for root in roots]))
    places = {node: (at, row) for at, part in enumerate(parts) for row, node in enumerate(part)}
    spare, numbers = max(map(len, parts)), {root: at for at, root in enumerate(roots)}
    nodes: list[tuple] = []
    ends: list[tuple[int, int, int]] = []
    reach: dict[Node, tuple[int, int]] = {}
    bounds, payoffs, slots, exits, entries = [], [], [0, 0], [], {}
    for part in parts:
        first, first_end = len(nodes), len(ends)
        for row, node in enumerate(part):
            own = reach.get(node, (row, row))
            child = slot = count = 0
            if node.decides:
                child, count, slot = (
                    places[node.children[0]][1],
                    len(node.children),
                    slots[node.kind],
                )
                slots[node.kind] += count
                for at, each in enumerate(node.children, child):
                    reach[each] = (own[0], at) if node.kind else (at, own[1])
            elif node.kind == CHANCE:
                exits.append(row)
                entries[node.children[0]] = own
            else:
                ends.append((*own, row))
                payoffs.append(_payoffs(node, pot, raked))
            entry, number = roots.get(node, (0, 0)), numbers.get(node, INNER)
            nodes.append((node.kind, child, count, slot, own, entry, number))
        ends += [(0, 0, spare)] * (-len(ends) % LANES)
        payoffs += [(0, 0, 0)] * (-len(payoffs) % LANES)
        bounds.append((first, len(nodes), first_end, len(ends)))
    forest = Forest(
        np.array(nodes, NODE),
        np.array(bounds, PART),
        np.array(ends, np.int32).reshape(-1, 3).T.copy(),
        np.array(payoffs, np.float32).reshape(-1, 3).T.copy(),
        np.array(slots),
    )
    return Street(forest, places, np.array(exits, np.int64), spare + 1), entries


def _line(root: Node) -> list[Node]:
    """Its nodes on this street. A node's children stand together, and after it."""
    nodes = [root]
    for node in nodes:
        nodes += node.children * node.decides
    return nodes


def _parts(lines: list[list[Node]]) -> Iterator[list[Node]]:
    part: list[Node] = []
    ends = 0
    for line in lines:
        more = sum(not node.children for node in line)
        on_river = all(node.kind != CHANCE for node in line)
        if part and on_river and ends + more > max(_PART_ENDS, padded(ends)):
            yield part
            part, ends = [], 0
        part, ends = part + line, ends + more
    yield part


def _payoffs(node: Node, pot: int, raked: Callable[[int], float]) -> tuple[float, float, float]:
    """What a seat ends with, less what it has put in since the spot began."""
    called = min(node.spent)
    paid = raked(pot + 2 * called)
    if node.kind != FOLDED:
        return (paid / 2 - called) / pot, (paid / 2 - called) / pot, paid / 2 / pot
    first, second = ((paid * (spent > called) - called) / pot for spent in node.spent)
    return first, second, 0


def hands_on(boards: list[Board]) -> Hands:
    counts = np.array([[len(own) for own in board.combos] for board in boards])
    table = np.zeros((len(boards), 2, counts.max()), HAND)
    for board in boards:
        for seat, (combos, strengths) in enumerate(zip(board.combos, board.strengths, strict=True)):
            hands, rivals = table[board.place, seat, : len(combos)], board.strengths[1 - seat]
            hands["high"], hands["low"] = COMBOS[combos].T
            hands["source"] = board.parent.places(seat)[combos] if board.parent else combos
            hands["twin"] = board.twins[seat][0]
            hands["same"] = board.places(1 - seat)[combos] % (len(rivals) + 1)
            hands["weaker"] = rivals.searchsorted(strengths)
            hands["not_stronger"] = rivals.searchsorted(strengths, "right")
            hands["next"] = strengths.searchsorted(strengths, "right")
    return Hands(table, counts, np.array([board.copies for board in boards], np.float32))
