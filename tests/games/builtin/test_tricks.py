"""Hearts and spades: the rule books' cases, the house rules, and fair redeals."""

import itertools
from collections import Counter

import numpy as np
import pytest
from card_games import play, positions, replayed, table_with
from scipy.stats import chisquare

import arena
from arena.games.builtin.tricks.play import DECK
from arena.games.catalog import find_game

CLUBS, DIAMONDS, HEARTS, SPADES = (list(DECK[at : at + 13]) for at in range(0, 52, 13))


def holding(*hands):
    return [[card in hand for card in DECK] for hand in hands]


def hearts(*hands, options=""):
    return table_with(f"hearts(passing='hold'{options})", hand=holding(*hands), player=0)


def to_the_end(table):
    while not table.over:
        table.play(table.legal[0])
    return table.payoffs


def test_no_points_on_the_first_trick_unless_the_hand_has_nothing_else():
    mixed, points = [*HEARTS[:1], *DIAMONDS[:12]], [*HEARTS[1:], "QS"]
    table = hearts(CLUBS, mixed, points, {*SPADES, "AD"} - {"QS"})
    assert table.legal == ["2C"]
    assert play(table, "2C").legal == DIAMONDS[:12]
    assert set(play(table, "2D").legal) == set(points)


def test_a_heart_is_led_once_they_are_broken_or_from_hearts_alone():
    rest = [*CLUBS[2:], "AH", "KH"], DIAMONDS, SPADES
    table = hearts(["2C", "3C", *HEARTS[:11]], *rest)
    assert not any(card[1] == "H" for card in play(table, "2C, AC, 2D, 2S").legal)
    assert "AH" in play(table, "KC, 3D, QS, 3C").legal
    table = hearts(["2C", *CLUBS[2:], "AH"], ["3C", *HEARTS[:12]], DIAMONDS, SPADES)
    assert play(table, "2C, 3C, 2D, 2S").legal == HEARTS[:12]


@pytest.mark.parametrize(
    ("moon", "payoffs"),
    [("add", [26, 0, 0, 0]), ("subtract", [52, 26, 26, 26]), ("never", [0, 26, 26, 26])],
)
def test_shooting_the_moon(moon, payoffs):
    assert to_the_end(hearts(CLUBS, DIAMONDS, HEARTS, SPADES, options=f",moon={moon!r}")) == payoffs


@pytest.mark.parametrize(("passing", "receiver"), [("left", 1), ("across", 2), ("right", 3)])
def test_cards_are_received_only_when_all_have_passed(passing, receiver):
    table = arena.table(f"hearts(passing={passing!r})")
    given = table.legal[:3]
    play(table, ",".join(given))
    for _ in range(9):
        assert not {*given} & {*table.view(receiver)["hand"], *table.view(receiver)["received"]}
        table.play(table.legal[0])
    assert {*given} == {*table.view(receiver)["received"]} < {*table.view(receiver)["hand"]}
    assert table.legal == ["2C"]


@pytest.mark.parametrize(
    ("options", "bids", "scores"),
    [
        ("", "13, nil, nil, nil", [230, 200]),
        ("", "nil, 1, nil, 2", [13 - 100, -30]),  # a failed nil, a made one, and ten bags
        ("", "nil, 1, 4, nil", [40 + 9 - 100, 100 - 10]),  # the nil's tricks make the bid
        ("nil=50,bag=-9,bag_penalty=0", "2, nil, nil, 1", [20 - 99 + 50, 50 - 10]),
        ("nil=0", "nil, nil, 5, nil", [58, 0]),
    ],
)
def test_the_scores_of_spades(options, bids, scores):
    table = table_with(f"spades({options})", hand=holding(SPADES, CLUBS, DIAMONDS, HEARTS))
    assert to_the_end(play(table, bids)) == scores * 2


@pytest.mark.parametrize("breaking", [False, True])
def test_a_played_spade_frees_the_suit_only_under_breaking(breaking):
    hands = CLUBS, [*SPADES[:6], *HEARTS[:7]], DIAMONDS, [*SPADES[6:], *HEARTS[7:]]
    table = table_with(f"spades(breaking={breaking})", hand=holding(*hands))
    assert ("3S" in play(table, "1, 1, 1, 1, 2C, 2S, 2D, AH").legal) == breaking


def test_the_bot_makes_its_own_bid_and_covers_its_partners_nil():
    hand = "AS KS 4S AH 9H 3H AD 8D 2D KC 7C 5C 2C"

    def choice(history):
        chances = arena.ask("spades", "rule", hand, history=history).probabilities
        return max(chances, key=chances.get)

    assert choice("nil, 3") == choice("2, 3") == "bid 4"
    assert choice("nil, 3, 5, 3, 6C, 3C") == "7C"  # over the partner's card, as cheaply as it can
    assert choice("3, 5, 3, nil, 4C") == "KC" != choice("3, 5, 3, 2, 4C")  # the partner is to come


@pytest.mark.parametrize("name", ["hearts(passing='hold')", "spades"])
def test_all_deals_that_fit_are_drawn_equally_often(name):
    """The last six hidden cards, against a list of all deals in which every move was legal."""
    model = find_game(name).model()
    late = (each for each in positions(name, 12, share=1) if each["laid"][0] == 44)
    sizes = []
    for state in next(late)[:, None]:
        others = [seat for seat in range(4) if seat != state["player"][0]]
        hidden, fitting = np.flatnonzero(state["hand"][0, others].any(axis=0)), set()
        for owners in set(itertools.permutations(others * 2)):
            world = state.copy()
            world["hand"][0, others] = 0
            world["hand"][0, owners, hidden] = 1
            fitting.add(world["hand"].tobytes())
        worlds = state.repeat(len(fitting := sorted(fitting)))
        worlds["hand"] = np.frombuffer(b"".join(fitting), np.int8).reshape(-1, 4, 52)
        (starts, history), is_legal = model.retrace(worlds), np.ones(len(worlds), bool)
        for moves in history.T:
            is_legal &= model.show(starts, observe=False)[1][np.arange(len(moves)), moves]
            model.act(starts, moves, np.zeros(len(moves), np.uint64))
        drawn = Counter(hand.tobytes() for hand in model.sample(state, 4000, [0])[0]["hand"])
        assert drawn.keys() == set(itertools.compress(fitting, is_legal))
        assert len(drawn) == 1 or chisquare(list(drawn.values())).pvalue > 1e-4
        replayed(model, *model.retrace(worlds[is_legal]))
        sizes.append(len(drawn))
    assert len({size for size in sizes if 1 < size < 90}) > 1
