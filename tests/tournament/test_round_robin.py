import numpy as np
import pytest
from open_spiel.python.algorithms.expected_game_score import policy_value
from open_spiel.python.policy import TabularPolicy
from reference import spiel_game
from toys import Always, walk

import arena


def rule_against_random(name):
    """The exact payoff, averaged over both seats, by OpenSpiel."""
    game = spiel_game(name)
    uniform, rule = TabularPolicy(game), TabularPolicy(game)
    obs = np.array([state.information_state_tensor() for state in rule.states])
    bot = arena.load("rule", name)
    rule.action_probability_array = bot.probabilities(obs, rule.legal_actions_mask)
    start = game.new_initial_state()
    return (policy_value(start, [rule, uniform])[0] + policy_value(start, [uniform, rule])[1]) / 2


@pytest.mark.parametrize("game", ["kuhn", "leduc"])
@pytest.mark.long
def test_intervals_cover_the_exact_value_95_times_in_100(game):
    exact, rule = rule_against_random(game), arena.load("rule", game)
    results = (arena.evaluate(game, [rule, "random"], 600, seed) for seed in range(400))
    rows = [row for result in results for row in result.standings if row.name == "rule"]
    assert 0.92 < np.mean([row.low <= exact <= row.high for row in rows]) < 0.98


@pytest.mark.parametrize("players", [2, 3, 4])
def test_rotating_the_seats_takes_out_the_luck_of_the_cards(players):
    result = arena.evaluate(f"leduc(players={players})", ["rule"] * players, games=500)
    for row in result.standings:
        assert (row.low, row.mean, row.high) == pytest.approx((0, 0, 0), abs=1e-6)


def test_standings_are_best_first_with_exact_means():
    folder, raiser = Always(1, 0), Always(1, 2)
    standings = arena.evaluate("leduc", [folder, raiser], games=101).standings
    assert [(row.name, row.mean, row.games) for row in standings] == [
        ("always-2", 1, 102),
        ("always-0", -1, 102),
    ]


@pytest.mark.parametrize(("players", "entrants", "games"), [(2, 3, 24), (3, 2, 24), (4, 2, 12)])
def test_every_entrant_sits_as_often(players, entrants, games):
    standings = arena.evaluate(f"kuhn(players={players})", ["random"] * entrants, 12).standings
    assert len({row.name for row in standings}) == entrants
    assert [row.games for row in standings] == [games] * entrants
    assert sum(row.mean for row in standings) == pytest.approx(0)


def test_a_better_seat_favours_nobody():
    assert [row.mean for row in arena.evaluate(walk(), ["random"] * 3, 10).standings] == [0, 0, 0]


def test_a_seed_repeats():
    first, again, other = (arena.evaluate("leduc", ["rule", "random"], 999, s) for s in (1, 1, 2))
    assert first == again != other


def test_one_deal_gives_the_widest_interval():
    row = arena.evaluate("leduc", ["rule", "random"], games=1).standings[0]
    assert (row.low, row.high) == (-13, 13)


@pytest.mark.parametrize(
    ("entrants", "games", "message"),
    [
        ([], 10, "list of entrants"),
        ("rule", 10, "list of entrants"),
        (["rule", "randon"], 10, "Did you mean 'random'"),
        (["rule", "random"], 0, "games must be"),
        (["random"] * 200, 10, "10,000 line-ups"),
    ],
)
def test_bad_tournaments_are_refused(entrants, games, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.evaluate("kuhn", entrants, games)
