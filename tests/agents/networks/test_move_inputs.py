"""Networks that score each legal move from the parts of the observation that are about it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from card_games import GAMES, positions, table_with

import arena
from arena.agents.networks.architecture import Architecture, shape_of
from arena.agents.networks.move_rows import MoveRows
from arena.agents.networks.network import NeuralNetwork
from arena.core.ragged import alone
from arena.games.builtin.tricks.play import DECK
from arena.games.catalog import find_game


def shown(name):
    return find_game(name).model().show(np.concatenate(list(positions(name, 3))))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_a_moves_row_is_its_features_and_its_inputs(dtype):
    rows = MoveRows(np.array([[1, 0], [0, 1], [1, 1]], bool), np.array([[0, 3], [-1, 1], [2, 2]]))
    inputs, legal = np.array([[5, 6, 7, 8], [1, 2, 3, 4]], dtype), np.array([[1, 1, 0], [0, 0, 1]])
    expected = [[1, 0, 5, 8], [0, 1, 0, 6], [1, 1, 3, 3]]
    assert rows.of(inputs, legal.astype(bool))[0].tolist() == expected
    assert rows.of(inputs, alone(np.array([1, 2])))[0].tolist() == expected[1:]


@pytest.mark.parametrize("name", GAMES)
def test_the_compiled_scores_and_gradients_are_torchs(name):
    (obs, legal, _), shape = shown(name), shape_of(find_game(name).spec)
    ours, twin = (NeuralNetwork(shape, Architecture(move_inputs=True), 0) for _ in range(2))
    twin._compiled = None
    scores, expected = ours(obs, legal), twin(obs, legal)
    torch.testing.assert_close(scores, expected, atol=1e-5, rtol=0)
    assert not scores[~torch.from_numpy(legal)].any()
    found = ours.by_parameter(torch.autograd.grad(scores.square().sum(), ours.weights))
    wanted = torch.autograd.grad(expected.square().sum(), twin.weights)
    for each, theirs in zip(found, wanted, strict=True):
        torch.testing.assert_close(each, theirs, atol=1e-4 * theirs.abs().max(), rtol=0)
    made = legal.argmax(axis=1)
    by_slot = ours.predict(obs, alone(made))[:, 0]
    assert by_slot == pytest.approx(scores.detach().numpy()[np.arange(len(made)), made], abs=1e-6)


def test_cards_that_lie_alike_in_their_suits_have_the_same_inputs():
    hands = np.zeros((4, 52), np.int8)
    held = {"C": "39K", "D": "39K", "H": "39Q", "S": "2345"}
    own = [DECK.index(rank + suit) for suit in held for rank in held[suit]]
    hands[0, own] = 1
    hands[1 + np.arange(39) % 3, np.setdiff1d(range(52), own)] = 1
    table = table_with("hearts", hand=hands, direction=1, to_pass=12, player=0)
    spec, obs = table.spec, np.append(table._table.decision.obs, 0)
    clubs, diamonds, hearts = (
        obs[spec.move_inputs[spec.actions.index(card)]].tolist() for card in ("9C", "9D", "9H")
    )
    assert clubs == diamonds != hearts


@pytest.mark.parametrize(
    ("learner", "more"),
    [
        *((name, {}) for name in ("dmc", "dqn", "nfsp", "sarsa", "ppo", "mmd")),
        ("mmd", {"agent.critic_sees_all": True}),
        ("mmd", {"agent.memory": "gru"}),
    ],
)
def test_each_learner_trains_and_saves_such_a_network(learner, more):
    settings = {"agent.move_inputs": True, "agent.hidden": [16], "agent.move_hidden": [8]} | more
    settings |= {"train.evaluations": 1, "train.evaluation_games": 4}
    run = arena.train("hearts", learner, games=40, settings=settings, jobs=1, progress=False)
    loaded, table = arena.load(run.path), arena.table("hearts")
    assert loaded.network.scorer and (loaded.spec.move_inputs == table.spec.move_inputs).all()
    assert table.ask(loaded).probabilities == table.ask(run.policy).probabilities


def test_a_few_thousand_hands_teach_it_to_meld():
    settings = {"train.evaluations": 1, "train.evaluation_games": 2}
    run = arena.train("gin-rummy", games=4000, settings=settings, jobs=1, progress=False)
    rows = arena.evaluate("gin-rummy", [run.policy, "rule"], 1000, jobs=1).standings
    assert next(row.mean for row in rows if row.name != "rule") > -8


def test_a_critic_scores_moves_only_if_the_policy_does():
    spec = find_game("hearts").spec
    for scores in False, True:
        critic = arena.learner("mmd", spec, hidden=[8], move_inputs=scores)._critic
        assert bool(critic._network.scorer) == scores


@pytest.mark.parametrize("share", [0.1, 0.05])  # the second is the learner's own default
def test_a_share_of_random_moves_replaces_the_presets_softmax(share):
    learner = arena.learner("dmc", find_game("spades").spec, hidden=[8], exploration=share)
    assert (learner.explorer.temperature, learner.explorer.exploration) == (0, share)


def test_layers_for_moves_are_refused_without_it():
    with pytest.raises(arena.ArenaError, match="move_hidden is for move_inputs=true"):
        arena.learner("dmc", find_game("spades").spec, move_inputs=False, move_hidden=[8])


def test_a_run_without_it_resumes():
    settings = {"agent.move_inputs": False, "agent.hidden": [8], "train.evaluation_games": 4}
    settings["train.evaluations"] = 1
    run = arena.train("hearts", games=20, settings=settings, jobs=1, progress=False)
    assert not arena.resume(run.path, games=20, progress=False).policy.network.scorer


@pytest.mark.parametrize(
    ("game", "learner", "settings", "cause"),
    [
        ("leduc", "dqn", {}, "declares no move_inputs"),
        ("connect-four", "alphazero", {}, "another learner"),
        ("hearts", "dqn", {"normalise": True}, "normalise=false"),
    ],
)
def test_the_setting_is_refused_where_it_has_no_use(game, learner, settings, cause):
    with pytest.raises(arena.ArenaError, match=cause):
        arena.learner(learner, find_game(game).spec, move_inputs=True, **settings)


@pytest.mark.parametrize(
    "places", [[[752]] * 52, [[-2]] * 52, [[0]] * 51, [0] * 52, [[0.5]] * 52, [[]] * 52, 3]
)
def test_places_outside_the_observation_are_refused(places):
    with pytest.raises(arena.ArenaError, match=r"move_inputs of hearts.* from -1 to 751"):
        replace(find_game("hearts").spec, move_inputs=places)


def test_inputs_need_features():
    with pytest.raises(arena.ArenaError, match="move_features"):
        replace(find_game("hearts").spec, move_features=None)
