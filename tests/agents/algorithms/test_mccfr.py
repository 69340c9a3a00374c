from dataclasses import replace

import numpy as np
import pytest
from stored import outcome

import arena
from arena.agents.abstraction import find_abstraction
from arena.agents.algorithms.common.traversal import Traverser, Turns, Weights
from arena.agents.buffers.regret_updates import compile_updating
from arena.agents.buffers.regrets import AVERAGE, REGRETS, RegretTable, strategies
from arena.core.sampling import normalise_rows
from arena.games.builtin import kuhn
from arena.games.catalog import find_game

QUIET = {"train.evaluations": 1, "train.snapshots": 0}


def trained(game, games, out=None, **settings):
    return arena.train(
        game, "mccfr", games=games, settings=QUIET | settings, out=out, progress=False
    )


@pytest.mark.parametrize(
    ("game", "games", "most"),
    [
        ("kuhn", 300_000, 0.004),
        pytest.param("leduc", 2_000_000, 0.04, marks=pytest.mark.long),
        pytest.param("liars-dice", 1_000_000, 0.04, marks=pytest.mark.long),
        pytest.param("kuhn(players=3)", 500_000, 0.01, marks=pytest.mark.long),
    ],
)
def test_it_converges_by_exact_exploitability(game, games, most):
    assert arena.exploit(game, trained(game, games).path).exploitability < most


def test_pruning_saves_moves_and_still_converges():
    plain, pruned = (
        trained("kuhn", 300_000, **{"agent.prune": each}).metrics[-1] for each in (0, 200)
    )
    assert pruned["steps"] < 0.95 * plain["steps"] and pruned["exploitability"] < 0.006


@pytest.mark.parametrize("in_place", [True, False])
def test_sampled_regrets_have_the_exact_ones_as_their_mean(in_place):
    game = find_game("kuhn")
    tree, abstraction, turns = game.tree(), find_abstraction("identity", game.spec), 20_000
    keys, _ = abstraction.locate(tree.obs, tree.legal, tree.player)
    table = RegretTable.of(keys, np.zeros((len(keys), 1, 2, 2)), 1e6, False)
    shard, total = Traverser(game, abstraction, 1, 7), np.zeros((len(keys), 2))
    weights, apply = Weights(1.0, 1.0, -np.inf, -np.inf, 0.0, in_place), compile_updating(2)
    strategy = normalise_rows(np.random.default_rng(0).random(total.shape) + 0.2, tree.legal)
    for turn in range(2 * turns):
        table.sums[: len(keys), 0, REGRETS] = strategy
        shard.turns = Turns(turn, turn + 1, 1, 1)
        shard.traverse(table, weights)
        apply(table.sums, shard.log, 1.0, -np.inf, 0, 1)
        total += table.sums[: len(keys), 0, REGRETS] - strategy
    exact = np.zeros(total.shape)
    for seat in range(2):
        earned = tree.earned(seat, tree.reach(tree.plan(strategy), [1 - seat]))
        for state in tree.states_of[seat][::-1]:
            values = earned[2 * state : 2 * state + 2]
            exact[state] = values - values @ strategy[state]
            earned[tree.parent[state]] += values @ strategy[state]
    assert total / turns == pytest.approx(exact, abs=0.02) and np.abs(exact).max() > 0.2


@pytest.mark.parametrize("shards", [1, 2])
def test_a_run_resumes_exactly_also_where_its_table_has_grown(crash_at, monkeypatch, shards):
    monkeypatch.setattr("arena.agents.buffers.regrets._FIRST_KEYS", 2)
    settings = {"agent.deals": 3, "agent.growth": 1, "train.checkpoint_seconds": 0}
    trained("kuhn", 12, "whole", **(settings := settings | {"train.shards": shards}))
    crash_at(1)
    with pytest.raises(SystemExit):
        trained("kuhn", 12, "broken", **settings)
    arena.resume("broken", progress=False)
    assert outcome("broken") == outcome("whole")


@pytest.mark.parametrize(
    ("game", "games"),
    [("leduc", 20_000), pytest.param("nolimit-holdem", 3000, marks=pytest.mark.long)],
)
def test_neither_threads_nor_the_size_of_the_log_change_a_sharded_run(game, games, monkeypatch):
    def run(jobs):
        settings = QUIET | {"train.shards": 3, "train.evaluation_games": 8}
        options = {"games": games, "settings": settings, "jobs": jobs, "progress": False}
        return outcome(arena.train(game, "mccfr", **options).path)

    alone = run(1)
    monkeypatch.setattr("arena.agents.algorithms.common.traversal._FIRST_ROWS", 4)
    assert run(2) == alone


@pytest.mark.parametrize("budget", [{"games": 300_000}, {"time": 1.5}])
def test_shards_converge_in_step_and_when_they_race(budget):
    settings = QUIET | {"train.shards": 2}
    run = arena.train("kuhn", "mccfr", settings=settings, jobs=2, progress=False, **budget)
    assert run.metrics[-1]["exploitability"] < 0.01


def test_purification_raises_the_averages_probabilities_to_its_power():
    tree = find_game("kuhn").tree()
    plain, cubed = (
        trained("kuhn", 3000, **{"agent.purification": power}).policy.probabilities(
            tree.obs, tree.legal, tree.player
        )
        for power in (1, 3)
    )
    assert cubed == pytest.approx(normalise_rows(plain**3, tree.legal), abs=1e-5)
    assert np.abs(cubed - plain).max() > 0.1


def test_with_exploration_it_wins_more_from_random_play():
    plain, exploring = (trained("kuhn", 100_000, **{"agent.exploration": each}) for each in (0, 1))
    values = (
        arena.evaluate("kuhn", [each.path, "random"], exact=True).standings[0].mean
        for each in (plain, exploring)
    )
    assert 0 < next(values) < next(values) - 0.05


def test_a_decision_that_it_never_met_gets_even_chances(cli):
    run = trained("kuhn", 1, **{"agent.deals": 1})
    tree = find_game("kuhn").tree()
    chances = arena.load(run.path).probabilities(tree.obs, tree.legal, tree.player)
    assert (chances == 0.5).all(axis=1).sum() >= 8 and "a table of" in cli("show", run.path).out


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("blackjack", {}, "needs a compiled game of several seats"),
        ("openspiel:kuhn_poker", {}, "needs a compiled game of several seats"),
        ("kuhn", {"opponent": "rule"}, "plain self-play only"),
        ("kuhn", {"selfplay": "league"}, "plain self-play only"),
        ("kuhn", {"settings": {"agent.abstraction": "holdem"}}, "for limit and no-limit hold'em"),
        ("kuhn", {"settings": {"agent.gigabytes": 1e-7}}, "has reached its limit"),
        pytest.param("connect-four", {}, "too many for one deal", marks=pytest.mark.long),
    ],
)
def test_what_it_cannot_learn_is_refused(game, options, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.train(game, "mccfr", games=100, progress=False, **options)


def test_it_trains_a_users_own_compiled_game():
    def observe(table, seat, obs):
        kuhn.observe(table, seat, obs)

    spec = replace(arena.make("kuhn", 1).spec, name="own")
    rules = {"deal": kuhn.deal, "act": kuhn.act, "observe": observe, "legal": kuhn.legal}
    game = arena.CompiledGame(spec, kuhn.layout(2), **rules)
    run = arena.train(game, "mccfr", games=200_000, jobs=1, progress=False)
    assert run.metrics[-1]["exploitability"] < 0.02


def test_a_bucket_plays_by_its_average_or_its_regrets_or_as_the_nearest_that_has_either():
    sums = np.zeros((2, 8, 2, 2), np.float32)
    sums[1, 1, AVERAGE], sums[1, 1, REGRETS] = [1, 4], [9, 0]
    sums[1, 5, REGRETS], sums[1, 6, REGRETS] = [2, -3], [-1, -1]
    known, empty = strategies(sums, np.array([1, 0]))
    assert known.T.tolist() == [[0.25, 1]] * 4 + [[1, 0]] * 4 and not empty.any()
