"""All that arena stores, damaged."""

import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from fuzzing import EFFORT, change_document, fuzz
from stored import rewrite

import arena
from arena.agents.loading import load_quickly
from arena.agents.policies.mixture import Mixture
from arena.agents.summary import summarise
from arena.games.catalog import find_game
from arena.tournament.entries import play_hash

pytestmark = EFFORT

_CHANGES = {
    "cut": lambda array: array.ravel()[1:],
    "turned": np.transpose,
    "emptied": lambda array: np.zeros((10**12, 0), array.dtype),
    "made one number": lambda array: np.zeros((), array.dtype),
    "zeroed": np.zeros_like,
    "made bool": lambda array: array.astype(bool),
    "made negative": lambda array: np.full(array.shape, -9).astype(array.dtype),
    "made complex": lambda array: array.astype(np.complex64),
    "made huge": lambda array: np.full(array.shape, 1e300),
}


def damaging(path):
    """Gives what puts a damaged copy in the file's place."""
    sound, calls = Path(path).read_bytes(), itertools.count()

    def make(rng):
        if not next(calls):
            return "sound, for a start"
        said = []

        def change(document, tensors):
            if rng.random() < 0.75:
                return said.append(change_document(rng, document))
            name, how = rng.choice(sorted(tensors)), rng.choice(list(_CHANGES))
            tensors[name] = np.array(_CHANGES[how](tensors[name]), order="C")
            said.append(f"{name} {how}")

        Path(path).write_bytes(sound)
        if Path(path).suffix == ".json":
            said.append(change_document(rng, document := json.loads(sound)))
            Path(path).write_text(json.dumps(document))
        else:
            rewrite(path, change)
        return said[0]

    return make


AGENTS = {
    "network": ("kuhn", "dqn", {"hidden": [4], "normalise": True, "layer_norm": True}),
    "images": ("rlcard:uno", "dqn", {"hidden": [4], "layers": ["conv(2,2)"]}),
    "listed": ("doudizhu", "dmc", {"hidden": [4], "move_hidden": [4, 4]}),
    "steering": ("gym:Pendulum-v1", "ppo", {"hidden": [4]}),
    "values": ("kuhn", "q-table", {}),
    "mixture": ("kuhn", "ars", {}),
}


@pytest.mark.parametrize("kind", AGENTS)
def test_an_agent(kind, effort):
    name, learner, settings = AGENTS[kind]
    game = find_game(name)
    agent = arena.learner(learner, game.spec, **settings).snapshot()
    if kind == "mixture":
        members = [agent, arena.Oracle(name, "best-response").respond(0, "random")]
        agent = Mixture("mix", game.spec, members, np.full((2, 2), 0.5))
    agent.save("agent")
    with arena.make(game, tables=2) as env:
        step = env.reset()

    def use(_):
        for load in (load_quickly, arena.load):
            assert summarise(load("agent")).holds
            policy = load("agent", game)
            assert play_hash(policy)
            if game.spec.continuous:
                assert np.isfinite(policy.actions(step.obs)).all()
            else:
                chances = policy.probabilities(step.obs, step.legal, step.player)
                assert chances.sum() == pytest.approx(2)

    fuzz((10 if kind == "listed" else 50) * effort, damaging("agent"), use)


def test_demonstrations(effort):
    game = find_game("maze")
    arena.record(game, "random", 2, "demos")

    def use(_):
        demos = arena.load_demonstrations("demos", game)
        assert len(demos.first(1)) == 1 and demos.next_obs.shape == demos.obs.shape

    fuzz(150 * effort, damaging("demos"), use)


def test_demonstrations_as_lists(effort):
    game = find_game("maze")
    played = {"states": [0, 0], "actions": ["up"], "rewards": [0], "seat": 0}
    Path("demos.json").write_text(json.dumps({"games": [played, [[0, 1]]]}))

    def use(_):
        assert len(arena.load_demonstrations("demos.json", game))

    fuzz(150 * effort, damaging("demos.json"), use)


def test_a_reward(effort):
    arena.RewardFunction("maze", "network(2)").save("reward")

    def use(_):
        assert np.isfinite(arena.load_reward("reward").parameters).all()

    fuzz(40 * effort, damaging("reward"), use)


@pytest.mark.parametrize("file", ["config.json", "checkpoint.safetensors"])
def test_a_run(file, effort):
    settings = {"agent.hidden": [4], "agent.warm_up": 8, "agent.batch": 8, "agent.replay": 99}
    settings |= {"train.evaluations": 1, "train.snapshots": 0}
    arena.train("kuhn", "dqn", opponent="rule", games=20, out="sound", settings=settings)
    shutil.copytree("sound", "run")
    damage = damaging(f"run/{file}")

    def make(rng):
        shutil.copytree("sound", "run", dirs_exist_ok=True)
        return damage(rng)

    def use(_):
        assert arena.resume("run", games=20, workers=0, progress=False).metrics

    fuzz(12 * effort, make, use)
