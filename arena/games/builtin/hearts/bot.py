"""The bot `rule`. It passes its dangers, ducks, and drives the queen out. It never shoots."""

import numpy as np

from arena.games.builtin.hearts.cards import CARD_OF, PASSED, QUEEN
from arena.games.builtin.hearts.observation import AT_STAKE, TO_PASS
from arena.games.builtin.tricks.observation import (
    BEATS,
    HAND,
    LED,
    PLACE,
    UNSEEN,
    VOID,
    count,
    flagged,
    length,
)
from arena.games.builtin.tricks.play import CARDS, HEARTS, RANKS, SEATS, SPADES
from arena.games.engines.compiled.rules import Table


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    best, most, led = 0, -np.inf, flagged(obs, LED, 4)
    for action in range(CARDS):
        if legal[action]:
            card = CARD_OF[action]
            if obs[TO_PASS + PASSED - 1]:
                score = _passing(obs, card)
            elif led < 0:
                score = _leading(obs, card)
            else:
                score = _following(obs, card) if card // RANKS == led else _discarding(obs, card)
            if score > most:
                best, most = action, score
    weights[best] = 1


def _passing(obs: np.ndarray, card: int) -> float:
    """Low spades stay, since they guard the high ones."""
    suit, rank = divmod(card, RANKS)
    if suit == SPADES:
        is_exposed = card >= QUEEN and count(obs, HAND, SPADES * RANKS, QUEEN) < 4
        return 30.0 + (card == QUEEN) if is_exposed else -1.0
    guards = count(obs, HAND, suit * RANKS, suit * RANKS + 3)
    return rank + 1.5 * (suit == HEARTS) + 3.0 * (length(obs, HAND, suit) <= 2) - 1.5 * guards


def _leading(obs: np.ndarray, card: int) -> float:
    """The card that is least likely to win the trick."""
    suit = card // RANKS
    unseen, lower = length(obs, UNSEEN, suit), count(obs, UNSEEN, suit * RANKS, card)
    score = -10.0 * (lower / unseen if unseen else 2.0) - 0.3 * length(obs, HAND, suit)
    for step in range(1, SEATS):
        score -= 3.0 * obs[VOID + 4 * step + suit] * (lower > 0)
    if suit == SPADES and (obs[UNSEEN + QUEEN] or obs[HAND + QUEEN]):
        is_safe = not count(obs, HAND, QUEEN, CARDS)
        return 5.0 + card % RANKS if is_safe else score - 8 - 30 * (card >= QUEEN)
    return score


def _following(obs: np.ndarray, card: int) -> float:
    """The highest card that loses. A trick that costs nothing is a chance to shed a high one."""
    rank, is_last = card % RANKS, obs[PLACE + SEATS - 1]
    if not obs[BEATS + card]:
        return 20.0 + rank + 50 * (card == QUEEN)
    if card == QUEEN:
        return -50.0
    is_first_trick = count(obs, HAND, 0, CARDS) == RANKS
    if is_first_trick or (is_last and flagged(obs, AT_STAKE, SEATS) < 0):
        return 20.0 + rank
    return 1.0 * rank if is_last else -1.0 * rank


def _discarding(obs: np.ndarray, card: int) -> float:
    suit, rank = divmod(card, RANKS)
    if card == QUEEN or (card > QUEEN and obs[UNSEEN + QUEEN]):
        return 40.0 + (card == QUEEN)
    if suit == SPADES and obs[HAND + QUEEN]:
        return -1.0
    return rank + 3.0 * (suit == HEARTS) - 0.5 * length(obs, HAND, suit)
