"""The luck in a hand of hold'em: of the choices, and of the cards that are dealt."""

import numpy as np

from arena.core.policy import Turn
from arena.core.step import OVER
from arena.games.builtin.holdem import observation as seen
from arena.games.builtin.holdem.game import Holdem
from arena.games.builtin.holdem.table import CALL, FIRST_RAISE
from arena.games.engines.compiled.luck import Replies
from arena.poker.odds import BOARD_SIZES, against_random, fresh_cards, holdings, pot_shares

_SHARE_SAMPLES, _LOOK_SAMPLES = 256, 32
_REPEATS, _REDEALS = 8, 24
_STRENGTH_TERMS = 6


class HoldemLuck:
    """Each estimate takes its own samples: a term must not share noise with its weight."""

    pilot_games = 120_000

    def __init__(self, game: Holdem) -> None:
        self._game, self._seats = game, np.arange(game.spec.seats)

    def of_deal(self, records: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        holes, board = holdings(records, len(self._seats), np.zeros(len(records), int))
        live = holes > 0
        terms = np.mean([_strength_terms(holes, board, live, rng) for _ in range(_REPEATS)], axis=0)
        for _ in range(_REDEALS):
            others = np.zeros_like(holes)
            for seat in self._seats:
                others[:, seat] = fresh_cards(others.sum(axis=1), np.full(len(holes), 2), rng)
            terms -= _strength_terms(others, board, live, rng) / _REDEALS
        shares = pot_shares(holes, board, live, _SHARE_SAMPLES, rng) - 1 / len(self._seats)
        return np.hstack([shares, terms.reshape(len(records), -1)])

    def of_move(
        self,
        records: np.ndarray,
        turn: Turn,
        action: np.ndarray,
        surprise: np.ndarray,
        replies: Replies,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        cards = *holdings(records, len(self._seats), records["round"]), self._live(records)
        shares = pot_shares(*cards, _SHARE_SAMPLES // 2, rng)
        looks = against_random(*cards, 2 * _LOOK_SAMPLES, rng)
        public = turn.obs[:, seen.ROUND : seen.POSITION + len(self._seats)]
        choice = self._of_choice(records, turn.legal, shares, surprise, replies)
        dealt = self._of_cards(records["round"], self._game.after(records, action), rng)
        return np.hstack([shares, looks, public]), np.dstack([choice, dealt])

    def _of_choice(
        self,
        records: np.ndarray,
        legal: np.ndarray,
        shares: np.ndarray,
        surprise: np.ndarray,
        replies: Replies,
    ) -> np.ndarray:
        """Terms for the choice of action, in total and by action.

        They weigh an action by its pot, and by its expected payoff if the hand is called down at
        once or after the next reply.
        """
        successors = self._successors(records, legal)
        values = np.stack([self._expected_payoffs(after, shares) for after in successors], axis=1)
        pots = np.stack([self._called(after).sum(axis=1) for after in successors], axis=1)
        gains = np.zeros_like(values)
        for action in range(FIRST_RAISE, len(successors)):
            rows = np.flatnonzero(surprise[:, action])
            chances = replies(rows, successors[action][rows])
            for reply, after in enumerate(self._successors(successors[action][rows], chances > 0)):
                gain = self._expected_payoffs(after, shares[rows]) - values[rows, action]
                gains[rows, action] += chances[:, [reply]] * gain
        sizes = (surprise * pots)[:, None].repeat(len(self._seats), axis=1)
        payoffs, more = ((surprise[:, :, None] * each).swapaxes(1, 2) for each in (values, gains))
        return np.dstack(
            [payoffs.sum(axis=2), payoffs, sizes, more.sum(axis=2), more[:, :, FIRST_RAISE:]]
        )

    def _successors(self, records: np.ndarray, legal: np.ndarray) -> list[np.ndarray]:
        """By action. Where one is illegal, a call stands in."""
        moves = (np.where(allowed, action, CALL) for action, allowed in enumerate(legal.T))
        return [self._game.after(records, actions) for actions in moves]

    def _expected_payoffs(self, records: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """To each seat, if the hand is called down."""
        stakes, held = self._called(records), self._live(records) * (shares + 1e-6)
        return held * (stakes.sum(axis=1) / held.sum(axis=1))[:, None] - stakes

    def _of_cards(
        self, rounds: np.ndarray, after: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Of the board cards that the move brought, if any. An all-in has a term of its own."""
        rows = np.flatnonzero(after["round"] > rounds)
        terms, after = np.zeros((len(after), len(self._seats), 2 + _STRENGTH_TERMS)), after[rows]
        live, pot = self._live(after), self._called(after).sum(axis=1, keepdims=True)
        holes, before = holdings(after, len(self._seats), rounds[rows])
        _, board = holdings(after, len(self._seats), after["round"])
        all_in = after["player"] == OVER
        now, then = (pot_shares(holes, each, live, _SHARE_SAMPLES, rng) for each in (board, before))
        terms[rows, :, all_in.astype(int)] = pot * (now - then)

        count = (BOARD_SIZES[after["round"]] - BOARD_SIZES[rounds[rows]])[~all_in]
        rows, holes, before, board, live, pot = (
            each[~all_in] for each in (rows, holes, before, board, live, pot)
        )
        changes = np.mean(
            [_strength_terms(holes, board, live, rng) for _ in range(_REPEATS)], axis=0
        )
        for _ in range(_REDEALS):
            other = before | fresh_cards(before + holes.sum(axis=1), count, rng)
            changes -= _strength_terms(holes, other, live, rng) / _REDEALS
        terms[rows, :, 2:] = np.sqrt(pot)[:, :, None] * changes
        return terms

    def _live(self, records: np.ndarray) -> np.ndarray:
        return records["live"][:, None] >> self._seats & 1 > 0

    def _called(self, records: np.ndarray) -> np.ndarray:
        """Each seat's stake, if all live seats call and bet no more."""
        stake = records["stake"][:, self._seats]
        reach = stake + self._live(records) * records["stack"][:, self._seats]
        return np.minimum(reach, np.minimum(stake.max(axis=1), np.sort(reach)[:, -2])[:, None])


def _strength_terms(
    holes: np.ndarray, board: np.ndarray, live: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """[tables, seats, _STRENGTH_TERMS]. Hands that look good make large pots, whoever then wins."""
    edge = pot_shares(holes, board, live, _LOOK_SAMPLES, rng) - 1 / live.sum(axis=1, keepdims=True)
    own = against_random(holes, board, live, _LOOK_SAMPLES, rng) ** 3
    second, best = np.hsplit(np.sort(own)[:, -2:], 2)
    rival = np.where(own == best, second, best)
    return np.dstack([own, rival, own * rival, edge * own, edge * rival, edge * own * rival])
