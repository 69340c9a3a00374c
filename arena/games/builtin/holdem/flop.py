"""`flop-holdem`: heads-up limit hold'em that ends on the flop (Brown et al. 2019)."""

from dataclasses import replace

import numpy as np

from arena.games.builtin.holdem import betting
from arena.games.builtin.holdem import observation as seen
from arena.games.builtin.holdem.cards import RANKS, TWO_PAIR
from arena.games.builtin.holdem.game import Holdem
from arena.games.builtin.holdem.table import CALL, FIRST_RAISE, FOLD
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets

BLINDS, RAISES = (50, 100), 3
_TEN, _ACE = RANKS.index("T"), RANKS.index("A")


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """Raise with a strong hand, call with a fair one, and never bluff."""
    high, low = obs[seen.HIGH : seen.LOW].argmax(), obs[seen.LOW : seen.SUITED].argmax()
    if obs[seen.ROUND]:
        is_strong, is_fair = obs[seen.POCKET_PAIR] > 0 or low >= _TEN or high == _ACE, True
    else:
        has_two_pairs = obs[seen.CLASS + TWO_PAIR : seen.BEATS_BOARD].any()
        has_top_pair = obs[seen.PAIR_RANK : seen.PAIR_RANK + 2].any()
        is_strong = obs[seen.BEATS_BOARD] > 0 and (has_two_pairs or has_top_pair)
        is_fair = obs[seen.BEATS_BOARD] > 0 or high == _ACE
    if is_strong and legal[FIRST_RAISE]:
        weights[FIRST_RAISE] = 1
    else:
        weights[CALL if is_fair or not legal[FOLD] else FOLD] = 1


class FlopHoldem(Holdem):
    def __init__(self) -> None:
        super().__init__("flop-holdem", 2, 100 * BLINDS[1], BLINDS, 0, (), RAISES)
        self.blank["min_bet"][:, betting.FLOP + 1 :] = betting.NOT_PLAYED
        most = BLINDS[1] * (1 + 2 * RAISES)
        self.spec = replace(self.spec, payoff_range=(-most, most), **presets.flop_holdem(BLINDS[1]))
        self._bots["rule"] = rule
        self.hooks = GameHooks(
            ui="arena.play.ui.holdem:FlopHoldemUI", best_responses="arena.poker.flop:FlopGame"
        )


def flop_holdem() -> FlopHoldem:
    """Flop hold'em: heads-up limit hold'em with two rounds, whose exploitability is exact."""
    return FlopHoldem()
