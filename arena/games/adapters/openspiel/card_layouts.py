"""An agent for `hearts`, `spades` or `gin-rummy` in OpenSpiel's form of that game.

OpenSpiel's observations lack much of what ours show. So the game is played again at arena's own
table, which then shows the seat what it may know. A search runs there too, on compiled rules.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from arena.core.errors import ArenaError
from arena.core.policy import LayoutAdapter, Turn
from arena.core.retelling import Decisions
from arena.games.builtin.gin_rummy import history as gin_history
from arena.games.builtin.gin_rummy.game import gin_rummy
from arena.games.builtin.gin_rummy.table import DRAW_STOCK, HELD
from arena.games.builtin.hearts import game as hearts
from arena.games.builtin.spades.game import spades
from arena.games.builtin.tricks.play import CARDS, SEATS
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.model import CompiledModel
from arena.games.model import StateTables
from arena.games.twins import twin_of, with_model

_DEALT_TO = np.arange(CARDS) % SEATS


def _deal_hearts(table: Any, history: np.ndarray) -> np.ndarray:
    table.direction = history[0]
    table.hand[_DEALT_TO, hearts.CARD_OF[history[1 : 1 + CARDS]]] = 1
    hearts.begin(table)
    return history[1 + CARDS :]


def _deal_spades(table: Any, history: np.ndarray) -> np.ndarray:
    table.hand[_DEALT_TO, history[:CARDS]] = 1
    return history[CARDS:]


def _deal_gin_rummy(table: Any, history: np.ndarray) -> np.ndarray:
    """Cards that are still in the stock come in any order."""
    is_card = np.roll(history == DRAW_STOCK, 1) | (np.arange(len(history)) <= 2 * HELD)
    table.deck[:] = np.append(history[is_card], np.setdiff1d(range(CARDS), history[is_card]))
    gin_history.begin(table)
    return history[~is_card]


_GAMES: dict[str, tuple[Callable[[], CompiledGame], Callable[[Any, np.ndarray], np.ndarray]]] = {
    "hearts": (hearts.hearts, _deal_hearts),
    "spades": (spades, _deal_spades),
    "gin-rummy": (gin_rummy, _deal_gin_rummy),
}
"""With a function that deals a blank table as in a history, and gives the seats' moves in that."""


def dealt(layout: str, histories: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """As `Model.retrace` gives them, from the histories of OpenSpiel's states."""
    states = with_model(_GAMES[layout][0]).game.blank.repeat(len(histories))
    moves = np.full((len(states), max(map(len, histories))), -1)
    for row, table in enumerate(states.view(np.recarray)):
        made = _GAMES[layout][1](table, np.array(histories[row]))
        moves[row, : len(made)] = made
    return states, moves[:, (moves >= 0).any(axis=0)]


class HistoryLayoutAdapter(LayoutAdapter):
    reads_native = True

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        raise ArenaError(
            f"{self.name} needs the moves so far, which an observation of {self.spec.name} does "
            "not hold. Let it play whole games, or use arena.table or arena.to_openspiel_policy."
        )

    def translated(self, turn: Turn) -> Turn:
        model, states, history = self._dealt(turn)
        for moves in history.T:
            rows = np.flatnonzero(moves >= 0)
            model.act(going := states[rows], moves[rows], np.zeros(len(rows), np.uint64))
            states[rows] = going
        ours = StateTables(model, states).turn()
        return replace(turn, tables=ours.tables, obs=ours.obs)

    def own_decisions(self, turn: Turn) -> Decisions:
        (model, state, history), own = self._dealt(turn), []
        for move in [*history[0], -1]:
            obs, legal, player = model.show(state)
            own += [(obs[0], legal[0], move)] * int(player[0] == turn.player[0])
            state = model.step(state, [move])[0] if move >= 0 else state
        seen, allowed, made = zip(*own, strict=True)
        return Decisions.in_line(seen, allowed, int(turn.player[0]), made[:-1])

    def _dealt(self, turn: Turn) -> tuple[CompiledModel, np.ndarray, np.ndarray]:
        layout = twin_of(self.spec)
        histories = [state.history() for state in turn.tables.native(turn.table)]
        return with_model(_GAMES[layout][0]).model, *dealt(layout, histories)
