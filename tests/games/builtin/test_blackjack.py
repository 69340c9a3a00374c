import numpy as np
import pytest

import arena
from arena.games.builtin import blackjack
from arena.games.catalog import find_game

STAND, HIT, DOUBLE, SPLIT = range(4)


def played(cards, *actions, game="blackjack"):
    """The rules as plain Python. The shoe gives the seat's two, the dealer's all, then the rest."""
    shoe, found = (
        iter(" A23456789T".index(card) for card in cards.replace(" ", "")),
        find_game(game),
    )
    tables, rewards = found.blank.copy(), np.zeros(1)
    table = type("Table", (), {name: tables[name][0] for name in tables.dtype.names})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blackjack, "next_card", lambda *_: next(shoe))
        blackjack.deal(table, None)
        for action in actions:
            mask = np.zeros(4, bool)
            blackjack.legal(table, mask)
            assert mask[action] and table.player != arena.OVER
            blackjack.act(table, action, None, rewards)
    assert next(shoe, None) is None
    return table, rewards[0] if table.player == arena.OVER else None


@pytest.mark.parametrize(
    ("cards", "actions", "payoff"),
    [
        ("92 T9 A7A", [HIT, HIT, HIT, STAND], 1),  # 20 against 19
        ("AT 777", [STAND], 1.5),
        ("AT TA", [STAND], 0),
        ("TT AT", [STAND], -1),
        ("T6 T6T T", [HIT], -1),  # both bust
        ("56 T8 9", [DOUBLE], 2),
        ("88 T9 3T T", [SPLIT, DOUBLE, STAND], 1),
        ("AA T9 T 2", [SPLIT], 0),  # one card each, and 21 is no natural
        ("T8 A6", [STAND], 1),
    ],
)
def test_known_hands(cards, actions, payoff):
    assert played(cards, *actions)[1] == payoff


def test_the_dealer_may_hit_a_soft_17():
    assert played("T8 A63", STAND, game="blackjack(hit_soft_17=true)")[1] == -1


def test_the_observation_tells_soft_from_hard_and_hides_the_dealers_hand():
    def observed(cards):
        blackjack.observe(played(cards)[0], 0, obs := np.zeros(blackjack.LENGTH))
        return obs.tolist()

    assert observed("A6 T7") != observed("T7 T7") == observed("T7 T65")


@pytest.mark.parametrize(
    ("game", "edge"),
    [
        ("blackjack", 0.0041),
        pytest.param("blackjack(hit_soft_17=true)", 0.0062, marks=pytest.mark.long),
        pytest.param("blackjack(double_after_split=false)", 0.0055, marks=pytest.mark.long),
    ],
)
def test_basic_strategy_earns_the_published_house_edge(game, edge):
    """The usual figures for six decks. The tolerance is three standard errors."""
    standing = arena.evaluate(game, ["rule"], games=20_000_000).standings[0]
    assert standing.mean == pytest.approx(-edge, abs=0.0008)
