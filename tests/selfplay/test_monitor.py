"""Evaluations cost a run little of its time, and none of its result."""

import itertools
import threading
from types import SimpleNamespace

import pytest

import arena
from arena.core.errors import ArenaError
from arena.core.system.executor import InProcess
from arena.selfplay.evaluator import Evaluator
from arena.selfplay.monitor import Monitor
from arena.selfplay.trainer import Trainer

SPENT = {"games": 10, "seconds": 1.0}


@pytest.mark.parametrize("slow", ["evaluation", "snapshot"])
@pytest.mark.parametrize(("cost", "rows"), [(0.1, 20), (3, 4)])
def test_slow_evaluations_get_under_a_tenth_of_a_budget_in_time(monkeypatch, cost, rows, slow):
    """On a clock where an iteration takes a second."""
    now = [0.0]

    def taking(seconds, work):
        def slowly(*arguments, **_):
            now[0] += seconds
            return work(*arguments)

        return slowly

    for module in "trainer", "monitor":
        clock = SimpleNamespace(monotonic=lambda: now[0])
        monkeypatch.setattr(f"arena.selfplay.{module}.time", clock)
    monkeypatch.setattr(Evaluator, "__call__", taking(cost * (slow == "evaluation"), lambda *_: {}))
    monkeypatch.setattr(Trainer, "_agent", taking(cost * (slow == "snapshot"), Trainer._agent))
    monkeypatch.setattr(Trainer, "run_iteration", taking(1, Trainer.run_iteration))
    settings = {"train.tables": 16, "train.snapshots": 0, "train.checkpoint_seconds": 1000}
    run = arena.train("kuhn", "dqn", time=100, settings=settings, jobs=1, progress=False)
    assert len(run.metrics) == rows and run.metrics[-1]["progress"] == 1
    assert (len(run.metrics) - 1) * cost < 10  # the last comes after the budget


def test_training_need_not_wait_for_an_evaluation_beside_it():
    may_end = threading.Event()
    monitor = Monitor(lambda policy: {"payoff": may_end.wait()}, beside=True, selects=False)
    monitor.start_row(SPENT, lambda: None, {})
    assert not monitor.finish_row(wait=False, best_file=None)
    may_end.set()
    assert monitor.finish_row(wait=True, best_file=None) and monitor.rows[0]["payoff"]
    monitor.close()


def test_a_timed_run_waits_for_no_evaluation_and_its_end_stops_one(monkeypatch):
    """The first evaluation would never end."""
    iterate, counts = Trainer.run_iteration, itertools.count()

    def until_interrupted(trainer):
        iterate(trainer)
        if trainer._monitor.is_busy and next(counts) == 20:
            raise KeyboardInterrupt

    monkeypatch.setattr(Trainer, "run_iteration", until_interrupted)
    monkeypatch.setattr("arena.selfplay.evaluator._GAMES_BESIDE_A_TREE", 10**9)
    settings = {"train.shards": 2, "train.tables": 16, "train.checkpoint_seconds": 0}
    settings |= {"train.evaluations": 100_000, "train.evaluation_games": 10**9}
    two_jobs = type("TwoJobs", (InProcess,), {"jobs": 2})()
    with pytest.raises(KeyboardInterrupt):
        arena.train("kuhn", "dqn", time=100, settings=settings, executor=two_jobs, progress=False)
    assert next(counts) == 21


def test_the_error_of_an_evaluation_beside_training_reaches_the_run():
    def evaluate(policy):
        raise ArenaError("The opponent broke.")

    monitor = Monitor(evaluate, beside=True, selects=False)
    monitor.start_row(SPENT, lambda: None, {})
    with pytest.raises(ArenaError, match="opponent broke"):
        monitor.finish_row(wait=True, best_file=None)
    monitor.close()
