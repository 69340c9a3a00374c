"""Local best response (Lisý and Bowling 2017) for heads-up hold'em.

It calls before the turn. From there it picks the action that would earn most if the hand were then
checked down, against the hands that the agent's own probabilities leave it. A sample of hands
stands for that range. It never reads the agent's cards, or a card that is still to come.
"""

from collections.abc import Sequence

import numpy as np

from arena.core.policy import Moves, Policy, Turn, ask
from arena.envs.full_state_tables import CallbackPolicy, FullStateTables
from arena.games.builtin.holdem.cards import BITS
from arena.games.builtin.holdem.game import Holdem
from arena.games.builtin.holdem.table import CALL, FIRST_RAISE, FOLD
from arena.poker.odds import holdings, pot_shares

_TABLES, _HANDS, _RUN_OUTS = 256, 96, 8
_FIRST_ROUND = 2
_DOUBT = 1e-4  # the weight left to a hand that would not have acted so, in case none would


class LocalBestResponse:
    title = "local best response"
    needs = "heads-up hold'em"
    test_games = 10_000

    def __init__(self, game: Holdem, agent: Policy, seed: int) -> None:
        self._game, self._agent, self._tables = game, agent, FullStateTables(game, _TABLES, seed)

    def play(self, seat: int, deals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """What it wins in this seat."""
        self._seat, won = seat, np.zeros(len(deals))
        players: Sequence[Policy] = CallbackPolicy(self._respond), CallbackPolicy(self._follow)
        seating = np.tile([seat, 1 - seat], (_TABLES, 1))
        for part in self._tables.parts(len(deals)):
            collector = self._tables.deal(players, seating, deals[part], rng)
            first = rng.integers(52, size=(_TABLES, _HANDS))
            self._hands = np.dstack([first, (first + rng.integers(1, 52, first.shape)) % 52])
            self._weights = np.ones((_TABLES, _HANDS))
            won[part] = collector.finish()[:, seat]
        return won

    def _follow(self, turn: Turn, rng: np.random.Generator) -> Moves:
        moves = Moves.drawn(ask(self._agent, turn.obs, turn.legal, turn.player), turn.legal, rng)
        records = self._tables.records(turn.table)
        self._weights[turn.table] *= _DOUBT + self._chances(records, turn.table, moves.action)
        return moves

    def _respond(self, turn: Turn, rng: np.random.Generator) -> Moves:
        records, action = self._tables.records(turn.table), np.full(len(turn.table), CALL)
        late = np.flatnonzero(records["round"] >= _FIRST_ROUND)
        if len(late):
            payoffs = self._expected_payoffs(records[late], turn.table[late], turn.legal[late], rng)
            action[late] = np.where(turn.legal[late], payoffs, -np.inf).argmax(axis=1)
        return Moves(action, np.ones(len(action)))

    def _expected_payoffs(
        self, records: np.ndarray, tables: np.ndarray, legal: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """[tables, actions]: the expected payoff of the hand."""
        own, rival = self._seat, 1 - self._seat
        possible = self._possible(records, tables)
        weights = self._weights[tables] * possible + 1e-300
        weights /= weights.sum(axis=1, keepdims=True)
        copies = self._with_each_hand(records, tables, possible)
        holes, board = holdings(copies, 2, copies["round"])
        edge = np.zeros(weights.shape)
        edge[possible] = 2 * pot_shares(holes, board, holes > 0, _RUN_OUTS, rng)[:, own] - 1
        payoffs = np.zeros(legal.shape)
        payoffs[:, FOLD] = -records["stake"][:, own]
        for action in range(CALL, legal.shape[1]):
            rows = np.flatnonzero(legal[:, action])
            after = self._game.after(records[rows], np.full(len(rows), action))
            stake, folds = after["stake"], np.zeros((len(rows), 1))
            if action >= FIRST_RAISE and len(rows):
                folds = self._chances(after, tables[rows], np.full(len(rows), FOLD))
            called = np.minimum(stake[:, own], stake[:, rival] + after["stack"][:, rival])
            paid = folds * stake[:, [rival]] + (1 - folds) * edge[rows] * called[:, None]
            payoffs[rows, action] = (weights[rows] * paid).sum(axis=1)
        return payoffs

    def _chances(self, records: np.ndarray, tables: np.ndarray, action: np.ndarray) -> np.ndarray:
        """[tables, hands]: that the agent, which is to act, takes this action with each hand."""
        possible = self._possible(records, tables)
        copies = self._with_each_hand(records, tables, possible)
        by_action = ask(self._agent, *self._game.show(copies))
        chances = np.zeros(possible.shape)
        chances[possible] = by_action[np.arange(len(by_action)), action[possible.nonzero()[0]]]
        return chances

    def _possible(self, records: np.ndarray, tables: np.ndarray) -> np.ndarray:
        holes, board = holdings(records, 2, records["round"])
        return BITS[self._hands[tables]].sum(axis=2) & (holes[:, self._seat] | board)[:, None] == 0

    def _with_each_hand(
        self, records: np.ndarray, tables: np.ndarray, possible: np.ndarray
    ) -> np.ndarray:
        """A table for each possible hand, at which the agent holds it."""
        copies, start = records.take(possible.nonzero()[0]), 5 + 2 * (1 - self._seat)
        copies["deck"][:, start : start + 2] = self._hands[tables][possible]
        return copies
