"""The toolkit for card games, and the Oh Hell that is written with it."""

import itertools
import random
import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pyspiel
import pytest

import arena
from arena import cards
from arena.games.engines.compiled.chance import CHANCE

EXAMPLE = Path(__file__).parents[2] / "examples" / "oh_hell.py"


def chance():
    return np.zeros(1, CHANCE).view(np.recarray)[0]


def test_legal_cards_and_winners_are_those_of_openspiels_oh_hell():
    game = pyspiel.load_game("oh_hell(players=4,num_tricks_fixed=9)")
    rng = random.Random(0)

    def ours(card):
        return card % 4 * 13 + card // 4

    for _ in range(20):
        state, hands = game.new_initial_state(), np.zeros((4, 52), np.int8)
        while state.is_chance_node() or state.legal_actions()[0] >= 52:
            state.apply_action(rng.choice(state.legal_actions()))
        dealt = state.history()[2:39]
        for place, card in enumerate(dealt[:-1]):
            hands[place % 4, ours(card)] = 1
        for _ in range(8):
            leader, trick = state.current_player(), []
            for _ in range(4):
                hand, mask = hands[state.current_player()], np.zeros(52, bool)
                cards.follow_suit(hand, np.array(trick, np.int8), 13, mask)
                assert np.flatnonzero(mask).tolist() == sorted(map(ours, state.legal_actions()))
                state.apply_action(card := rng.choice(state.legal_actions()))
                hand[ours(card)] = 0
                trick.append(ours(card))
            place = cards.trick_winner(np.array(trick, np.int8), 13, dealt[-1] % 4)
            assert state.current_player() == (leader + place) % 4


def test_without_trumps_only_the_suit_that_was_led_wins():
    deck = cards.names()
    trick = np.array([deck.index(name) for name in ("3d", "As", "Td", "Ac")])
    assert cards.trick_winner(trick, 13) == 2


@pytest.mark.filterwarnings("ignore:overflow")
def test_all_deals_are_alike_and_no_card_is_lost():
    stream, counts = chance(), Counter()
    for _ in range(1200):
        hands = np.zeros((2, 4), np.int8)
        stock = cards.deal(stream, hands, 1)
        counts[*hands.argmax(axis=1).tolist(), *stock.tolist()] += 1
    assert set(counts) == set(itertools.permutations(range(4)))
    assert sum((count - 50) ** 2 / 50 for count in counts.values()) < 49.7  # chi-squared, 0.001
    with pytest.raises(ValueError, match="too few cards"):
        cards.deal(stream, np.zeros((2, 4), np.int8), 3)


@pytest.mark.long
def test_oh_hell_keeps_the_contract_and_its_defaults_soon_beat_its_bot(capsys):
    runpy.run_path(str(EXAMPLE))
    arena.check_game("oh-hell", games=50)
    settings = {"train.evaluations": 2, "train.evaluation_games": 3000, "train.snapshots": 0}
    run = arena.train("oh-hell", games=60_000, settings=settings, jobs=1)
    assert "Chose dmc" in capsys.readouterr().err and "It leads rule by" in str(run)
