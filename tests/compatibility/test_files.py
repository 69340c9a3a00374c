"""This release opens the files that each release has stored. See tests/support/specimens.py."""

import json
import re
import shutil
import warnings
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import specimens
from safetensors import safe_open
from specimens import LAKE, SHELF, answers
from stored import contents, outcome

import arena
from arena.agents.policies.agent_file import _KINDS
from arena.core.errors import Notice

ROOT = SHELF.parents[1]
ANSWERS = {path.parent.name: json.loads(path.read_text()) for path in SHELF.glob("*/answers.json")}
RELEASES = sorted(ANSWERS)
RUNS = [(release, name) for release in RELEASES for name in ANSWERS[release]]


@pytest.fixture(autouse=True)
def _nothing_is_skipped():
    """What cannot be read is often left out with a note. Other versions are the only excuse."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", Notice)
        warnings.filterwarnings("ignore", "This run began on other versions")
        yield


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def executor():
    with arena.executor(jobs=0) as here:
        yield here


def fetch(release, *names):
    for name in names:
        shutil.copytree(SHELF / release / name, name)


def covers(now, stored):
    """Whether all that was stored is still said. A later release may add keys."""
    if isinstance(stored, dict):
        kept = stored.keys() - {"format", "version", "versions"}
        return all(key in now and covers(now[key], stored[key]) for key in kept)
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(covers, now, stored))
    return now == (pytest.approx(stored, abs=1e-4) if isinstance(stored, float) else stored)


def document_of(path):
    if path.suffix == ".onnx":
        return onnxruntime.InferenceSession(path).get_modelmeta().custom_metadata_map
    if path.suffix == ".safetensors":
        with safe_open(path, "numpy") as file:
            return json.loads(file.metadata()["arena"])
    return json.loads(path.read_text()) if path.suffix == ".json" else {}


def test_each_format_and_each_kind_of_agent_has_a_specimen():
    documents = [document_of(path) for path in SHELF.glob("*/**/*")]
    kept = {(each["format"], int(each["version"])) for each in documents if "format" in each}
    rows = re.findall(r"^\| (`arena .*?) \| (\d+) \|", (ROOT / "docs/files.md").read_text(), re.M)
    described = {(name, int(at)) for cell, at in rows for name in re.findall("`(.*?)`", cell)}
    code = "".join(path.read_text() for path in (ROOT / "arena").rglob("*.py"))
    written = {(name, int(at)) for name, at in re.findall(r'\bFormat\("(.*?)", (\d+)\b', code)}
    assert written and written <= described
    assert described <= kept and {name for name, _ in kept} == dict(described).keys()
    assert all(version <= dict(described)[name] for name, version in kept)
    agents = [each for each in documents if each.get("format") == "arena agent"]
    assert {agent["kind"] for agent in agents} >= set(_KINDS.names())
    assert arena.__version__ in RELEASES


def test_they_are_small_and_name_no_folder_of_a_machine(release):
    files = contents(SHELF / release).values()
    assert sum(map(len, files)) < 37_500 * len(ANSWERS[release])  # for each run
    assert not any(re.search(rb"""["' ,]/(tmp|home|Users|var|root)/""", file) for file in files)


@pytest.mark.parametrize(("release", "name"), RUNS)
def test_an_agent_plays_as_it_did_and_its_run_goes_on(release, name, monkeypatch):
    monkeypatch.setattr("arena.irl.imitation.Imitation.draw", lambda *_: None)  # which is slow
    specimens.register()
    fetch(release, name)
    expected, before = pytest.approx(ANSWERS[release][name], abs=1e-4), outcome(name)[0]
    assert answers(arena.load(name)) == expected
    restored = arena.resume(name, progress=False)  # with nothing left to do
    assert answers(restored.policy) == expected
    if name not in ("best-response", "value-iteration"):  # which are solved
        further = arena.resume(name, games=2, progress=False)
        assert further.metrics[-1]["games"] > restored.metrics[-1]["games"]
    assert covers(outcome(name)[0][: len(before)], before)


def test_a_snapshot_and_an_opponent(release):
    for folder in ("cfr/snapshots", "dqn/opponents"):
        (file,) = (SHELF / release / folder).iterdir()
        assert answers(arena.load(file)) == pytest.approx(ANSWERS[release]["cfr"], abs=1e-4)
        assert arena.exploit("kuhn", file).exploitability < 0.01


def test_demonstrations(release):
    shown = arena.load_demonstrations(SHELF / release / "demonstrations.safetensors", LAKE)
    ends = shown.length.cumsum()
    assert len(shown) == 5 and ends[-1] == len(shown.action)
    assert not shown.obs[ends - shown.length].argmax(axis=1).any()
    assert ((shown.next_obs[ends - 1].argmax(axis=1) == 15) == shown.score).all()
    expert = arena.load(SHELF / release / "value-iteration").probabilities(shown.obs, shown.legal)
    assert expert[np.arange(ends[-1]), shown.action].all() and shown.score.any()


def test_rewards(release):
    reward = arena.load_reward(SHELF / release / "reward.safetensors")
    assert reward.parameters.tolist() == [-0.5, 2, 4, 8] and reward.features.size == 4
    learned = arena.load_reward(SHELF / release / "irl").parameters
    assert learned[15] > learned[[5, 7, 11, 12]].max()  # the goal, and the holes


def test_an_exported_graph(release):
    session = onnxruntime.InferenceSession(SHELF / release / "nfsp.onnx")
    step = arena.make("kuhn", tables=6).reset()
    (given,) = session.run(None, {"obs": step.obs.astype("float32"), "legal": step.legal})
    assert given.ravel() == pytest.approx(ANSWERS[release]["nfsp"][:12], abs=1e-4)


def test_a_tournament_takes_up_its_matches_and_says_the_same(release, monkeypatch):
    fetch(release, "cfr", "tournament")
    monkeypatch.setattr("arena.games.catalog.__version__", release)  # or they are played again
    then = arena.load("cfr").spec
    tuning = {"learner": then.learner, "tables": then.tables}
    monkeypatch.setattr("arena.games.presets.builtin.kuhn", lambda players: tuning)
    monkeypatch.setattr("arena.tournament.evaluation.write_report", lambda *_: None)
    matches = set(Path("tournament/matches").glob("*.safetensors"))
    result = arena.evaluate(**specimens.TOURNAMENT)
    assert covers(asdict(result), document_of(Path("tournament/results.json")))
    assert len(matches) == 1 and set(Path("tournament/matches").glob("*.safetensors")) == matches


def test_a_batch_knows_its_finished_run(release, executor):
    fetch(release, "batch")
    runs = [specimens.RECIPE | {"name": "one"}]
    (run,) = arena.run_batch(runs, "batch", executor=executor, progress=False).runs
    assert run.status == "skipped"
    assert covers(asdict(run.result), document_of(Path("batch/one/result.json")))


def test_a_search_keeps_its_trials_and_compares_as_it_did(release, executor):
    fetch(release, "search")
    assert covers(
        asdict(arena.compare("search")), document_of(SHELF / release / "comparison/results.json")
    )
    shutil.rmtree("search/trials")
    found = arena.search(specimens.SEARCH, "search", executor=executor, progress=False)
    assert covers(asdict(found), document_of(SHELF / release / "search/search.json"))
    assert found.best.settings == {"games": 8} and not Path("search/trials").exists()


@pytest.mark.parametrize("release", RELEASES[1:])  # 0.1.0 had neither
def test_a_solution_and_a_review_open_without_solving(release, monkeypatch):
    fetch(release, "solution", "review")
    Path("hand.log").write_text(specimens.HAND)
    fresh = arena.solve(specimens.SPOT, progress=False)
    monkeypatch.delattr("arena.poker.solver.cfr.RangeCFR.iterate")
    opened = arena.solve("solution")
    assert opened.ev == pytest.approx(fresh.ev, abs=0.1) and opened.game.exploitability() <= 0.005
    assert arena.review("hand.log", **specimens.REVIEW).costliest()[0][1].loss > 150
