import subprocess
import sys
from dataclasses import dataclass

import pytest
import torch

import arena
from arena.agents.entrants import POLICIES
from arena.agents.learners import LEARNERS
from arena.cli.app import main
from arena.games.catalog import GAMES

torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def _own_folder_and_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for registry in (GAMES, LEARNERS, POLICIES):
        monkeypatch.setattr(registry, "_added", {})


@pytest.fixture(scope="session")
def leduc_run(tmp_path_factory):
    """A finished run that no test may change."""
    out = tmp_path_factory.mktemp("runs") / "leduc"
    return arena.train("leduc", games=300_000, out=out, progress=False)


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
