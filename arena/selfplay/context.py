"""What schemes, runners and the evaluator share: the game, its tables and its tree."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

from arena.agents.learner import Learner
from arena.core.errors import ArenaError
from arena.core.shards import own_part, shard_count
from arena.core.spec import GameSpec
from arena.core.system.executor import Executor, InProcess, Task
from arena.core.system.threads import Threads, cores, torch_threads
from arena.envs.env import Env, make
from arena.envs.workers.tables import default_workers
from arena.games.game import Game
from arena.games.tree import NoTree, Tree
from arena.selfplay.budget import Budget
from arena.selfplay.config import TrainSettings
from arena.selfplay.shards.group import ShardGroup
from arena.tournament.exploitability import ExactJudge, exact_judge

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
    executor: Executor = field(default_factory=InProcess)
    jobs: int | None = None
    """The most cores of this machine that the run may use. None is all."""
    group: ShardGroup | None = None
    """The run's shards, if they are several and each has its own tables."""
    _resources: ExitStack = field(init=False, repr=False)
    why_no_tree: str = field(default="", init=False)

    @property
    def spec(self) -> GameSpec:
        return self.game.spec

    @property
    def _needs_cuda(self) -> bool:
        return str(self.device).startswith("cuda")

    @cached_property
    def tree(self) -> Tree | None:
        try:
            return self.game.tree()
        except NoTree as error:
            self.why_no_tree = error.reason
            return None

    @cached_property
    def exact_judge(self) -> ExactJudge | None:
        """If evaluations give the exact exploitability."""
        if not (self.tree or self.train.exploitability):
            return None
        try:
            return exact_judge(self.game, self.jobs, False, self.tree)
        except NoTree as error:
            raise ArenaError(f"Leave out train.exploitability: {error.reason}.") from None

    @cached_property
    def env(self) -> Env:
        """This shard's part of the `train.tables`."""
        own = own_part(self.train.tables)
        env = self._resources.enter_context(self.make_env(len(own)))
        env.stand_for(own.start, self.train.tables)
        return env

    @cached_property
    def threads(self) -> Threads:
        """For shards that share this process."""
        count = min(self.train.shards, self.executor.jobs, cores())
        return self._resources.enter_context(closing(Threads(count)))

    def make_env(self, tables: int) -> Env:
        workers, timeout = self.workers, self.train.worker_timeout
        if workers is None:
            assert self.budget
            seconds = self.budget.rough_seconds(self.spec)
            workers = default_workers(self.game, tables, seconds, self.jobs)
        workers = math.ceil(workers / shard_count())
        return make(self.game, tables, seed=self.seed, workers=workers, worker_timeout=timeout)

    @contextmanager
    def opened(self) -> Iterator[Self]:
        """A copy with an `env`. Where shards play, that waits until it is needed."""
        context = copy.copy(self)
        with ExitStack() as context._resources:
            if not self.group:
                _ = context.env
            yield context

    @contextmanager
    def sharded(self, learner: Learner, seeds_globals: bool) -> Iterator[None]:
        """With its `group`, if it needs one. The shards share out the workers."""
        shards = self.train.shards
        if shards == 1 or learner.runner == "traversal":  # whose shards are threads
            yield
            return
        options = self.train.worker_timeout, self._needs_cuda, seeds_globals
        self.workers = self.workers or 0
        with closing(ShardGroup(self.executor, shards, *options)) as self.group:
            yield

    def unopened(self, **changes: Any) -> Self:
        return replace(self, executor=InProcess(), group=None, **changes)

    def task(self, tables: int, seed: int, work: Callable[..., Any], *arguments: Any) -> Task:
        """It calls `work(context, *arguments)` on tables of its own, and starts no processes."""
        train = self.train.model_copy(update={"tables": tables})
        unopened = self.unopened(train=train, seed=seed, workers=0)
        return Task(unopened.call, (work, *arguments), gpu=self._needs_cuda)

    def call(self, work: Callable[..., T], *arguments: Any) -> T:
        """`work(context, *arguments)`, with the tables open and the run's number of threads."""
        with self.opened() as context, torch_threads(self.train.threads):
            return work(context, *arguments)
