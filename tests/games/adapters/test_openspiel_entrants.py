"""OpenSpiel's bots by name, and the faults of theirs that must reach nobody."""

import random

import pyspiel
import pytest

import arena


def lead(game, entrants, games):
    (pair,) = arena.evaluate(game, entrants, games, jobs=1, workers=0).pairs
    return pair.mean if pair.name == entrants[0] else -pair.mean


def test_ismcts_plays_hearts_through_the_pass():
    assert lead("openspiel:hearts", ["ismcts(simulations=20)", "random"], 56) > 2
    assert lead("openspiel:leduc_poker", ["ismcts(simulations=50)", "random"], 400) > 0.3


def test_hearts_without_passing_has_none():
    for seed in range(8):
        assert arena.table("openspiel:hearts(pass_cards=false)", seed).legal == ["2C"]


def test_the_simple_bot_plays_many_tables_of_gin_rummy():
    assert lead("openspiel:gin_rummy", ["simple", "random"], 40) > 30


def test_the_simple_bot_scores_as_openspiels_own_and_can_join_at_any_move():
    policy = arena.to_openspiel_policy("simple", "openspiel:gin_rummy")
    own = [pyspiel.make_simple_gin_rummy_bot(policy.game.get_parameters(), seat) for seat in (0, 1)]

    def played(seed, choose):
        state, rng = policy.game.new_initial_state(), random.Random(seed)
        for bot in own:
            bot.restart()
        while not state.is_terminal():
            is_chance = state.is_chance_node()
            state.apply_action(rng.choice(state.legal_actions()) if is_chance else choose(state))
        return state

    def ours(state):
        return max((chances := policy.action_probabilities(state)), key=chances.get)

    for seed in range(60):
        one, other = played(seed, ours), played(seed, lambda s: own[s.current_player()].step(s))
        is_gin = not all(other.hands())  # against which OpenSpiel's lays no melds
        assert one.returns() == other.returns() or is_gin
        assert 0 <= one.returns()[0] * other.returns()[0] <= other.returns()[0] ** 2


@pytest.mark.parametrize(
    ("game", "entrant", "cause"),
    [
        ("openspiel:gin_rummy", "ismcts", "can draw afresh"),  # it would see the defender's hand
        ("openspiel:spades", "ismcts", "can draw afresh"),
        ("openspiel:gin_rummy", "mcts(agent='simple')", "cannot guide"),
        ("hearts", "mcts(agent='rule', simulations=100001)", "at most 100,000"),
        ("hearts", "ismcts", "is OpenSpiel's"),
        ("openspiel:hearts", "ismcts(simulations=0)", "simulations"),
    ],
)
def test_what_cannot_be_played_is_refused(game, entrant, cause):
    with pytest.raises(arena.ArenaError, match=cause):
        arena.load(entrant, game)
