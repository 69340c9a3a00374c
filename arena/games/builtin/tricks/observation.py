"""What a seat observes of the cards. The other seats are counted on from its own."""

import numpy as np

from arena.games.builtin.card_places import CARD, RANK, SUIT, in_suit
from arena.games.builtin.tricks.play import CARDS, RANKS, SEATS, SUIT_BITS, trick_start
from arena.games.engines.compiled.cards import trick_winner
from arena.games.engines.compiled.rules import Table

LONGEST = 9  # a suit's length is shown up to this
# Where each part starts. The first five have a flag for each card.
HAND, UNSEEN, HIGHEST, LOWEST, BEATS, TRICK = range(0, 6 * CARDS, CARDS)
HELD = TRICK + SEATS * CARDS
OUT = HELD + 4 * (LONGEST + 1)
VOID = OUT + 4 * (LONGEST + 1)
LED = VOID + SEATS * 4
PLACE = LED + 4
WINNING = PLACE + SEATS
WIDTH = WINNING + SEATS


def observe(table: Table, seat: int, trump: int, obs: np.ndarray) -> None:
    for suit in range(4):
        _show_suit(table, seat, suit, obs)
        for step in range(SEATS):
            lacks = table.lacks[(seat + step) % SEATS]
            obs[VOID + 4 * step + suit] = lacks & SUIT_BITS[suit] == SUIT_BITS[suit]
    start = trick_start(table)
    obs[PLACE + table.laid - start] = 1
    if table.laid == start:
        return
    for at in range(start, table.laid):
        obs[TRICK + (table.by[at] - seat) % SEATS * CARDS + table.plays[at]] = 1
    best = start + trick_winner(table.plays[start : table.laid], RANKS, trump)
    obs[LED + table.plays[start] // RANKS] = obs[WINNING + (table.by[best] - seat) % SEATS] = 1
    suit = table.plays[best] // RANKS
    for card in range(table.plays[best] + 1, (suit + 1) * RANKS):
        obs[BEATS + card] = table.hand[seat, card]
    if trump >= 0 and suit != trump:
        for card in range(trump * RANKS, (trump + 1) * RANKS):
            obs[BEATS + card] = table.hand[seat, card]


def _show_suit(table: Table, seat: int, suit: int, obs: np.ndarray) -> None:
    held, unseen, above = 0, 0, suit * RANKS
    for card in range(suit * RANKS, (suit + 1) * RANKS):
        own = table.hand[seat, card]
        is_unseen = 1 - own - table.gone[card]
        obs[HAND + card], obs[UNSEEN + card] = own, is_unseen
        obs[LOWEST + card] = own * (unseen == 0)
        held, unseen, above = held + own, unseen + is_unseen, card if is_unseen else above
    for card in range(above, (suit + 1) * RANKS):
        obs[HIGHEST + card] = table.hand[seat, card]
    obs[HELD + suit * (LONGEST + 1) + min(held, LONGEST)] = 1
    obs[OUT + suit * (LONGEST + 1) + min(unseen, LONGEST)] = 1


def card_inputs(*parts: int) -> np.ndarray:
    """[cards, inputs]: the places that say something about each card, with its flag in `parts`."""
    others = [by for by in range(1 - RANKS, RANKS) if by]
    columns = [part + CARD for part in (HIGHEST, LOWEST, BEATS, *parts)]
    columns += [*in_suit(HAND, others), *in_suit(UNSEEN, others), LED + SUIT]
    columns += [part + (LONGEST + 1) * SUIT + n for part in (HELD, OUT) for n in range(5)]
    columns += [VOID + 4 * step + SUIT for step in range(1, SEATS)]
    return np.stack(columns, axis=1)


def card_features() -> np.ndarray:
    """[cards, features]: its suit, and a flag for each rank up to its own."""
    return np.hstack([SUIT[:, None] == np.arange(4), RANK[:, None] >= np.arange(RANKS)])


def count(obs: np.ndarray, part: int, first: int, end: int) -> int:
    """For a bot: the flags of a part that are set, among the cards from `first` to before `end`."""
    found = 0
    for card in range(first, end):
        found += int(obs[part + card])
    return found


def length(obs: np.ndarray, part: int, suit: int) -> int:
    return count(obs, part, suit * RANKS, (suit + 1) * RANKS)


def flagged(obs: np.ndarray, part: int, size: int) -> int:
    """The place of the first flag that is set in a part, or -1."""
    for at in range(size):
        if obs[part + at]:
            return at
    return -1
