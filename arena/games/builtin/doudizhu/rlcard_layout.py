"""An agent for `doudizhu` in RLCard's game, whose observation holds all that ours is made of."""

from dataclasses import replace
from typing import Any

import numpy as np

from arena.core.batches import as_batch
from arena.core.errors import ArenaError
from arena.core.policy import LayoutAdapter, Turn, ask
from arena.core.ragged import Ragged
from arena.core.step import IDLE
from arena.games.builtin.doudizhu.game import HELD, TABLE, doudizhu
from arena.games.builtin.doudizhu.moves import DECK, PASS, RANKS, count_of, move_of
from arena.games.builtin.doudizhu.observation import PILE, RECENT, SEATS, WIDTH, cards_at, observe
from arena.games.engines.compiled.compiler import compile_loop
from arena.games.model import StateTables
from arena.games.twins import with_model

# RLCard's observation is piles like ours: the hand, the unseen cards, the move to beat, the recent
# moves from the oldest, and then what two other seats have played.
_HISTORY = 3
_OTHERS = np.array([(2, 1), (0, 2), (0, 1)])  # by seat


class RLCardLayoutAdapter(LayoutAdapter):
    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        if player is None:
            raise ArenaError(
                f"RLCard's observation does not show {self.name} its seat. Pass player=."
            )
        seen, mask = as_batch(self.spec, obs, legal)
        seats = np.ravel(player).repeat(1 if np.ndim(player) else len(seen))
        if len(seats) != len(seen) or not np.isin(seats, range(IDLE, SEATS)).all():
            raise ArenaError(
                f"player is the seat to act, 0, 1 or 2, in each of the {len(seen):,} situations, "
                f"not {player!r:.60}."
            )
        asked = (seats != IDLE) & mask.any(axis=1)
        _, ours, slots = _translated(seen[asked], mask[asked], seats[asked])
        chances = ask(self.policy, ours, slots, seats[asked])
        probabilities = np.zeros(mask.shape, np.float32)
        probabilities[mask & asked[:, None]] = chances[slots > 0]
        return probabilities.reshape(np.shape(legal))

    def translated(self, turn: Turn) -> Turn:
        states, obs, legal = _translated(turn.obs, turn.legal, turn.player)
        tables: Any = StateTables(with_model(doudizhu).model, states)
        return replace(turn, tables=tables, obs=obs, legal=legal)


def _translated(
    obs: np.ndarray, mask: np.ndarray, seats: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tables at which the other hands are empty, their observations, and their legal moves."""
    ours, ids = np.zeros((len(obs), WIDTH), np.uint8), np.flatnonzero(mask)
    states = np.zeros(len(obs), TABLE)
    _observe_all(states, obs.astype(np.uint8), seats.astype(np.int64), ours)
    offsets = np.searchsorted(ids, np.arange(len(mask) + 1) * mask.shape[1])
    return states, ours, Ragged(ids % mask.shape[1], offsets).slots()


def _rebuild(tables: np.ndarray, theirs: np.ndarray, seats: np.ndarray, obs: np.ndarray) -> None:
    for row in range(len(tables)):
        table, seen, seat = tables[row], theirs[row], seats[row]
        table.player, table.hand[seat] = seat, cards_at(seen, 0)
        table.played[seat] = DECK - table.hand[seat] - cards_at(seen, PILE)
        for at, other in enumerate(_OTHERS[seat]):
            table.played[other] = cards_at(seen, (_HISTORY + RECENT + at) * PILE)
            table.played[seat] -= table.played[other]
        for each in range(SEATS):
            table.left[each] = HELD[each]
            for rank in range(len(RANKS)):
                table.left[each] -= count_of(table.played[each], rank)
        for age in range(RECENT):
            cards = cards_at(seen, (_HISTORY + RECENT - 1 - age) * PILE)
            table.recent[age] = move_of(cards) if cards else PASS
        observe(table, seat, obs[row])


_observe_all = compile_loop(_rebuild, TABLE)
