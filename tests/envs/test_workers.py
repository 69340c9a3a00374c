import dataclasses
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from multiprocess.connection import wait
from processes import alive, survivors
from python_toys import Guess, guess
from stored import outcome
from toys import walk

import arena
from arena.envs.workers.tables import default_workers
from arena.games.catalog import find_game
from arena.selfplay.trainer import Trainer

SUPPORT = Path(__file__).parents[1] / "support"


def workers_of(pid):
    children = psutil.Process(pid).children(recursive=True)
    return [each for each in children if alive(each) and "spawn_main" in " ".join(each.cmdline())]


@pytest.fixture(autouse=True)
def _no_worker_is_left():
    yield
    assert not workers_of(os.getpid())


def played(game, workers):
    with arena.make(game, tables=7, seed=4, workers=workers) as env:
        steps = [env.reset(), *(env.step(env.sample_actions()) for _ in range(40))]
        views = [env.view(table, 0) for table in range(7)], env.observe(6)
        _, payoffs = env.run([arena.load("random")] * env.spec.seats, deals=range(3, 13))
    return [dataclasses.astuple(step) for step in steps], views, payoffs


@pytest.mark.parametrize(
    "game",
    [
        "leduc",
        pytest.param("openspiel:goofspiel(num_cards=4)", marks=pytest.mark.long),
        "rlcard:no-limit-holdem",
        pytest.param("pettingzoo:classic.rps_v2(max_cycles=3)", marks=pytest.mark.long),
        guess(move_limit=4),
        pytest.param(walk(move_limit=3), marks=pytest.mark.long),
    ],
    ids=lambda game: getattr(game, "spec", None) and game.spec.name,
)
def test_results_do_not_depend_on_the_workers(game):
    np.testing.assert_equal(played(game, 3), played(game, 0))


def test_no_more_workers_start_than_there_are_tables():
    with arena.make(guess(), tables=1, workers=4) as env:
        assert len(env.reset().obs) == len(workers_of(os.getpid())) == 1


@pytest.mark.parametrize(
    ("game", "bot"),
    [
        pytest.param("rlcard:doudizhu", "rule", marks=pytest.mark.long),
        ("openspiel:nim", "mcts(simulations=20)"),
    ],
)
def test_outside_bots_read_the_tables_of_workers(game, bot):
    alone, shared = (arena.evaluate(game, [bot, "random"], 14, workers=count) for count in (0, 2))
    assert alone == shared


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise", r"Worker \d stopped: guess failed. ZeroDivisionError.*python_toys.py, line"),
        ("exit", r"Worker \d ended with status 7"),
        ("kill", r"Worker \d was killed by signal 9 \(Killed\), perhaps for lack of memory"),
        ("crash", r"signal 11 \(Segmentation fault\), at .* in string_at"),
        ("hang", r"gave no answer for 1 s, at .*python_toys.py\", line"),
        pytest.param("hold", r"gave no answer for 1 s", marks=pytest.mark.long),
    ],
)
def test_a_faulty_worker_gives_an_error_with_the_cause(fault, message):
    env = arena.make(guess(fault=fault, after=2), tables=4, workers=2, worker_timeout=1)
    env.reset()
    with pytest.raises(arena.ArenaError, match=message):
        for _ in range(3):
            env.step(env.sample_actions())
    with pytest.raises(arena.ArenaError, match="closed"):
        env.reset()


def test_a_worker_that_is_killed_between_steps_is_reported():
    env = arena.make(guess(), tables=4, workers=2)
    env.reset()
    workers_of(os.getpid())[0].kill()
    with pytest.raises(arena.ArenaError, match="killed by signal 9"):
        env.step(env.sample_actions())


def test_a_table_that_cannot_be_made_is_reported():
    with pytest.raises(arena.ArenaError, match="FileNotFoundError"):
        arena.make(guess(lambda: Path("missing").read_text()), workers=2)


def test_a_run_goes_on_after_a_fault_with_any_number_of_workers():
    switch = Path("switch").resolve()
    arena.register("game", "coins", guess(fault="kill", after=60, switch=switch))
    settings = {"train.checkpoint_seconds": 0.02, "train.evaluations": 2}
    options = {"games": 600, "settings": settings, "progress": False}
    unbroken = arena.train("coins", "dqn", workers=0, **options)
    switch.touch()
    with pytest.raises(arena.ArenaError, match=r"killed by signal 9.*checkpoint is kept.*resume"):
        arena.train("coins", "dqn", workers=2, out="broken", **options)
    switch.unlink()
    arena.resume("broken", workers=1, progress=False)
    assert outcome("broken") == outcome(unbroken.path)


@pytest.mark.parametrize("fault", [pytest.param(None, marks=pytest.mark.long), "hold"])
def test_nothing_outlives_a_killed_parent(fault):
    """Nor does a process that the game started. The script has no guard for `__main__`."""
    Path("script.py").write_text(f"""
import subprocess, time, arena
from python_toys import Guess, guess

class Starter(Guess):
    def deal(self, seed):
        subprocess.Popen(["sleep", "1000"])
        super().deal(seed)

env = arena.make(guess(lambda: Starter({fault!r})), tables=2, workers=2)
env.reset()
print("ready", flush=True)
env.step(env.sample_actions())
time.sleep(1000)
""")
    environment = os.environ | {"PYTHONPATH": str(SUPPORT)}
    with subprocess.Popen([sys.executable, "script.py"], stdout=-1, env=environment) as parent:
        assert parent.stdout.readline() == b"ready\n"
        time.sleep(0.3)
        family = psutil.Process(parent.pid).children(recursive=True)
        maps = Path(f"/proc/{parent.pid}/maps").read_text().splitlines()
        parent.send_signal(signal.SIGKILL)
    assert len(family) >= 4 and not survivors(family)
    shared = [line for line in maps if " rw-s " in line]
    assert shared and all(line.endswith("(deleted)") for line in shared)


def test_a_run_saves_when_sigterm_reaches_its_workers_too(monkeypatch):
    advance = Trainer.run_iteration

    def signalled(training):
        advance(training)
        for process in (*workers_of(os.getpid()), psutil.Process()):
            process.terminate()
        advance(training)

    monkeypatch.setattr(Trainer, "run_iteration", signalled)
    with pytest.raises(KeyboardInterrupt):
        arena.train(guess(), "dqn", games=10**6, workers=1, out="run", progress=False)
    assert arena.load("run").spec.name == "guess"


def test_workers_are_awaited_in_groups_as_windows_needs(monkeypatch):
    def limited(signs, timeout):
        assert len(signs) <= 2
        return wait(signs, timeout)

    monkeypatch.setattr("arena.envs.workers.tables.AWAITED_AT_ONCE", 1)
    monkeypatch.setattr("arena.envs.workers.process.wait", limited)
    np.testing.assert_equal(played(guess(), 2), played(guess(), 0))


def test_an_environment_that_is_dropped_ends_its_workers():
    env = arena.make(guess(), workers=2)
    assert len(workers_of(os.getpid())) == 2
    del env


SCRIPT = """
import numpy as np, pyspiel, arena
from open_spiel.python.games import kuhn_poker

TABLE = np.dtype([("player", np.int8), ("coin", np.int8)])
def flip(chance): return arena.draw(chance, 2)
def deal(table, chance): table.coin = flip(chance)
def act(table, action, chance, rewards): rewards[0], table.player = action == table.coin, arena.OVER
def observe(table, seat, obs): obs[0] = table.coin
def legal(table, mask): mask[:] = True
spec = arena.GameSpec(name="coin", seats=1, actions=2, obs_shape=1, payoff_range=(0, 1))
coin = arena.CompiledGame(spec, TABLE, deal=deal, act=act, observe=observe, legal=legal)
arena.register("game", "coin", coin)

class State(kuhn_poker.KuhnPokerState):
    def returns(self): return [1.5, -1.5]

class Game(pyspiel.Game):
    def __init__(self, params=None): super().__init__(KIND, kuhn_poker._GAME_INFO, params or {})
    def new_initial_state(self): return State(self)
    make_py_observer = kuhn_poker.KuhnPokerGame.make_py_observer

names = ("dynamics chance_mode information utility reward_model max_num_players min_num_players "
    "provides_information_state_string provides_information_state_tensor "
    "provides_observation_string provides_observation_tensor")
like = {name: getattr(kuhn_poker._GAME_TYPE, name) for name in names.split()}
KIND = pyspiel.GameType(short_name="mine", long_name="Mine", **like)
pyspiel.register_game(KIND, Game)
"""
PLAY = """
with arena.make("openspiel:mine", tables=3, workers=2) as env:
    print(env.run([arena.load("random")] * 2)[1].tolist())
print(arena.evaluate("coin", ["random"], 50, workers=2) == arena.evaluate("coin", ["random"], 50))
"""


@pytest.mark.long
@pytest.mark.parametrize("way", ["script", "notebook"])
def test_games_defined_in_a_script_or_a_notebook(python, way):
    Path("script.py").write_text(SCRIPT + PLAY)
    printed = python("script.py") if way == "script" else python("-c", SCRIPT + PLAY)
    assert printed.splitlines() == [str([[1.5, -1.5]] * 3), "True"]


def test_games_defined_in_a_plugin(python):
    Path("plugin.py").write_text(SCRIPT)
    for game in ("coin", "coin", "openspiel:mine"):  # the second time from the compile cache
        flags = ["--plugin", "plugin.py", "--workers", 1, "--games", 20]
        assert "random" in python("-m", "arena", "tournament", game, "random", *flags)


def test_a_game_that_cannot_be_copied_is_refused():
    lock = threading.Lock()
    game = guess(lambda: lock and Guess())
    with pytest.raises(arena.ArenaError, match=r"cannot be sent to a worker.*lock"):
        arena.make(game, workers=2)


def test_by_default_long_jobs_on_python_games_get_the_cores(monkeypatch):
    monkeypatch.setattr("arena.envs.workers.tables.cores", lambda: 4)
    assert default_workers(guess(), 128, 60) == 4
    assert default_workers(guess(), 128, 1) == default_workers(find_game("leduc"), 128, 60) == 0
    lock = threading.Lock()
    with pytest.warns(UserWarning, match="without workers"):
        assert default_workers(guess(lambda: lock and Guess()), 128, 60) == 0


@pytest.mark.parametrize(
    "bad", [{"workers": -1}, {"workers": 1.5}, {"workers": 2, "worker_timeout": 0}]
)
def test_impossible_values_are_refused(bad):
    with pytest.raises(arena.ArenaError, match="worker"):
        arena.make("kuhn", **bad)
