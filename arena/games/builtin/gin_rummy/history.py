"""The deal of a hand, the way back to it, and other deals that would have looked the same."""

from typing import Any

import numpy as np

from arena.games.builtin.bitboards import lowest_cell
from arena.games.builtin.gin_rummy.melds import CARDS, MELDS
from arena.games.builtin.gin_rummy.table import DRAW_STOCK, HELD, MELD, SEATS
from arena.games.engines.compiled.cards import shuffle
from arena.games.engines.compiled.chance import Chance, draw
from arena.games.engines.compiled.rules import Table

_UPCARD = SEATS * HELD  # its place in the deck


def deal(table: Table, chance: Chance) -> None:
    for card in range(CARDS):
        table.deck[card] = card
    shuffle(chance, table.deck, CARDS)
    begin(table)


def begin(table: Table) -> None:
    for place in range(_UPCARD):
        table.hand[place // HELD] |= 1 << np.int64(table.deck[place])
    table.upcard, table.dealt = table.deck[_UPCARD], _UPCARD + 1


def retrace(table: Table, start: Table, moves: np.ndarray) -> int:
    for place in range(CARDS):
        start.deck[place] = table.deck[place]
    begin(start)
    for at in range(table.moves):
        moves[at] = table.history[at]
    return table.moves


def resample(table: Table, seat: int, chance: Chance) -> None:
    """Each card that the rival has shown is put at a place in the deck that it had drawn by then.

    The unseen cards fill its other places, and the stock.
    """
    rival, dealt = 1 - seat, _UPCARD + 1
    places, count = np.zeros(CARDS, np.int64), HELD  # the rival's, whose cards are still unknown
    seen: Any = 1 << np.int64(table.deck[_UPCARD])
    for at in range(HELD):
        places[at] = rival * HELD + at
        seen |= 1 << np.int64(table.deck[seat * HELD + at])
    for at in range(table.moves + 1):
        action, is_rivals = np.int64(table.history[at]), table.movers[at] == rival
        shown: Any = 0
        if at == table.moves:  # a knocker's deadwood lies open
            shown = table.known[rival]
        elif action == DRAW_STOCK:
            places[count], count = dealt, count + is_rivals
            seen |= 0 if is_rivals else 1 << np.int64(table.deck[dealt])
            dealt += 1
        elif is_rivals:
            shown = 1 << action if action < CARDS else MELDS[action - MELD] if action >= MELD else 0
        shown, seen = shown & ~seen, seen | shown
        while shown:
            chosen, count = draw(chance, count), count - 1
            table.deck[places[chosen]], places[chosen] = lowest_cell(shown), places[count]
            shown &= shown - 1
    unseen, total = np.zeros(CARDS, np.int64), 0
    for card in range(CARDS):
        unseen[total], total = card, total + (~seen >> card & 1)
    shuffle(chance, unseen, total)
    table.hand[rival] = table.known[rival]
    for at in range(count):
        table.deck[places[at]] = unseen[at]
        table.hand[rival] |= 1 << unseen[at]
    for at in range(count, total):
        table.deck[dealt + at - count] = unseen[at]
