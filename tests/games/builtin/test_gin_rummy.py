"""Gin rummy: deadwood against brute force, and the rule books' cases."""

import itertools
from functools import cache

import numpy as np
import pytest
from card_games import play, table_with

import arena
from arena.games.builtin.gin_rummy import melds
from arena.games.builtin.gin_rummy.melds import DECK


def bits(cards):
    return sum(1 << DECK.index(card) for card in cards.upper().split())


def is_meld(cards):
    suits, ranks = zip(*(divmod(card, 13) for card in cards), strict=True)
    return len(set(ranks)) == 1 or (len(set(suits)) == 1 and ranks[-1] - ranks[0] == len(ranks) - 1)


@cache
def brute_force(hand):
    """The lowest card is deadwood, or in one of all possible melds."""
    if not hand:
        return 0
    first, rest = hand[0], hand[1:]
    least = min(10, first % 13 + 1) + brute_force(rest)
    near = [card for card in rest if card % 13 == first % 13 or card // 13 == first // 13]
    for size in range(2, len(near) + 1):
        for others in itertools.combinations(near, size):
            if is_meld((first, *others)):
                least = min(least, brute_force(tuple(c for c in rest if c not in others)))
    return least


def gin(first, second, upcard, stock="", options=""):
    cards = f"{first} {second} {upcard} {stock}".upper().split()
    deck = [DECK.index(card) for card in (*cards, *(card for card in DECK if card not in cards))]
    fields = {"deck": deck, "hand": [bits(first), bits(second)], "upcard": deck[20]}
    return table_with(f"gin-rummy({options})", **fields)


def test_deadwood_agrees_with_brute_force():
    rng = np.random.default_rng(0)
    for ranks, size, _ in itertools.product((3, 4, 5, 7, 13), (10, 11), range(120)):
        lowest = rng.integers(14 - ranks)
        deck = [card for card in range(52) if lowest <= card % 13 < lowest + ranks]
        hand = tuple(sorted(rng.choice(deck, size, replace=False).tolist()))
        assert melds.deadwood(sum(1 << card for card in hand)) == brute_force(hand), hand


@pytest.mark.parametrize(
    ("hand", "deadwood"),
    [
        ("7s 8s 9s 7h 7d 2c 3c 4c Kh Ad", 25),  # no card is in two melds
        ("Qs Ks Ac 2c Qh Kh Ah 5d 7d 9d", 65),  # no run turns a corner, or goes into the next suit
        ("As 2s 3s 4s 5s 6s 7s 8s 9s Ts", 0),
    ],
)
def test_deadwood_in_a_view(hand, deadwood):
    view = gin(hand, "Jc Jd Jh Tc Td 9c 8c 6c 6d 6h", "Kd").view(0)
    assert view["deadwood"] == deadwood


KNOCKER, DEFENDER = "6h 7h 8h 2s 2c 2d Js Jc Ah Kd", "5h 4h 9s 9c 9d Qs Qc Qd 3s Ac"


def knocked(options=""):
    table = gin(KNOCKER, DEFENDER, "Jd", options=options)
    return play(table, "take, knock, KD, 6h 7h 8h, 2s 2c 2d, Js Jc Jd, pass")


def test_a_card_is_laid_off_on_one_that_was_laid_off():
    table = knocked()
    assert table.legal == ["5H", "pass"]
    assert play(table, "5h").legal == ["4H", "pass"]
    assert play(table, "4h, pass, 9s 9c 9d, Qs Qc Qd, pass").payoffs == [3, -3]


@pytest.mark.parametrize("strict", [False, True])
def test_a_third_lay_off_in_a_row_needs_strict_and_an_unlaid_meld_is_deadwood(strict):
    table = gin(KNOCKER, DEFENDER.replace("3s", "3h"), "Jd", options=f"strict={strict}")
    play(table, "take J♦, knock, KD, 6h 7h 8h, 2s 2c 2d, Js Jc Jd, pass, 5h, 4h")
    assert ("3H" in table.legal) == strict
    shown = play(table, "pass, 9s 9c 9d, pass").view(0)["shown"]
    assert [each["deadwood"] for each in shown] == [1, 34] and table.payoffs == [33, -33]


def test_the_defenders_hand_stays_hidden_until_the_end():
    table = gin(KNOCKER, DEFENDER, "Jd")
    play(table, "take, knock, KD, 6h 7h 8h, 2s 2c 2d, Js Jc Jd")
    worlds = table._table.turn().sample_states(500, np.zeros(1, int))[0]
    for card in DEFENDER.split():
        assert 0.15 < (worlds["hand"][:, 1] & bits(card) > 0).mean() < 0.35
    seen = str(play(table, "pass, 5h").view(0))
    assert [card for card in DEFENDER.upper().split() if card in seen] == ["5H"]


@pytest.mark.parametrize(
    ("options", "last", "payoff"),
    [("", "4s", 1), ("", "3s", 0), ("strict=true", "3s", -25), ("undercut_bonus=10", "As", -12)],
)
def test_an_undercut(options, last, payoff):
    first, second = "6h 7h 8h 2s 2c 2d Js Jc 3h Kd", f"9s 9c 9d Qs Qc Qd 5s 5c 5d {last}"
    table = gin(first, second, "Jd", options=options)
    play(table, "take, knock, KD, 6h 7h 8h, 2s 2c 2d, Js Jc Jd, pass")
    assert play(table, "pass, 9s 9c 9d, Qs Qc Qd, 5s 5c 5d, pass").payoffs[0] == payoff


def test_nothing_is_laid_off_on_gin():
    table = gin("6h 7h 8h 2s 2c 2d 2h Js Jc Kd", DEFENDER, "Jd", options="gin_bonus=20")
    play(table, "take, knock, KD, 6h 7h 8h, 2s 2c 2d 2h, Js Jc Jd, pass")
    assert "5H" not in table.legal
    assert play(table, "9s 9c 9d, Qs Qc Qd, pass").payoffs[0] == 13 + 20


@pytest.mark.parametrize("strict", [False, True])
def test_strict_offers_the_knock_that_openspiel_misses_and_keeps_a_taken_upcard(strict):
    """The two sets leave 16, and 12 after a discard. Two runs leave 16 too, but then 10."""
    first, second = "2c 3s 3c 4s 4d 5s 5d 5h 6s 6d", "As Ac Ad Ks Kc 9d 8h Js Qc Td"
    table = play(gin(first, second, "6h", options=f"strict={strict}"), "take")
    assert ("knock" in table.legal, "6H" in table.legal) == (strict, not strict)


def test_a_hand_is_void_if_both_seats_give_the_upcard_back():
    table = play(gin(KNOCKER, DEFENDER, "Th"), "take, Th, take")
    assert not table.over and play(table, "Th").payoffs == [0, 0] and table.over
    with pytest.raises(arena.ArenaError, match="knock"):
        arena.make("gin-rummy(knock=11)")
