"""The whole tree of heads-up push or fold, over the 169 starting hands."""

from functools import cache

import numpy as np

from arena.core.code.kernels import code_hash, kernel
from arena.core.step import OVER
from arena.core.storage.cache import cached_array
from arena.games.builtin.holdem.game import Holdem
from arena.games.tree import EMPTY, Tree
from arena.poker.boards import canonical_boards, over_boards, ranked
from arena.poker.ranges import CLASS_OF, COMBO_BITS, COMBOS, ONE_OF_EACH_CLASS

_CLASSES = len(ONE_OF_EACH_CLASS)
_RUN_OUTS = 1_712_304  # five of the other 48 cards


def push_fold_tree(game: Holdem) -> Tree:
    """An ending is a pair of starting hands and a line. Its payoff is the mean over all boards."""
    (tables := game.open(_CLASSES, 0)).deal(np.zeros(_CLASSES, np.int64))
    root = tables.records(np.arange(_CLASSES))
    root["deck"][:, 5:9] = np.tile(COMBOS[ONE_OF_EACH_CLASS], 2)
    pairs, shares = preflop_equities()
    held = np.indices(pairs.shape).reshape(2, -1).T
    states: list[tuple[np.ndarray, ...]] = []
    sequences, payoffs = [], []

    def grow(records: np.ndarray, last: np.ndarray) -> None:
        """`last` is [classes, seats]: each seat's latest sequence if it holds that hand."""
        if (seat := records["player"][0]) == OVER:
            sequences.append(np.take_along_axis(last, held, axis=0))
            payoffs.append(_payoffs(records[0], shares.ravel()))
            return
        obs, legal, player = game.show(records)
        numbers = _CLASSES * len(states) + np.arange(_CLASSES)
        states.append((obs, legal, player, last[:, seat]))
        for action in np.flatnonzero(legal[0]):
            after = np.where(np.arange(2) == seat, numbers[:, None] * legal.shape[1] + action, last)
            grow(game.after(records, np.full(_CLASSES, action)), after)

    grow(root, np.full((_CLASSES, 2), EMPTY))
    obs, legal, player, parent = map(np.concatenate, zip(*states, strict=True))
    chance = np.tile(pairs.ravel() / pairs.sum(), len(payoffs))
    return Tree(
        obs, legal, player, parent, chance, np.vstack(sequences), np.vstack(payoffs), spec=game.spec
    )


def _payoffs(table: np.void, shares: np.ndarray) -> np.ndarray:
    """[pairs, seats], from the first seat's shares at a showdown."""
    paid = table["bought"] - table["stack"] - (table["stake"] - table["stake"].min())
    share = shares if table["live"] == 0b11 else np.full(len(shares), table["live"] & 1)
    return np.outer(share * paid.sum() - paid[0], [1, -1]).astype(float)


@cache
def preflop_equities() -> tuple[np.ndarray, np.ndarray]:
    """[classes, classes]: the ways in which two starting hands meet; and the first's equity."""
    by_class = np.eye(_CLASSES)[CLASS_OF]
    pairs = by_class.T @ (COMBO_BITS[:, None] & COMBO_BITS == 0) @ by_class
    wins = cached_array(f"preflop-wins-{code_hash(_wins)}", _all_wins)
    return pairs, 0.5 + (wins - wins.T) / (2 * _RUN_OUTS * pairs)


def _all_wins() -> np.ndarray:
    boards, copies = canonical_boards(5)
    what = "Computing the equities before the flop, once"
    return np.sum(over_boards(what, len(boards), lambda at: _wins(boards[at], copies[at])), axis=0)


@kernel
def _wins(boards: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """[classes, classes]: the deals in which the first beats the second."""
    wins = np.zeros((_CLASSES, _CLASSES), np.int32)
    beaten = np.zeros((52 + 1, _CLASSES), np.int32)  # with each card, and then in all
    for at in range(len(boards)):
        combos, strengths = ranked(boards[at])
        beaten[:], passed = 0, 0
        for place in range(len(combos)):
            while strengths[passed] < strengths[place]:
                for row in (COMBOS[combos[passed], 0], COMBOS[combos[passed], 1], 52):
                    beaten[row, CLASS_OF[combos[passed]]] += copies[at]
                passed += 1
            combo = combos[place]
            own, every = wins[CLASS_OF[combo]], beaten[52]
            high, low = beaten[COMBOS[combo, 0]], beaten[COMBOS[combo, 1]]
            for rival in range(_CLASSES):
                own[rival] += every[rival] - high[rival] - low[rival]
    return wins
