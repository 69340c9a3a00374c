"""A session's games as hand histories, where the game has a writer for them."""

from collections.abc import Sequence
from pkgutil import resolve_name

from arena.games.game import HistoryWriter, PlayedGame, hooks_of
from arena.play.session import GameRecord, PlaySession
from arena.play.setup import PlaySetup


def has_histories(setup: PlaySetup) -> bool:
    return bool(hooks_of(setup.game).history_writer)


def hand_histories(session: PlaySession, records: Sequence[GameRecord], listed: bool) -> str:
    """A file of many hands if `listed`, and else of one. Cards that were not shown are unknown."""
    game, ui = session.setup.game, session.setup.ui
    writer: HistoryWriter = resolve_name(hooks_of(game).history_writer)(game, session.seed)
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
