"""An agent for `connect-four` or `othello` in OpenSpiel's form of that game."""

from dataclasses import replace

import numpy as np

from arena.core.batches import as_batch
from arena.core.errors import ArenaError
from arena.core.policy import LayoutAdapter, Turn, ask
from arena.games.builtin import connect_four, othello
from arena.games.builtin.bitboards import from_planes
from arena.games.model import StateTables
from arena.games.twins import GameAndModel, twin_of, with_model

_GAMES = {"connect-four": connect_four.connect_four, "othello": othello.othello}


class BoardLayoutAdapter(LayoutAdapter):
    """It sets up arena's own table from the observation, so a search runs on compiled rules."""

    @property
    def _twin(self) -> GameAndModel:
        return with_model(_GAMES[twin_of(self.spec)])

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        seen, mask = as_batch(self.spec, obs, legal)
        if player is None or np.size(player) not in (1, len(mask)):
            raise ArenaError(f"{self.name} needs the seat to act in each situation. Pass player=.")
        seats = np.resize(player, len(mask)).clip(0, 1)
        ours = self._twin.game.show(self._states(seen, mask, seats))[0]
        return ask(self.policy, ours, mask, seats).reshape(np.shape(legal))

    def translated(self, turn: Turn) -> Turn:
        states = self._states(turn.obs, turn.legal, turn.player)
        ours = StateTables(self._twin.model, states).turn()
        return replace(turn, tables=ours.tables, obs=ours.obs)

    def _states(self, obs: np.ndarray, legal: np.ndarray, seats: np.ndarray) -> np.ndarray:
        game = self._twin.game
        states = game.blank.repeat(len(obs))
        planes = obs.reshape(len(obs), 3, *game.spec.obs_shape[1:])
        states["player"] = seats
        if game.spec.layout == "othello":  # the empty cells, the seat's own, the rival's
            rows = np.arange(len(obs))
            states["discs"][rows, seats] = from_planes(planes[:, 1])
            states["discs"][rows, 1 - seats] = from_planes(planes[:, 2])
            states["moves"] = from_planes(legal[:, : othello.PASS].reshape(planes[:, 0].shape))
        else:  # the first seat's discs, the second's, the empty cells
            for seat in range(2):
                states["discs"][:, seat] = from_planes(planes[:, seat])
        return states
