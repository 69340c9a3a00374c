"""Improving on a policy where cards are hidden: it plays each move out in the same worlds.

Luck then cancels between the moves. A tree would spread the rollouts over far too many situations.
"""

import numpy as np

from arena.agents.search.evaluators import PolicyRollouts
from arena.agents.search.inference import BATCH_STATES, CANDIDATES, in_batches, likely_worlds
from arena.agents.search.results import SearchResult
from arena.core.ragged import action_at, as_mask
from arena.core.sampling import pick
from arena.core.step import OVER
from arena.core.streams import as_uniforms, hashed
from arena.games.model import Model

_CLEAR_GAIN = 2.0  # standard errors
MAX_SIMULATIONS = 100_000
"""All the worlds of one search are in memory at once."""


def improve(
    model: Model, states: np.ndarray, seeds: np.ndarray, policy: PolicyRollouts, simulations: int
) -> SearchResult:
    """The policy's own choice, unless the best move is clearly better than that one.

    A simulation is one rollout. A result depends on its own seed and state alone.
    """
    shown = _, legal, _ = model.show(states)
    result = SearchResult.blank(len(states), model.spec.legal_width, model.spec.seats)
    chances, counts = policy.probabilities(model.spec, shown), as_mask(legal).sum(axis=1)
    for moves in np.unique(counts).tolist():
        alike, worlds = np.flatnonzero(counts == moves), max(1, simulations // moves)
        batches = -(-len(alike) * worlds * max(moves, CANDIDATES) // BATCH_STATES)
        for rows in np.array_split(alike, min(batches, len(alike))):
            cells = rows[:, None], np.nonzero(legal[rows])[1].reshape(len(rows), moves)
            actions = action_at(legal[rows].repeat(moves, 0), cells[1].ravel()).reshape(-1, moves)
            drawn, effective = likely_worlds(model, policy, states[rows], seeds[rows], worlds)
            returns = _play_out(model, policy, drawn, actions, seeds[rows])
            own = returns[np.arange(len(rows)), :, :, shown[2][rows]]
            result.q[cells], result.simulations[rows] = own.mean(axis=2), moves * worlds
            result.policy[cells] = shares = _shifted(chances[cells], own, effective)
            result.values[rows] = np.einsum("rm,rms->rs", shares, returns.mean(axis=2))
    result.column[:] = pick(result.policy, as_uniforms(hashed(seeds, 1)))
    return result


def _play_out(
    model: Model, policy: PolicyRollouts, worlds: np.ndarray, actions: np.ndarray, seeds: np.ndarray
) -> np.ndarray:
    """[roots, moves, worlds, seats]. All moves in a world meet the same chance."""
    (roots, count), moves = worlds.shape, actions.shape[1]
    states = model.copy(worlds.repeat(moves, axis=0).ravel())
    streams = hashed(seeds[:, None], np.arange(count), 2).repeat(moves, axis=0).ravel()
    returns = model.spec.counted(model.act(states, actions.ravel().repeat(count), streams.copy()))
    for rows in in_batches(np.flatnonzero(model.show(states, observe=False)[2] != OVER)):
        if len(rows):
            returns[rows] += policy(model, states[rows], model.show(states[rows]), streams[rows])[1]
    return returns.reshape(roots, moves, count, -1)


def _shifted(chances: np.ndarray, returns: np.ndarray, effective: np.ndarray) -> np.ndarray:
    """The chances of the moves that are clearly worse go to the best one."""
    rows, best = np.arange(len(returns)), returns.mean(axis=2).argmax(axis=1)
    gains = returns[rows, best][:, None] - returns
    # The first factor is Student's: few worlds say little about their own spread.
    freedom = np.maximum(effective - 1, 1e-9)[:, None]
    needed = _CLEAR_GAIN * (1 + 1.5 / freedom) * gains.std(axis=2) / np.sqrt(freedom)
    is_worse = (gains.mean(axis=2) > needed) & (freedom >= 1)
    kept = chances * ~is_worse
    kept[rows, best] += (chances * is_worse).sum(axis=1)
    return kept
