"""The play of the cards. They are numbered as in `arena.cards`."""

from typing import Any

import numpy as np

from arena.games.engines.compiled import cards
from arena.games.engines.compiled.rules import Table

SEATS, RANKS, CARDS = 4, 13, 52
CLUBS, DIAMONDS, HEARTS, SPADES = range(4)
DECK = cards.names(suits="CDHS")
SUIT_BITS = (2**RANKS - 1) << RANKS * np.arange(4)
FIELDS: list[Any] = [
    ("lacks", np.int64, SEATS),  # a bit for each card that a seat's play has shown it not to hold
    ("player", np.int8),
    ("laid", np.int8),  # the cards that have been played
    ("plays", np.int8, CARDS),  # these, in order
    ("by", np.int8, CARDS),  # and the seat that played each
    ("gone", np.int8, CARDS),  # by card
    ("hand", np.int8, (SEATS, CARDS)),
    ("won", np.int8, SEATS),  # tricks
]


def trick_start(table: Table) -> int:
    """The place in `plays` of the lead to the trick that is in play."""
    return table.laid - table.laid % SEATS


def mark_playable(table: Table, avoided: int, action_of: np.ndarray, mask: np.ndarray) -> None:
    """A seat follows suit. If it leads or cannot, it keeps the `avoided` cards while it has others.

    Those have a bit each. `action_of` is by card.
    """
    hand, start = table.hand[table.player], trick_start(table)
    first, end = cards.playable(hand, table.plays[start : table.laid], RANKS)
    has_others = False
    for card in range(first, end if avoided else first):
        has_others |= (hand[card] != 0) & (avoided >> card & 1 == 0)
    for card in range(first, end):
        mask[action_of[card]] = hand[card] > (has_others & avoided >> card)


def play(table: Table, card: int, trump: int, avoided: int) -> None:
    """The winner of a trick leads to the next. `avoided` is as for `mark_playable`."""
    seat, start = table.player, trick_start(table)
    table.hand[seat, card], table.gone[card] = 0, 1
    table.plays[table.laid], table.by[table.laid] = card, seat
    table.laid += 1
    if card // RANKS != table.plays[start] // RANKS:
        table.lacks[seat] |= SUIT_BITS[table.plays[start] // RANKS]
    if avoided >> card & 1:
        table.lacks[seat] |= ~avoided
    table.player = (seat + 1) % SEATS
    if table.laid == start + SEATS:
        place = cards.trick_winner(table.plays[start : table.laid], RANKS, trump)
        table.player = table.by[start + place]
        table.won[table.player] += 1


def take_back_all(table: Table, start: Table) -> None:
    """Give each seat of `start` the cards that it held before the first trick."""
    for seat in range(SEATS):
        for card in range(CARDS):
            start.hand[seat, card] = table.hand[seat, card]
    for at in range(table.laid):
        start.hand[table.by[at], table.plays[at]] = 1


def view(table: Table, seat: int) -> dict[str, Any]:
    return {
        "seat": seat,
        "hand": cards.named(table.hand[seat], DECK),
        "played": [DECK[card] for card in table.plays[: table.laid]],
        "played_by": table.by[: table.laid].tolist(),
        "tricks": table.won.tolist(),
    }
