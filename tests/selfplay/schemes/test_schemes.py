import csv
import itertools
import json
import runpy
import signal
from pathlib import Path

import numpy as np
import pytest
from reference import nash_conv, spiel_game
from stored import outcome
from toys import Always, situations

import arena
from arena.agents.algorithms.dqn import DQN
from arena.agents.policies.mixture import Mixture
from arena.core.registry import REGISTERED
from arena.selfplay.schemes.pool import PolicyPool
from arena.selfplay.schemes.psro import parents
from arena.selfplay.schemes.psro.payoff_table import PayoffTable
from arena.selfplay.trainer import Trainer

LARGE = "rlcard:leduc-holdem"  # it has no tree
OWN_LEARNER = str(Path(__file__).parents[3] / "examples/own_learner.py")


def train(game, agent, scheme, settings=(), **options):
    given = {key if "." in key else f"selfplay.{key}": it for key, it in dict(settings).items()}
    given = {"train.evaluations": 2, "train.snapshots": 1, "train.evaluation_games": 8} | given
    return arena.train(game, agent, selfplay=scheme, settings=given, progress=False, **options)


def table(run, name):
    with (run.path / "psro" / f"{name}.csv").open() as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


@pytest.fixture
def schemes(monkeypatch):
    """Those of the runs so far."""
    seen, close = [], Trainer.close
    monkeypatch.setattr(Trainer, "close", lambda self: seen.append(self.scheme) or close(self))
    return seen


@pytest.mark.parametrize("settings", [{}, {"symmetric": True}, {"selector": "rectified"}])
def test_psro_with_exact_responses_solves_kuhn(settings):
    run = train("kuhn", "best-response", "psro", settings)
    assert arena.exploit("kuhn", run.path).nash_conv < 1e-6
    assert nash_conv(spiel_game("kuhn"), arena.load(run.path)) < 1e-6
    iterations, last = table(run, "iterations"), table(run, "meta_strategy")[-1]["iteration"]
    assert iterations[0]["nash_conv"] == pytest.approx(11 / 12) and len(iterations) == last + 1 < 40
    weights = {
        (row["seat"], row["member"]): row["weight"]
        for row in table(run, "meta_strategy")
        if row["iteration"] == last
    }
    value = sum(
        weights.get((0, row["member_0"]), 0)
        * weights.get((1, row["member_1"]), 0)
        * row["payoff_0"]
        for row in table(run, "payoff_table")
    )
    assert value == pytest.approx(0 if "symmetric" in settings else -1 / 18, abs=1e-9)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"meta_solver": "alpharank", "sampling": "joint"},
        {"meta_solver": "rm", "symmetric": True, "rectifier": True, "sampling": "joint"},
        {"meta_solver": "uniform", "selector": "top_k_probabilities"},
    ],
)
def test_psro_improves_with_three_seats(settings):
    run = train("kuhn(players=3)", "best-response", "psro", {"iterations": 6} | settings)
    first, *_, last = (row["nash_conv"] for row in table(run, "iterations"))
    assert last < first / 2
    assert arena.exploit("kuhn(players=3)", run.path).nash_conv == pytest.approx(last)


def test_a_budget_sizes_the_responses_and_extends_a_run_that_has_ended():
    run = train("kuhn", "ars", "psro", games=50_000)
    assert run.metrics[-1]["iterations"] >= 8
    run = train("kuhn", "ars", "psro", {"games": 640})
    assert run.metrics[-1]["iterations"] == 30
    assert arena.resume(run.path, games=4000, progress=False).metrics[-1]["iterations"] > 30
    with pytest.warns(UserWarning, match="still random play. One takes 20,000 games"):
        train("kuhn", "ars", "psro", {"games": 10_000}, games=500)


def test_psro_with_ars_keeps_improving_from_parents_with_large_weights():
    run = train("kuhn", "ars", "psro", {"iterations": 50})
    assert table(run, "iterations")[-1]["nash_conv"] < 0.1


@pytest.mark.parametrize("settings", [{}, {"sigma": 0.5}, {"warm_start": False}])
def test_a_response_starts_from_its_parent(settings, schemes):
    train("kuhn", "ars", "psro", {"iterations": 1, "games": 2000} | settings)
    (scheme,) = schemes
    start, parent = scheme._runner.learners[0].explorer, scheme._pool.members[1]
    assert start.weights.any() == settings.get("warm_start", True)
    assert (start.weights == parent.weights).all() == (not settings)


@pytest.mark.parametrize(
    ("settings", "parent", "line_ups"),
    [
        ({}, 1, None),
        ({"sampling": "joint"}, 0, [[1, 1], [1, 3], [2, 1]]),
        ({"rectifier": True}, 1, [[2, 1]]),
    ],
)
def test_the_settings_reach_a_responses_matchmaker(settings, parent, line_ups, schemes):
    """The heaviest line-up has member 0 in seat 0, and member 1 is the heavier there."""
    settings = settings | {"iterations": 1, "games": 100, "selector": "top_k_probabilities"}
    train("kuhn(players=3)", "ars", "psro", settings)
    (scheme,) = schemes
    scheme._populations = [[0, 1], [1, 2], [1, 3]]
    scheme._joint = np.array([[[0.4, 0], [0, 0]], [[0, 0.3], [0.3, 0]]])
    scheme._table.means[:] = 0
    scheme._table.means[0] = -1
    scheme._table.means[0, 1, 1, 0] = 1
    start, matchmaker = next(scheme._parents_and_matchmakers(np.random.default_rng(0)))
    assert start is (scheme._pool.members[1] if parent else None)
    assert (
        (matchmaker.line_ups is None)
        if line_ups is None
        else matchmaker.line_ups[:, 1:].tolist() == line_ups
    )


@pytest.mark.parametrize(
    ("scheme", "share", "settings"),
    [
        *(("league", share, {"opponents": "latest"}) for share in (0, 0.5, 1)),
        ("psro", 1, {"symmetric": True, "games": 4000, "iterations": 1}),
    ],
)
def test_the_learner_takes_the_other_seat_in_its_share_of_games(scheme, share, settings):
    class Counting(DQN):
        def learn(self, rows, progress=None):
            decisions.append(len(rows.action))

    decisions = []
    arena.register("learner", "counting", Counting)
    settings = settings | {"self_play_proportion": share, "train.tables": 64}
    last = train("kuhn", "counting", scheme, settings, games=4000).metrics[-1]
    assert sum(decisions) / last["steps"] == pytest.approx((1 + share) / 2, abs=0.04)
    assert scheme != "league" or last["members"] == 1


def test_a_league_fits_its_tables_and_its_interval_to_the_learner():
    run = train("kuhn", "mmd", "league", {"interval": 320}, games=20_000)
    assert json.loads((run.path / "config.json").read_text())["settings"]["train.tables"] == 20
    assert train("kuhn", "cfr", "league").metrics[-1]["exploitability"] < 0.005


def test_a_setting_that_a_learner_cannot_use_gets_a_notice():
    with pytest.warns(UserWarning, match="sigma has no effect on cfr"):
        train("kuhn", "cfr", "psro", {"sigma": 1, "iterations": 1, "games": 2})


def test_psro_with_dqn_learns():
    run = train("kuhn", "dqn", "psro", {"iterations": 6, "games": 10_000})
    assert table(run, "iterations")[-1]["nash_conv"] < 0.25


def test_a_mixture_is_weighted_by_reach_and_earns_its_exact_value():
    spec = arena.make("kuhn", tables=1).spec
    mixture = Mixture("mix", spec, [Always(0), Always(1)], np.array([[0.3, 0.7], [0.6, 0.4]]))
    after_check_and_bet = [1, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0]
    assert mixture.probabilities(after_check_and_bet, [True, True]).tolist() == [1, 0]
    exact = 0.7 * 0.6 - 0.3 * 0.4  # who alone bets wins 1
    assert arena.exploit("kuhn", mixture).values[0] == pytest.approx(exact)
    payoffs = arena.make("kuhn", tables=100_000).run([mixture] * 2)[1]
    assert payoffs[:, 0].mean() == pytest.approx(exact, abs=0.015)


def test_a_large_games_mixture_plays_but_has_no_probabilities():
    run = train(
        LARGE, "ars", "psro", {"iterations": 1, "games": 16, "cell_games": 4, "train.tables": 16}
    )
    assert arena.evaluate(LARGE, [run.path, "random"], 40).deals == 20
    with pytest.raises(arena.ArenaError, match=r"cannot be worked out.*cannot be listed"):
        arena.load(run.path).probabilities(*situations(LARGE, tables=1))


@pytest.mark.parametrize("resample", [0, 500])
def test_only_new_cells_are_played_unless_asked(resample, schemes, monkeypatch):
    played, measure = [], PolicyPool.played_payoffs

    def counted(self, line_ups, games, *rest):
        played.append(len(line_ups) * games)
        return measure(self, line_ups, games, *rest)

    monkeypatch.setattr(PolicyPool, "played_payoffs", counted)
    settings = {"iterations": 3, "cell_games": 2000, "resample": resample}
    train("kuhn", "best-response", "psro", settings)
    (scheme,) = schemes
    games, line_ups = scheme._table.games, list(itertools.product(*scheme._populations))
    assert sum(played) == games.sum() and (games.max() > 2000) == bool(resample)
    exact = scheme._pool.exact_payoffs(np.array(line_ups))
    assert pytest.approx(exact, abs=0.12) == scheme._table.means.reshape(2, -1).T


def test_a_symmetric_table_seats_its_members_at_random():
    payoffs = PayoffTable(3)
    payoffs.means = means = np.random.default_rng(0).normal(size=(3, 3, 3, 3))
    earned = [means[(order.index(2), *order)] for order in itertools.permutations(range(3))]
    assert payoffs.symmetric()[1, 0, 2, 1] == pytest.approx(np.mean(earned))


def test_selectors_pick_parents_by_their_weights():
    weights, rng = np.array([0.1, 0, 0.6, 0.3]), np.random.default_rng(0)
    assert parents.select("top_k_probabilities", weights, 2, rng) == [2, 3]
    assert sorted(parents.select("probabilistic", weights, 4, rng)) == [0, 2, 3]
    assert parents.select("rectified", weights, 1, rng) == [0, 2, 3]
    drawn = [parents.select("probabilistic", weights, 1, rng)[0] for _ in range(2000)]
    assert np.bincount(drawn) / 2000 == pytest.approx(weights, abs=0.04)


def test_joint_selectors_pick_whole_line_ups():
    """The heaviest members, 1 and 0, are not the heaviest line-up."""
    joint, rng = np.array([[0.35, 0, 0.05], [0.1, 0.3, 0.2]]), np.random.default_rng(0)
    assert parents.select_parents("top_k_probabilities", "marginal", joint, 1, rng) == [[1], [0]]
    assert parents.select_parents("top_k_probabilities", "joint", joint, 1, rng) == [[0], [0]]
    assert parents.select_parents("top_k_probabilities", "joint", joint, 3, rng) == [
        [0, 1],
        [0, 1, 2],
    ]


def test_the_rectifier_keeps_those_that_the_parent_does_not_lose_to():
    rows, others = np.array([[1.0, -1, 0], [-1, -1, -1]]), np.array([[0.2, 0.2, 0.6]])
    payoffs = np.array([rows, -rows])
    assert parents.rectified(others, payoffs, 0, 0)[0] == pytest.approx([0.25, 0, 0.75])
    assert (parents.rectified(others, payoffs, 0, 1) == others).all()


def test_a_league_learns_and_keeps_a_bounded_spread_pool(schemes):
    run = train("kuhn", "mmd", "league", {"pool": 4, "interval": 10_000}, games=200_000)
    assert run.metrics[-1]["exploitability"] < 0.1 and run.metrics[-1]["members"] == 4
    (league,) = schemes
    assert league._rounds[0] == 0 and 0 < league._rounds[1] < league._rounds[-1] - 3
    assert league._weights.argmin() == 0  # the untrained one is the easiest to beat


def test_a_learner_from_scratch_learns_and_its_agents_load_once_it_is_registered():
    runpy.run_path(OWN_LEARNER)
    run = train("kuhn", "tabular", "psro", {"iterations": 8, "games": 20_000})
    assert (
        arena.exploit("kuhn", run.path).nash_conv == table(run, "iterations")[-1]["nash_conv"] < 0.2
    )
    REGISTERED["learner"].clear()
    with pytest.raises(
        arena.ArenaError, match=r"^This agent needs.*register\('learner', 'tabular'"
    ):
        arena.load(run.path)


class Mine(DQN):
    updates = 0

    def learn(self, rows, progress=None):
        Mine.updates += 1
        return super().learn(rows, progress)


@pytest.mark.parametrize(
    ("game", "agent", "scheme", "settings"),
    [
        ("kuhn", "mine", "league", {"interval": 300, "pool": 2}),
        ("kuhn", "mine", "psro", {"games": 200, "sigma": 0.1, "self_play_proportion": 0.3}),
        ("kuhn", "tabular", "league", {"interval": 300, "pool": 2}),
        ("kuhn", "tabular", "psro", {"games": 200, "cell_games": 50}),
        ("kuhn", "ars", "league", {"interval": 300, "agent.games": 1, "agent.normalise": True}),
        ("kuhn", "cfr", "league", {"interval": 100, "opponents": "uniform"}),
        ("kuhn", "ars", "psro", {"games": 200, "cell_games": 50, "resample": 10}),
        (LARGE, "ppo", "league", {"interval": 300, "agent.critic_sees_all": True}),
        (LARGE, "pg", "psro", {"games": 150, "cell_games": 4, "meta_solver": "uniform"}),
    ],
)
def test_resuming_is_exact(game, agent, scheme, settings, monkeypatch):
    arena.register("learner", "mine", Mine)
    runpy.run_path(OWN_LEARNER)
    settings, before = settings | {"train.tables": 64}, Mine.updates
    unbroken, advance = train(game, agent, scheme, settings, games=1400), Trainer.run_iteration
    assert (Mine.updates > before) == (agent == "mine")

    def stop_part_way(self):
        advance(self)
        if self.games >= 750:
            monkeypatch.setattr(Trainer, "run_iteration", advance)
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Trainer, "run_iteration", stop_part_way)
    with pytest.raises(KeyboardInterrupt):
        train(game, agent, scheme, settings, games=1400, out="broken")
    arena.resume("broken", progress=False)
    assert outcome("broken") == outcome(unbroken.path)


@pytest.mark.parametrize(
    ("game", "scheme", "settings", "message"),
    [
        ("kuhn(players=3)", "psro", {"meta_solver": "nash"}, "Choose from: prd, alpharank"),
        ("kuhn", "psro", {"selector": "best"}, "selfplay.selector cannot be 'best'"),
        ("kuhn", "psro", {"rectifier": "rectify"}, "selfplay.rectifier cannot be"),
        ("kuhn", "psro", {"resample": 5}, "Exact payoffs"),
        ("kuhn(players=9)", "psro", {}, "at most 6 seats"),
        ("kuhn", "league", {"opponents": "latest", "pool": 3}, "pool needs opponents="),
        ("kuhn", "mirror", {"pool": 3}, "needs --selfplay league or psro"),
        ("rlcard:blackjack", "league", {}, "one seat"),
    ],
)
def test_what_cannot_work_is_refused(game, scheme, settings, message, tmp_path):
    with pytest.raises(arena.ArenaError, match=message):
        train(game, "dqn", scheme, settings)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("agent", ["ars", "cfr"])
def test_a_rollout_is_refused_where_it_would_be_ignored(agent):
    with pytest.raises(arena.ArenaError, match=f"train.rollout .* which {agent} does not"):
        train("kuhn", agent, "mirror", {"train.rollout": 4})
