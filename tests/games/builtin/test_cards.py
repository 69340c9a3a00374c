from itertools import chain, combinations

import numpy as np
from numba import njit
from pokerkit import StandardHighHand

from arena.games.builtin.holdem.bots import equity
from arena.games.builtin.holdem.cards import BITS, CLASS_SHIFT, NAMES, bit_of, class_of, strength


def hand(text):
    return sum(bit_of(NAMES.index(name)) for name in text.split())


@njit
def strengths(hands):
    return np.array([strength(each) for each in hands])


def test_all_five_card_hands_fall_into_the_known_classes():
    cards = np.fromiter(chain.from_iterable(combinations(range(52), 5)), np.int8).reshape(-1, 5)
    values = strengths(BITS[cards].sum(axis=1))
    known = [1_302_540, 1_098_240, 123_552, 54_912, 10_200, 5108, 3744, 624, 40]
    assert np.bincount(values >> CLASS_SHIFT).tolist() == known
    assert len(np.unique(values)) == 7462


def test_seven_card_hands_rank_as_in_pokerkit():
    rng = np.random.default_rng(0)
    short, two_suits = [*range(16), *range(48, 52)], [c for c in range(52) if c % 4 < 2]
    hands = [rng.choice(deck, 7, replace=False) for deck in (52, short, two_suits) * 700]
    spelled = ("".join(NAMES[card] for card in cards) for cards in hands)
    theirs = [StandardHighHand.from_game(cards).entry.index for cards in spelled]
    ours = strengths(BITS[np.array(hands)].sum(axis=1))
    assert len(set(ours >> CLASS_SHIFT)) == 9
    assert [class_of(int(BITS[cards].sum())) for cards in hands] == (ours >> CLASS_SHIFT).tolist()
    assert (
        np.unique(ours, return_inverse=True)[1] == np.unique(theirs, return_inverse=True)[1]
    ).all()


def test_the_wheel_is_the_lowest_straight():
    rising = ["As Ad Ac 3h 4d", "As 2d 3c 4h 5d", "2d 3c 4h 5d 6s"]
    values = [strength(hand(cards)) for cards in rising]
    assert values == sorted(set(values))


def test_equity_is_near_the_known_figures():
    """Aces win 85% against a random hand, and three-deuce offsuit 32%."""
    assert abs(equity(hand("As Ah"), 0) - 0.852) < 0.05
    assert abs(equity(hand("3s 2h"), 0) - 0.323) < 0.06
    assert equity(hand("As Ks"), hand("Qs Js Ts")) == 1
