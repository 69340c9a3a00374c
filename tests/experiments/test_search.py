import json
import math
import shutil
from pathlib import Path

import optuna
import pytest
from batches import MORTAL, QUICK, kill_in_mid_run, own_code, plugin, run_here
from scipy.stats import ttest_rel
from sqlalchemy import event

import arena
from arena.agents.registry import LEARNERS
from arena.core.system.executor import InProcess
from arena.experiments import batch
from arena.experiments.planner import BatchPlanner
from arena.experiments.results import Result
from arena.experiments.search import database
from arena.experiments.search.config import read_search
from arena.experiments.search.objectives import SeedRun, fitness, gain, time_to_solve
from arena.experiments.search.space import Axis
from arena.selfplay.output.folder import RunFolder

# More iterations of CFR are better, and they take no time.
CFR = QUICK | {"agent": "cfr", "games": 1, "seeds": 1, "fresh_seeds": 1, "train.evaluations": 1}
CFR |= {"train.evaluation_games": 10, "train.snapshots": 0}


def search(file, out="out"):
    return arena.search(file, out, executor=InProcess(), progress=False)


def test_a_grid_finds_the_best_point_and_writes_it_as_a_batch(cli):
    space = {"games": [2, 30], "agent.variant": ["vanilla", "discounted"]}
    Path("s.json").write_text(json.dumps(CFR | {"method": "grid", "space": space}))
    said = cli("search", "s.json", "--out", "a? b%20", "--jobs", 0).out
    assert "Trial 3 had the best value: games=30 agent.variant=discounted" in said
    assert "No verdict on trial 3 against the start. One fresh seed" in said
    found = json.loads(Path("a? b%20/search.json").read_text())
    assert len(found["trials"]) == 4 and found["fresh_seeds"] == [1]
    assert found["winner"]["value"] < found["start"]["value"] / 10
    assert run_here("a? b%20/best.yaml")[0].result.score == found["winner"]["value"]
    Path("a? b%20").rename("s")
    assert (
        optuna.load_study(study_name="arena", storage="sqlite:///s/search.db").best_trial.number
        == 3
    )
    compared = arena.compare("s", "report")
    assert {row.seeds for row in compared.standings} == {1}
    assert next(iter(compared.importance["s"])) == "games"
    assert "Parameter importance" in Path("report/index.html").read_text()


def test_a_line_search_changes_one_key_at_a_time():
    space = {"games": [1, 20], "agent.variant": ["vanilla"]}
    found = search(CFR | {"method": "line", "objective": "exploitability", "space": space})
    assert [each.settings for each in found.trials] == [
        {},
        {"games": 20},
        {"agent.variant": "vanilla"},
    ]
    assert found.importance["games"] > 0.9


@pytest.mark.parametrize(
    ("key", "given", "values"),
    [
        ("agent.discount", {"low": 1 / 3, "high": 2 / 3}, [1 / 3, 0.5, 2 / 3]),
        ("agent.learning_rate", {"low": 1e-4, "high": 1e-2, "log": True}, [1e-4, 1e-3, 1e-2]),
        ("games", {"low": 1, "high": 100, "log": True}, [1, 10, 100]),
    ],
)
def test_optuna_takes_each_point_of_a_range(key, given, values):
    axis = Axis.read(key, given | {"points": 3})
    assert repr(axis.values) == repr(values)
    for value in axis.values:
        optuna.create_trial(value=0, params={key: value}, distributions={key: axis.distribution})


def test_a_range_is_whole_where_the_users_learner_says_so():
    class Own(LEARNERS.get("q-table")):
        class Config(LEARNERS.get("q-table").Config):
            hidden: int = 8

    arena.register("learner", "own", Own)
    file = QUICK | {"agent": "own", "space": {"agent.hidden": {"low": 2, "high": 9, "points": 3}}}
    assert read_search(file, BatchPlanner()).space["agent.hidden"].values == [2, 6, 9]


def test_an_interrupted_search_that_prunes_ends_as_an_unbroken_one(monkeypatch):
    space = {"games": {"low": 1, "high": 20, "log": True}}
    file = CFR | {"seeds": 2, "prune": True, "trials": 12, "space": space}
    whole = search(file)
    pruned = [trial for trial in whole.trials if trial.status == "pruned"]
    assert pruned and all(trial.seeds == 1 and trial.value > whole.best.value for trial in pruned)
    assert not Path(f"out/trials/{pruned[0].number:04}/seed-1").exists()
    work, done = batch._train_and_test, []

    def interrupted(path, *terms):
        done.append(path)
        if path.parts[-2:] == ("0009", "seed-0") and done.count(path) == 1:
            raise KeyboardInterrupt
        return work(path, *terms)

    monkeypatch.setattr(batch, "_train_and_test", interrupted)
    search(file | {"trials": 6}, "broken")
    with pytest.raises(KeyboardInterrupt):
        search(file, "broken")
    resumed = search(file, "broken")
    assert (resumed.trials, resumed.winner) == (whole.trials, whole.winner)
    assert len(done) == len(set(done)) + 1
    with pytest.raises(arena.ArenaError, match="began with games 1, not 2"):
        search(file | {"games": 2})


@pytest.mark.long
def test_a_killed_search_ends_as_an_unbroken_one(cli):
    space = {"agent.learning_rate": {"low": 1e-4, "high": 0.1, "log": True}}
    file = MORTAL | {"method": "random", "trials": 2, "seeds": 1, "fresh_seeds": 1, "space": space}
    Path("s.json").write_text(json.dumps(file))
    kill_in_mid_run("search", "s.json", "--out", "broken")
    broken, whole = (
        json.loads(
            cli("search", "s.json", "--out", out, "--jobs", 0, "--json", "--plugin", plugin()).out
        )
        for out in ("broken", "whole")
    )
    assert broken | {"path": ""} == whole | {"path": ""}


def test_a_search_discards_the_drafts_of_a_killed_one():
    for name in ("search.db", "trials.csv"):
        Path(f"out/.{name}.1.partial").mkdir(parents=True)
    search(CFR | {"method": "grid", "space": {"games": [1, 9]}})
    assert not list(Path("out").rglob("*.partial"))


def test_a_busy_folder_stops_the_search_and_counts_against_no_trial():
    file = CFR | {"method": "grid", "space": {"games": [1, 9]}}
    with (
        RunFolder("out/trials/0001/seed-0").locked(),
        pytest.raises(arena.ArenaError, match="Another"),
    ):
        search(file)
    assert search(file).best.number == 1


def test_a_trial_that_fails_does_not_end_the_search():
    file = QUICK | {
        "seeds": 1,
        "fresh_seeds": 1,
        "method": "grid",
        "objective": "time",
        "solved": 1,
    }
    found = search(file | {"space": {"agent.learning_rate": [1e30, 0.01]}})
    assert [trial.status for trial in found.trials] == ["failed", "done"]
    assert "NaN" in Path("out/trials.csv").read_text() and found.best.value > 0


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"space": None}, "key space: Name what to vary"),
        ({"space": {"seed": [1, 2]}}, "space.seed"),
        ({"space": {"agent.variant": ["vanilla", "minus"]}}, "agent.variant.*minus"),
        ({"space": {"games": {"low": 0, "high": 5, "log": True}}}, "above 0"),
        ({"space": {"games": {"min": 1, "max": 5}}}, "low"),
        ({"method": "bayes"}, "method.*tpe"),
        ({"prune": True}, "2 or more"),
        ({"objective": "time"}, "solved"),
        ({"objective": "fitness"}, "needs a payoff"),
    ],
)
def test_a_search_is_checked_before_anything_starts(wrong, cause):
    with pytest.raises(arena.ArenaError, match=cause):
        search(CFR | {"space": {"games": [1, 2]}} | wrong)
    assert not Path("out").exists()


def seed_run(scores, threshold):
    rows = [
        {"games": 10 * at, "steps": at, "seconds": at, "payoff": score}
        for at, score in enumerate(scores, 1)
    ]
    return SeedRun(Result.of(None, rows, rows[-1], 100, threshold), rows)


def test_fitness_and_time_to_solve_match_a_worked_example():
    solved, unsolved = seed_run([0, 200, 100, 200, 200], 195), seed_run([0, 50], 195)
    # P = (200 / 20 + 50 / 20) / 2, S = (3 / 3 + 0) / 2 and C = 1 / 2.
    assert fitness([solved, unsolved]) == 6.25 * 1.5 * 1.5**2
    # Without a threshold the bar is -110, so S = 2 / 1.
    assert fitness([seed_run([-200, -100, -105], None)]) == pytest.approx(-105 / 30 / 3)
    assert time_to_solve([solved, unsolved]) == 2 + 2 and time_to_solve([unsolved]) == math.inf


def test_the_gain_over_the_start_has_the_paired_interval():
    ours, theirs = [3.0, 5.0, 4.5, 7.0], [2.0, 4.5, 4.6, 5.0]
    best, start = ([seed_run([score], None) for score in each] for each in (ours, theirs))
    found, interval = (
        gain("score", False, best, start),
        ttest_rel(ours, theirs).confidence_interval(),
    )
    assert (found.low, found.high) == pytest.approx(tuple(interval))
    assert gain("score", True, best, start).value == pytest.approx(-0.85)
    assert gain("time", True, best, start).value is None  # nothing was solved
    assert gain("score", False, best[:1] * 2, start[:1] * 2).low is None  # two seeds that tie


@pytest.mark.parametrize(
    ("games", "verdict"),
    [([9], "beats the start"), ([1], "is worse than the start"), ([3], "cannot be told from")],
)
def test_a_search_claims_what_its_fresh_seeds_support(cli, games, verdict):
    file = CFR | {"games": 3, "fresh_seeds": 3, "method": "grid", "space": {"games": games}}
    Path("s.json").write_text(json.dumps(file))
    assert f"trial 0 {verdict}" in cli("search", "s.json", "--jobs", 0).out


def forget_inputs():
    """As a search of 0.1.0 has none."""
    with database.opened(Path("out/search.db")) as (study, _):
        study.set_user_attr("arena inputs", None)


@pytest.mark.parametrize("age", [None, forget_inputs])
def test_a_search_stops_when_its_opponent_was_trained_further(age):
    run_here([{"name": "rival", "game": "kuhn", "agent": "cfr", "games": 1}], ".")
    file = CFR | {"agent": "best-response", "opponent": "rival", "method": "grid", "trials": 1}
    file |= {"space": {"games": [1, 2]}}
    first = search(file)
    shutil.copytree("rival", "kept")
    arena.resume("rival", games=5, progress=False)
    if age:
        age()
    with pytest.raises(arena.ArenaError, match="change in an opponent"):
        search(file | {"trials": 2})
    assert not Path("out/trials/0001").exists()
    shutil.rmtree("rival")
    shutil.copytree("kept", "rival")
    assert search(file).trials == first.trials
    renamed = search(file | {"opponent": "kept", "trials": 2})
    assert [trial.status for trial in renamed.trials] == ["done"] * 2
    assert renamed.start == first.start


@pytest.mark.parametrize(
    ("edit", "cause"),
    [({"prize": 2}, "game's code"), ({"bias": 2}, "opponent's code"), ({"rate": 2}, "learner's")],
)
def test_a_search_stops_when_the_users_code_was_edited(edit, cause):
    file = CFR | {"game": "mine", "agent": "q-table", "opponent": "biased", "games": 8}
    file |= {"method": "grid", "trials": 1, "space": {"agent": ["own", "q-table"]}}
    own_code()
    first = search(file)
    own_code(**edit)
    with pytest.raises(arena.ArenaError, match=cause):
        search(file | {"trials": 2})
    own_code()
    assert search(file) == first


@pytest.mark.filterwarnings("ignore:The values had not settled")
def test_a_search_stops_when_its_reward_file_was_replaced():
    lake = "gym:FrozenLake-v1"
    file = CFR | {"game": f"{lake}(reward=learned('r.safetensors'))", "agent": "value-iteration"}
    file |= {"method": "grid", "space": {"games": [2]}}
    arena.RewardFunction(lake, parameters="random", seed=0).save("r.safetensors")
    search(file)
    arena.RewardFunction(lake, parameters="random", seed=1).save("r.safetensors")
    with pytest.raises(arena.ArenaError, match="its reward file"):
        search(file)


def test_a_full_disk_is_not_taken_for_a_damaged_study():
    path = Path("search.db")
    database.create(path, {}, True)
    with (
        pytest.raises(arena.ArenaError, match=r"Cannot write.*full"),
        database.opened(path) as found,
    ):
        engine = found[0]._storage._backend.engine
        event.listen(engine, "checkout", lambda link, *_: link.execute("PRAGMA max_page_count=1"))
        found[0].set_user_attr("notes", "x" * 100_000)
