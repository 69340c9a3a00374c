"""Connect Four and Othello, against OpenSpiel and published counts."""

import numpy as np
import pyspiel
import pytest

import arena
from arena.core.distinct import as_bytes, distinct

THEIRS = {"connect-four": "connect_four", "othello": "othello"}
BOARDS = pytest.mark.parametrize("name", THEIRS)


def played(name, moves):
    """The model, its state after these named moves, and the last rewards."""
    model = arena.make(name, 1).model()
    state = model.start(1)
    for move in moves:
        state, rewards = model.step(state, [model.spec.actions.index(move)])
    return model, state, rewards[0].tolist()


def children(model, states):
    parents, actions = np.nonzero(model.show(states, observe=False)[1])
    return model.step(states[parents], actions)[0]


def their_discs(name, state, seat):
    planes = np.reshape(state.observation_tensor(seat), (3, -1))
    return planes[1:] if name == "othello" else planes[[seat, 1 - seat]]


@BOARDS
def test_random_games_agree_with_openspiel_move_by_move(name):
    games, theirs = 300, pyspiel.load_game(THEIRS[name])
    env, states = (
        arena.make(name, games, seed=3),
        [theirs.new_initial_state() for _ in range(games)],
    )
    step, paid = env.reset(np.arange(games)), np.zeros((games, 2))
    while (step.player >= 0).any():
        actions = env.sample_actions()
        for table, state in enumerate(states):
            assert (step.player[table] < 0) == state.is_terminal()
            if not state.is_terminal():
                seat = state.current_player()
                assert step.player[table] == seat
                assert np.flatnonzero(step.legal[table]).tolist() == state.legal_actions()
                assert (step.obs[table, :2].reshape(2, -1) == their_discs(name, state, seat)).all()
                if name == "othello":
                    assert env.spec.actions[actions[table]] == state.action_to_string(
                        actions[table]
                    )
                state.apply_action(actions[table])
        step = env.step(actions)
        paid += step.rewards
    assert paid.tolist() == [state.returns() for state in states]
    assert {-1, 1} <= set(paid[:, 0])


def test_connect_four_has_the_published_numbers_of_positions():
    model = arena.make("connect-four", 1).model()
    states, counts = model.start(1), [1]
    for _ in range(10):
        states = children(model, states)
        states = states[distinct(as_bytes(states["discs"]), np.zeros((len(states), 0), bool))[0]]
        counts.append(len(states))
    assert counts == [1, 7, 49, 238, 1120, 4263, 16422, 54859, 184275, 558186, 1662623]


def test_othello_has_the_published_numbers_of_move_sequences():
    model = arena.make("othello", 1).model()
    states, counts = model.start(1), []
    for _ in range(8):
        counts.append(len(states := children(model, states)))
    last = np.zeros(2, int)  # a finished game is a leaf
    for part in np.array_split(states, 40):
        part = children(model, part)
        last += len(part), np.maximum(model.show(part, observe=False)[1].sum(axis=1), 1).sum()
    assert [*counts, *last] == [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571284]


def test_the_last_disc_of_a_full_board_can_win():
    assert played("connect-four", "535475414423417646117365652637672711323225")[2] == [-1, 1]


def test_a_seat_without_a_move_must_pass():
    model, state, _ = played("othello", ["e6", "f6", "c4", "e7", "e8", "d8", "g7", "f8"])
    _, legal, player = model.show(state)
    assert (player[0], np.flatnonzero(legal[0]).tolist()) == (0, [64])


def test_othello_at_32_discs_each_pays_nothing():
    env = arena.make("othello", 400)
    payoffs = env.run([arena.load("random")] * 2)[1]
    boards = ["".join(env.ending(table, 0)["board"]) for table in range(400)]
    even = [board.count("x") == board.count("o") == 32 for board in boards]
    assert any(even) and not payoffs[even].any()


@BOARDS
def test_the_further_planes_show_what_one_more_move_does(name):
    env = arena.make(name, 500, seed=1)
    env.reset()
    for _ in range(17):
        step = env.step(env.sample_actions())
    if name == "othello":
        assert (step.obs[:, 2].reshape(500, -1) == step.legal[:, :64]).all()
        rivals = env.observe_all(np.arange(500))[np.arange(500), 1 - step.player]
        assert (step.obs[:, 3] == rivals[:, 2]).all()
        return
    model, states = env.model(), env.sample_states(np.arange(500), 1, None)[:, 0]
    tables, columns = np.nonzero(step.legal)
    wins = model.step(states[tables], columns)[1].any(axis=1)
    threatened = (step.obs[:, 2] & step.obs[:, 4]).any(axis=1)
    assert wins.any() and (threatened[tables, columns] == wins).all()


@BOARDS
def test_it_keeps_the_contract_and_its_rule_bot_beats_random_play(name):
    arena.check_game(name, 30)
    best = arena.evaluate(name, ["rule", "random"], games=1000).standings[0]
    assert best.name == "rule" and best.low > 0.5


@BOARDS
@pytest.mark.parametrize("entrant", ["rule", "pretrained"])
def test_an_agent_plays_openspiels_game_as_it_plays_ours(name, entrant):
    ours = arena.load(entrant, name)
    if entrant == "pretrained":
        ours = arena.load("mcts(agent='pretrained', simulations=8)", name)
    rows = []
    for game in name, f"openspiel:{THEIRS[name]}":
        with arena.make(game, 12, seed=5) as env:
            rows.append(env.run([ours, arena.load("random")])[0][0])
    assert rows[0].action.tolist() == rows[1].action.tolist()


@BOARDS
def test_the_pretrained_agent_beats_rollout_search_with_fewer_simulations(name):
    entrants = ["mcts(agent='pretrained', simulations=60)", "mcts(simulations=200)"]
    best = arena.evaluate(name, entrants, games=60).standings[0]
    assert best.name == entrants[0] and best.mean > 0.6
