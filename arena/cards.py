"""A toolkit for compiled card games: shuffle, deal, follow suit, a trick's winner, card names.

A card is a number: `suit * ranks + rank`, where `ranks` counts the cards of a suit and the lowest
has rank 0. A hand is an array with a 1 for each card that it holds.
"""

from arena.games.engines.compiled.cards import (
    deal,
    follow_suit,
    named,
    names,
    shuffle,
    trick_winner,
)

__all__ = ["deal", "follow_suit", "named", "names", "shuffle", "trick_winner"]
