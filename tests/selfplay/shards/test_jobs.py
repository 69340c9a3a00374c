"""Shards in real processes, and what becomes of a run when one of those fails."""

import importlib.util
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from processes import survivors
from python_toys import guess
from stored import outcome

import arena
from arena.core.errors import ArenaError
from arena.core.system.executor import shared_out
from arena.envs.workers.packing import packed
from arena.executors.all_reduce import SharedSum
from arena.executors.patience import Patience
from arena.selfplay.output.folder import RunFolder

SMALL = {"train.shards": 3, "train.tables": 48, "train.evaluations": 2, "train.snapshots": 0}
SMALL |= {"train.evaluation_games": 8, "train.checkpoint_seconds": 0}
LONG = pytest.mark.long


def jobs_of(process):
    return [each for each in process.children() if "spawn_main" in " ".join(each.cmdline())]


@pytest.mark.parametrize(("shards", "jobs"), [(2, 2), (5, 3)])
def test_the_shared_sum_has_the_bits_of_a_sum_in_order(shards, jobs):
    vectors = np.random.default_rng(0).normal(size=(shards, 300_001)).astype(np.float32)
    parts, sums = shared_out(shards, jobs), {}
    shared = SharedSum(parts)

    def add(job):
        sums[job] = [shared.add(job, vectors[parts[job], :length]) for length in (300_001, 1)]

    threads = [threading.Thread(target=add, args=(job,)) for job in range(jobs)]
    for action in ("start", "join"):
        for thread in threads:
            getattr(thread, action)()
    expected = sum(vectors[1:], vectors[0])
    np.testing.assert_equal(sums, {job: [expected, expected[:1]] for job in range(jobs)})


def test_a_call_that_is_always_slow_is_not_taken_for_hung(monkeypatch):
    clock, patience, allowed = iter([0, 170, 0, 70, 0, 70]), Patience(60), []
    monkeypatch.setattr("arena.executors.patience.time", SimpleNamespace(monotonic=clock.__next__))
    for _ in range(3):
        with patience.for_call("iterate") as seconds:
            allowed.append(seconds)
    assert allowed == [180, 680, 280]


def test_a_module_that_is_on_no_search_path_travels_along(monkeypatch, python):
    Path("hidden").mkdir()
    Path("hidden/toy.py").write_text("def answer():\n    return 42\n")
    spec = importlib.util.spec_from_file_location("toy", "hidden/toy.py")
    monkeypatch.setitem(sys.modules, "toy", module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    sent = packed(module.answer)
    assert int(python("-c", f"import pickle; print(pickle.loads({sent!r})())")) == 42


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("hang", r"Job \d gave no answer for \d+ s, at .*python_toys.py"),
        pytest.param("crash", r"Job \d was killed by signal 11", marks=LONG),
        pytest.param("exit", r"Job \d ended with status 7", marks=LONG),
        pytest.param("hold", r"Job \d gave no answer", marks=LONG),
        pytest.param("raise", r"ZeroDivisionError", marks=LONG),
    ],
)
def test_a_job_that_fails_gives_one_error_and_a_run_that_ends_as_if_it_had_not(fault, cause):
    def train(out, jobs):
        settings = SMALL | {"train.worker_timeout": 2, "train.evaluation_games": 1}
        return arena.train("guess", "dqn", games=500, settings=settings, jobs=jobs, out=out)

    arena.register("game", "guess", guess(fault=fault, after=20, switch=str(Path("on").resolve())))
    train("whole", 1)
    Path("on").touch()
    with pytest.raises(ArenaError, match=f"{cause}.*checkpoint is kept.*arena resume broken"):
        train("broken", 2)
    assert not jobs_of(psutil.Process())
    Path("on").unlink()
    arena.resume("broken", jobs=1)
    assert outcome("broken") == outcome("whole")


@pytest.mark.parametrize("number", [signal.SIGKILL, pytest.param(signal.SIGTERM, marks=LONG)])
def test_a_run_that_is_killed_leaves_no_job_and_ends_the_same_in_one(number):
    settings = SMALL | {"train.checkpoint_seconds": 0.05}
    words = [f"--set={key}={value}" for key, value in settings.items()]
    command = [sys.executable, "-m", "arena", "train", "kuhn", "--games", "8000", *words]
    command += ["--agent", "nfsp"]
    process = psutil.Popen([*command, "--jobs", "2", "--out", "run"], stderr=subprocess.DEVNULL)
    while process.poll() is None and not RunFolder("run").checkpoint.exists():
        time.sleep(0.01)
    family = process.children(recursive=True)
    assert len(jobs_of(process)) == 2
    for each in [process, *jobs_of(process) * (number == signal.SIGTERM)]:  # as a scheduler does
        each.send_signal(number)
    assert process.wait() == (130 if number == signal.SIGTERM else -9) and not survivors(family)
    arena.resume("run", jobs=1, progress=False)
    whole = arena.train("kuhn", "nfsp", games=8000, settings=SMALL, jobs=1, progress=False)
    assert outcome("run") == outcome(whole.path)
