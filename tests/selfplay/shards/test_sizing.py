import pytest

import arena
from arena.core.errors import ArenaError, Notice
from arena.games.catalog import find_game
from arena.selfplay.budget import Budget
from arena.selfplay.jobs import planned_with_executor
from arena.selfplay.plan import plan_run
from arena.selfplay.shards.sizing import ShardSizer
from arena.tournament.entries import enter

HOUR = Budget("seconds", 3600)


def settings_of(game, agent=None, budget=None, jobs=1, scheme=None, **settings):
    choices = agent, scheme, (), budget, 0, settings, "cpu", None
    return plan_run(find_game(game), *choices, jobs=jobs).config.settings


@pytest.mark.parametrize("game", ["uno", "doudizhu", "connect-four", "nolimit-holdem"])
def test_a_default_run_has_several_shards_whatever_its_jobs(game):
    assert settings_of(game) == settings_of(game, jobs=16)
    assert settings_of(game)["train.shards"] > 1


def test_a_larger_budget_gets_more_shards_and_a_short_run_has_one():
    budgets = (Budget("games", games) for games in (1e4, 1e7, 1e8, 1e9))
    counts = [settings_of("limit-holdem", "mmd", each, 16)["train.shards"] for each in budgets]
    assert counts == [1, 2, 4, 16]


def test_shards_that_would_slow_one_core_down_need_a_budget_in_time():
    for agent, games in ("mccfr", 1e9), ("nfsp", 5e7):
        assert settings_of("leduc", agent, Budget("games", games), 2)["train.shards"] == 1
        assert settings_of("leduc", agent, HOUR, 2)["train.shards"] == 2


@pytest.mark.parametrize("jobs", [1, 3, 16])
def test_a_budget_in_time_has_a_shard_for_each_job(jobs):
    assert settings_of("doudizhu", None, HOUR, jobs)["train.shards"] == jobs


def test_defaults_follow_the_larger_batch_and_given_settings_stay():
    one, four = (settings_of("doudizhu", "dqn", HOUR, jobs) for jobs in (1, 4))
    for key, factor in {"train.tables": 4, "agent.batch": 4, "agent.learning_rate": 2}.items():
        assert four[key] == factor * one[key]
    assert four["agent.updates_per_decision"] == one["agent.updates_per_decision"] / 4
    given = settings_of("doudizhu", "dqn", HOUR, 4, **{"agent.batch": 64})
    assert given == one | {"agent.batch": 64, "train.shards": 4}
    given = settings_of("doudizhu", "dqn", HOUR, 4, **{"train.tables": 2048})
    assert given == one | {"train.tables": 2048, "train.shards": 4}


def test_no_scaled_default_passes_its_limit_and_ars_keeps_its_step():
    six = settings_of("nolimit-holdem(players=6)", "mccfr", HOUR, 64)
    assert (six["train.shards"], six["agent.deals"]) == (64, 2**20)
    one, four = (settings_of("kuhn", "ars", HOUR, jobs) for jobs in (1, 4))
    assert four["agent.games"] == 4 * one["agent.games"]
    assert four["agent.learning_rate"] == one["agent.learning_rate"]


def test_a_run_that_is_given_workers_keeps_them_in_one_shard():
    plan = plan_run(find_game("rlcard:uno"), None, None, (), HOUR, 0, {}, "cpu", 2, jobs=4)
    assert (plan.train.shards, plan.config.workers) == (1, 2)


@pytest.mark.parametrize(
    ("seconds", "own", "shards"), [(60, False, 4), (60, True, 1), (5, False, 1)]
)
def test_a_timed_run_is_sized_for_the_jobs_that_really_start(monkeypatch, seconds, own, shards):
    class Own(type(arena.load("random"))):
        pass

    monkeypatch.setattr("arena.executors.local_jobs.cores", lambda: 4)
    monkeypatch.setattr("arena.executors.local_jobs.free_memory", lambda: 10**10)
    game = find_game("leduc")
    entry = enter(game, [Own() if own else "pretrained"])  # as an exploiter's opponent is
    choices = game, "dqn", None, entry, Budget("seconds", seconds), 0, {}, "cpu", None
    with planned_with_executor(lambda jobs: plan_run(*choices, jobs=jobs), None, None) as chosen:
        assert chosen[0].train.shards == shards == (chosen[1].jobs if chosen[1] else 1)


def test_a_search_is_sized_by_its_own_speed():
    assert settings_of("connect-four", None, Budget("games", 400_000))["train.shards"] == 4


def test_a_response_keeps_its_batches_under_a_budget_in_games():
    def planned(shards):
        choices = "mmd", None, "rule", Budget("games", 1e8), 0, {"train.shards": shards}, "cpu", 0
        return plan_run(find_game("nolimit-holdem"), *choices).config.settings

    assert planned(4) == planned(1) | {"train.shards": 4}


def test_a_gpu_gets_larger_batches():
    game = find_game("doudizhu")
    plan = plan_run(game, None, None, (), HOUR, 0, {}, "cpu", None)
    sizer = ShardSizer(game, game.spec, plan.learner, HOUR, plan.train, "cuda", lambda _: 1e6)
    assert sizer.sharding(1) == (1, 8 * plan.train.tables, 8)


@pytest.mark.parametrize(
    ("agent", "scheme", "settings", "cause"),
    [
        ("cfr", None, {}, "cfr cannot be split"),
        ("dqn", None, {"train.tables": 2}, "needs a table"),
        ("dqn", "psro", {"selfplay.apart": True}, "apart=true has one shard"),
        (arena.learner("dqn", find_game("kuhn").spec), None, {}, "a learner object has one shard"),
    ],
)
def test_what_cannot_be_split_is_refused(agent, scheme, settings, cause):
    with pytest.raises(ArenaError, match=cause):
        settings_of("kuhn", agent, scheme=scheme, **settings, **{"train.shards": 3})


@pytest.mark.parametrize(("agent", "note"), [("cfr", "cannot be split"), ("dqn", "train.shards")])
def test_jobs_that_a_run_cannot_use_get_a_note(agent, note):
    with pytest.warns(Notice, match=note):
        arena.train("kuhn", agent, games=20, jobs=2, progress=False)
