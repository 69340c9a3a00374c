"""Flop hold'em: its rules against OpenSpiel's, and its best responses against plain sums."""

import numpy as np
import pyspiel
import pytest
from toys import wild_network

import arena
from arena.agents.policies.mixture import Mixture
from arena.games.builtin.holdem.cards import BITS, strength
from arena.games.catalog import find_game
from arena.poker import flop
from arena.poker.ranges import CLASS_OF, COMBO_BITS, COMBOS, SWAPPED_CARDS

THEIRS = {
    **{"betting": "limit", "numPlayers": 2, "numRounds": 2, "blind": "100 50"},
    **{"raiseSize": "100 100", "firstPlayer": "2 1", "maxRaises": "3 3", "numSuits": 4},
    **{"numRanks": 13, "numHoleCards": 2, "numBoardCards": "0 3"},
}
FLOP = [0, 20, 44]  # three clubs


def test_random_hands_go_as_in_openspiel():
    model, rng = find_game("flop-holdem").model(), np.random.default_rng(0)
    game = pyspiel.load_game("universal_poker", THEIRS)
    for ours in model.start(600)[:, None]:
        state, cards = game.new_initial_state(), iter(ours["deck"][0, [5, 6, 7, 8, 0, 1, 2]])
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(next(cards))
                continue
            _, legal, seat = model.show(ours)
            assert np.flatnonzero(legal).tolist() == state.legal_actions()
            assert seat == state.current_player()
            state.apply_action(action := rng.choice(state.legal_actions()[-2 - rng.integers(2) :]))
            ours, rewards = model.step(ours, [action])
        assert ours["player"] == arena.OVER and rewards[0].tolist() == state.returns()


def test_no_observation_depends_on_the_names_of_the_suits():
    model, rng = find_game("flop-holdem").model(), np.random.default_rng(0)
    states = model.start(20_000)
    for _ in range(3):
        renamed = states.copy()
        swaps = rng.integers(24, size=(len(states), 1))
        renamed["deck"] = SWAPPED_CARDS[swaps, states["deck"]]
        assert (model.show(states)[0] == model.show(renamed)[0]).all()
        states = model.step(states, np.ones(len(states), int))[0]


class PlainSums:
    """Values by hand, from a matrix over all pairs of hands. Every flop is `FLOP` in some suit."""

    def __init__(self, game, policy):
        self.game, self.policy, board = game, policy, BITS[FLOP].sum()
        self.is_free = COMBO_BITS & board == 0
        ranks = np.array([strength(hand | board) for hand in COMBO_BITS * self.is_free])
        self.meet = (COMBO_BITS[:, None] & COMBO_BITS == 0).astype(float)
        self.lead = self.meet * np.sign(ranks[:, None] - ranks)

    def payoff(self, seat, responds):
        values = self.values(self.game.model().start(1), seat, responds, np.ones(len(COMBOS)))
        return values.mean() / 1225 - 50

    def values(self, table, seat, responds, reach):
        """With the small blind of 50 given back, as the solver counts."""
        if table["player"] == arena.OVER:
            stake, live = table["stake"].min(), table["live"][0]
            if live == 0b11:
                return stake * (self.lead @ reach) + 50 * (self.meet @ reach)
            return (50 + stake * (1 if live >> seat & 1 else -1)) * (self.meet @ reach)
        held = table.repeat(len(COMBOS))
        held["deck"][:, :3], held["deck"][:, 5:9] = FLOP, np.tile(COMBOS, 2)
        obs, legal, player = self.game.show(held)
        chances, values = self.policy.probabilities(obs, legal, player)[:, legal[0]].T, []
        for action, chance in zip(np.flatnonzero(legal[0]), chances, strict=True):
            after = self.game.after(table, np.array([action]))
            onward = reach if player[0] == seat else reach * chance
            if after["round"] == table["round"]:
                values.append(self.values(after, seat, responds, onward))
                continue
            dealt = self.is_free * self.values(after, seat, responds, onward * self.is_free)
            by_class = np.bincount(CLASS_OF, dealt) / np.bincount(CLASS_OF)
            values.append(by_class[CLASS_OF] * 22_100 / 17_296)  # all flops; those beside two hands
        if player[0] != seat:
            return np.sum(values, axis=0)
        return np.max(values, axis=0) if responds else (chances * values).sum(axis=0)


@pytest.fixture
def one_flop(monkeypatch):
    boards = BITS[FLOP].sum()[None], np.array([22_100])
    monkeypatch.setattr(flop, "canonical_boards", lambda _: boards)


def test_best_responses_agree_with_plain_sums_over_all_hands(one_flop):
    game = find_game("flop-holdem")
    found = arena.exploit(game, policy := wild_network(game, spread=0.3))
    plain = PlainSums(game, policy)
    assert found.exact and min(found.gains) > 20
    assert found.values == pytest.approx([plain.payoff(seat, False) for seat in (0, 1)], abs=0.01)
    best = np.add(found.values, found.gains)
    assert best == pytest.approx([plain.payoff(seat, True) for seat in (0, 1)], abs=0.01)


def test_a_mixture_has_the_mean_of_its_members_values(one_flop):
    game = find_game("flop-holdem")
    members = [arena.load(name, game) for name in ("rule", "raise")]

    def value(first_seats):
        weights = np.array([first_seats, [1.0, 0]])
        return arena.exploit(game, Mixture("mixed", game.spec, members, weights)).values[0]

    assert value([0.25, 0.75]) == pytest.approx(value([1, 0]) / 4 + value([0, 1]) * 3 / 4, abs=0.01)


@pytest.mark.long
def test_the_exact_values_are_those_of_play():
    found = arena.exploit("flop-holdem", "rule")
    with arena.make("flop-holdem", 4096) as env:
        paid = env.run([arena.load("rule", "flop-holdem")] * 2, np.arange(1_000_000))[1][:, 0]
    assert found.values[0] == pytest.approx(paid.mean(), abs=4 * paid.std() / 1000)
    assert sum(found.values) == pytest.approx(0, abs=0.01)
