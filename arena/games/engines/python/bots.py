"""Another library's bot as a policy. It is asked for one move at a time."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from arena.core.errors import ArenaError, IllegalAction, described, notify
from arena.core.policy import Moves, Policy, Turn
from arena.core.spec import GameSpec
from arena.core.system.generators import seeded_globals

Player = Callable[[Any], int]
"""A bot in one seat, for one game. It takes the table's `native` state, and gives an action."""


class ExternalBot(Policy):
    spec: GameSpec
    reads_native = True
    repeatable = False
    """It is known to keep nothing between moves, so a resumed run is exact."""
    draws_in_play = True
    """Whether its moves draw from the global generators, for which other threads then wait."""

    def __init__(self, name: str, spec: GameSpec) -> None:
        self.name, self.spec = name, spec

    @abstractmethod
    def seated(self, seat: int) -> Player:
        """For a new game; or, after a resume, for the rest of one."""

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        raise ArenaError(
            f"{self.name} chooses its moves from its library's own state, so it has no "
            "probabilities for an observation. It can play in tournaments and as an opponent."
        )

    def actor(self, tables: int, seats: int) -> "ExternalActor":
        return ExternalActor(self)


class ExternalActor:
    def __init__(self, bot: ExternalBot) -> None:
        self._bot = bot
        self._players: dict[tuple[int, int], Player] = {}  # by table and seat

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        natives, seed = turn.tables.native(turn.table), int(rng.integers(2**32))
        places = list(zip(turn.table.tolist(), turn.player.tolist(), strict=True))
        with ExitStack() as holding, self._blaming():
            holding.enter_context(seeded_globals(seed))  # which such bots draw from
            for place, first in zip(places, turn.first, strict=True):
                if first or place not in self._players:
                    self._players[place] = self._bot.seated(place[1])
            if not self._bot.draws_in_play:
                holding.close()
            actions = [int(self._players[place](natives[row])) for row, place in enumerate(places)]
        for action, legal in zip(actions, turn.legal, strict=True):
            if not (0 <= action < len(legal) and legal[action]):
                raise IllegalAction(
                    f"{self._bot.name} chose action {action}, where the legal ones are "
                    f"{np.flatnonzero(legal).tolist()}."
                )
        return Moves(np.array(actions), np.ones(len(actions), np.float32))

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        if not self._bot.repeatable:
            notify(
                f"A checkpoint cannot hold what {self._bot.name} remembers or draws by itself. If "
                "it does either, this run may not end bit for bit like one that never stopped."
            )

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except ArenaError:
            raise
        except Exception as error:
            raise ArenaError(f"The bot {self._bot.name} failed. {described(error)}.") from error
