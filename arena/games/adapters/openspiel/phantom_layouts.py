"""An agent for `phantom-ttt` or `dark-hex` in OpenSpiel's form, which has the same observation."""

from dataclasses import replace
from functools import partial

import numpy as np

from arena.core.batches import as_batch
from arena.core.policy import LayoutAdapter, Turn
from arena.games.builtin.phantom import dark_hex, phantom_ttt, tables_seen
from arena.games.model import StateTables
from arena.games.twins import twin_of, with_model

_GAMES = {
    (layout, abrupt): partial(make, abrupt)
    for layout, make in (("phantom-ttt", phantom_ttt), ("dark-hex", dark_hex))
    for abrupt in (False, True)
}


class PhantomLayoutAdapter(LayoutAdapter):
    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        seen, mask = as_batch(self.spec, obs, legal)
        return self.policy.probabilities(seen.astype(np.uint8), mask, player).reshape(
            np.shape(legal)
        )

    def translated(self, turn: Turn) -> Turn:
        is_abrupt = "abrupt" in self.spec.name or "adh" in self.spec.name
        (game, model), obs = (
            with_model(_GAMES[twin_of(self.spec), is_abrupt]),
            turn.obs.astype(np.uint8),
        )
        ours = StateTables(model, tables_seen(game, obs, turn.player)).turn()
        return replace(turn, tables=ours.tables, obs=obs)
