"""Deals of a compiled game, for a learner that tries several moves in each."""

from collections.abc import Sequence

from arena.agents.learner import TraversalLearner
from arena.agents.registry import fitting_learners
from arena.core.errors import ArenaError
from arena.games.engines.compiled.game import CompiledGame
from arena.selfplay.context import TrainContext
from arena.selfplay.runners.runner import Runner


class TraversalRunner(Runner):
    """A deal counts as one game, and each move that is tried as a step.

    Any shards share one learner, whose table is too large to copy. So they are threads.
    """

    learners: Sequence[TraversalLearner]

    @staticmethod
    def prepare(context: TrainContext, learner: TraversalLearner) -> None:
        if not isinstance(context.game, CompiledGame) or context.spec.seats < 2:
            raise ArenaError(
                f"{learner.name} needs a compiled game of several seats, which {context.spec.name} "
                f"is not. These learners fit: {', '.join(fitting_learners(context.spec))}."
            )
        if not learner.ready:
            learner.set_game(context.game, context.train.shards or 1)

    def _setup(self) -> None:
        if self._opponents:
            raise only_mirror(self.learners[0].name)

    def _iterate(self, progress: float) -> list[dict[str, float]]:
        context = self._context
        is_timed = context.budget and context.budget.is_timed
        games, steps, losses = self.learners[0].iterate(
            progress, context.threads, repeatable=not is_timed
        )
        self.games, self.steps = self.games + games, self.steps + steps
        return [losses] if losses else []


def only_mirror(learner: str) -> ArenaError:
    return ArenaError(f"{learner} learns in plain self-play only. Leave out opponents and schemes.")
