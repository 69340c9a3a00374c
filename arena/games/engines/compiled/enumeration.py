"""Listing every history of a compiled game, one depth at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from arena.core.distinct import as_bytes, distinct
from arena.core.step import OVER
from arena.games.engines.compiled.batched_rules import BatchedRules
from arena.games.engines.compiled.chance import CHANCE
from arena.games.engines.compiled.loops import DEAL
from arena.games.tree import EMPTY, MAX_HISTORIES, NoTree, Tree

_CHUNK = 16_384
_Moves = tuple[np.ndarray, np.ndarray, np.ndarray]  # tables, and (parent, action) pairs on them


class _Children(NamedTuple):
    tables: np.ndarray
    rewards: np.ndarray
    probability: np.ndarray
    source: np.ndarray
    """The (parent, action) pair that each came from."""


def enumerate_tree(game: BatchedRules) -> Tree:
    """An information state is all that a seat has observed and done at its own decisions.

    So a best response recalls its past even where the game's observation forgets it.
    """
    _check_size(game)
    seats, actions = game.spec.seats, len(game.spec.actions)
    numbers: dict[tuple[Any, ...], int] = {}
    states, endings = [], []
    tables, parents, moves = _root(game)
    chance, payoffs, sequences = np.ones(1), np.zeros((1, seats)), np.full((1, seats), EMPTY)
    for depth in range(game.move_limit + 1):
        children = _expand(game, tables, parents, moves, MAX_HISTORIES)
        chance = chance[children.source] * children.probability
        payoffs = payoffs[children.source] + children.rewards
        sequences = sequences[children.source]
        over = (children.tables["player"] == OVER) | (depth == game.move_limit)
        endings.append((chance[over], sequences[over], payoffs[over]))
        if over.all():
            break
        live = np.flatnonzero(~over)
        tables = children.tables[live]
        obs, legal, player = game.show(tables)
        parent = sequences[live, player]
        known = np.hstack([as_bytes(obs), as_bytes(parent), as_bytes(player)])
        first, inverse = distinct(known, legal)
        # A state can span depths, where a seat does not see how many moves the others made.
        before = len(numbers)
        keys = ((player[at], parent[at], obs[at].tobytes(), legal[at].tobytes()) for at in first)
        number = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        new = first[number >= before]
        states.append((obs[new], legal[new], player[new], parent[new]))

        parents, moves = _pairs(legal)
        chance, payoffs, sequences = (part[live[parents]] for part in (chance, payoffs, sequences))
        sequences[np.arange(len(moves)), player[parents]] = (
            number[inverse[parents]] * actions + moves
        )
    columns = (*zip(*states, strict=True), *zip(*endings, strict=True))
    return Tree(*(np.concatenate(column) for column in columns), spec=game.spec)


def list_deals(game: BatchedRules, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The table after each outcome of the deal, and its probability."""
    children = _expand(game, *_root(game), limit)
    return children.tables, children.probability


def _check_size(game: BatchedRules) -> None:
    """Count the histories depth first, which refuses a large game fast and in little memory."""
    left = MAX_HISTORIES
    stack = [iter([_root(game)])]
    while stack:
        pairs = next(stack[-1], None)
        if pairs is None:
            stack.pop()
            continue
        tables = _expand(game, *pairs, left).tables
        left -= len(tables)
        if len(stack) <= game.move_limit:
            stack.append(_chunks(game, tables))


def _chunks(game: BatchedRules, tables: np.ndarray) -> Iterator[_Moves]:
    for start in range(0, len(tables), _CHUNK):
        chunk = tables[start : start + _CHUNK]
        parents, moves = _pairs(game.show(chunk)[1])
        if len(moves):
            yield chunk, parents, moves


def _root(game: BatchedRules) -> _Moves:
    return game.blank, np.zeros(1, np.int64), np.full(1, DEAL)


def _pairs(legal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.divmod(np.flatnonzero(legal), legal.shape[1])


def _expand(
    game: BatchedRules, tables: np.ndarray, parents: np.ndarray, moves: np.ndarray, limit: int
) -> _Children:
    """Every outcome of each move at its parent table, unless there are more than `limit`."""

    def fill(rows: int) -> tuple[int, _Children]:
        children = _Children(
            np.zeros(rows, game.blank.dtype),
            np.zeros((rows, game.spec.seats), np.float32),
            np.ones(rows),
            np.zeros(rows, np.int64),
        )
        chance = np.zeros(1, CHANCE)
        chance["listing"] = True
        return game.loops.expand(tables, chance, parents, moves, limit, *children), children

    count, _ = fill(1)
    if count > limit:
        raise NoTree.too_large(game.spec.name)
    return fill(count)[1]
