"""New learners that train against frozen opponents for a set number of games."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Annotated, Any, NamedTuple

from pydantic import Field as Limits

from arena.agents.networks.devices import deterministic
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.plugin import as_given
from arena.agents.registry import LEARNERS, Learner, is_built_in, name_of, new_learner
from arena.core.errors import notify
from arena.core.policy import Policy
from arena.core.settings import Settings, Share
from arena.core.spec import GameSpec
from arena.core.streams import stream, subseed
from arena.core.system.executor import Task, gathered
from arena.core.system.generators import seeded_globals
from arena.selfplay.context import Ground, Site
from arena.selfplay.runners.runner import Practice, practice
from arena.selfplay.schemes.matchmaker import Field

FEWEST_GAMES = 100
_USUAL_GAMES = 50_000
_USUAL_SECONDS = 10


class ResponseSettings(Settings):
    games: Annotated[int, Limits(ge=0, le=10**12)]
    """Games that each response trains for."""
    sigma: Annotated[float, Limits(ge=0, le=100)] = 0.0
    """Noise on the weights that a response takes from its parent. 0 copies them exactly."""
    self_play_proportion: Share = 0.0
    """The chance that a policy in training takes another seat, in place of a frozen one."""


class Commission(NamedTuple):
    """A response for each field. One without a parent starts untrained."""

    parents: Sequence[Policy | None]
    fields: Sequence[Field]
    opponents: Sequence[Policy]
    config: ResponseSettings
    seed: int


def response_games(spec: GameSpec, agent: str | Learner) -> int:
    """The default."""
    kind = LEARNERS.get(agent) if isinstance(agent, str) else agent
    usual = min(_USUAL_GAMES, max(FEWEST_GAMES, round(_USUAL_SECONDS * spec.games_a_second)))
    return getattr(kind, "usual_games", usual)


def note_unused(config: ResponseSettings, learner: Learner) -> None:
    name = name_of(learner)
    if config.sigma and not hasattr(learner, "start_from"):
        notify(f"sigma has no effect on {name}, whose responses start untrained.")
    if config.self_play_proportion and getattr(learner, "needs_opponents", False):
        notify(f"{name} answers at once, so its self_play_proportion is played at random.")


def begin_responses(ground: Ground, like: Learner, commission: Commission) -> Practice:
    parents, fields, opponents, config, seed = commission
    learners = [ground.another(like, subseed(seed, f"response {at}")) for at in range(len(fields))]
    rng = stream(seed, "sigma")
    for learner, parent in zip(learners, parents, strict=True):
        if parent and hasattr(learner, "start_from"):
            learner.start_from(as_given(parent), config.sigma, rng)
    return practice(ground, learners, fields, opponents, seed)


def responded(responses: Practice, games: int) -> float:
    """The share of their games that they have played."""
    return min(1.0, responses.games / (games * len(responses.learners))) if games else 1.0


def train_responses(
    ground: Ground, like: Learner, commission: Commission
) -> tuple[Practice, dict[str, float]]:
    """To their end. Also gives their last losses."""
    seeded = nullcontext() if is_built_in(like) else seeded_globals(commission.seed)
    losses: dict[str, float] = {}
    with seeded, deterministic(ground.device):
        work = begin_responses(ground, like, commission)
        while (progress := responded(work, commission.config.games)) < 1:
            losses |= work.advance(progress)
    return work, losses


class Apart(Practice):
    """Each response is a task of its own. One lesson is their whole training."""

    def __init__(self, ground: Ground, like: Learner, commission: Commission) -> None:
        parents, fields, opponents, config, seed = commission
        super().__init__(ground, [like] * len(fields), fields, opponents, seed)
        tables = max(1, ground.env.tables // len(fields))  # each keeps the size of its lessons
        self._tasks = []
        for at, (parent, field) in enumerate(zip(parents, fields, strict=True)):
            own = Commission([parent], [field], opponents, config, subseed(seed, f"apart {at}"))
            arguments = ground.site(tables, own.seed), type(like), like.config, own
            self._tasks.append(Task(_respond, arguments, gpu=ground.device != "cpu"))

    def snapshots(self) -> list[StoredPolicy]:
        return list(self._responses)

    def state(self) -> dict[str, Any]:
        """A checkpoint falls before its one lesson."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        pass

    def _teach(self, progress: float) -> list[dict[str, float]]:
        assert self._ground.executor
        done = gathered(self._ground.executor, self._tasks)
        self._responses, games, steps, losses = zip(*done, strict=True)
        self.games, self.steps = sum(games), sum(steps)
        return list(losses)


def _respond(
    site: Site, kind: type[Learner], config: Any, commission: Commission
) -> tuple[StoredPolicy, int, int, dict[str, float]]:
    """Also gives its games, its steps and its last losses."""
    with site.opened() as ground:
        like = new_learner(kind, ground.spec, config, 0, ground.device)
        work, losses = train_responses(ground, like, commission)
    return work.snapshots()[0], work.games, work.steps, losses
