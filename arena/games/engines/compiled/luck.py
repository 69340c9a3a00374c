"""The luck in a game, as terms whose mean is zero. An estimator takes them off the payoffs."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.lib.recfunctions import repack_fields

from arena.core.distinct import as_bytes, distinct
from arena.core.policy import Turn
from arena.games.engines.compiled.enumeration import list_deals
from arena.games.engines.compiled.game import CompiledGame
from arena.games.tree import NoTree

MAX_DEALS = 2000

Replies = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Given some rows of a turn, and their tables after a move: the next seat's probabilities, or 0."""


class Luck(Protocol):
    """`records` are tables of the game, with their hidden cards."""

    pilot_games: int
    """The most games to play in order to fit the weights of the terms."""

    def of_deal(self, records: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """[games, terms], for tables that were just dealt."""

    def of_move(
        self,
        records: np.ndarray,
        turn: Turn,
        action: np.ndarray,
        surprise: np.ndarray,
        replies: Replies,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """[tables, features] and [tables, seats, terms]. Given the features, a term's mean is 0.

        `surprise` is the one-hot action less its probabilities, or 0 where those are unknown.
        """


class ListedLuck:
    """Of a game with few deals. A move's features are all seats' observations, and the deal."""

    pilot_games = 15_000

    def __init__(self, game: CompiledGame) -> None:
        try:
            deals, chance = list_deals(game, MAX_DEALS)
        except NoTree:
            raise NoTree.because(f"{game.spec.name} has more than {MAX_DEALS:,} deals") from None
        first, inverse = distinct(_bytes(deals), np.zeros((len(deals), 0), bool))
        self._deals, self._chance = _bytes(deals)[first], np.bincount(inverse, chance)
        # Each value of each byte that differs between deals is a feature, so like deals look alike.
        varying = np.flatnonzero(np.ptp(self._deals, axis=0))
        marks = [self._deals[:, [at]] == np.unique(self._deals[:, at]) for at in varying]
        self._marks = np.hstack([np.zeros((len(first), 0), bool), *marks])
        self._seats = game.spec.seats

    def of_deal(self, records: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        both = np.vstack([self._deals, _bytes(records)])
        self._dealt = distinct(both, np.zeros((len(both), 0), bool))[1][len(self._deals) :]
        return (self._dealt[:, None] == np.arange(len(self._deals))) - self._chance

    def of_move(
        self,
        records: np.ndarray,
        turn: Turn,
        action: np.ndarray,
        surprise: np.ndarray,
        replies: Replies,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        seen = turn.tables.observe_all(turn.table).reshape(len(action), -1)
        features = np.hstack([seen, self._marks[self._dealt[turn.table]]])
        return features, surprise[:, None].repeat(self._seats, axis=1)


def _bytes(records: np.ndarray) -> np.ndarray:
    return as_bytes(repack_fields(records))
