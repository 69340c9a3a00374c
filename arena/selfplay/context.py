"""Where learners train."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from arena.agents.algorithms.common.solvers import Solver
from arena.agents.algorithms.value_iteration import ValueIteration
from arena.agents.registry import Learner, fitting_learners, new_learner
from arena.core.errors import ArenaError
from arena.core.system.executor import Executor
from arena.core.system.threads import torch_threads
from arena.envs.env import Env, make
from arena.games.game import Game
from arena.games.tree import NoTree, Tree
from arena.selfplay.config import TrainSettings

_USUAL = TrainSettings()


class TrainContext:
    """A game's open tables, and its tree where it has one."""

    env: Env

    def __init__(
        self,
        game: Game,
        train: TrainSettings = _USUAL,
        device: str = "cpu",
        env: Env | None = None,
        executor: Executor | None = None,
        seed: int = 0,
    ) -> None:
        """Without an `env`, one must be set before play.

        With an `executor`, what can be a task is one. `seed` is then that of the tables.
        """
        self.game, self.spec = game, game.spec
        if env:
            self.env = env
        self.train, self.device, self.executor, self._seed = train, device, executor, seed
        self._why_no_tree = ""

    @cached_property
    def tree(self) -> Tree | None:
        try:
            return self.game.tree()
        except NoTree as error:
            self._why_no_tree = error.reason
            return None

    def remote(self, tables: int, seed: int | None = None) -> "RemoteContext":
        """For a task. By default it has the same deals as these tables."""
        return RemoteContext(
            self.game, tables, self._seed if seed is None else seed, self.train, self.device
        )

    def enrol(self, learner: Learner) -> Learner:
        """Give a solver the tree, or the model."""
        if isinstance(learner, ValueIteration) and not learner.ready:
            from arena.games.world_model import model_of  # scipy is slow to import

            others = f"Or choose a learner that plays: {', '.join(fitting_learners(self.spec))}."
            learner.study(model_of(self.game, learner.name, others))
        if isinstance(learner, Solver) and not learner.ready:
            if self.tree is None:
                raise ArenaError(
                    f"{learner.name} needs the game's whole tree, and {self._why_no_tree}. Choose "
                    f"a learner that plays games: {', '.join(fitting_learners(self.spec))}."
                )
            learner.study(self.tree)
        return learner

    def another(self, learner: Learner, seed: int) -> Learner:
        """An untrained learner with the same settings."""
        return self.enrol(new_learner(type(learner), self.spec, learner.config, seed, self.device))


class RemoteContext(NamedTuple):
    """All that another process needs to open a ground."""

    game: Game
    tables: int
    seed: int
    train: TrainSettings
    device: str

    @contextmanager
    def opened(self) -> Iterator[TrainContext]:
        with make(self.game, self.tables, seed=self.seed) as env, torch_threads(self.train.threads):
            yield TrainContext(self.game, self.train, self.device, env)
