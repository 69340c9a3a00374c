import json
from pathlib import Path

import pytest
from batches import MORTAL, QUICK, kill_in_mid_run, plugin, run_here, starts
from stored import contents, outcome

import arena
from arena.experiments.planner import BatchPlanner
from arena.experiments.search.config import read_search
from arena.plugins import load_plugin
from arena.selfplay.output.folder import RunFolder


def statuses(runs, **options):
    return [run.status for run in run_here(runs, **options)]


def test_a_run_equals_the_same_arena_train_and_is_tested(cli):
    Path("night.csv").write_text(
        "name,game,opponent,games,seed,seeds,agent.hidden,train.evaluations\n"
        "a,kuhn,rule,2000,4,2,16,2\nb,kuhn,,2000,,,,2\n"
    )
    runs = json.loads(cli("run", "night.csv", "--jobs", 0, "--json").out)["runs"]
    assert [run["name"] for run in runs] == ["a/seed-4", "a/seed-5", "b"]
    flags = ["--seed", 5, "--set", "agent.hidden=16", "--set", "train.evaluations=2"]
    cli("train", "kuhn", "--opponent", "rule", "--games", 2000, "--out", "alone", *flags)
    assert outcome("runs/night/a/seed-5") == outcome("alone")
    assert (
        Path("runs/night/a/seed-5/config.json").read_text() == Path("alone/config.json").read_text()
    )
    exact = arena.evaluate("kuhn", ["alone", "rule"], exact=True).standings
    assert runs[1]["result"]["measure"] == "payoff against rule"
    assert runs[1]["result"]["score"] == pytest.approx(
        next(row.mean for row in exact if row.name == "alone"), abs=0.02
    )
    stored = json.loads(Path("runs/night/b/result.json").read_text())
    assert stored["score"] == arena.exploit("kuhn", "runs/night/b").exploitability


@pytest.mark.parametrize(
    ("wrong", "key", "cause"),
    [
        ({"game": "ledcu"}, "game", "Did you mean 'leduc'"),
        ({"game": None}, "game", "needs a game"),
        ({"agent": "ddpg"}, "agent", "continuous"),
        ({"agent": "cfr", "game": "limit-holdem"}, "agent", "whole tree"),
        ({"agent.hiden": 8}, "agent.hiden", "agent.hidden"),
        ({"agent.hidden": [20000, 20000]}, "agent.hidden", "weights"),
        ({"agent.learning_rate": -1}, "agent.learning_rate", "greater than 0"),
        ({"train.tables": "many"}, "train.tables", "integer"),
        ({"selfplay": "league", "game": "blackjack"}, "selfplay", "one seat"),
        ({"selfplay": "psro", "selfplay.resample": 5}, "selfplay.resample", "Exact"),
        ({"opponent": "nobody"}, "opponent", "Unknown entrant"),
        ({"time": "5m"}, "time", "one budget"),
        ({"games": 2.5}, "games", "whole number"),
        ({"seeds": [1, 1]}, "seeds", "each once"),
        ({"seeds": "0-99999999999"}, "seeds", "1,000"),
        ({"seeds": [1], "seed": 2}, "seeds", "not both"),
        ({"device": "tpu"}, "device", "no device"),
        ({"solved": "yes"}, "solved", "score"),
        ({"name": "../x"}, "name", "cannot name a folder"),
        ({"name": "/tmp/x"}, "name", "cannot name a folder"),
        ({"name": "GOOD"}, "name", "also the name of run 1"),
    ],
)
def test_the_whole_file_is_checked_before_anything_starts(wrong, key, cause):
    with pytest.raises(arena.ArenaError, match=f"run 2, key {key}: .*{cause}"):
        run_here([QUICK | {"name": "good"}, QUICK | wrong])
    assert not any(Path().iterdir())


def test_one_message_names_the_row_and_column_of_each_mistake(cli):
    Path("a.csv").write_text("Title\n\nname,game,games\na,kuhn,x\nb,kuhn,5\nc,chess,5\n")
    done = cli("run", "a.csv")
    assert (
        done.status == 2 and "row 4, column games" in done.err and "row 6, column game" in done.err
    )


def test_a_dry_run_shows_the_plan_and_writes_nothing(cli):
    Path("a.yaml").write_text("- {game: kuhn, seeds: 2}\n- {game: leduc, time: 2m, name: =1+1}")
    lines = cli("run", "a.yaml", "--dry-run").out.splitlines()
    assert lines[3].split() == ["=1+1", "leduc", "deep-dcfr", "120", "seconds", "0", "new"]
    assert "3 new" in lines[-1] and not Path("runs").exists()


def test_what_is_done_is_skipped_and_what_changed_is_left_alone():
    run = QUICK | {"name": "a"}
    assert statuses([run, QUICK]) == ["done", "done"]
    before = contents("out")
    spelled_out = run | {
        "game": "Kuhn",
        "agent": "Deep-DCFR",
        "agent.hidden": [64, 64],
        "notes": "the defaults",
    }
    assert statuses([QUICK, spelled_out]) == ["skipped", "skipped"]
    for change, said in (
        ({"agent.hidden": [8]}, r"[64, 64], not [8]"),
        ({"games": 9}, "not 9 games"),
    ):
        (changed,) = run_here([run | change])
        assert changed.status == "changed" and said in changed.message
    assert contents("out") == before
    trained = outcome("out/a")
    assert run_here([run | {"solved": 1}])[0].result.solved and outcome("out/a") == trained
    arena.resume("out/a", games=500, progress=False)
    assert statuses([run]) == statuses([run | {"seeds": 1}]) == ["changed"]


def test_other_test_games_retest_a_run_without_training_it_again():
    run = QUICK | {"name": "a", "opponent": "rule", "test_games": 300}
    (first,), agent = run_here([run]), Path("out/a/agent.safetensors")
    saved = agent.stat().st_mtime_ns
    (other,), (again,) = run_here([run | {"test_games": 200}]), run_here([run])
    assert other.result.test_games == 200 and again == first
    assert agent.stat().st_mtime_ns == saved
    agent.unlink()
    assert run_here([run | {"test_games": 200}]) == [other] and agent.exists()


def test_a_retrained_opponent_is_a_change():
    run = QUICK | {"name": "a", "agent": "cfr", "games": 1, "opponent": "rival.safetensors"}
    rivals = (arena.learner("dqn", arena.make("kuhn").spec, seed=seed) for seed in (0, 1))
    next(rivals).snapshot().save("rival.safetensors")
    assert statuses([run]) + statuses([run]) == ["done", "skipped"]
    next(rivals).snapshot().save("rival.safetensors")
    assert statuses([run]) == ["changed"]


def test_a_failed_run_and_a_busy_one_do_not_stop_the_others(cli):
    runs = [QUICK | {"name": name} for name in "abcd"]
    runs[0] |= {"agent.learning_rate": 1e30}
    Path("a.json").write_text(json.dumps(runs))
    Path("out/c").mkdir(parents=True)
    Path("out/c/metrics.csv").write_text("mine")
    with RunFolder("out/b").locked():
        done = cli("run", "a.json", "--out", "out", "--jobs", 0)
    assert done.status == 2 and "3 failed, 1 done" in done.out
    assert all(cause in done.err for cause in ("NaN", "Another process", "in the way"))
    assert Path("out/c/metrics.csv").read_text() == "mine"
    assert statuses(runs, dry_run=True) == ["unfinished", "new", "failed", "skipped"]


def test_a_killed_batch_and_a_lost_worker_end_as_if_unbroken(cli):
    runs = [MORTAL | {"name": "a", "seeds": 2}]
    Path("a.json").write_text(json.dumps(runs))
    kill_in_mid_run("run", "a.json", "--out", "broken")
    assert Path("broken/a/seed-0/checkpoint.safetensors").exists()
    done = cli("run", "a.json", "--out", "broken", "--jobs", 2, "--plugin", plugin("die"))
    assert done.status == 0 and "tried again" in done.err and starts() == 2
    load_plugin(Path("plugin.py"))
    for run in run_here(runs):
        assert outcome(run.path) == outcome(Path("broken", run.name))
        assert (
            json.loads(Path("broken", run.name, "result.json").read_text())["score"]
            == run.result.score
        )


def test_a_search_takes_a_game_with_a_capital_as_a_batch_does():
    assert read_search({"game": "Kuhn", "space": {"games": [1, 2]}}, BatchPlanner()).minimises


@pytest.mark.filterwarnings("ignore:.*out of date")
def test_the_example_batch_and_search_pass_their_checks():
    examples = Path(__file__).parents[2] / "examples"
    assert statuses(examples / "lab_matrix.csv", dry_run=True) == ["new"] * 18 * 3
    assert read_search(examples / "search.yaml", BatchPlanner()).trials == 30
