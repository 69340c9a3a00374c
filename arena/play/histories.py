"""A sitting's hold'em hands as hand histories."""

from collections.abc import Sequence

import numpy as np
import tomli_w

from arena.games.builtin.holdem.game import Holdem
from arena.play.lineup import Lineup
from arena.play.session import PlaySession, Record
from arena.poker.histories.writer import decks_of, in_list, written


def has_histories(lineup: Lineup) -> bool:
    return isinstance(lineup.game, Holdem) and lineup.ui.drawing == "poker"


def hand_histories(session: PlaySession, records: Sequence[Record], listed: bool) -> str:
    """A .phhs file if `listed`, and else one hand's .phh. Cards that were not shown are unknown."""
    game = session.lineup.game
    assert isinstance(game, Holdem)
    decks = decks_of(game, session.seed, np.array([record.deal for record in records]))
    texts = []
    for record, deck in zip(records, decks, strict=True):
        end = record.frames[-1]
        moves = [decision.made.action for decision in record.decisions if decision.made]
        hidden = [at for at, seat in enumerate(end.scene["seats"]) if None in seat["cards"]]
        hand = written(game, record.number, deck, record.names, moves, end.payoffs or (), hidden)
        texts.append(in_list(hand) if listed else tomli_w.dumps(hand))
    return "".join(texts)
