"""The bot `rule`. It takes an upcard that melds, keeps live pairs at first, and knocks at once."""

import numpy as np

from arena.games.builtin.gin_rummy.melds import CARDS, VALUES
from arena.games.builtin.gin_rummy.observation import (
    BEST,
    MAY_KNOCK,
    MELDED,
    ONE_OUT,
    PHASE,
    STOCK,
    TWO_OUTS,
    WANTED,
)
from arena.games.builtin.gin_rummy.table import DISCARD, DRAW_STOCK, DRAW_UPCARD, KNOCK, PASS
from arena.games.engines.compiled.rules import Table

_EARLY = 7  # steps of the stock, of two cards each


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    best, most = 0, -np.inf
    for action in range(len(legal)):
        if legal[action] and _score(obs, action) > most:
            best, most = action, _score(obs, action)
    weights[best] = 1


def _score(obs: np.ndarray, action: int) -> float:
    if action == KNOCK:
        return 99.0
    if action == DRAW_UPCARD:
        return 1.0 * (obs[BEST + action] | obs[MAY_KNOCK])
    if action in (DRAW_STOCK, PASS):
        return 0.5
    if action >= CARDS or not obs[PHASE + DISCARD]:
        return 1.0 * obs[BEST + action]
    prospects = (2.0 * obs[ONE_OUT + action] + 2.0 * obs[TWO_OUTS + action]) * obs[STOCK + _EARLY]
    return VALUES[action] - prospects - 4.0 * obs[WANTED + action] - 50.0 * obs[MELDED + action]
