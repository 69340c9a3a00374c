"""Signals, output that has nowhere to go, and commands that start together."""

import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import arena
from arena.core.errors import Unavailable
from arena.core.storage.files import reserved
from arena.core.system.executor import InProcess
from arena.core.system.signals import stop_requests
from arena.experiments import batch
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.trainer import Trainer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="signals and /dev/full")
TRAIN = "train kuhn --agent cfr --games 20 --set train.evaluations=2 --out run"
RUN = "run runs.csv --jobs 0"
STOPS = "SIGINT", "SIGTERM", "SIGHUP"


@pytest.fixture(autouse=True)
def _batch_file_and_handlers(_own_folder_and_names):
    Path("runs.csv").write_text("name,game,agent,games,seeds,test_games\na,kuhn,cfr,2,2,8\n")
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # also under nohup
    yield
    signal.signal(signal.SIGHUP, before)


def before_each(monkeypatch, owner, name, action):
    usual = getattr(owner, name)

    def both(*arguments, **options):
        action()
        return usual(*arguments, **options)

    monkeypatch.setattr(owner, name, both)


def sender(name):
    def send():
        number = getattr(signal, name)
        assert callable(signal.getsignal(number))  # or it ends pytest
        signal.raise_signal(number)

    return send


@pytest.mark.parametrize("name", STOPS)
@pytest.mark.parametrize(("owner", "moment"), [(Trainer, "run_iteration"), (Trainer, "_draw")])
def test_a_signal_saves_the_agent_and_gives_130(cli, monkeypatch, name, owner, moment):
    before_each(monkeypatch, owner, moment, sender(name))
    done = cli(*TRAIN.split())
    assert done.status == 130 and "Interrupted" in done.err
    assert Path("run/agent.safetensors").exists()


@pytest.mark.parametrize(("owner", "moment"), [(Trainer, "_draw"), (batch, "final_scores")])
def test_a_late_signal_stops_the_runs_that_follow(cli, monkeypatch, owner, moment):
    with monkeypatch.context() as patch:
        before_each(patch, owner, moment, sender("SIGHUP"))
        assert cli(*RUN.split()).status == 130
    assert [path.name for path in Path("runs/runs/a").iterdir()] == ["seed-0"]
    assert "2 done" in cli(*RUN.split()).out


@pytest.mark.parametrize("command", [RUN, "tournament kuhn rule random --games 10"])
def test_a_signal_that_other_code_catches_still_counts(cli, monkeypatch, command):
    def swallowed():
        with suppress(KeyboardInterrupt):
            sender("SIGINT")()

    before_each(monkeypatch, batch, "final_scores", swallowed)
    before_each(monkeypatch, arena, "evaluate", swallowed)
    assert cli(*command.split()).status == 130
    assert not Path("runs/runs/a/seed-1").exists()


def test_an_interrupt_inside_a_finaliser_is_raised_again():
    class Finalised:
        def __del__(self):
            sender("SIGTERM")()

    with pytest.raises(KeyboardInterrupt), stop_requests():
        Finalised()
        for _ in range(500):
            time.sleep(0.01)


def test_under_nohup_a_closed_terminal_stops_nothing(cli, monkeypatch):
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    before_each(monkeypatch, Trainer, "run_iteration", lambda: signal.raise_signal(signal.SIGHUP))
    assert cli(*TRAIN.split()).status == 0


@contextmanager
def broken(kind):
    if kind == "full":
        number = os.open("/dev/full", os.O_WRONLY)
    else:
        reader, number = os.pipe() if kind == "pipe" else os.openpty()
        os.close(reader)
    with suppress(OSError), os.fdopen(number, "w", buffering=1) as stream:
        with pytest.raises(OSError):
            os.write(number, b"\n")
        yield stream


@pytest.mark.parametrize(("kind", "status"), [("pipe", 0), ("terminal", 0), ("full", 2)])
@pytest.mark.parametrize(
    ("command", "work"), [(TRAIN, "run/agent.safetensors"), (RUN, "runs/runs/a/seed-1/result.json")]
)
def test_the_work_is_done_where_nothing_can_be_printed(
    cli, monkeypatch, kind, status, command, work
):
    before_each(monkeypatch, Trainer, "run_iteration", lambda: print("a learner's own words"))
    done = None
    with broken(kind) as out, broken(kind) as err, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        patch.setattr(sys, "stderr", err)
        done = cli(*command.split())
    assert done.status == status and Path(work).exists()


def test_a_result_that_a_full_disk_refuses_is_an_error(cli, monkeypatch):
    with broken("full") as out, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        done = cli("tournament", "kuhn", "rule", "random", "--games", 10, "--json")
    assert done.status == 2 and os.strerror(errno.ENOSPC) in done.err


def test_a_script_keeps_training_after_its_pipe_is_closed(monkeypatch):
    before_each(monkeypatch, Trainer, "run_iteration", lambda: print("a learner's own words"))
    with broken("pipe") as out, broken("pipe") as err, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        patch.setattr(sys, "stderr", err)
        arena.train("kuhn", "cfr", games=4, out="run")
    assert Path("run/agent.safetensors").exists()


def test_a_signal_as_python_exits_gives_130_also_without_any_stream():
    Path("late.py").write_text(
        "import atexit, signal\n"
        "atexit.register(signal.raise_signal, signal.SIGTERM)\n"
        "from arena.cli.app import main\n"
        "main()"
    )
    command = ["sh", "-c", '"$0" late.py --version <&- >&- 2>&-', sys.executable]
    assert subprocess.run(command).returncode == 130


def test_no_two_callers_get_one_default_folder():
    with ThreadPoolExecutor(4) as threads:
        folders = list(threads.map(RunFolder.unused, ["kuhn(players=2)"] * 8))
    assert len({folder.path for folder in folders}) == 8


def test_of_two_starts_in_one_named_folder_the_second_is_refused(monkeypatch):
    def rival():
        monkeypatch.setattr(RunFolder, "locked", locked)
        arena.train("kuhn", "cfr", games=2, seed=1, out="run", progress=False)

    locked = RunFolder.locked
    before_each(monkeypatch, RunFolder, "locked", rival)
    with pytest.raises(arena.ArenaError, match="already holds a run"):
        arena.train("kuhn", "cfr", games=2, seed=2, out="run", progress=False)
    assert RunFolder("run").read_config().seed == 1


def test_a_run_that_another_command_finishes_meanwhile_has_not_failed():
    class Overtaken(InProcess):
        def results(self, tasks):
            with RunFolder(tasks[0].folder).locked():
                results = list(super().results(tasks))
            arena.run_batch("runs.csv", executor=InProcess(), progress=False)
            return results

    runs = arena.run_batch("runs.csv", executor=Overtaken(), progress=False).runs
    assert [run.status for run in runs] == ["skipped", "done"]


def test_a_file_that_is_being_recorded_cannot_be_taken():
    with reserved(Path("new/a.safetensors")), pytest.raises(Unavailable, match="Another process"):
        arena.record("kuhn", "random", 2, "new/a.safetensors")
    arena.record("kuhn", "random", 2, "new/a.safetensors")
    assert [path.name for path in Path("new").iterdir()] == ["a.safetensors"]
