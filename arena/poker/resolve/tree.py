"""The rest of a heads-up hand as a tree for the solver, with the moves of the game's menu."""

from typing import NamedTuple

import numpy as np

from arena.core.step import OVER
from arena.games.builtin.holdem.game import Holdem
from arena.poker.solver.tree import CHANCE, FOLDED, SHOWDOWN, Node


class MenuTree(NamedTuple):
    """A node's `spent` counts from the start of the hand."""

    root: Node
    tables: np.ndarray
    legal: np.ndarray
    rows: dict[Node, int]
    """By decision: its row in those two. It has a child for each legal action."""


def menu_tree(game: Holdem, table: np.ndarray, most: int) -> MenuTree | None:
    """From an array of one table on the turn or the river. None if it has over `most` moves."""
    first = int(table["round"][0])
    root = Node(0, tuple(table["stake"][0].tolist()), kind=int(table["player"][0]))
    rows: dict[Node, int] = {}
    level, tables, masks = [root], [], []
    while level:
        legal = game.show(table, observe=False)[1]
        parents, actions = legal.nonzero()
        if (most := most - len(actions)) < 0:
            return None
        rows |= {node: len(rows) + at for at, node in enumerate(level)}
        tables.append(table)
        masks.append(legal)
        after, deciding = game.after(table[parents], actions), []
        facts = (after[field].tolist() for field in ("stake", "live", "player", "round"))
        for parent, spent, live, player, round_ in zip(parents, *facts, strict=True):
            kind = FOLDED if live != 0b11 else SHOWDOWN if player == OVER else player
            node = Node(round_ - first, tuple(spent), kind=kind)
            street = level[parent].street
            level[parent].children.append(
                Node(street, node.spent, None, CHANCE, [node]) if node.street > street else node
            )
            deciding += [node] * node.decides
        level, table = deciding, after[after["player"] != OVER]
    return MenuTree(root, np.concatenate(tables, dtype=table.dtype), np.concatenate(masks), rows)
