"""Past games: step by step with the agents' probabilities, or as hand histories."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import tomli_w

from arena.core.errors import ArenaError
from arena.core.threads import torch_threads
from arena.games.holdem.game import Holdem
from arena.games.holdem.histories import decks_of, in_list, written
from arena.play.advice import Choice, choices
from arena.play.company import Company
from arena.play.sitting import Frame, Record, Sitting


@dataclass(frozen=True)
class Step:
    frame: Frame
    made: str | None
    """The move that followed, if the person was told it."""
    judge: str | None
    choices: list[Choice]
    """The judge's: the mover's own, or for the person's move the adviser's."""


def review(company: Company, record: Record) -> list[Step]:
    steps = []
    for count, (frame, decision) in enumerate(
        zip(record.frames, record.decisions, strict=False), 1
    ):
        entry = company.players[record.places[decision.seat]]
        judge, own = entry or company.adviser, company.watching or not entry
        weighed: list[Choice] = []
        if own or company.dialect.open_choices:
            with suppress(ArenaError), torch_threads(1):  # a search has no probabilities
                policy = entry.policy if entry else company.adviser
                weighed = choices(policy, record.decisions[:count], company.spec.actions)
        made = decision.made.label if decision.made and (own or company.spec.open_moves) else None
        steps.append(Step(frame, made, judge.name if weighed else None, weighed))
    return [*steps, Step(record.frames[-1], None, None, [])]


def has_histories(company: Company) -> bool:
    return isinstance(company.game, Holdem) and company.dialect.drawing == "poker"


def hand_histories(sitting: Sitting, records: Sequence[Record], listed: bool) -> str:
    """A .phhs file if `listed`, and else one hand's .phh. Cards that were not shown are unknown."""
    game = sitting.company.game
    assert isinstance(game, Holdem)
    decks = decks_of(game, sitting.seed, np.array([record.deal for record in records]))
    texts = []
    for record, deck in zip(records, decks, strict=True):
        end = record.frames[-1]
        moves = [decision.made.action for decision in record.decisions if decision.made]
        hidden = [at for at, seat in enumerate(end.scene["seats"]) if None in seat["cards"]]
        hand = written(game, record.number, deck, record.names, moves, end.payoffs or (), hidden)
        texts.append(in_list(hand) if listed else tomli_w.dumps(hand))
    return "".join(texts)
