"""What holds for hearts, spades and gin rummy alike. OpenSpiel is the judge of their rules."""

import json
import random
from types import SimpleNamespace

import numpy as np
import pyspiel
import pytest
import torch
from card_games import GAMES, mostly_sensible, positions, replayed, table_with

import arena
from arena.agents.policies.mixture import Mixture
from arena.games.adapters.openspiel.card_layouts import dealt
from arena.games.catalog import find_game
from arena.games.model import new_streams
from arena.learners import DMC

each_game = pytest.mark.parametrize("name", GAMES)


def their_deal(game, rng):
    state = game.new_initial_state()
    while state.is_chance_node():
        state.apply_action(rng.choice(state.legal_actions()))
    return state


@pytest.mark.parametrize(
    ("name", "theirs", "games", "share"),
    [
        ("hearts", "hearts", 2000, 1),
        ("hearts", "hearts", 500, 0.1),
        ("spades", "spades", 2000, 1),
        ("spades", "spades", 500, 0.1),
        ("gin-rummy", "gin_rummy", 150, 1),
        ("gin-rummy", "gin_rummy", 1000, 0.15),
        pytest.param("gin-rummy", "gin_rummy", 20_000, 0.1, marks=pytest.mark.long),
        (
            "gin-rummy(knock=4,gin_bonus=20,undercut_bonus=10)",
            "gin_rummy(knock_card=4,gin_bonus=20,undercut_bonus=10)",
            150,
            0.1,
        ),
    ],
)
def test_games_agree_with_openspiel_move_by_move(name, theirs, games, share):
    game, ours = pyspiel.load_game(theirs), find_game(name)
    model, rng, deals = ours.model(), np.random.default_rng(0), random.Random(0)
    others = [their_deal(game, deals) for _ in range(games)]
    states = dealt(ours.spec.layout, [each.history() for each in others])[0]
    for option in {"limit", "gin_bonus", "undercut_bonus"} & set(states.dtype.names):
        states[option] = ours.blank[option]
    if "deck" in states.dtype.names:
        states["deck"][:, 21:] = rng.permuted(states["deck"][:, 21:], axis=1)
    paid = set()
    while others:
        shown = _, legal, player = model.show(states)
        assert player.tolist() == [each.current_player() for each in others]
        offered = [action for each in others for action in each.legal_actions()]
        assert np.nonzero(legal)[1].tolist() == offered
        actions = mostly_sensible(name, shown, rng, share)
        rewards = model.act(states, actions, new_streams(len(states), 0))
        for row, (other, action) in enumerate(zip(others, actions.tolist(), strict=True)):
            other.apply_action(action)
            if other.is_chance_node():
                other.apply_action(states["deck"][row, states["dealt"][row] - 1])
        over = states["player"] == arena.OVER
        assert over.tolist() == [each.is_terminal() for each in others]
        assert not rewards[~over].any()
        assert rewards[over].tolist() == [others[row].returns() for row in np.flatnonzero(over)]
        paid |= set(rewards[over, 0].tolist())
        states, others = states[~over], [others[row] for row in np.flatnonzero(~over)]
    low, high = ours.spec.payoff_range
    assert low <= min(paid) <= max(paid) <= high and len(paid) > 20 * (share < 1)


@each_game
def test_actions_have_the_cards_that_openspiel_gives_them(name):
    state = their_deal(pyspiel.load_game(name.replace("-", "_")), random.Random(0))
    for action, ours in enumerate(find_game(name).spec.actions):
        theirs = state.action_to_string(0, action).rpartition(": ")[2]
        letters = ours.removeprefix("bid ").upper().replace(" ", "")
        assert sorted(letters) == sorted(theirs.upper().replace(" ", ""))


def views(game, states, seats):
    fields = ({key: state[key] for key in states.dtype.names} for state in states)
    pairs = zip(fields, seats.tolist(), strict=True)
    return [json.dumps(game.view(SimpleNamespace(**each), seat)) for each, seat in pairs]


@each_game
def test_a_resampled_game_looks_the_same_and_could_have_been_played(name):
    game = find_game(name)
    model, bot = game.model(), game.bots()["rule"]
    states = np.concatenate(list(positions(name, 60)))
    drawn = model.sample(states, 1, np.arange(len(states)))[:, 0]
    shown = obs, legal, player = model.show(states)
    assert all(map(np.array_equal, shown, after := model.show(drawn)))
    assert np.array_equal(bot.probabilities(obs, legal), bot.probabilities(*after[:2]))
    assert views(game, drawn[::5], player[::5]) == views(game, states[::5], player[::5])
    assert (drawn["hand"] != states["hand"]).reshape(len(states), -1).any(axis=1).mean() > 0.8
    for tables in (states, drawn):
        again = replayed(model, *model.retrace(tables))
        assert all(np.array_equal(again[key], tables[key]) for key in tables.dtype.names)


@each_game
def test_what_is_drawn_owes_nothing_to_the_true_cards(name):
    model = find_game(name).model()
    states = np.concatenate(list(positions(name, 30)))
    twins, seeds = model.sample(states, 1, np.arange(len(states)))[:, 0], np.ones(len(states), int)
    one, other = model.sample(states, 1, seeds), model.sample(twins, 1, seeds)
    assert all(np.array_equal(one[key], other[key]) for key in states.dtype.names)


@each_game
def test_the_game_keeps_the_contract_and_its_bot_beats_random_play(name):
    arena.check_game(name, games=40)
    (pair,) = arena.evaluate(name, ["rule", "random"], 400, jobs=1).pairs
    assert pair.name == "rule" and pair.low > {"hearts": 4, "spades": 100, "gin-rummy": 40}[name]


@each_game
def test_an_agent_sees_the_same_in_openspiels_game(name):
    """The bot is deterministic, so both of its seats would go astray on any other observation."""
    theirs, model = f"openspiel:{name.replace('-', '_')}", find_game(name).model()
    bot, deals = arena.load("rule", name), random.Random(1)
    policy = arena.to_openspiel_policy(bot, theirs)
    state = their_deal(policy.game, deals)
    table = dealt(name, [state.history()])[0]
    while not state.is_terminal():
        ours = bot.probabilities(*model.show(table)[:2]).argmax()
        assert policy.action_probabilities(state)[ours] == 1
        state.apply_action(ours)
        table = model.step(table, [ours])[0]
        if state.is_chance_node():
            state.apply_action(table["deck"][0, table["dealt"][0] - 1])
    (pair,) = arena.evaluate(theirs, [bot, "random"], 60, jobs=1, workers=0).pairs
    assert pair.name == "rule" and pair.low > 0
    with pytest.raises(arena.ArenaError, match="needs the moves so far"):
        step = arena.make(theirs, 1).reset()
        arena.load(bot, theirs).probabilities(step.obs, step.legal, step.player)
    assert max(arena.table(theirs).ask(bot).probabilities.values()) == 1


def test_a_mixture_and_an_agent_with_memory_advise_alike_in_both_forms_of_a_game():
    game = find_game("spades")
    remembering = arena.learner("ppo", game.spec, memory="gru").snapshot()
    for weight in remembering.network.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    members = [arena.learner("dqn", game.spec, seed=seed).snapshot() for seed in (0, 1)]
    mixture = Mixture("mixture", game.spec, [remembering, *members], np.full((4, 3), 1 / 3))
    for agent in (remembering, mixture):
        policy = arena.to_openspiel_policy(agent, "openspiel:spades")
        state = their_deal(policy.game, random.Random(0))
        table = table_with("spades", hand=dealt("spades", [state.history()])[0]["hand"])
        for _ in range(10):
            ours = {move.action: move.probability for move in table.ask(agent).moves}
            assert policy.action_probabilities(state) == pytest.approx(ours, abs=1e-5)
            state.apply_action(best := max(ours, key=ours.get))
            table.play(best)


def test_learners_are_paid_their_lead_and_the_environment_pays_the_score():
    spec = find_game("spades").spec
    assert spec.counted(np.array([60.0, 45, 60, 45])).tolist() == [15, -15, 15, -15]
    assert find_game("hearts").spec.counted(np.array([26.0, 0, 0, 0])) == pytest.approx(
        [26, -26 / 3, -26 / 3, -26 / 3]
    )

    class Listener(DMC):
        def learn(self, rows, progress=None):
            sums.append((rows.reward.sum(), np.abs(rows.reward).sum()))

    sums = []
    arena.register("learner", "listener", Listener)
    arena.train("hearts", "listener", games=200, settings={"train.evaluations": 1}, jobs=1)
    total, size = np.sum(sums, axis=0)
    assert abs(total) < 0.1 < size
    rows, payoffs = arena.make("hearts", 10).run([arena.load("rule", "hearts")] * 4)
    assert rows[0].reward.sum() == payoffs[:, 0].sum() > 100
