"""The rule bot: it plays the move that leaves the least burden of further turns."""

import numpy as np

from arena.games.builtin.doudizhu.moves import CARDS, PASS, RANKS, TWO, count_of, holding, run_of
from arena.games.builtin.doudizhu.observation import HAND, LATEST, LEFT, MOST_HELD, SEATS, cards_at
from arena.games.engines.compiled.rules import Table

# What it costs to be left with a solo, pair or trio of each rank. High ones win the lead back.
_BURDEN = np.array([13, 12.5, 12, 11.5, 11, 10, 9, 8, 7, 5.5, 4, 1.5, -3, -6, -9])
_BOMB, _CHAIN = -13.0, 6.0
_SHORTEST = np.array([0, 5, 3, 2])  # chain, by its width
# The burden that it will take on to beat a move: a partner's, a rival's, or one who is nearly out.
_SLACK = np.array([-6.0, 8.0, 40.0])
_NEARLY_OUT = 4  # cards


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    seat, hand = obs[:SEATS].argmax(), cards_at(obs, HAND)
    step = 2 if cards_at(obs, LATEST) else 1  # from this seat to the one whose move stands
    partner = seat > 0 and (seat + step) % SEATS > 0
    near = not obs[LEFT + (step - 1) * MOST_HELD + _NEARLY_OUT]
    best, least = 0, np.inf
    for at in range(len(legal) if len(legal) > 1 else 0):
        left = hand - CARDS[legal[at]]
        cost = _burden(left) if left else -1000.0
        if legal[at] == PASS:
            cost += _SLACK[0 if partner else 1 + near]
        if cost < least:
            best, least = at, cost
    weights[best] = 1


def _burden(hand: int) -> float:
    """Chains are taken out while that helps, the best one first."""
    spent = 0.0
    while True:
        least, best = _without_chains(hand), 0
        for width in range(1, 4):
            held = holding(hand, width)
            for start in range(TWO):
                for length in range(_SHORTEST[width], TWO - start + 1):
                    run = run_of(start, length)
                    if held & run != run:
                        break
                    cost = _CHAIN + _without_chains(hand - width * run)
                    if cost < least:
                        least, best = cost, width * run
        if not best:
            return spent + least
        hand, spent = hand - best, spent + _CHAIN


def _without_chains(hand: int) -> float:
    """Each trio takes one of the lowest solos or pairs along."""
    trios, total = 0, 0.0
    for rank in range(len(RANKS)):
        trios += count_of(hand, rank) == 3
    for rank in range(len(RANKS)):
        count = count_of(hand, rank)
        if count == 4:
            total += _BOMB
        elif trios and 0 < count < 3 and rank < TWO:
            trios -= 1
        elif count:
            total += _BURDEN[rank] * (count if rank == TWO else 1 if count == 1 else 0.8)
    return total
