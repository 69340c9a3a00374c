"""Search on top of an agent, where cards are hidden."""

import numpy as np
import pytest
from card_games import positions, replayed

import arena
from arena.agents.search.evaluators import PolicyRollouts
from arena.agents.search.improvement import improve
from arena.agents.search.inference import likely_worlds
from arena.core.sampling import uniform_actions
from arena.games.catalog import find_game


class Honest(arena.Policy):
    """In Kuhn poker it bets or calls a king nine times in ten, a queen five, and a jack twice."""

    name = "honest"

    def probabilities(self, obs, legal, player=None):
        bets = obs[:, 2:5] @ np.array([0.2, 0.5, 0.9])
        return np.stack([1 - bets, bets], axis=1)


def facing_a_bet(card):
    model = find_game("kuhn").model()
    state = model.start(1)
    state["card"] = (card + 1) % 3, card
    return model, model.step(state, [1])[0]


def test_worlds_are_drawn_by_bayes_rule():
    model, state = facing_a_bet(1)
    worlds, _ = likely_worlds(model, PolicyRollouts(Honest()), state, np.zeros(1, int), 5000)
    king, jack = (0.95 * bets + 0.025 for bets in (0.9, 0.2))
    assert (worlds["card"][0, :, 0] == 2).mean() == pytest.approx(king / (king + jack), abs=0.01)


@pytest.mark.parametrize(("card", "calls"), [(0, 0), (1, 0), (2, 1)])
def test_a_clear_gain_is_taken(card, calls):
    """Against any two cards a queen would call. But this bettor has a king four times in five."""
    model, state = facing_a_bet(card)
    result = improve(model, state, np.zeros(1, int), PolicyRollouts(Honest()), 8000)
    assert result.policy[0].tolist() == [1 - calls, calls]
    assert result.q[0] == pytest.approx([-1, [-2, -1.21, 2][card]], abs=0.06)


def test_without_a_clear_gain_the_policy_keeps_its_choice():
    model, state = facing_a_bet(1)
    results = improve(model, state.repeat(200), np.arange(200), PolicyRollouts(Honest()), 4)
    kept = (results.policy == 0.5).all(axis=1)
    assert kept.mean() > 0.1 and 0.3 < results.column[kept].mean() < 0.7


@pytest.mark.parametrize("name", ["kuhn(players=3)", "leduc(players=3)", "liars-dice(dice=2)"])
def test_the_small_games_retrace_their_moves(name):
    model = find_game(name).model()
    states = np.concatenate(list(positions(name, 100, share=1)))
    again, history = model.retrace(states)
    for moves in history.T:
        again[moves >= 0] = model.step(again[moves >= 0], moves[moves >= 0])[0]
    assert (again == states).all()


def test_dou_dizhu_retraces_its_last_seven_moves():
    model, rng = find_game("doudizhu(bombs=true)").model(), np.random.default_rng(0)
    states, made = model.start(200), 0
    while len(states := states[states["player"] != arena.OVER]):
        starts, history = model.retrace(states)
        assert history.shape == (len(states), min(made, 7))
        again = replayed(model, starts, history)
        again["deck"] = states["deck"]
        assert (again == states).all()
        states, made = model.step(states, uniform_actions(model.show(states)[1], rng))[0], made + 1


def test_in_rlcards_dou_dizhu_a_search_runs_on_arenas_rules():
    entrants = ["mcts(agent='pretrained', simulations=20)", "random"]
    best = arena.evaluate("rlcard:doudizhu", entrants, 16, jobs=1, workers=0).standings[0]
    assert best.name == entrants[0] and best.mean > 0.8


def test_there_it_also_advises_and_is_refused_as_an_rlcard_agent():
    table, entrant = arena.table("rlcard:doudizhu"), "mcts(agent='pretrained', simulations=200)"
    moves = table.ask(entrant).moves
    assert {move.name for move in moves} == set(table.legal)
    assert sum(move.probability for move in moves) == pytest.approx(1)
    assert all(-1 <= move.value <= 1 for move in moves)
    with pytest.raises(arena.ArenaError, match="no table to search from"):
        arena.to_rlcard_agent(arena.load(entrant, "rlcard:doudizhu"))


def test_a_result_depends_on_its_own_state_and_seed_alone():
    game = find_game("hearts")
    model, policy = game.model(), PolicyRollouts(game.bots()["rule"])
    states = np.concatenate(list(positions("hearts", 1)))[5::9]
    together = improve(model, states, np.arange(len(states)), policy, 60)
    hidden = model.sample(states, 1, np.arange(len(states)))[:, 0]
    for at in range(len(states)):
        alone = improve(model, hidden[at : at + 1], np.array([at]), policy, 60)
        assert np.array_equal(alone.q[0], together.q[at], equal_nan=True)
        assert alone.column[0] == together.column[at]


@pytest.mark.parametrize("entrant", ["mcts(simulations=50)", "mcts(agent='random',simulations=50)"])
def test_a_search_values_the_lead(entrant):
    """A random seat earns about 19 in hearts, and leads by nothing."""
    assert abs(np.mean([move.value for move in arena.table("hearts").ask(entrant).moves])) < 8


@pytest.mark.long
def test_search_improves_on_the_bot_in_spades():
    entrants = ["mcts(agent='rule', simulations=100)", "rule"]
    (pair,) = arena.evaluate("spades", entrants, 100, jobs=1).pairs
    assert pair.name == entrants[0] and pair.low > 0


def test_in_openspiels_hearts_a_search_runs_on_arenas_rules():
    (pair,) = arena.evaluate(
        "openspiel:hearts", ["mcts(simulations=20)", "random"], 56, jobs=1, workers=0
    ).pairs
    assert pair.name.startswith("mcts") and pair.low > 0
