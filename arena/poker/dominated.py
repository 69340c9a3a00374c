"""Counting moves that are wrong whatever the rival holds, on the river of heads-up hold'em.

Few deals allow one, so it looks through many, and plays only those.
"""

from collections.abc import Iterator

import numpy as np

from arena.core.code.kernels import kernel
from arena.core.policy import Policy
from arena.core.sampling import normalise_rows
from arena.core.streams import EVALUATION_DEALS
from arena.envs.env import make
from arena.games.builtin.holdem import observation as seen
from arena.games.builtin.holdem.betting import RIVER
from arena.games.builtin.holdem.cards import strength
from arena.games.builtin.holdem.game import Holdem
from arena.games.builtin.holdem.table import CALL, FIRST_RAISE, FOLD
from arena.poker.odds import holdings
from arena.poker.ranges import COMBO_BITS

NUTS, SURE_SPLIT, HOPELESS, ORDINARY = range(4)
MOVES = {
    NUTS: ("folding the nuts", FOLD),
    SURE_SPLIT: ("folding a sure split", FOLD),
    HOPELESS: ("calling with a hand that can neither win nor tie", CALL),
}
_DEALS_A_GAME, _DEALS_AT_ONCE, _TABLES = 200, 20_000, 1024
_EARLY_RAISES = 0.2
_SCATTERED = COMBO_BITS[
    np.arange(len(COMBO_BITS)) * 499 % len(COMBO_BITS)
]  # each once: 499 is prime
_MOST_DEALS = 20_000_000


class RiverBettor(Policy):
    """It never folds. It seldom raises before the river, and there always, by any size."""

    name = "a rival who bets the river"

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        weights, late = legal.astype(float), obs[:, [seen.ROUND + RIVER]] > 0
        weights[:, FIRST_RAISE:] *= np.where(late, 1, _EARLY_RAISES / legal.shape[1])
        weights[:, FOLD], weights[:, CALL] = 0, ~(late[:, 0] & legal[:, FIRST_RAISE:].any(axis=1))
        return normalise_rows(weights, legal)


def count_dominated(
    game: Holdem, agent: Policy, games: int, seed: int
) -> Iterator[tuple[str, int, int]]:
    """Each move's name, the agent's chances to make it, and how often it did."""
    deals = EVALUATION_DEALS + np.arange(min(games * _DEALS_A_GAME, _MOST_DEALS))
    kinds = np.vstack(
        [
            _kinds_in(game, part, seed)
            for part in np.split(deals, range(_DEALS_AT_ONCE, len(deals), _DEALS_AT_ONCE))
        ]
    )
    with make(game, _TABLES, seed=seed) as env:
        for kind, (name, move) in MOVES.items():
            chances = made = 0
            for seat in range(2):
                if len(own := deals[kinds[:, seat] == kind][: games // 2]):
                    rows = env.run([agent, RiverBettor()][:: 1 - 2 * seat], own)[0][seat]
                    facing = (rows.obs[:, seen.ROUND + RIVER] > 0) & rows.legal[:, FOLD]
                    chances += int(facing.sum())
                    made += int((rows.action[facing] == move).sum())
            yield name, chances, made


def _kinds_in(game: Holdem, deals: np.ndarray, seed: int) -> np.ndarray:
    """[deals, seats]"""
    (tables := game.open(len(deals), seed)).deal(deals)
    holes, boards = holdings(tables.records(np.arange(len(deals))), 2, np.full(len(deals), RIVER))
    return kinds_of(holes.ravel(), boards.repeat(2)).reshape(holes.shape)


@kernel
def kinds_of(holes: np.ndarray, boards: np.ndarray) -> np.ndarray:
    """Of hands on the river, by all that a rival could hold."""
    kinds = np.empty(len(holes), np.int8)
    for at in range(len(holes)):
        known = holes[at] | boards[at]
        own, wins, ties, loses = strength(known), False, False, False
        for rival in _SCATTERED:  # in no order of rank, so that an ordinary hand soon shows itself
            if not rival & known:
                theirs = strength(rival | boards[at])
                wins, ties, loses = (
                    wins or own > theirs,
                    ties or own == theirs,
                    loses or own < theirs,
                )
                if loses and (wins or ties):
                    break
        if loses:
            kinds[at] = ORDINARY if wins or ties else HOPELESS
        else:
            kinds[at] = NUTS if wins else SURE_SPLIT
    return kinds
