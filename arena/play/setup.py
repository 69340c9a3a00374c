"""Who plays with a person, and where each sits."""

from collections.abc import Sequence

from arena.agents.loading import Entrant, as_trained, built_in_names, load_quickly
from arena.agents.pretrained import PRETRAINED
from arena.core.errors import ArenaError, IllegalAction, whole_number
from arena.games.engines.compiled.game import CompiledGame
from arena.games.game import Game
from arena.play.table import DecisionPoint
from arena.play.ui import ui_of
from arena.play.ui.base import check_legible
from arena.tournament.entries import Entry, enter

YOU = "You"
TOP_LEVEL = 5
"""At which an entrant plays as it does anywhere else."""
_DEFAULTS = (PRETRAINED, "rule", "random")  # the first that the game has


class PlaySetup:
    """Players keep their *places* round the table, while the seats pass from one to the next.

    The person has place 0. The entrants fill the other places in turn; or all, when one watches.
    """

    def __init__(
        self,
        game: str | Game,
        entrants: Sequence[Entrant] = (),
        seat: int | None = None,
        watch: bool = False,
        level: int | None = None,
    ) -> None:
        self.game = as_trained(game, entrants)
        check_legible(self.game.spec)
        self.spec, self.ui, self.watching = self.game.spec, ui_of(self.game), watch
        seats = self.spec.seats
        self._seat = None if seat is None else whole_number("seat", seat, 0, seats - 1)
        free = seats if watch else seats - 1
        if len(entrants) > max(1, free):
            raise ArenaError(
                f"{self.spec.name} has room for {max(1, free)} of these {len(entrants)} entrants. "
                f"Name fewer{', or use --watch' if len(entrants) == seats else ''}."
            )
        if not entrants:
            entrants = [default_entrant(self.game)]
        policies = [load_quickly(entrant, self.game) for entrant in entrants]
        self.adviser = policies[0]
        seated = [policies[place % len(policies)] for place in range(free)]
        self.players: list[Entry | None] = [None] * (not watch)
        self.players += enter(self.game, seated) if seated else []
        self.names = [player.name if player else YOU for player in self.players]
        self.has_levels = not watch and any(policy.has_levels for policy in seated)
        self.level = TOP_LEVEL if level is None else self.checked_level(level)
        # Another library's states are too slow for a search of each move of a game.
        searches = any(policy.searches for policy in policies)
        self.reviews_searches = searches and isinstance(self.game, CompiledGame)
        self.takes_back = self.spec.perfect_information and self.spec.replayable and not watch

    def checked_level(self, level: object) -> int:
        if not self.has_levels:
            raise IllegalAction(
                "Levels are for playing against an entrant that searches a tree, such as mcts."
            )
        if not (type(level) is int and 1 <= level <= TOP_LEVEL):
            raise IllegalAction(f"The level is a number from 1 to {TOP_LEVEL}, not {level!r:.20}.")
        return level

    def places(self, number: int) -> list[int]:
        """By seat, in the game with this number. In poker, the button moves to the left."""
        seats = self.spec.seats
        first = -number if self._seat is None else self._seat
        return [(seat - first) % seats for seat in range(seats)]

    def shows_cards(self, place: int) -> bool:
        """Whether the person may know all that this place knows."""
        return self.watching or place == 0

    def tells_move(self, place: int, decision: DecisionPoint) -> bool:
        return self.shows_cards(place) or self.ui.is_open(decision)


def default_entrant(game: Game) -> str:
    return next(name for name in _DEFAULTS if name in built_in_names(game))
