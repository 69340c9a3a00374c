"""New learners that train against frozen opponents for a set number of games."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from arena.agents.learner import Learner
from arena.agents.networks.devices import deterministic
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.plugin import as_given
from arena.agents.registry import name_of, new_learner
from arena.core.errors import notify
from arena.core.policy import Policy
from arena.core.settings import Settings, Share
from arena.core.spec import GameSpec
from arena.core.streams import stream, subseed
from arena.core.system.executor import gathered
from arena.core.system.generators import seeded_globals
from arena.selfplay.context import TrainContext
from arena.selfplay.runners.matchmaker import Matchmaker
from arena.selfplay.runners.registry import make_runner, new_learner_like
from arena.selfplay.runners.runner import BaseRunner, Runner, mean_losses

FEWEST_GAMES = 100
_USUAL_GAMES = 50_000
_USUAL_SECONDS = 10


class ResponseSettings(Settings):
    games: Annotated[int, Field(ge=0, le=10**12)]
    """Games that each response trains for."""
    sigma: Annotated[float, Field(ge=0, le=100)] = 0.0
    """Noise on the weights that a response takes from its parent. 0 copies them exactly."""
    self_play_proportion: Share = 0.0
    """The chance that a policy in training takes another seat, in place of a frozen one."""


class ResponseJob(NamedTuple):
    """A response for each matchmaker. One without a parent starts untrained."""

    parents: Sequence[Policy | None]
    matchmakers: Sequence[Matchmaker]
    config: ResponseSettings
    seed: int


def default_response_games(spec: GameSpec, kind: type[Learner]) -> int:
    usual = min(_USUAL_GAMES, max(FEWEST_GAMES, round(_USUAL_SECONDS * spec.games_a_second)))
    return kind.usual_games or usual


def warn_of_unused(config: ResponseSettings, learner: Learner) -> None:
    name = name_of(learner)
    if config.sigma and not learner.can_warm_start:
        notify(f"sigma has no effect on {name}, whose responses start untrained.")
    if config.self_play_proportion and learner.needs_opponents:
        notify(f"{name} answers at once, so its self_play_proportion is played at random.")


def response_runner(
    context: TrainContext, template: Learner, opponents: Sequence[Policy], job: ResponseJob
) -> Runner:
    parents, matchmakers, config, seed = job
    learners = [
        new_learner_like(context, template, subseed(seed, f"response {at}"))
        for at in range(len(matchmakers))
    ]
    rng = stream(seed, "sigma")
    for learner, parent in zip(learners, parents, strict=True):
        if parent and learner.can_warm_start:
            learner.start_from(as_given(parent), config.sigma, rng)
    return make_runner(context, learners, matchmakers, opponents, seed)


def response_progress(responses: BaseRunner, job: ResponseJob) -> float:
    """The share of their games that they have played."""
    games = job.config.games * len(job.matchmakers)
    return min(1.0, responses.games / games) if games else 1.0


def train_responses(
    context: TrainContext, template: Learner, opponents: Sequence[Policy], job: ResponseJob
) -> tuple[Runner, dict[str, float]]:
    """Train them for all their games. Also gives their last losses."""
    seeded = seeded_globals(job.seed) if template.is_plugin else nullcontext()
    losses: dict[str, float] = {}
    with seeded, deterministic(context.device):
        runner = response_runner(context, template, opponents, job)
        while (progress := response_progress(runner, job)) < 1:
            losses |= runner.collect_and_learn(progress)
    return runner, losses


class RemoteResponses(BaseRunner):
    """Each response is a task of its own. One iteration is their whole training."""

    def __init__(
        self,
        context: TrainContext,
        template: Learner,
        opponents: Sequence[Policy],
        job: ResponseJob,
    ) -> None:
        parents, matchmakers, config, seed = job
        tables = max(1, context.train.tables // len(matchmakers))  # so batches keep their size
        shared, self._tasks = (type(template.unwrapped), template.config, opponents), []
        for at, (parent, matchmaker) in enumerate(zip(parents, matchmakers, strict=True)):
            own = ResponseJob([parent], [matchmaker], config, subseed(seed, f"apart {at}"))
            self._tasks.append(context.task(tables, own.seed, _response_task, *shared, own))
        self._executor = context.executor

    def snapshots(self) -> list[StoredPolicy]:
        return list(self._responses)

    def state(self) -> dict[str, Any]:
        """Nothing to save: it trains in one iteration."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        pass

    def collect_and_learn(self, progress: float) -> dict[str, float]:
        done = gathered(self._executor, self._tasks)
        self._responses, games, steps, losses = zip(*done, strict=True)
        self.games, self.steps = sum(games), sum(steps)
        return mean_losses(losses)


def _response_task(
    context: TrainContext,
    kind: type[Any],
    config: Any,
    opponents: Sequence[Policy],
    job: ResponseJob,
) -> tuple[StoredPolicy, int, int, dict[str, float]]:
    """Also gives its games, its steps and its last losses."""
    template = new_learner(kind, context.spec, config, 0, context.device)
    runner, losses = train_responses(context, template, opponents, job)
    return runner.snapshots()[0], runner.games, runner.steps, losses
