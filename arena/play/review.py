"""Past games, step by step with the agents' probabilities."""

from contextlib import suppress
from dataclasses import dataclass

from arena.core.errors import ArenaError
from arena.core.system.threads import torch_threads
from arena.games.game import model_of
from arena.play.advice import probabilities
from arena.play.choices import Choice, as_choices
from arena.play.session import Frame, GameRecord
from arena.play.setup import PlaySetup


@dataclass(frozen=True)
class ReviewStep:
    frame: Frame
    made: str | None
    """The move that followed, if the person was told it."""
    agent: str | None
    """Whose `choices` they are: the mover's own, or for the person's move the adviser's."""
    choices: list[Choice]


def review(setup: PlaySetup, record: GameRecord) -> list[ReviewStep]:
    steps, searched = [], _searched(setup, record)
    for at, decision in enumerate(record.decisions):
        place = record.places[decision.seat]
        entry = setup.players[place]
        agent = entry or setup.adviser
        policy, weighed = entry.policy if entry else setup.adviser, searched.get(at, [])
        if _is_open(setup, place) and not policy.searches:
            with suppress(ArenaError), torch_threads(1):  # another library's bot has none
                chances = probabilities(policy, setup.spec, record.decisions[: at + 1])
                weighed = as_choices(setup.spec, decision, chances)
        is_told = setup.tells_move(place, decision)
        made = decision.made.label if decision.made and is_told else None
        steps.append(ReviewStep(record.frames[at], made, agent.name if weighed else None, weighed))
    return [*steps, ReviewStep(record.frames[-1], None, None, [])]


def _is_open(setup: PlaySetup, place: int) -> bool:
    return setup.shows_cards(place) or setup.ui.open_choices


def _searched(setup: PlaySetup, record: GameRecord) -> dict[int, list[Choice]]:
    """By the decision's number. Each player's are searched in one batch."""
    found: dict[int, list[Choice]] = {}
    for seat, place in enumerate(record.places):
        entry = setup.players[place]
        policy = entry.policy if entry else setup.adviser
        own = [at for at, each in enumerate(record.decisions) if each.seat == seat]
        if own and policy.searches and setup.reviews_searches and _is_open(setup, place):
            from arena.play.searching import searched_choices  # slow to import

            with torch_threads(1):
                decisions = [record.decisions[at] for at in own]
                weighed = searched_choices(policy, model_of(setup.game), decisions, record.number)
            found |= zip(own, weighed, strict=True)
    return found
