import errno
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from stored import contents, outcome, rewrite, tensors
from toys import Always, walk

import arena
from arena.agents.algorithms.nfsp import NFSP
from arena.core.errors import Notice
from arena.core.storage import archive
from arena.selfplay.output.folder import CHECKPOINT, RunFolder

GAMES, TABLES = 40_000, 512
TRAIN = ("train", "leduc", "--agent", "nfsp", "--games", GAMES, "--out", "run")
TRAIN += ("--set", f"train.tables={TABLES}")
EVERY_ITERATION = {"train.checkpoint_seconds": 0, "train.tables": 256}


def start(*arguments):
    command = [sys.executable, "-m", "arena", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def wait_for(pattern, process):
    while not any(Path("run").glob(pattern)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.0005)


def resume(folder="run", **options):
    return arena.resume(folder, progress=False, **options)


@pytest.fixture(scope="session")
def unbroken(shared_run):
    return shared_run("unbroken", "leduc", "nfsp", games=GAMES, settings={"train.tables": TABLES})


@pytest.fixture(scope="session")
def kuhn_run(shared_run):
    return shared_run("kuhn", "kuhn", "nfsp", games=2000)


@pytest.fixture
def run(kuhn_run):
    shutil.copytree(kuhn_run.path, "run")
    return kuhn_run


@pytest.mark.parametrize(
    "moments",
    [
        (".checkpoint*.partial", "snapshots/00000002*"),
        pytest.param(("config.json", "checkpoint.*"), marks=pytest.mark.long),
    ],
)
def test_a_run_that_is_killed_again_and_again_ends_like_an_unbroken_one(unbroken, moments):
    often = "train.checkpoint_seconds=0.15"
    process = start(*TRAIN, "--set", often)
    for moment in moments:
        wait_for(moment, process)
        process.kill()
        process.communicate()
        process = start("resume", "run")
    process.communicate()
    assert process.returncode == 0
    assert outcome("run") == outcome(unbroken.path)
    assert not list(Path("run").rglob("*.partial"))


@pytest.mark.parametrize(
    "request_", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.long)]
)
def test_ctrl_c_saves_and_exits(unbroken, request_):
    process = start(*TRAIN)
    wait_for("snapshots/0*", process)
    process.send_signal(request_)
    message = process.communicate()[1]
    assert process.returncode == 130
    assert "arena resume run" in message and "Traceback" not in message
    assert arena.load("run").game == "leduc(players=2)"
    resume()
    assert outcome("run") == outcome(unbroken.path)


def test_a_finished_run_stays_as_it_is_unless_it_gets_more_budget(run):
    before = outcome("run")
    resume()
    assert outcome("run") == before
    longer = resume(games=1000)
    assert longer.metrics[: len(run.metrics)] == run.metrics
    assert 1000 <= longer.metrics[-1]["games"] - run.metrics[-1]["games"] < 1020
    assert resume(time=0.2).metrics[-1]["seconds"] >= longer.metrics[-1]["seconds"] + 0.199


def test_a_moved_run_resumes_without_its_opponents_file(run):
    arena.train("kuhn", opponent="run", games=500, out="second", progress=False)
    shutil.rmtree("run")
    Path("second").rename("moved")
    assert "payoff_vs_run" in resume("moved", games=100).metrics[-1]


def test_code_that_a_run_cannot_hold_is_asked_for_by_name():
    arena.train(walk(), opponent=Always(0), games=100, out="run", progress=False)
    with pytest.raises(arena.ArenaError, match=r"Unknown game 'walk'.*--plugin"):
        resume(games=10)
    arena.register("game", "walk", walk())
    with pytest.raises(arena.ArenaError, match=r"register\('policy', 'always-0'"):
        resume(games=10)
    arena.register("policy", "always-0", Always(0))
    assert resume(games=10).metrics[-1]["games"] >= 110
    arena.register("game", "walk", walk(spec={"actions": ("left", "right")}))
    with pytest.raises(arena.ArenaError, match="observations or actions differ"):
        resume(games=10)


def test_a_checkpoint_with_another_table_layout_opens_with_fresh_games(run):
    folder = RunFolder("run")
    state = folder.read_checkpoint()
    state["scheme"]["practice"]["play"]["env"]["engine"]["layout"] = "older"
    CHECKPOINT.write(folder.checkpoint, state)
    with pytest.warns(Notice, match="fresh ones"):
        assert resume(games=500).metrics[-1]["games"] >= 2500


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_that_an_editor_saved_again_still_opens(run, encoding):
    config = Path("run/config.json")
    config.write_text(config.read_text(), encoding=encoding, newline="\r\n")
    assert resume().metrics == run.metrics


def edit_config(**changes):
    config = json.loads(Path("run/config.json").read_text())
    config["settings"] |= changes.pop("settings", {})
    Path("run/config.json").write_text(json.dumps(config | changes))


def edit_play(change):
    rewrite("run/checkpoint.safetensors", lambda all, _: change(all["scheme"]["practice"]["play"]))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: edit_play(lambda play: play.update(waiting=[7])), "damaged.*checksum"),
        (lambda: edit_play(lambda play: play.update(games=0)), "damaged.*checksum"),
        (lambda: Path("run/checkpoint.safetensors").write_bytes(b"cut"), "cut short"),
        (lambda: Path("run/checkpoint.safetensors").unlink(), "would overwrite the agent"),
        (lambda: Path("run/config.json").write_text("{"), "not valid JSON"),
        (lambda: Path("run/config.json").unlink(), "holds no run"),
        (lambda: edit_config(version=9), "Upgrade arena"),
        (lambda: edit_config(version="1"), "damaged: its format version"),
        (lambda: edit_config(seed=8), "changed: seed is 8"),
        (lambda: edit_config(settings={"agent.activation": "tanh"}), "changed: agent.activation"),
        (lambda: edit_config(game="leduc"), "cannot play leduc"),
        (lambda: edit_config(settings={"agent.hidden": [3]}), "config.json was changed"),
        (lambda: edit_config(budget={"unit": "games", "amount": 0}), "budget"),
    ],
)
def test_a_damaged_run_is_refused_and_left_alone(run, damage, message):
    damage()
    before = contents("run")
    with pytest.raises(arena.ArenaError, match=message):
        resume(games=100)
    assert contents("run") == before


def test_what_does_not_define_a_run_may_be_edited(run):
    edit_config(settings={"train.threads": 0}, budget={"unit": "games", "amount": 3000})
    assert resume().metrics[-1]["games"] >= 3000


def test_a_budget_for_an_unfinished_run_says_what_it_replaces(run):
    edit_config(budget={"unit": "games", "amount": 20_000})
    with pytest.warns(Notice, match=r"10% of its budget of 20,000 games.*100 games more"):
        assert resume(games=100).metrics[-1]["games"] < 2200


def test_a_start_that_was_killed_before_its_config_can_be_repeated(run, monkeypatch):
    options = {"opponent": "run", "games": 100, "out": "second", "progress": False}
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(RunFolder, "write_config", lambda *_: sys.exit())
        arena.train("kuhn", "nfsp", **options)
    assert Path("second/opponents").exists()
    assert arena.train("kuhn", "nfsp", **options).metrics[-1]["games"] >= 100


def test_a_bot_does_not_stand_in_for_a_policy_with_its_name():
    namesake = Always(0)
    namesake.name = "rule"
    arena.train("kuhn", opponent=namesake, games=100, out="run", progress=False)
    with pytest.raises(arena.ArenaError, match="is Python code"):
        resume(games=10)


def test_two_processes_cannot_train_in_one_folder(run):
    with RunFolder("run").locked():
        process = start("resume", "run")
        assert "Another process" in process.communicate()[1]
    assert process.returncode == 2


def test_a_loss_that_turns_nan_stops_the_run_and_keeps_the_checkpoint(monkeypatch):
    learn, saved = NFSP.learn, []

    def poisoned(self, rows, progress):
        if progress > 0.5:
            saved.append(tensors("run/checkpoint.safetensors"))
            rows.reward[0] = np.nan
        return learn(self, rows, progress)

    with monkeypatch.context() as patch:
        patch.setattr(NFSP, "learn", poisoned)
        with pytest.raises(arena.ArenaError, match=r"loss turned NaN.*last good checkpoint"):
            arena.train(
                "kuhn", "nfsp", games=1000, out="run", settings=EVERY_ITERATION, progress=False
            )
    assert [tensors("run/checkpoint.safetensors")] == saved
    assert resume().metrics[-1]["games"] >= 1000


@pytest.mark.parametrize("agent", ["dqn", "nfsp"])
def test_a_rate_that_blows_up_is_reported(agent):
    with pytest.raises(arena.ArenaError, match=r"NaN or infinite.*learning_rate"):
        arena.train(
            "kuhn", agent, games=9000, settings={"agent.learning_rate": 1e30}, progress=False
        )


def test_a_full_disk_stops_the_run_and_keeps_the_checkpoint(monkeypatch):
    save, room = archive.save_file, iter(range(4, -99, -1))

    def filling(arrays, path, metadata):
        if path.name.startswith("checkpoint") and next(room) <= 0:
            path.write_bytes(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(arrays, path, metadata)

    options = {"games": 1000, "settings": EVERY_ITERATION, "progress": False}
    with monkeypatch.context() as patch:
        patch.setattr(archive, "save_file", filling)
        with pytest.raises(arena.ArenaError, match=r"No space left.*arena resume run"):
            arena.train("kuhn", "nfsp", out="run", **options)
    assert not list(Path("run").rglob("*.partial"))
    resume()
    assert outcome("run") == outcome(arena.train("kuhn", "nfsp", **options).path)
