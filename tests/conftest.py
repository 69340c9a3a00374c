import itertools
import os
import subprocess
import sys
from dataclasses import dataclass

import pytest
import torch
from filelock import FileLock

import arena
from arena.agents.algorithms.common.exploration import EXPLORATIONS
from arena.agents.loading import POLICIES
from arena.agents.networks.architecture import MODULES
from arena.agents.registry import LEARNERS
from arena.cli.app import main
from arena.core.registry import REGISTERED
from arena.games.adapters.rlcard.table import unpack_doudizhu
from arena.games.engines.single_player.parts import SLOTS
from arena.games.learned_rewards.features import FEATURES
from arena.games.registry import GAMES
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.run import Run
from arena.selfplay.trainer import Trainer

torch.set_num_threads(1)
unpack_doudizhu()  # before two test processes import them from RLCard at once


@pytest.fixture(autouse=True)
def _own_folder_and_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for registry in (GAMES, LEARNERS, POLICIES, MODULES, EXPLORATIONS, FEATURES, *SLOTS.values()):
        monkeypatch.setitem(REGISTERED, registry.kind, {})


@pytest.fixture(autouse=True)
def _no_curves(monkeypatch):
    """Drawing takes longer than most runs here. Shared runs and subprocesses do draw."""
    monkeypatch.setattr("arena.selfplay.trainer.draw_curves", lambda *_: None)


@pytest.fixture(scope="session")
def shared_run(tmp_path_factory):
    """Gives a finished run that no test may change. One test process trains it for all."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def run(name, *choices, **options):
        with FileLock(root / f"{name}.lock"):
            if not (root / name).exists():
                return arena.train(*choices, out=root / name, progress=False, **options)
        metrics = RunFolder(root / name).read_checkpoint()["metrics"]
        return Run(arena.load(root / name), root / name, metrics)

    return run


@pytest.fixture(scope="session")
def leduc_run(shared_run):
    return shared_run("leduc", "leduc", "nfsp", games=300_000)


@pytest.fixture(scope="session")
def rlcard_run(shared_run):
    return shared_run("rlcard", "rlcard:leduc-holdem", opponent="random", games=15_000)


@pytest.fixture
def crash_at(monkeypatch):
    """Makes training exit in place of these iterations, which are counted from the call."""

    def arm(*iterations):
        advance, calls = Trainer.run_iteration, itertools.count()

        def crashing(self):
            if next(calls) in iterations:
                raise SystemExit
            advance(self)

        monkeypatch.setattr(Trainer, "run_iteration", crashing)

    return arm


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """The `arena` command, in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["arena", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def python():
    """Python in a process of its own, which must succeed. Gives its standard output."""

    def run(*arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
