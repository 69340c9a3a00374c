"""A run knows the user's code by its content."""

import json
import os
import sys
import warnings
from pathlib import Path

import pytest
from batches import run_here
from stored import contents, rewrite

import arena
from arena.core.errors import Notice
from arena.plugins import load_plugin

CODE = """
import gymnasium, numpy as np, arena

class Lever(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 1.0 * action, True, False, {}

class Leaning(arena.Policy):
    def __init__(self, lean):
        self.lean = lean

    def probabilities(self, obs, legal, player=None):
        weights = legal * [1, self.lean + 0.25]
        return weights / weights.sum(axis=1, keepdims=True)

class Counting:
    class Config(arena.Settings):
        stride: int = 1
        iterations: int = 5

    def __init__(self, spec, config, seed, device):
        self.spec, self.config, self.count, self.explorer = spec, config, 0, Leaning(1)

    def learn(self, rows, progress=None):
        self.count += self.config.stride * 2

    def snapshot(self):
        return Leaning(self.count)

    def state(self):
        return {"count": self.count}

    def restore(self, state):
        self.count = state["count"]

gymnasium.registry.pop("EditedLever-v0", None)
gymnasium.register("EditedLever-v0", Lever)
arena.register("learner", "counting", Counting)
arena.register("policy", "leaning", Leaning(3))
"""
SMALL = {"games": 50, "train.evaluations": 1, "train.snapshots": 0, "train.evaluation_games": 8}
LEVER = SMALL | {"name": "a", "game": "gym:EditedLever-v0", "agent": "q-table", "test_games": 8}
OWN = SMALL | {"name": "a", "game": "kuhn", "agent": "counting", "test_games": 8}
RIVAL = OWN | {"agent": "q-table", "opponent": "leaning"}
REWARD = "1.0 * action", "-1.0 * action"


def define(old="", new=""):
    assert old in CODE
    exec(CODE.replace(old, new) if old else CODE, {"__name__": "notebook"})


@pytest.fixture(autouse=True)
def _defined():
    define()
    yield
    pytest.importorskip("gymnasium").registry.pop("EditedLever-v0")


def status(run):
    return run_here([run])[0].status


@pytest.mark.parametrize(
    ("run", "edit", "cause"),
    [
        (LEVER, REWARD, "the game"),
        (OWN, ("stride * 2", "stride * 3"), "the learner"),
        (OWN, ("+ 0.25", "+ 0.5"), "the learner"),
        (OWN, ("stride: int = 1", "stride: int = 2"), "stride|the learner"),
        (RIVAL, ("Leaning(3)", "Leaning(4)"), "an opponent"),
    ],
)
def test_a_batch_leaves_a_run_of_other_code_alone(run, edit, cause):
    assert status(run) == "done"
    before = contents("out")
    define(*edit)
    (stale,) = run_here([run])
    assert (stale.status, stale.result) == ("changed", None)
    assert any(words in stale.message for words in cause.split("|"))
    define("class Lever", "# a remark\nclass Lever")
    assert status(run) == "skipped" and contents("out") == before


def test_a_batch_sees_that_an_opponent_of_a_users_learner_was_trained_further():
    run_here([OWN], "rival")
    run = RIVAL | {"opponent": "rival/a"}
    assert [status(run), status(run)] == ["done", "skipped"]
    arena.resume("rival/a", games=50, progress=False)
    assert status(run) == "changed"


def test_an_opponent_that_was_only_moved_is_the_same():
    run_here([OWN], "rival")
    assert status(RIVAL | {"opponent": "rival/a"}) == "done"
    Path("rival").rename("moved")
    assert status(RIVAL | {"opponent": "moved/a"}) == "skipped"


def test_a_batch_sees_a_new_version_of_the_rules():
    run = OWN | {"agent": "q-table"}
    status(run)
    rewrite("out/a/agent.safetensors", lambda agent, _: agent["game"].update(rules_version=0))
    assert "version 0 of the game's rules" in run_here([run])[0].message


def test_a_run_that_a_bug_stopped_before_its_checkpoint_starts_again_once_mended():
    define("stride * 2", "stride // 0")
    assert status(OWN) == "failed"
    define()
    assert [status(OWN), status(OWN)] == ["done", "skipped"]


def test_a_resume_after_an_edit_goes_on_and_is_a_run_of_neither_version():
    status(LEVER)
    define(*REWARD)
    with warnings.catch_warnings(action="error", category=Notice):
        arena.resume("out/a", progress=False)  # which has nothing left to train
    with pytest.warns(Notice, match="code of the game has changed"):
        assert arena.resume("out/a", games=50, progress=False).metrics[-1]["games"] >= 100
    with warnings.catch_warnings(action="error", category=Notice):
        arena.resume("out/a", games=50, progress=False)
    assert (
        len(json.loads(Path("out/a/config.json").read_text())["game_fingerprint"].split("+")) == 2
    )
    for edit in REWARD, ():
        define(*edit)
        assert "edited between two resumes" in run_here([LEVER])[0].message


def test_an_opponent_that_is_the_same_is_no_edit():
    status(RIVAL)
    with warnings.catch_warnings(action="error", category=Notice):
        arena.resume("out/a", games=50, progress=False)


def test_a_plugin_that_is_edited_within_a_second_is_read_again(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for lean in 3, 4:
        Path("quick.py").write_text(CODE.replace("Leaning(3)", f"Leaning({lean})"))
        os.utime("quick.py", (1e9, 1e9))
        load_plugin(Path("quick.py"))
        assert arena.load("leaning").lean == lean


def test_an_opponent_that_holds_a_deep_tree_can_be_trained_against():
    deep = "rival = Leaning(3)\nfor _ in range(3000): rival.tree = [vars(rival).get('tree')]\n"
    define(
        'arena.register("policy", "leaning", Leaning(3))',
        deep + 'arena.register("policy", "leaning", rival)',
    )
    assert status(RIVAL) == "done"


def edit_config(change):
    config = json.loads(Path("out/a/config.json").read_text())
    change(config)
    Path("out/a/config.json").write_text(json.dumps(config))


def test_a_run_that_recorded_no_hash_counts_with_a_note():
    status(LEVER)
    edit_config(lambda config: config.pop("game_fingerprint"))
    with pytest.warns(Notice, match="cannot be seen"):
        assert status(LEVER) == "skipped"


def test_a_users_setting_named_iterations_defines_the_run():
    status(OWN)
    edit_config(lambda config: config["settings"].update({"agent.iterations": 6}))
    with pytest.raises(arena.ArenaError, match=r"agent\.iterations is 6"):
        arena.resume("out/a", games=50, progress=False)
