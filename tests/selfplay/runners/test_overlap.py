"""Playing while the learner learns."""

import threading
import time

import pytest
from solo_toys import Aim, game
from stored import outcome

import arena
from arena.core.errors import ArenaError
from arena.selfplay.runners.rollout import RolloutRunner

ON = {"train.overlap": True, "train.tables": 128, "train.evaluations": 2}
EACH_KIND = [
    ("kuhn", "nfsp", 1500),
    pytest.param("leduc", "mmd", 3000, marks=pytest.mark.long),
    ("doudizhu", "dmc", 150),
]


def train(name, agent, games, settings=(), **options):
    small = {"train.evaluation_games": 12, "train.snapshots": 1} | (
        {"agent.hidden": [16]} if agent == "dmc" else {}
    )
    settings = ON | small | dict(settings)
    return arena.train(name, agent, games=games, settings=settings, progress=False, **options)


@pytest.mark.parametrize(("name", "agent", "games"), EACH_KIND)
def test_the_result_is_the_same_whichever_thread_is_slower(name, agent, games, monkeypatch):
    def delayed(method):
        real = getattr(RolloutRunner, method)
        with monkeypatch.context() as patch:
            patch.setattr(RolloutRunner, method, lambda *given: time.sleep(0.02) or real(*given))
            return outcome(train(name, agent, games, {"train.rollout": 4}).path)

    assert delayed("_collect_rollouts") == delayed("_learn")


@pytest.mark.parametrize(("name", "agent", "games"), EACH_KIND)
def test_the_games_that_wait_for_an_update_are_resumed(name, agent, games, crash_at):
    unbroken = train(name, agent, games)
    crash_at(5)
    with pytest.raises(SystemExit):
        train(name, agent, games, {"train.checkpoint_seconds": 0}, out="broken")
    arena.resume("broken", progress=False)
    assert outcome("broken") == outcome(unbroken.path)


@pytest.mark.parametrize("agent", [pytest.param("nfsp", marks=pytest.mark.long), "mmd"])
def test_self_play_still_nears_an_equilibrium(agent):
    run = train("kuhn", agent, 300_000, {"train.tables": 1024})
    assert run.metrics[-1]["exploitability"] < 0.08  # random play has 0.46


def test_a_learners_error_reaches_the_caller_and_leaves_no_thread():
    before = threading.active_count()
    with pytest.raises(ArenaError, match="NaN or infinite"):
        train("kuhn", "dqn", 50_000, {"agent.learning_rate": 1e30})
    assert threading.active_count() == before


@pytest.mark.parametrize(
    ("name", "agent"), [("kuhn", "q-table"), ("kuhn", "cfr"), ("kuhn", "ars"), (None, "ppo")]
)
def test_what_cannot_overlap_is_refused(name, agent):
    with pytest.raises(ArenaError, match=r"train\.overlap is for"):
        arena.train(name or game(Aim), agent, games=100, settings={"train.overlap": True})
