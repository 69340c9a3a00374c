"""A past game step by step, with the agents' probabilities."""

from contextlib import suppress
from dataclasses import dataclass

from arena.core.errors import ArenaError
from arena.core.system.threads import torch_threads
from arena.play.advice import Choice, choices
from arena.play.lineup import Lineup
from arena.play.session import Frame, GameRecord


@dataclass(frozen=True)
class ReviewStep:
    frame: Frame
    made: str | None
    """The move that followed, if the person was told it."""
    judge: str | None
    """Whose `choices` they are: the mover's own, or for the person's move the adviser's."""
    choices: list[Choice]


def review(lineup: Lineup, record: GameRecord) -> list[ReviewStep]:
    steps = []
    for count, (frame, decision) in enumerate(
        zip(record.frames, record.decisions, strict=False), 1
    ):
        place = record.places[decision.seat]
        entry = lineup.players[place]
        agent = entry or lineup.adviser
        weighed: list[Choice] = []
        if lineup.shows_cards(place) or lineup.ui.open_choices:
            with suppress(ArenaError), torch_threads(1):  # a search has no probabilities
                policy = entry.policy if entry else lineup.adviser
                weighed = choices(policy, record.decisions[:count], lineup.spec.actions)
        made = decision.made.label if decision.made and lineup.tells_moves(place) else None
        steps.append(ReviewStep(frame, made, agent.name if weighed else None, weighed))
    return [*steps, ReviewStep(record.frames[-1], None, None, [])]
