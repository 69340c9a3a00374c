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
from arena.selfplay.runners.runner import Runner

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
    opponents: Sequence[Policy]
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


def response_runner(context: TrainContext, template: Learner, job: ResponseJob) -> Runner:
    parents, matchmakers, opponents, config, seed = job
    learners = [
        new_learner_like(context, template, subseed(seed, f"response {at}"))
        for at in range(len(matchmakers))
    ]
    rng = stream(seed, "sigma")
    for learner, parent in zip(learners, parents, strict=True):
        if parent and learner.can_warm_start:
            learner.start_from(as_given(parent), config.sigma, rng)
    return make_runner(context, learners, matchmakers, opponents, seed)


def response_progress(responses: Runner, games: int) -> float:
    """The share of their games that they have played."""
    return min(1.0, responses.games / (games * len(responses.learners))) if games else 1.0


def train_responses(
    context: TrainContext, template: Learner, job: ResponseJob
) -> tuple[Runner, dict[str, float]]:
    """Train them for all their games. Also gives their last losses."""
    seeded = seeded_globals(job.seed) if template.is_plugin else nullcontext()
    losses: dict[str, float] = {}
    with seeded, deterministic(context.device):
        runner = response_runner(context, template, job)
        while (progress := response_progress(runner, job.config.games)) < 1:
            losses |= runner.collect_and_learn(progress)
    return runner, losses


class RemoteResponses(Runner):
    """Each response is a task of its own. One iteration is their whole training."""

    def __init__(self, context: TrainContext, template: Learner, job: ResponseJob) -> None:
        parents, matchmakers, opponents, config, seed = job
        super().__init__(context, [template] * len(matchmakers), matchmakers, opponents, seed)
        tables = max(1, context.env.tables // len(matchmakers))  # so batches keep their size
        kind, self._tasks = type(template.unwrapped), []
        for at, (parent, matchmaker) in enumerate(zip(parents, matchmakers, strict=True)):
            own = ResponseJob(
                [parent], [matchmaker], opponents, config, subseed(seed, f"apart {at}")
            )
            task = context.task(tables, own.seed, _response_task, kind, template.config, own)
            self._tasks.append(task)

    def snapshots(self) -> list[StoredPolicy]:
        return list(self._responses)

    def state(self) -> dict[str, Any]:
        """Nothing to save: it trains in one iteration."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        pass

    def _iterate(self, progress: float) -> list[dict[str, float]]:
        assert self._context.executor
        done = gathered(self._context.executor, self._tasks)
        self._responses, games, steps, losses = zip(*done, strict=True)
        self.games, self.steps = sum(games), sum(steps)
        return list(losses)


def _response_task(
    context: TrainContext, kind: type[Any], config: Any, job: ResponseJob
) -> tuple[StoredPolicy, int, int, dict[str, float]]:
    """Also gives its games, its steps and its last losses."""
    template = new_learner(kind, context.spec, config, 0, context.device)
    runner, losses = train_responses(context, template, job)
    return runner.snapshots()[0], runner.games, runner.steps, losses
