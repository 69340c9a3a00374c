"""Sweeps over a one-player game's world model. No game is played."""

from collections.abc import Sequence

from arena.agents.learner import PlanningLearner
from arena.agents.registry import fitting_learners
from arena.selfplay.context import TrainContext
from arena.selfplay.output.metrics import TRUE_RETURN
from arena.selfplay.runners.runner import Runner


class PlanningRunner(Runner):
    """An iteration counts as one game and one step."""

    learners: Sequence[PlanningLearner]

    @staticmethod
    def prepare(context: TrainContext, learner: PlanningLearner) -> None:
        if not learner.ready:
            from arena.games.world_model import required_model  # scipy is slow to import

            others = f"Or choose a learner that plays: {', '.join(fitting_learners(context.spec))}."
            learner.set_model(required_model(context.game, learner.name, others))

    @property
    def finished(self) -> bool:  # type: ignore[override]
        return self.learners[0].finished

    def extra_metrics(self) -> dict[str, float]:
        return {TRUE_RETURN: self.learners[0].model.score(self.learners[0].policy)}

    def _iterate(self, progress: float) -> list[dict[str, float]]:
        self.games = self.steps = self.games + 1
        return [self.learners[0].iterate()]
