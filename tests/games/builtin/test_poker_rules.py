"""Kuhn and Leduc against OpenSpiel's."""

from collections import defaultdict

import numpy as np
import pytest
from reference import spiel_game

import arena
from arena.games.catalog import find_game
from arena.games.tree import EMPTY


def spiel_endings(game):
    """The probability of each ending, by all that each seat saw and did, and by its payoffs."""
    endings = defaultdict(float)

    def visit(state, chance, seen):
        if state.is_terminal():
            endings[seen, tuple(state.returns())] += chance
        elif state.is_chance_node():
            for outcome, probability in state.chance_outcomes():
                visit(state.child(outcome), chance * probability, seen)
        else:
            seat = state.current_player()
            shown = tuple(state.information_state_tensor()), tuple(state.legal_actions_mask())
            for action in state.legal_actions():
                longer = (*seen[:seat], (*seen[seat], (*shown, action)), *seen[seat + 1 :])
                visit(state.child(action), chance, longer)

    visit(game.new_initial_state(), 1.0, ((),) * game.num_players())
    return endings


def our_endings(tree):
    def history(sequence):
        if sequence == EMPTY:
            return ()
        state, action = divmod(sequence, tree.legal.shape[1])
        shown = tuple(tree.obs[state].tolist()), tuple(tree.legal[state].tolist())
        return (*history(tree.parent[state]), (*shown, action))

    endings = defaultdict(float)
    for chance, sequences, payoffs in zip(tree.chance, tree.sequences, tree.payoffs, strict=True):
        endings[tuple(map(history, sequences.tolist())), tuple(payoffs.tolist())] += chance
    return endings


@pytest.mark.parametrize(
    ("name", "players", "states"), [("kuhn", 2, 12), ("kuhn", 3, 48), ("leduc", 2, 936)]
)
def test_the_whole_tree_is_open_spiels(name, players, states):
    tree = find_game(f"{name}(players={players})").tree()
    assert len(tree.obs) == len(np.unique(tree.obs, axis=0)) == states
    assert our_endings(tree) == pytest.approx(spiel_endings(spiel_game(name, players)))


@pytest.mark.parametrize("name", ["kuhn", "leduc"])
@pytest.mark.parametrize("players", [2, 3, 4, 6, 10])
def test_playthroughs_agree_with_open_spiel(name, players):
    env = arena.make(f"{name}(players={players})", tables=150, seed=players)
    step = env.reset(np.arange(env.tables))
    cards = [row.tolist() for row in env._engine._tables["card"]]
    states = [spiel_game(name, players).new_initial_state() for _ in cards]
    while (playing := np.flatnonzero(step.player >= 0)).size:
        actions = env.sample_actions()
        for table in playing:
            state = states[table]
            while state.is_chance_node():
                state.apply_action(cards[table].pop(0))
            assert step.player[table] == state.current_player()
            assert step.obs[table].tolist() == state.information_state_tensor()
            assert step.legal[table].tolist() == state.legal_actions_mask()
            state.apply_action(actions[table])
        step = env.step(actions)
        for table in playing:
            assert step.terminated[table] == states[table].is_terminal()
            assert step.rewards[table] == pytest.approx(states[table].returns(), abs=1e-5)


@pytest.mark.parametrize(("name", "dealt", "deals"), [("kuhn", 2, 6), ("leduc", 3, 120)])
def test_every_deal_is_as_likely_as_any_other(name, dealt, deals):
    from scipy.stats import chisquare

    env = arena.make(name, tables=120_000, seed=3)
    env.reset()
    counts = np.unique(env._engine._tables["card"][:, :dealt], axis=0, return_counts=True)[1]
    assert len(counts) == deals
    assert chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("game", ["kuhn", "kuhn(players=4)", "leduc", "leduc(players=4)"])
def test_hidden_cards_change_nothing_that_a_seat_sees(game):
    found, rng = find_game(game), np.random.default_rng(0)
    env = arena.make(found, tables=100)
    env.reset()
    for _ in range(12):
        step = env.step(env.sample_actions())
        tables = env._engine._tables
        original = tables.copy()
        views = [env.view(at, seat) for at, seat in enumerate(step.player)]
        for table, seat in zip(tables, step.player, strict=True):
            hidden = [other for other in range(found.spec.seats) if other != seat]
            if "leduc" in game and table["round"] == 0:
                hidden.append(found.spec.seats)
            known = np.delete(table["card"][: found.spec.seats + ("leduc" in game)], hidden)
            deck = (found.spec.seats + 1) * (2 if "leduc" in game else 1)
            table["card"][hidden] = rng.permutation(np.setdiff1d(range(deck), known))[: len(hidden)]
        assert (tables["card"] != original["card"]).any()
        obs, legal, _ = found.show(tables)
        assert (obs == step.obs).all() and (legal == step.legal).all()
        assert views == [env.view(at, seat) for at, seat in enumerate(step.player)]
        tables[:] = original


@pytest.mark.parametrize("game", ["kuhn", "kuhn(players=3)", "leduc", "leduc(players=5)"])
def test_the_rule_bot_beats_random_play(game):
    best = arena.evaluate(game, ["random", "rule"], games=40_000).standings[0]
    assert best.name == "rule" and best.low > 0


def test_a_view_speaks_the_games_language():
    env = arena.make("leduc", tables=1)
    env.reset()
    env._engine._tables["card"][0, :3] = 4, 1, 3
    for action in (2, 1, 1):
        env.step([action])
    assert env.view(0, 1) == {
        "seat": 1,
        "card": "Js",
        "board": "Qs",
        "stakes": [3, 3],
        "folded": [False, False],
        "history": [["raise", "call"], ["call"]],
    }
