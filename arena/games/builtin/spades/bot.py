"""The bot `rule`. It bids its likely tricks, wins cheaply, and covers its partner's nil."""

import numpy as np

from arena.games.builtin.spades.observation import BIDDING, COUNTS, NEEDED, NIL, SURPLUS
from arena.games.builtin.tricks.observation import (
    BEATS,
    HAND,
    HIGHEST,
    LED,
    PLACE,
    TRICK,
    UNSEEN,
    VOID,
    WINNING,
    count,
    flagged,
    length,
)
from arena.games.builtin.tricks.play import CARDS, RANKS, SEATS, SPADES
from arena.games.engines.compiled.rules import Table

_LEFT, _PARTNER, _RIGHT = 1, 2, 3
_QUEEN, _KING, _ACE = range(RANKS - 3, RANKS)


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    best, most = 0, -np.inf
    bid = _bid(obs, blank.nil > 0) if obs[BIDDING] else 0
    for action in range(len(legal)):
        if legal[action]:
            score = -1.0 * abs(action - CARDS - bid) if obs[BIDDING] else _score(obs, action)
            if score > most:
                best, most = action, score
    weights[best] = 1


def _bid(obs: np.ndarray, has_nil: bool) -> int:
    trumps, tricks, is_low = length(obs, HAND, SPADES), 0.0, True
    spare = max(0, min(trumps, 3) - count(obs, HAND, SPADES * RANKS + _QUEEN, CARDS))
    for suit in range(4):
        lowest, held = HAND + suit * RANKS, length(obs, HAND, suit)
        share = 1.0 if suit == SPADES else 0.9 if held <= 4 else 0.6
        tricks += share * obs[lowest + _ACE] + 0.85 * share * obs[lowest + _KING] * (held >= 2)
        tricks += (0.8 if suit == SPADES else 0.3 * share) * obs[lowest + _QUEEN] * (held >= 3)
        ruffs = 0 if suit == SPADES else min(spare, max(0, 2 - held))
        tricks, spare = tricks + 0.7 * ruffs, spare - ruffs
        for place in range(min(held, 3)):  # its lowest three must be able to duck
            is_low &= count(obs, HAND, suit * RANKS, suit * RANKS + 5 + 2 * place) > place
    if has_nil and is_low and trumps <= 3 and not obs[NIL + _PARTNER]:
        return 0
    return max(1, int(tricks + 0.9 * max(0, trumps - 3) + 0.45))


def _score(obs: np.ndarray, card: int) -> float:
    """How much it wants to play this card."""
    height, leads = card % RANKS + RANKS * (card // RANKS == SPADES), obs[PLACE]
    wins, winner = obs[BEATS + card], flagged(obs, WINNING, SEATS)
    if obs[NIL]:
        return _ducking(obs, card, height)
    if obs[NIL + _PARTNER] and flagged(obs, TRICK + _PARTNER * CARDS, CARDS) < 0:
        is_trumping = not leads and card // RANKS != flagged(obs, LED, 4)
        if leads:
            return card % RANKS + 20.0 * (obs[HIGHEST + card] + _is_void(obs, _PARTNER, card))
        return 50.0 + (-height if is_trumping else height) if wins else -1.0 * height
    if obs[NIL + _PARTNER] and winner == _PARTNER:
        return 50.0 * wins - height
    is_made = flagged(obs, NEEDED, SURPLUS + COUNTS) <= SURPLUS
    if (winner > 0 and obs[NIL + winner]) or (is_made and (obs[NIL + _LEFT] or obs[NIL + _RIGHT])):
        return _ducking(obs, card, height)
    return _leading(obs, card) if leads else _following(obs, card, height)


def _is_void(obs: np.ndarray, step: int, card: int) -> bool:
    return obs[VOID + 4 * step + card // RANKS] != 0


def _ducking(obs: np.ndarray, card: int, height: int) -> float:
    if obs[PLACE]:
        return -1.0 * count(obs, UNSEEN, card - card % RANKS, card) - 0.01 * height
    if not obs[BEATS + card]:
        return 50.0 + height
    return 1.0 * height if obs[PLACE + SEATS - 1] else -1.0 * height


def _leading(obs: np.ndarray, card: int) -> float:
    """A sure winner; or else a low card that the partner can trump, or of a short suit."""
    suit = card // RANKS
    gets_trumped = suit != SPADES and (_is_void(obs, _LEFT, card) or _is_void(obs, _RIGHT, card))
    if obs[HIGHEST + card] and not gets_trumped:
        return 50.0 + length(obs, UNSEEN, suit)
    score = 10.0 * _is_void(obs, _PARTNER, card) - 8 * gets_trumped - 10 * (suit == SPADES)
    return score - length(obs, HAND, suit) - 0.5 * (card % RANKS)


def _following(obs: np.ndarray, card: int, height: int) -> float:
    """Second hand low, third hand high, and the last wins as cheaply as it can."""
    led, is_last = flagged(obs, LED, 4), obs[PLACE + SEATS - 1]
    cheap = -1.0 * height - 10 * obs[HIGHEST + card]
    if not obs[BEATS + card]:
        return cheap
    if obs[WINNING + _PARTNER]:
        partners = flagged(obs, TRICK + _PARTNER * CARDS, CARDS)
        if is_last or not count(obs, UNSEEN, partners, (partners // RANKS + 1) * RANKS):
            return cheap
    if is_last or card // RANKS != led or obs[HIGHEST + card]:
        return 60.0 - height
    return 20.0 + card % RANKS if obs[PLACE + 2] else cheap
