"""Small files of every format, as this release writes them. Later releases must open them.

Running this file writes tests/compatibility/VERSION again. Run it before a release, and
leave the folders of released versions as they are.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import solo_toys
import torch
import toys

import arena
from arena.interop.onnx import export_onnx

SHELF = Path(__file__).resolve().parents[1] / "compatibility"
LAKE = "gym:FrozenLake-v1"
_SMALL = {"train.tables": 8, "train.evaluations": 1, "train.evaluation_games": 8}
_SMALL |= {"train.snapshots": 0, "train.threads": 1}
_NETWORK = {"agent.hidden": [4]}
_MEMORY = _NETWORK | {"agent.replay": 32, "agent.batch": 8, "agent.updates_per_decision": 0.1}
_PICTURES = _NETWORK | {"agent.layers": ["conv(2,4,4)", "pool(2)"], "agent.normalise": True}
_PSRO = {"selfplay.games": 16, "selfplay.iterations": 2, "agent.directions": 2, "agent.games": 2}

RUNS = {  # by folder: the game, the learner, its settings, and further arguments
    "cfr": ("kuhn", "cfr", {"train.snapshots": 1}, {}),
    "nfsp": ("kuhn", "nfsp", _NETWORK | {"agent.reservoir": 32, "agent.batch": 8}, {}),
    "dqn": ("kuhn", "dqn", _MEMORY, {"opponent": ["cfr", "rule"]}),
    "league": ("kuhn", "mmd", _NETWORK | {"selfplay.pool": 2}, {"selfplay": "league"}),
    "psro": ("kuhn", "ars", _PSRO, {"selfplay": "psro", "games": None}),
    "ars": ("kuhn", "ars", {"agent.directions": 2, "agent.games": 2}, {}),
    "q-table": ("kuhn", "q-table", {}, {}),
    "sarsa": ("kuhn", "sarsa", _NETWORK, {}),
    "dmc": ("kuhn", "dmc", _NETWORK, {}),
    "best-response": ("kuhn", "best-response", {}, {"opponent": "rule", "games": 1}),
    "value-iteration": (LAKE, "value-iteration", {"agent.discount": 0.9}, {"games": None}),
    "alphazero": ("maze", "alphazero", _NETWORK | {"agent.replay": 32, "agent.batch": 8}, {}),
    "mccfr": ("kuhn", "mccfr", {"agent.deals": 16}, {}),
    "deep-cfr": ("kuhn", "deep-cfr", {"agent.hidden": [8]}, {}),
    "deep-dcfr": ("kuhn", "deep-dcfr", {"agent.hidden": [8]}, {}),
    "sharded": ("kuhn", "dmc", _NETWORK | {"train.shards": 2}, {"jobs": 1}),
    "move-inputs": ("hearts", "dmc", {"agent.hidden": [2], "agent.move_hidden": [2]}, {"games": 1}),
    "own-learner": ("kuhn", "copycat", {}, {}),
    "memory": ("kuhn", "ppo", _NETWORK | {"agent.memory": "lstm"}, {}),
    "own-module": ("kuhn", "idle", {}, {}),
    "listed-moves": ("suits", "pg", _NETWORK | {"agent.move_hidden": [4]}, {}),
    "continuous": ("aim", "ddpg", _MEMORY | {"agent.warm_up": 8}, {}),
    "pictures": ("lamp", "ppo", _PICTURES, {"games": 8}),
}
RECIPE = {"game": "kuhn", "agent": "cfr", "games": 8} | _SMALL
SEARCH = RECIPE | {"method": "grid", "seeds": 1, "fresh_seeds": 1}
SEARCH |= {"space": {"games": [2, 8]}}
TOURNAMENT = {"game": "kuhn", "entrants": ["cfr", "rule"], "games": 200, "report": "tournament"}
SPOT = {"board": "Qh8h3h2h", "pot": 10, "stack": 6, "oop": "AA,76s", "ip": "KK", "bets": "all-in"}
HAND = "STATE:0:r9000c/r12000f:AsKs|7d7c/Kh7h2c:9000|-9000:Ann|Bob"
REVIEW = {"hero": "Bob", "oop": "AKs", "ip": "77", "report": "review", "progress": False}
_NEVER_READ = ("*.png", "*.svg", "*.html", ".lock")


class Habit(arena.Policy):
    def __init__(self, counts):
        self.counts = counts

    def probabilities(self, obs, legal, player=None):
        return legal * self.counts / (legal * self.counts).sum(axis=-1, keepdims=True)


class Copycat:
    """A user's own learner. It plays each action as often as it has so far."""

    class Config(arena.Settings):
        prior: float = 1.0

    def __init__(self, spec, config, seed, device):
        self.spec, self.config = spec, config
        self.explorer = Habit(np.full(len(spec.actions), config.prior))

    def learn(self, rows, progress=None):
        np.add.at(self.explorer.counts, rows.action, 1)
        return {}

    def snapshot(self):
        return Habit(self.explorer.counts.copy())

    def state(self):
        return {"counts": self.explorer.counts}

    def restore(self, state):
        self.explorer.counts[:] = state["counts"]


class Idle(arena.Learner):
    """A user's own torch module, which learns nothing."""

    def __init__(self, spec, config, seed, device):
        super().__init__(spec, config, seed, device)
        layers = torch.nn.Linear(spec.obs_shape[0], len(spec.actions)), torch.nn.Tanh()
        self.explorer = arena.TorchPolicy(torch.nn.Sequential(*layers), spec)

    def learn(self, rows, progress=None):
        return {}


def register():
    """The code that is stored by its name."""
    arena.register("learner", "copycat", Copycat)
    arena.register("learner", "idle", Idle)
    arena.register("game", "suits", toys.suits())
    solo_toys.game(solo_toys.Aim, True, name="aim")
    solo_toys.game(solo_toys.Lamp, True, name="lamp")


def answers(policy):
    """In the first decisions of some deals. The move between them is the first legal one."""
    if policy.has_memory:
        game = arena.table(policy.game)
        for move in ("check", "bet"):
            game.play(move)
        return list(game.ask(policy).probabilities.values())
    with arena.make(policy.game, tables=6) as env:
        step, given = env.reset(), []
        if step.legal is None:
            return policy.actions(step.obs).ravel().tolist()
        for _ in range(2):
            given += policy.probabilities(step.obs, step.legal, step.player).ravel().tolist()
            legal = step.legal
            listed = isinstance(legal, arena.Ragged)
            step = env.step(legal.ids[legal.offsets[:-1]] if listed else legal.argmax(axis=1))
    return given


def write_poker():
    arena.solve(SPOT | {"bits": 16}, "solution", progress=False)
    Path("hand.log").write_text(HAND)
    arena.review("hand.log", **REVIEW)


def write_here():
    register()
    write_poker()
    for name, (game, agent, settings, more) in RUNS.items():
        options = {"games": 64, "settings": _SMALL | settings, "workers": 0} | more
        arena.train(game, agent, out=name, progress=False, **options)
    shown = arena.record(LAKE, "value-iteration", 5, "demonstrations.safetensors")
    few = {"train.snapshots": 0, "train.evaluation_games": 8, "train.threads": 1}
    arena.imitate(LAKE, shown, iterations=2, out="irl", settings=few, workers=0, progress=False)
    arena.RewardFunction("maze", parameters=[-0.5, 2, 4, 8]).save("reward.safetensors")
    export_onnx(arena.load("nfsp"), "nfsp.onnx")
    arena.evaluate(**TOURNAMENT)
    with arena.executor(jobs=0) as executor:
        arena.run_batch([RECIPE | {"name": "one"}], "batch", executor=executor, progress=False)
        arena.search(SEARCH, "search", executor=executor, progress=False)
    arena.compare("search", report="comparison")
    given = {name: np.round(answers(arena.load(name)), 6).tolist() for name in [*RUNS, "irl"]}
    Path("answers.json").write_text(json.dumps(given) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_here()
        shutil.rmtree(SHELF / arena.__version__, ignore_errors=True)
        shutil.copytree(
            folder, SHELF / arena.__version__, ignore=shutil.ignore_patterns(*_NEVER_READ)
        )
