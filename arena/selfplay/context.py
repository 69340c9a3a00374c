"""What schemes, runners and the evaluator share: the game, its tables and its tree."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

from arena.core.spec import GameSpec
from arena.core.system.executor import Executor, Task
from arena.core.system.threads import torch_threads
from arena.envs.env import Env, make
from arena.envs.workers.tables import default_workers
from arena.games.game import Game
from arena.games.tree import NoTree, Tree
from arena.selfplay.budget import Budget
from arena.selfplay.config import TrainSettings

T = TypeVar("T")


@dataclass(eq=False)
class TrainContext:
    """It has no tables until it is `opened`, and until then it can be sent to another process."""

    game: Game
    train: TrainSettings = field(default_factory=TrainSettings)
    device: str = "cpu"
    seed: int = 0
    """Of the tables."""
    workers: int | None = 0
    """None starts as many as pay off within the `budget`."""
    budget: Budget | None = None
    executor: Executor | None = None
    """With one, responses and payoffs are separate tasks."""
    env: Env = field(init=False, repr=False)
    why_no_tree: str = field(default="", init=False)

    @property
    def spec(self) -> GameSpec:
        return self.game.spec

    @cached_property
    def tree(self) -> Tree | None:
        try:
            return self.game.tree()
        except NoTree as error:
            self.why_no_tree = error.reason
            return None

    def make_env(self, tables: int) -> Env:
        workers, timeout = self.workers, self.train.worker_timeout
        if workers is None:
            assert self.budget
            workers = default_workers(self.game, tables, self.budget.rough_seconds(self.spec))
        return make(self.game, tables, seed=self.seed, workers=workers, worker_timeout=timeout)

    @contextmanager
    def opened(self) -> Iterator[Self]:
        """A copy whose `env` has `train.tables` tables."""
        context = copy.copy(self)
        with self.make_env(self.train.tables) as context.env:
            yield context

    def task(self, tables: int, seed: int, work: Callable[..., Any], *arguments: Any) -> Task:
        """It calls `work(context, *arguments)` on tables of its own, and starts no processes."""
        train = self.train.model_copy(update={"tables": tables})
        unopened = replace(self, train=train, seed=seed, workers=0, executor=None)
        return Task(unopened.call, (work, *arguments), gpu=self.device != "cpu")

    def call(self, work: Callable[..., T], *arguments: Any) -> T:
        """`work(context, *arguments)`, with the tables open and the run's number of threads."""
        with self.opened() as context, torch_threads(self.train.threads):
            return work(context, *arguments)
