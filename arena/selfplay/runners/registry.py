"""The runner that a learner asks for."""

from collections.abc import Sequence

from arena.agents.learner import Learner
from arena.agents.registry import new_learner
from arena.core.policy import Policy
from arena.selfplay.context import TrainContext
from arena.selfplay.runners.evolution import EvolutionRunner
from arena.selfplay.runners.matchmaker import Matchmaker
from arena.selfplay.runners.planning import PlanningRunner
from arena.selfplay.runners.rollout import RolloutRunner
from arena.selfplay.runners.runner import Runner
from arena.selfplay.runners.traversal import TraversalRunner
from arena.selfplay.runners.tree import TreeRunner

RUNNERS: dict[str, type[Runner]] = {
    "rollout": RolloutRunner,
    "evolution": EvolutionRunner,
    "tree": TreeRunner,
    "traversal": TraversalRunner,
    "planning": PlanningRunner,
}


def make_runner(
    context: TrainContext,
    learners: Sequence[Learner],
    matchmakers: Sequence[Matchmaker],
    opponents: Sequence[Policy],
    seed: int,
) -> Runner:
    return RUNNERS[learners[0].runner](context, learners, matchmakers, opponents, seed)


def own_runner(
    context: TrainContext,
    learner: Learner,
    opponents: Sequence[Policy],
    matchmakers: Sequence[Matchmaker],
    seed: int,
) -> Runner:
    """For the run's own learner, which goes on from one phase to the next."""
    return make_runner(context, [learner], matchmakers, opponents, seed)


def prepare(context: TrainContext, learner: Learner) -> None:
    """Give it the game's tree or model, if it needs one. No table need be open."""
    RUNNERS[learner.runner].prepare(context, learner)


def new_learner_like(context: TrainContext, template: Learner, seed: int) -> Learner:
    """An untrained and prepared learner with the same settings."""
    kind = type(template.unwrapped)
    learner = new_learner(kind, context.spec, template.config, seed, context.device)
    prepare(context, learner)
    return learner
