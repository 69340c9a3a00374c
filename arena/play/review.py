"""Past games: step by step with the agents' probabilities, or as a hand history."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from arena.core.errors import ArenaError
from arena.core.system.threads import torch_threads
from arena.games.game import HistoryWriter, PlayedGame
from arena.play.advice import Choice, choices
from arena.play.session import Frame, GameRecord
from arena.play.setup import PlaySetup
from arena.play.ui.base import GameUI


@dataclass(frozen=True)
class ReviewStep:
    frame: Frame
    made: str | None
    """The move that followed, if the person was told it."""
    agent: str | None
    """Whose `choices` they are: the mover's own, or for the person's move the adviser's."""
    choices: list[Choice]


def review(setup: PlaySetup, record: GameRecord) -> list[ReviewStep]:
    steps = []
    for at, decision in enumerate(record.decisions):
        place = record.places[decision.seat]
        entry = setup.players[place]
        agent = entry or setup.adviser
        weighed: list[Choice] = []
        if setup.shows_cards(place) or setup.ui.open_choices:
            with suppress(ArenaError), torch_threads(1):  # a search has no probabilities
                policy = entry.policy if entry else setup.adviser
                weighed = choices(policy, setup.spec, record.decisions[: at + 1])
        made = decision.made.label if decision.made and setup.tells_moves(place) else None
        steps.append(ReviewStep(record.frames[at], made, agent.name if weighed else None, weighed))
    return [*steps, ReviewStep(record.frames[-1], None, None, [])]


def hand_histories(
    writer: HistoryWriter, ui: GameUI, records: Sequence[GameRecord], listed: bool
) -> str:
    """A file of many hands if `listed`, and else of one. Cards that were not shown are unknown."""
    played = {
        record.number: PlayedGame(
            record.deal,
            record.names,
            [decision.made.action for decision in record.decisions if decision.made],
            record.frames[-1].payoffs or (),
            ui.hidden_seats(record.frames[-1].scene),
        )
        for record in records
    }
    return "".join(writer.texts(played, listed))
