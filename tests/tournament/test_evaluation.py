import shutil
from math import comb
from pathlib import Path

import numpy as np
import pytest
from open_spiel.python.algorithms.expected_game_score import policy_value
from open_spiel.python.policy import TabularPolicy
from reference import spiel_game
from toys import Always, walk

import arena
from arena.agents.policies.uniform import Uniform
from arena.games.catalog import find_game
from arena.tournament.entries import enter
from arena.tournament.line_ups import round_robin
from arena.tournament.summary import verdict


class Noisy(Uniform):
    """Random play that is no copy of another's."""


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
@pytest.mark.parametrize(("games", "most"), [(600, 0.995), (6000, 0.98)])
@pytest.mark.long
def test_intervals_cover_the_exact_value_95_times_in_100(game, games, most):
    """A short match's interval allows for two more upsets, and so covers more often."""
    exact, rule = rule_against_random(game), arena.load("rule", game)
    results = (arena.evaluate(game, [rule, "random"], games, seed=seed) for seed in range(400))
    rows = [row for result in results for row in result.standings if row.name == "rule"]
    assert 0.92 < np.mean([row.low <= exact <= row.high for row in rows]) < most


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


def test_the_same_seed_gives_the_same_result():
    first, again, other = (
        arena.evaluate("leduc", ["rule", "random"], 999, seed=s) for s in (1, 1, 2)
    )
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
        (["random"] * 200, 10, "the limit is 128"),
    ],
)
def test_bad_tournaments_are_refused(entrants, games, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.evaluate("kuhn", entrants, games)


@pytest.mark.parametrize("game", ["kuhn", "leduc"])
def test_exact_values_are_open_spiels(game):
    result = arena.evaluate(game, ["rule", "random"], exact=True)
    best, (pair,) = result.standings[0], result.pairs
    assert (best.low, best.high, pair.mean) == pytest.approx([rule_against_random(game)] * 3)
    assert (result.estimator, best.games, pair.significant) == ("exact", 0, True)


@pytest.mark.parametrize("estimator", ["plain", "duplicate", "aivat"])
@pytest.mark.parametrize("game", ["leduc", "kuhn(players=3)"])
def test_each_estimator_finds_the_exact_values(game, estimator):
    entrants = ["rule", "random", Always(1)] if "kuhn" in game else ["rule", "random"]
    exact = arena.evaluate(game, entrants, exact=True)
    played = arena.evaluate(game, entrants, 120_000, estimator=estimator)
    assert played.estimator == estimator
    for ours, true in zip(
        played.standings + played.pairs, exact.standings + exact.pairs, strict=True
    ):
        assert abs(ours.mean - true.mean) < ours.high - ours.low < 0.1
        assert (ours.win_rate, ours.draw_rate) == pytest.approx(
            (true.win_rate, true.draw_rate), abs=0.01
        )


def test_aivat_needs_a_tenth_of_the_games_on_leduc(leduc_run):
    def width(estimator):
        row = arena.evaluate(
            "leduc", [leduc_run.path, "rule"], 4000, estimator=estimator
        ).standings[0]
        return row.high - row.low

    assert width("aivat") < width("plain") / 10**0.5


@pytest.mark.parametrize(
    "game",
    [
        "nolimit-holdem",
        pytest.param("nolimit-holdem(players=3,stacks=[9,40,90])", marks=pytest.mark.long),
    ],
)
def test_every_term_of_holdems_luck_has_a_mean_of_zero(game):
    """Also among the decisions where a seat seems to be ahead, which its weight may go by."""
    from arena.tournament.estimators.aivat import AIVAT

    found, rng = find_game(game), np.random.default_rng(0)
    seating = rng.integers(2, size=(4000, found.spec.seats))
    games = AIVAT(found, 0, 4000)._watch(
        enter(found, ["random", "call"]), seating, np.arange(4000), rng
    )
    ahead = games.terms[games.features[:, 0] > 0.5]
    for terms in (games.dealt, games.terms, ahead):
        assert (abs(terms.mean(axis=0)) <= 4 * terms.std(axis=0) / len(terms) ** 0.5).all()
    assert (games.terms.std(axis=0) > 0).all()


def test_aivat_narrows_holdems_interval_around_the_same_mean(monkeypatch):
    monkeypatch.setattr("arena.poker.luck.HoldemLuck.pilot_games", 4000)
    plain, aivat, many = (
        arena.evaluate("nolimit-holdem", ["raise", "random"], games, estimator=way).standings[0]
        for way, games in (("plain", 2000), ("aivat", 2000), ("duplicate", 400_000))
    )
    assert abs(aivat.mean - many.mean) < aivat.high - aivat.low < (plain.high - plain.low) / 2


def test_a_gauntlet_sets_the_first_against_a_table_of_each_other():
    game, hero, rivals = "kuhn(players=3)", Always(1), [Always(0), "rule"]
    result = arena.evaluate(game, [hero, *rivals], 300, gauntlet=True)
    first = result.pairs[0]
    assert (first.name, first.rival, first.mean) == ("always-1", "always-0", 3)  # +2 against -1
    assert len(result.pairs) == result.line_ups == 2 and result.standings[0].nash_average is None


def test_a_gauntlet_is_ranked_head_to_head_and_not_by_means():
    result = arena.evaluate(
        "limit-holdem", ["raise", "rule", "random", "random"], 3000, gauntlet=True
    )
    assert [row.name for row in result.standings[:2]] == ["rule", "raise"]
    assert "raise" in result.standings[0].clearly_above
    assert next(verdict(result)).endswith("significantly loses to rule.")


def lopsided(table, action, chance, rewards):
    """The seat that plays 1 wins, but for one deal in 50."""
    rewards[0] = (2 * action - 1) * (1 if arena.draw(chance, 50) else -1)
    rewards[1], table.player = -rewards[0], arena.OVER


def test_a_short_lopsided_match_keeps_its_coverage():
    game = walk(act=lopsided, spec={"payoff_range": (-1, 1)})
    best = [
        arena.evaluate(game, [Always(1), Always(0)], 100, seed=s).standings[0] for s in range(100)
    ]
    assert np.mean([row.low <= 0.96 <= row.high <= 1 for row in best]) >= 0.95
    assert any(row.mean == 1 and row.elo_low < row.elo - 100 for row in best)


def landlord(table, action, chance, rewards):
    rewards[0], rewards[1], rewards[2], table.player = 2 * action, -action, -action, arena.OVER


@pytest.mark.parametrize("options", [{"exact": True}, {"games": 10}])
def test_unequal_sides_take_turns(options):
    game = walk(act=landlord, spec={"seats": 3, "teams": (0, 1, 1)})
    result = arena.evaluate(game, [Always(0), Always(1)], **options)
    assert [row.mean for row in result.standings] == [1, -0.5]
    assert (result.pair_measure, result.pairs[0].mean, result.pairs[0].draw_rate) == (
        "lead",
        1.5,
        0.5,
    )


def test_snapshots_enter_one_by_one_and_show_progress(leduc_run):
    result = arena.evaluate("leduc", [leduc_run.path, "random"], snapshots=True, exact=True)
    first, *_, last, random = result.entrants
    assert len(result.entrants) == 11 and first.trained_games < last.trained_games
    means = {row.name: row.mean for row in result.standings}
    assert means[random.name] < means[first.name] < means[last.name]


def test_a_run_that_stopped_between_snapshots_enters_its_agent_too(leduc_run):
    *_, before, last = sorted(shutil.copytree(leduc_run.path, Path("run")).glob("snapshots/*"))
    last.unlink()
    entrants = enter(find_game("leduc"), ["run"], snapshots=True)
    assert len(entrants) == 10 and entrants[-1].policy.file.name == "agent.safetensors"
    assert [each.name for each in entrants[-2:]] == [
        f"run @ {int(file.stem):,}" for file in (before, last)
    ]


def test_one_player_games_are_compared_on_the_same_deals():
    result = arena.evaluate("blackjack", ["rule", "random", "rule"], 4000)
    level = next(pair for pair in result.pairs if pair.rival == "rule #2")
    assert (level.low, level.high, level.draw_rate, level.significant) == (0, 0, 1, False)
    assert [row.clearly_above for row in result.standings] == [["random"], ["random"], []]


@pytest.mark.parametrize(("entrants", "sides"), [(20, 6), (128, 3), (13, 9)])
def test_sampled_line_ups_are_in_balance(entrants, sides):
    sampled = round_robin(entrants, sides, 0)
    sits = (sampled[:, :, None] == np.arange(entrants)).sum(axis=1)
    meetings = (sits.T @ sits)[np.triu_indices(entrants, 1)]
    assert sits.max() == 1 and len(set(sits.sum(axis=0))) == 1
    assert meetings.min() > 0 and np.ptp(meetings) <= 3 and len(sampled) < comb(entrants, sides)


def test_a_stopping_rule_stops_when_it_is_met_or_at_the_cap():
    decided = arena.evaluate("leduc", ["rule", "random"], until_decided=True)
    assert (decided.stopped, decided.deals) == ("decided", 500)
    precise = arena.evaluate("leduc", ["rule", "random"], precision=0.05)
    best = precise.standings[0]
    assert precise.stopped == "precise" and 0.03 < best.high - best.mean <= 0.05
    level = arena.evaluate("kuhn", ["random", "random"], 20_000, until_decided=True)
    assert (level.stopped, level.deals) == ("cap", 10_000)


def test_equal_entrants_are_seldom_told_apart_by_many_looks_or_many_pairs():
    """Without allowing for them, about half of these would be."""
    results = (
        arena.evaluate("kuhn", [Noisy() for _ in range(4)], 3400, seed=seed, until_decided=True)
        for seed in range(40)
    )
    assert sum(any(pair.significant for pair in result.pairs) for result in results) <= 4


def test_a_cycle_is_pointed_out():
    entrants = [Always(action) for action in range(3)]
    result = arena.evaluate("openspiel:matrix_rps", entrants, 20)
    assert [row.nash_weight for row in result.standings] == pytest.approx([1 / 3] * 3)
    assert len(result.cycles) == 1 and "which beats" in list(verdict(result))[-1]


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("kuhn", {"exact": True, "games": 5}, "Leave out games"),
        ("kuhn", {"estimator": "aviat"}, "Did you mean 'aivat'"),
        ("kuhn", {"precision": 0}, "above 0"),
        ("kuhn", {"snapshots": True}, "No entrant has snapshots"),
        ("blackjack", {"estimator": "aivat"}, "more than 2,000 deals"),
        ("blackjack", {"exact": True}, "Play games instead"),
        ("limit-holdem", {"hands": "x.phhs", "until_decided": True}, "a set number of games"),
    ],
)
def test_options_that_cannot_work_are_refused_before_any_file(game, options, message, tmp_path):
    with pytest.raises(arena.ArenaError, match=message):
        arena.evaluate(game, ["rule", "random"], report="report", **options)
    assert not list(tmp_path.iterdir())


def test_losing_every_game_is_no_surer_than_winning_every_game():
    winner, loser = arena.evaluate("rlcard:doudizhu", ["rule", "random"], 6).standings
    assert (winner.mean, loser.mean) == (1, 0)
    assert loser.high == pytest.approx(1 - winner.low) and loser.high > 0.3
