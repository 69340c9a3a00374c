"""The code that Windows would run, on this system, with the calls that Windows lacks taken away."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from processes import survivors

HIDING = """
import faulthandler, os, signal, sys

for module, names in {
    os: "fork forkpty getpgid killpg O_ASYNC register_at_fork sched_getaffinity setpgid setsid",
    signal: "alarm pthread_sigmask setitimer SIG_BLOCK SIGALRM SIGHUP SIGIO SIGKILL SIGUSR1",
    faulthandler: "register",
}.items():
    for name in names.split():
        vars(module).pop(name, None)
sys.modules["fcntl"] = None
"""
STARTER = """
import subprocess, sys, arena
from python_toys import Guess, guess

class Starter(Guess):
    def deal(self, seed):
        subprocess.Popen(["sleep", "1000"])
        super().deal(seed)

def started(fault=None):
    env = arena.make(guess(lambda: Starter(fault)), tables=1, workers=1, worker_timeout=0.5)
    env.reset()
    return env
"""
READY = "print('ready', flush=True); sys.stdin.readline()"


@pytest.fixture
def start(tmp_path):
    """Runs a script up to its `READY`, and gives it with all the processes that it has started."""
    Path("site").mkdir(), Path("temporary").mkdir()
    Path("site/sitecustomize.py").write_text(HIDING)
    folders = tmp_path / "site", Path(__file__).with_name("support"), Path(__file__).parents[1]
    names = {"PYTHONPATH": os.pathsep.join(map(str, folders)), "TMPDIR": f"{tmp_path}/temporary"}
    scripts, everyone = [], []

    def run(text):
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        command = [sys.executable, "-c", text]
        scripts.append(subprocess.Popen(command, env=os.environ | names, text=True, **pipes))
        assert scripts[-1].stdout.readline() == "ready\n"
        family = psutil.Process(scripts[-1].pid).children(recursive=True)
        everyone.extend(family)
        return scripts[-1], family

    yield run
    for process in (*scripts, *everyone):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_workers_play_and_take_their_children_along_at_exit(start):
    script, family = start(f"{STARTER}\nenv = started()\nenv.step([0])\n{READY}")
    assert "sleep" in [each.name() for each in family]
    script.communicate("\n", timeout=60)
    assert script.returncode == 0 and not survivors(family)


def test_a_worker_that_holds_the_interpreter_ends_with_a_killed_parent(start):
    script, family = start(f"{STARTER}\nenv = started('hold')\n{READY}\nenv.step([0])")
    print(file=script.stdin, flush=True)
    time.sleep(0.3)
    assert "sleep" in [each.name() for each in family]
    script.kill()
    assert not survivors(family)


def test_a_hung_worker_is_reported_and_ended(start):
    script, family = start(f"""{STARTER}
from arena.envs.workers import process, tables
env = started("hold")
tables.SLOW_START = process.GRACE = 0
{READY}
try:
    env.step([0])
except arena.ArenaError as error:
    print(error, flush=True)
{READY}""")
    game = [each for each in family if "resource_tracker" not in " ".join(each.cmdline())]
    print(file=script.stdin, flush=True)
    assert "gave no answer for 0.5 s. If" in script.stdout.readline()
    assert len(game) == 3 and not survivors(game)


@pytest.mark.parametrize("killed", [True, pytest.param(False, marks=pytest.mark.long)])
def test_doom_plays_and_leaves_nothing(start, killed):
    script, family = start(f"""
import sys, arena
env = arena.make("doom:Basic", tables=1)
env.reset()
assert env.step([0]).rewards.item() == -4
{READY}""")
    (command,) = (each.cmdline() for each in family if each.name() == "vizdoom")
    memory = f"ViZDoom*{command[command.index('+viz_instance_id') + 1]}"
    assert list(Path("temporary").iterdir()) and list(Path("/dev/shm").glob(memory))
    script.kill() if killed else script.communicate("\n", timeout=60)
    assert not survivors(family)
    assert [*Path("temporary").iterdir(), *Path("/dev/shm").glob(memory)] == []
