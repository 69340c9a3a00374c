"""What schemes, runners and the evaluator share: the game, its tables and its tree."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from arena.core.spec import GameSpec
from arena.core.system.executor import Executor
from arena.envs.env import Env, make
from arena.envs.workers.tables import default_workers
from arena.games.game import Game
from arena.games.tree import NoTree, Tree
from arena.selfplay.budget import Budget
from arena.selfplay.config import TrainSettings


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

    def for_task(self, tables: int, seed: int) -> Self:
        """An unopened copy, for a task that starts no processes of its own."""
        train = self.train.model_copy(update={"tables": tables})
        return replace(self, train=train, seed=seed, workers=0, executor=None)
