"""Small batches, and ways to break into them."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

import arena
from arena.agents.registry import LEARNERS
from arena.core.system.executor import InProcess

QUICK = {"game": "kuhn", "games": 2000, "train.evaluations": 2, "train.snapshots": 1}
QUICK["train.threads"] = 1

# With the learner `mortal`, a worker that finds the file FUSE takes it and dies in mid-run.
PLUGIN = """
import os, signal, time, arena
from arena.agents.algorithms.dqn import DQN

class Mortal(DQN):
    def learn(self, rows, progress=None):
        import arena.selfplay.trainer
        arena.selfplay.trainer.draw_curves = lambda *_: None
        if progress > 0.5 and os.path.exists(FUSE):
            word = open(FUSE).read()
            os.remove(FUSE)
            time.sleep(60 if word == "hang" else 0.5)
            os.kill(os.getpid(), signal.SIGKILL)
        with open(FUSE + ".iterations", "a") as iterations:
            print(progress, file=iterations)
        return super().learn(rows, progress)

arena.register("learner", "mortal", Mortal)
"""
MORTAL = QUICK | {"agent": "mortal", "train.tables": 256, "train.checkpoint_seconds": 0}
MORTAL |= {"games": None, "steps": 2000}


def plugin(fuse=None):
    Path("plugin.py").write_text(f"FUSE = {str(Path('fuse').resolve())!r}\n{PLUGIN}")
    if fuse:
        Path("fuse").write_text(fuse)
    return "plugin.py"


def own_code(prize=1, bias=1, rate=0.1):
    """Register the game `mine`, the policy `biased` and the learner `own`, as after an edit."""

    class Pennies(arena.PythonTable):
        def deal(self, seed):
            self.player = 0

        def legal(self):
            return [0, 1]

        def observe(self, seat):
            return [seat]

        def act(self, action):
            if self.player == 0:
                self.player, self.first = 1, action
                return None
            self.player = arena.OVER
            return [prize, -prize] if action == self.first else [-prize, prize]

    class Biased(arena.Policy):
        def probabilities(self, obs, legal, player=None):
            return legal * [1 / (1 + bias), bias / (1 + bias)]

    class Own(LEARNERS.get("q-table")):
        version = rate

    sizes = {"seats": 2, "actions": 2, "obs_shape": (1,), "payoff_range": (-9, 9), "tables": 4}
    arena.register("game", "mine", arena.PythonGame(arena.GameSpec(name="mine", **sizes), Pennies))
    arena.register("policy", "biased", Biased())
    arena.register("learner", "own", Own)


def starts():
    """How often a `mortal` run began from nothing."""
    return Path("fuse.iterations").read_text().split().count("0.0")


def run_here(runs, out="out", **options):
    return arena.run_batch(runs, out, executor=InProcess(), progress=False, **options).runs


def kill_in_mid_run(*arguments):
    """Start the command, and kill it alone once a run hangs. All that it started must end."""
    command = [sys.executable, "-m", "arena", *arguments, "--plugin", plugin("hang")]
    process = psutil.Popen(command, stderr=subprocess.PIPE)
    while os.path.lexists("fuse"):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    children = process.children(recursive=True)
    process.kill()
    process.communicate(timeout=20)  # which waits for whoever shares its standard error
    assert children
