"""Long work goes to other cores unasked, and gives what it gives on one."""

import dataclasses
import os
import threading
from contextlib import nullcontext

import pytest

import arena
from arena.core.errors import Notice
from arena.core.system.executor import InProcess, Task
from arena.executors import local_jobs
from arena.executors.local_jobs import Spreader, most_jobs
from arena.executors.serialisation import pack_task, run_packed_task, unpack_result


class Backwards(InProcess):
    """It works on copies, and the last task ends first."""

    jobs, done = 2, 0

    def results(self, tasks):
        for at in reversed(range(len(tasks))):
            self.done += 1
            yield at, unpack_result(run_packed_task(pack_task(tasks[at])))


@pytest.fixture
def pool(monkeypatch):
    """Of a machine with two cores."""
    pool = Backwards()
    monkeypatch.setattr(local_jobs, "executor", lambda jobs: nullcontext(pool))
    monkeypatch.setattr(local_jobs, "cores", lambda: 2)
    return pool


@pytest.fixture
def lengthen(monkeypatch):
    return lambda: monkeypatch.setattr(local_jobs, "SHORT_JOB", 0)


def test_a_tournament_gives_the_same_once_it_is_long_enough_to_spread(pool, lengthen, monkeypatch):
    def standings():
        found = arena.evaluate("leduc", ["rule", "random", "pretrained"], 70_000)
        return list(map(dataclasses.asdict, found.standings))

    monkeypatch.setattr("arena.tournament.scheduler._BLOCK_SECONDS", 0)
    alone = standings()
    assert not pool.done
    lengthen()
    assert standings() == alone and pool.done > 3


def test_an_exploiter_gives_the_same_in_one_job_and_in_two(pool, lengthen, monkeypatch):
    def bounds(jobs):
        options = {"games": 500, "test_games": 2000, "jobs": jobs}
        return arena.exploit("kuhn", "rule", method="learned", **options).bounds

    monkeypatch.setattr("arena.selfplay.responses.lower_bound._BLOCK_DEALS", 250)
    lengthen()
    alone = bounds(1)
    assert not pool.done
    assert bounds(None) == alone and pool.done == 3


def test_a_users_own_policy_stays_here_and_keeps_its_notes(pool, lengthen):
    class Counting(arena.Policy):
        name, moves = "counting", 0

        def probabilities(self, obs, legal, player):
            self.moves += len(obs)
            return legal / legal.sum(axis=1, keepdims=True)

    lengthen()
    arena.evaluate("kuhn", ["rule", "random", own := Counting()], 100)
    assert own.moves and not pool.done


def test_work_that_cannot_be_sent_stays_here_with_a_note(pool, lengthen):
    lock = threading.Lock()
    lengthen()
    with pytest.warns(Notice, match="one core"), Spreader(None) as spreader:
        found = list(spreader.results([[1, 2, 3]], str, lambda: lock))
    assert found == [(0, 0, "1"), (0, 1, "2"), (0, 2, "3")]


def test_a_task_starts_no_jobs_of_its_own(pool):
    assert most_jobs(None) == 2 and Task(most_jobs, (None,)).perform() == 1


@pytest.mark.parametrize(("limit", "jobs"), [("max\n", 2), ("600000000\n", 1)])
def test_the_default_keeps_to_a_containers_memory(pool, monkeypatch, tmp_path, limit, jobs):
    (tmp_path / "limit").write_text(limit)
    monkeypatch.setattr("arena.core.system.memory._CONTAINER_LIMIT", tmp_path / "limit")
    assert most_jobs(None) == jobs


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no affinity")
def test_the_default_keeps_to_the_cores_that_the_process_may_use():
    allowed = os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, [min(allowed)])
        assert most_jobs(None) == 1
    finally:
        os.sched_setaffinity(0, allowed)
