"""Phantom Tic-Tac-Toe and Dark Hex, against OpenSpiel."""

from collections import Counter

import numpy as np
import pyspiel
import pytest

import arena
from arena.games.catalog import find_game

THEIRS = {
    "phantom-ttt": "phantom_ttt",
    "phantom-ttt(abrupt=true)": "phantom_ttt(gameversion=abrupt)",
    "dark-hex": "dark_hex",
    "dark-hex(abrupt=true)": "dark_hex(gameversion=adh)",
    "dark-hex(size=2)": "dark_hex(board_size=2)",
}
GAMES = pytest.mark.parametrize("name", THEIRS)


def random_play(model, count):
    """The states of the games that go on, their numbers, and the moves that follow."""
    states, games, rng = model.start(count), np.arange(count), np.random.default_rng(0)
    while len(states):
        legal = model.show(states)[1]
        actions = (legal * rng.random(legal.shape)).argmax(axis=1)
        yield states, games, actions
        states = model.step(states, actions)[0]
        states, games = (each[states["player"] != arena.OVER] for each in (states, games))


@GAMES
def test_random_games_go_as_in_openspiel_and_show_the_same(name):
    model, game = find_game(name).model(), pyspiel.load_game(THEIRS[name])
    theirs = [game.new_initial_state() for _ in range(1000)]
    for states, games, actions in random_play(model, len(theirs)):
        rewards = model.step(states, actions)[1]
        for at, obs, legal, seat, action, paid in zip(
            games, *model.show(states), actions, rewards, strict=True
        ):
            state = theirs[at]
            assert (seat, legal.tolist()) == (state.current_player(), state.legal_actions_mask())
            assert obs.tolist() == state.information_state_tensor(seat)
            state.apply_action(action)
            assert paid.tolist() == state.returns()
    assert all(state.is_terminal() for state in theirs)


@GAMES
def test_a_resampled_state_shows_the_same_and_depends_on_nothing_hidden(name):
    model, changed = find_game(name).model(), 0
    for states, games, _ in random_play(model, 300):
        drawn = model.sample(states, 1, games)[:, 0]
        assert all(map(np.array_equal, model.show(states), model.show(drawn)))
        assert (model.sample(drawn, 1, games)[:, 0] == drawn).all()
        changed += (drawn != states).sum()
    assert changed > 300


def test_a_resampled_stone_lies_evenly_on_the_cells_that_it_can():
    model = find_game("phantom-ttt").model()
    state = model.start(1)
    for cell in 4, 0:
        state = model.step(state, [cell])[0]
    counts = Counter(model.sample(state, 8000, [0])[0]["stones"][:, 1].tolist())
    assert counts.keys() == {2**cell for cell in range(9)} - {2**4}
    assert all(850 < count < 1150 for count in counts.values())


@pytest.mark.parametrize("name", list(THEIRS)[1:3])
def test_an_agent_plays_and_searches_in_openspiels_game(name):
    theirs = f"openspiel:{THEIRS[name]}"
    arena.learner("mmd", find_game(name).spec, hidden=[8]).snapshot().save("agent.safetensors")
    tables = [arena.table(game) for game in (name, theirs)]
    for cell in 4, 4, 0:
        for table in tables:
            table.play(cell)
    for entrant in "agent.safetensors", "mcts(agent='agent.safetensors', simulations=200)":
        ours, adapted = (list(table.ask(entrant).probabilities.values()) for table in tables)
        assert adapted == pytest.approx(ours, abs=0.3 if "mcts" in entrant else 1e-6)
    best = arena.evaluate(theirs, ["mcts(simulations=100)", "random"], 100).standings[0]
    assert best.name != "random" and best.low > 0
