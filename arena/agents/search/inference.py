"""Drawing the hidden cards as the other seats' moves suggest them."""

import numpy as np

from arena.agents.search.evaluators import PolicyRollouts
from arena.core.ragged import as_mask, column_of
from arena.core.streams import as_uniforms, hashed
from arena.games.model import Model

CANDIDATES = 6
"""That are drawn for each world which is kept."""
BATCH_STATES = 16_384
_TREMBLE = 0.05  # the share of random moves that a seat is taken to make
_LEAST_SPREAD = 0.5  # of the weights: their effective number, over that of the worlds
_POWERS = 0.8 ** np.arange(25)


def likely_worlds(
    model: Model, policy: PolicyRollouts, states: np.ndarray, seeds: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """`[states, count]` worlds, by importance resampling; and the effective number for each state.

    That is lower where a world comes twice. If the model cannot retrace, all worlds are alike.
    """
    if not model.retraces:
        return model.sample(states, count, seeds), np.full(len(states), count)
    candidates = model.sample(states, CANDIDATES * count, seeds)
    parts = [log_likelihoods(model, policy, part) for part in in_batches(candidates.ravel())]
    evidence = np.concatenate(parts).reshape(candidates.shape)
    bounds = _tempered(evidence, _LEAST_SPREAD * count).cumsum(axis=1)
    # Systematic resampling: the worlds are at even steps through the weights.
    bounds = bounds / bounds[:, -1:] * count + 0.999 * as_uniforms(hashed(seeds))[:, None]
    copies = np.diff(bounds.astype(np.int64), axis=1, prepend=0)
    worlds = candidates.ravel().repeat(copies.ravel()).reshape(len(states), count)
    return worlds, count**2 / (copies**2).sum(axis=1)


def in_batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, -(-len(rows) // BATCH_STATES) or 1)


def log_likelihoods(model: Model, policy: PolicyRollouts, worlds: np.ndarray) -> np.ndarray:
    """For each: that the policy would have made the moves of all seats but the one to act."""
    asking, totals = model.show(worlds, observe=False)[2], np.zeros(len(worlds))
    states, history = model.retrace(worlds)
    rows = np.arange(len(worlds))
    for moves in history.T:
        if not (going := moves[rows] >= 0).all():
            states, rows = states[going], rows[going]
        obs, legal, player = model.show(states)
        others = np.flatnonzero(player != asking[rows])
        if len(others):
            legal, made = legal[others], moves[rows[others]]
            chances = policy.probabilities(model.spec, (obs[others], legal, player[others]))
            chance = chances[np.arange(len(others)), column_of(legal, made)]
            chance += _TREMBLE * (1 / as_mask(legal).sum(axis=1) - chance)
            totals[rows[others]] += np.log(chance)
        model.act(states, moves[rows], np.zeros(len(rows), np.uint64))
    return totals


def _tempered(evidence: np.ndarray, least: float) -> np.ndarray:
    """The likelihoods to the highest power that leaves so many effective ones in their row.

    Late in a game, a single world would otherwise have nearly all the weight.
    """
    weights, evidence = np.ones(evidence.shape), evidence - evidence.max(axis=1, keepdims=True)
    for power in _POWERS[::-1]:
        raised = np.exp(power * evidence)
        is_spread = raised.sum(axis=1) ** 2 >= least * (raised**2).sum(axis=1)
        weights[is_spread] = raised[is_spread]
    return weights
