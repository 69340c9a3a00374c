"""Which members of a population PSRO's next responses start from, and whom those meet."""

from typing import Literal

import numpy as np

from arena.tournament.statistics.meta_games import marginals

Selector = Literal["probabilistic", "top_k_probabilities", "uniform", "exhaustive", "rectified"]
SUPPORT = 1e-8
"""The least weight of a member that counts as played."""


def select(
    selector: Selector, weights: np.ndarray, count: int, rng: np.random.Generator
) -> list[int]:
    """Fewer than `count` where there are no more to choose from."""
    played = np.flatnonzero(weights > SUPPORT)
    match selector:
        case "probabilistic":
            chances = weights[played] / weights[played].sum()
            chosen = rng.choice(played, min(count, len(played)), replace=False, p=chances)
        case "top_k_probabilities":
            chosen = np.argsort(-weights, kind="stable")[:count]
        case "uniform":
            chosen = rng.permutation(len(weights))[:count]
        case "exhaustive":
            chosen = np.arange(len(weights))
        case "rectified":  # an average over time gives every member a little weight
            chosen = np.flatnonzero(weights > 0.1 / len(weights))
    return chosen.tolist()


def select_parents(
    selector: Selector, sampling: str, joint: np.ndarray, count: int, rng: np.random.Generator
) -> list[list[int]]:
    """By seat. Under joint sampling, a member of several chosen line-ups counts once."""
    if sampling == "marginal":
        return [select(selector, weights, count, rng) for weights in marginals(joint)]
    chosen = np.unravel_index(select(selector, joint.ravel(), count, rng), joint.shape)
    return [list(dict.fromkeys(members.tolist())) for members in chosen]


def rectified(others: np.ndarray, payoffs: np.ndarray, seat: int, parent: int) -> np.ndarray:
    """Only the line-ups in which the parent earns the seats' mean or more (Balduzzi et al. 2019).

    `others` is a distribution over line-ups whose axis for `seat` has the length 1.
    """
    paid = payoffs.take([parent], axis=seat + 1)
    kept = others * (paid[seat] >= paid.mean(axis=0) - 1e-12)
    return kept / kept.sum() if kept.sum() > SUPPORT else others
