import numpy as np
import pytest
from toys import Always, Scrambled, situations

import arena
from arena.agents.policies.mixture import behaviour
from arena.games.catalog import find_game
from arena.selfplay.runners.matchmaker import Matchmaker

TREE = find_game("kuhn").tree()


def values(*seated):
    plans = np.array([TREE.plan(behaviour(TREE, policy)) for policy in seated])
    return TREE.values(plans, np.array([[0, 1]]))[0]


def test_the_exact_oracle_answers_the_mix_of_opponents():
    """Seat 1 bets after a check, and calls with a queen only if at least a quarter are bluffs."""
    rule, queen_facing_bet = arena.load("rule", "kuhn"), [0, 1, 0, 1, 0, 0, 1, 0, 0, 0, 0]
    for bluffer, calls in ((0.3, 0), (0.4, 1)):
        oracle = arena.Oracle("kuhn", "best-response")
        response = oracle.respond(1, [rule, Always(1)], [1 - bluffer, bluffer])
        assert response.probabilities(queen_facing_bet, [True, True])[1] == calls


@pytest.mark.parametrize("agent", ["dqn", "pg", "ppo", "ars"])
def test_a_learned_response_nears_the_exact_one(agent):
    victim = arena.load("rule", "kuhn")
    best, learned = (
        values(arena.Oracle("kuhn", name, games=games).respond(0, [victim]), victim)[0]
        for name, games in (("best-response", 1), (agent, 50_000))
    )
    assert best - learned < 0.03 < 0.2 < best - values(arena.load("random"), victim)[0]


@pytest.mark.parametrize(
    ("agent", "settings"),
    [("dqn", {}), ("pg", {}), ("ppo", {}), ("mmd", {}), ("ars", {"agent.normalise": True})],
)
def test_sigma_0_copies_exactly_and_the_parent_never_changes(agent, settings):
    def respond(games, sigma, parent):
        oracle = arena.Oracle(
            "kuhn", agent, games=games, sigma=sigma, self_play_proportion=0.5, settings=settings
        )
        return oracle.respond(0, [parent or "random"], parent=parent)

    parent, (obs, legal) = respond(600, 0, None), situations("kuhn")
    before = parent.probabilities(obs, legal)
    assert (respond(0, 0, parent).probabilities(obs, legal) == before).all()
    assert (respond(0, 2, parent).probabilities(obs, legal) != before).any()
    respond(300, 1, parent)
    assert (parent.probabilities(obs, legal) == before).all()


def test_a_matchmaker_draws_by_its_weights_and_self_play_share():
    matchmaker = Matchmaker((0, 1, 2), (1,), np.tile([0.7, 0, 0.3], (3, 1)), 0.25)
    holders = matchmaker.draw(np.arange(40_000), [0, 1, 2], 3, np.random.default_rng(0))
    assert (holders[:, 1] == 1).all()
    shares = np.bincount(holders[:, 2], minlength=6) / 40_000
    assert shares == pytest.approx([0, 0, 0.25, 0.525, 0, 0.225], abs=0.01)


def test_joint_line_ups_stay_together():
    line_ups, chances = np.array([[0, 1, 2], [0, 3, 4]]), np.array([0.5, 0.5])
    matchmaker = Matchmaker((0, 1, 2), (1,), np.zeros((3, 5)), 0.0, line_ups, chances)
    holders = matchmaker.draw(np.arange(100), [0] * 3, 10, np.random.default_rng(0))
    assert set(map(tuple, holders.tolist())) == {(12, 0, 11), (14, 0, 13)}


@pytest.mark.parametrize(
    ("options", "request_", "message"),
    [
        ({"sigma": -1}, {}, "sigma cannot be -1"),
        ({"settings": {"train.snapshots": 1}}, {}, "no run folder"),
        ({}, {"seat": 2}, "seat must be"),
        ({}, {"opponents": []}, "at least one opponent"),
        ({}, {"weights": [1, 1]}, "weights must be 1 numbers"),
        ({}, {"weights": [float("nan")]}, "weights must be"),
        ({}, {"parent": Scrambled(0)}, "a network like its own"),
        ({"agent": "nfsp"}, {"parent": "rule"}, "cannot start from a parent"),
    ],
)
def test_mistakes_are_refused(options, request_, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.Oracle("kuhn", **options).respond(**{"seat": 0, "opponents": ["rule"]} | request_)
