"""New learners that train against frozen opponents for a set number of games."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field as Limits

from arena.agents.learners import LEARNERS, Learner, name_of
from arena.agents.snapshots import as_given
from arena.core.errors import notify
from arena.core.policy import Policy
from arena.core.settings import Settings, Share
from arena.core.spec import GameSpec
from arena.core.streams import stream, subseed
from arena.selfplay.field import Field
from arena.selfplay.ground import Ground
from arena.selfplay.practice import Practice, practice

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


def begin_responses(
    ground: Ground,
    like: Learner,
    parents: Sequence[Policy | None],
    fields: Sequence[Field],
    opponents: Sequence[Policy],
    sigma: float,
    seed: int,
) -> Practice:
    """A learner for each field. One without a parent starts untrained."""
    learners = [ground.another(like, subseed(seed, f"response {at}")) for at in range(len(fields))]
    rng = stream(seed, "sigma")
    for learner, parent in zip(learners, parents, strict=True):
        if parent and hasattr(learner, "start_from"):
            learner.start_from(as_given(parent), sigma, rng)
    return practice(ground, learners, fields, opponents, seed)


def responded(responses: Practice, games: int) -> float:
    """The share of their games that they have played."""
    return min(1.0, responses.games / (games * len(responses.learners))) if games else 1.0
