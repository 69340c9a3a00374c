"""On a GPU: what the learners' contract leaves out. Images, schemes, and moving between devices."""

import os

import pytest
import torch
from solo_toys import Aim, Counter, Lamp, game
from stored import outcome

import arena
from arena.core.errors import Notice

GPU = "mps" if torch.backends.mps.is_available() else "cuda"
pytestmark = pytest.mark.skipif(GPU == "cuda" and not torch.cuda.is_available(), reason="no GPU")
QUICK = {"train.evaluations": 1, "train.snapshots": 0}


def train(name, agent, settings=(), device=GPU, **options):
    settings = QUICK | dict(settings)
    return arena.train(name, agent, settings=settings, device=device, progress=False, **options)


@pytest.mark.parametrize("agent", ["dqn", "ppo"])
def test_images_are_learned_and_a_seed_repeats(agent):
    toy = game(Lamp, True)
    first, again = (train(toy, agent, steps=20_000) for _ in range(2))
    assert first.metrics[-1]["payoff"] > 2.7
    assert outcome(first.path) == outcome(again.path)


@pytest.mark.parametrize(
    ("kind", "agent", "settings"),
    [
        (Counter, "dqn", {"train.curiosity": 0.1, "agent.normalise": True}),
        (Aim, "ddpg", {"agent.warm_up": 100, "agent.twin": True}),
        (Aim, "ppo", {}),
    ],
)
def test_a_run_moves_to_the_cpu_and_back(kind, agent, settings):
    run = train(game(kind), agent, settings, steps=1000)
    with pytest.warns(Notice, match="another device"):
        arena.resume(run.path, steps=500, device="cpu", progress=False)
    assert arena.resume(run.path, steps=500, progress=False).metrics[-1]["steps"] >= 2000


@pytest.mark.parametrize(
    ("scheme", "agent", "settings"),
    [
        ("league", "ppo", {}),
        ("psro", "dqn", {"selfplay.sigma": 0.1, "selfplay.games": 10_000}),
        ("psro", "ppo", {"selfplay.apart": True, "selfplay.games": 10_000}),
    ],
)
def test_each_scheme_learns(scheme, agent, settings):
    run = train("kuhn", agent, settings, selfplay=scheme, games=150_000)
    assert run.metrics[-1]["exploitability"] < 0.25  # random play has 0.46


def test_the_regrets_are_learned_on_it():
    run = train("kuhn", "deep-dcfr", games=200_000)
    assert run.metrics[-1]["exploitability"] < 0.02


@pytest.mark.parametrize(("name", "games"), [("leduc", 20_000), ("connect-four", 100)])
def test_shards_give_the_same_in_one_job_and_in_two(name, games):
    runs = [train(name, None, {"train.shards": 2}, games=games, jobs=jobs) for jobs in (1, 2)]
    assert outcome(runs[0].path) == outcome(runs[1].path)


def test_its_agent_plays_where_there_is_no_gpu(python):
    run = train("leduc", "nfsp", games=20_000)
    script = f"import arena; print(arena.exploit('leduc', {str(run.path)!r}).exploitability)"
    printed = python("-c", script, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert float(printed) == pytest.approx(run.metrics[-1]["exploitability"])


def test_a_batch_runs_on_it():
    runs = [{"game": "kuhn", "agent": "dqn", "games": 5000, "device": GPU, "seeds": 2}]
    with arena.executor("local", jobs=2) as pool:
        batch = arena.run_batch(runs, "batch", executor=pool, progress=False)
    assert [run.status for run in batch.runs] == ["done", "done"]
