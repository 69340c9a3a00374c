"""Helpers for the rules of a compiled card game.

A card is a number: `suit * ranks + rank`, where `ranks` counts the cards of a suit and the lowest
has rank 0. A hand is an array with a 1 for each card that it holds.
"""

import numpy as np

from arena.games.engines.compiled.chance import Chance, draw

NO_TRUMP = -1


def names(ranks: str = "23456789TJQKA", suits: str = "cdhs") -> tuple[str, ...]:
    """The name of each card of a deck, by its number.

    Args:
        ranks: A letter for each rank, the lowest first.
        suits: A letter for each suit.

    Example:
        >>> arena.cards.names("JQK", "hs")
        ('Jh', 'Qh', 'Kh', 'Js', 'Qs', 'Ks')
    """
    return tuple(rank + suit for suit in suits for rank in ranks)


def named(hand: np.ndarray, deck: tuple[str, ...]) -> list[str]:
    """The names of the cards in a hand, for a game's `view`.

    Args:
        hand: A 1 for each card that it holds.
        deck: The name of each card, as `names` gives them.

    Example:
        >>> arena.cards.named(np.array([0, 1, 1]), ("Jh", "Qh", "Kh"))
        ['Qh', 'Kh']
    """
    return [deck[card] for card in np.flatnonzero(hand)]


def shuffle(chance: Chance, cards: np.ndarray, count: int = -1) -> None:
    """Shuffle an array of cards in place. All orders are alike.

    Args:
        chance: As the rule was given it.
        cards: Their numbers.
        count: If given, only the first so many are shuffled.

    Example:
        >>> def deal(table, chance):
        ...     table.stock[:] = np.arange(52)
        ...     arena.cards.shuffle(chance, table.stock)
    """
    for place in range((len(cards) if count < 0 else count) - 1, 0, -1):
        other = draw(chance, place + 1)
        cards[place], cards[other] = cards[other], cards[place]


def deal(chance: Chance, hands: np.ndarray, each: int) -> np.ndarray:
    """Deal from a shuffled deck, and give the numbers of the cards that are left, in its order.

    Args:
        chance: As the rule was given it.
        hands: Empty hands, `[seats, cards of the deck]`, which are filled.
        each: The cards for each seat.

    Example:
        >>> def deal(table, chance):
        ...     stock = arena.cards.deal(chance, table.hand, 5)
        ...     table.trump = stock[0] // 13
    """
    seats, size = hands.shape
    if not 0 <= seats * each <= size:
        raise ValueError("the deck has too few cards for these hands")
    deck = np.arange(size)
    shuffle(chance, deck, size)
    for place in range(seats * each):
        hands[place // each, deck[place]] = 1
    return deck[seats * each :]


def follow_suit(hand: np.ndarray, trick: np.ndarray, ranks: int, mask: np.ndarray) -> None:
    """Mark the cards that may be played: those of the suit that was led, or else all.

    Args:
        hand: Of the seat to act.
        trick: The cards that are on the table, in the order of play. Empty if the seat leads.
        ranks: The cards of a suit.
        mask: The legal actions, of which the first are the cards.

    Example:
        >>> mask = np.zeros(6, bool)
        >>> arena.cards.follow_suit(np.array([1, 0, 0, 0, 1, 1]), np.array([3]), 3, mask)
        >>> np.flatnonzero(mask).tolist()
        [4, 5]
    """
    first, end = playable(hand, trick, ranks)
    for card in range(first, end):
        mask[card] = hand[card] != 0


def playable(hand: np.ndarray, trick: np.ndarray, ranks: int) -> tuple[int, int]:
    """The range of the cards that `follow_suit` allows."""
    if len(trick):
        lowest = trick[0] // ranks * ranks
        if hand[lowest : lowest + ranks].any():
            return lowest, lowest + ranks
    return 0, len(hand)


def trick_winner(trick: np.ndarray, ranks: int, trump: int = NO_TRUMP) -> int:
    """The place in the trick of the highest trump, or else of the highest card of the suit led.

    Args:
        trick: Its cards, in the order of play. The leader's has the place 0.
        ranks: The cards of a suit.
        trump: The number of the trump suit, if there is one.

    Example:
        >>> arena.cards.trick_winner(np.array([1, 2, 3]), 3, trump=1)
        2
    """
    best = 0
    for place in range(1, len(trick)):
        suit, to_beat = trick[place] // ranks, trick[best] // ranks
        if trick[place] > trick[best] if suit == to_beat else suit == trump:
            best = place
    return best
