"""Where learners train."""

from functools import cached_property

from arena.agents.learners import Learner, fitting_learners
from arena.agents.solvers import Solver
from arena.core.errors import ArenaError
from arena.envs.env import Env
from arena.games.game import Game
from arena.games.tree import NoTree, Tree


class Ground:
    """A game's open tables, and its tree where it has one."""

    env: Env

    def __init__(
        self, game: Game, rollout: int, device: str, env: Env | None = None, curiosity: float = 0
    ) -> None:
        """Without an `env`, one must be set before play."""
        self.game, self.spec = game, game.spec
        if env:
            self.env = env
        self.rollout, self.device, self.curiosity = rollout, device, curiosity
        self._why_no_tree = ""

    @cached_property
    def tree(self) -> Tree | None:
        try:
            return self.game.tree()
        except NoTree as error:
            self._why_no_tree = error.reason
            return None

    def enrol(self, learner: Learner) -> Learner:
        """Give a solver the tree."""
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
        return self.enrol(type(learner)(self.spec, learner.config, seed, self.device))
