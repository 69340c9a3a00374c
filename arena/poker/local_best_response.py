"""Local best response (Lisý and Bowling 2017) for heads-up hold'em.

It picks the action that would earn most if the hand were then checked down, against the hands that
the agent's own probabilities leave it. A sample of hands stands for that range. Its choices never
depend on the agent's cards, or on a card that is still to come.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from arena.agents.policies.mixture import members_of
from arena.core.errors import ArenaError
from arena.core.policy import Moves, Policy, Turn, ask
from arena.core.sampling import sample
from arena.core.settings import Settings
from arena.envs.full_state_tables import CallbackPolicy, FullStateTables
from arena.games.builtin.holdem.betting import ROUNDS
from arena.games.builtin.holdem.game import Fractions, Holdem
from arena.games.builtin.holdem.table import CALL, FOLD
from arena.poker.odds import holdings, pot_shares
from arena.poker.ranges import COMBO_BITS, COMBO_OF, COMBOS

MANY_SIZES = 0.05 * 1.15 ** np.arange(55)  # shares of the pot, as in the paper
_ROWS = 25_000  # tables times hands
_RUN_OUTS = 8
_SCORED = 32  # hands over which a showdown is averaged
_DOUBT = 1e-4  # the weight left to a hand that would not have acted so, in case none would


class LBROptions(Settings):
    start: Literal["preflop", "flop", "turn", "river"] = "turn"
    """The first round in which it chooses. Before that it calls."""
    sizes: Literal["menu", "many"] | Fractions = "menu"
    """Its raises beside all-in: the game's, 55 from a twentieth of the pot up, or these shares."""
    hands: Annotated[int, Field(ge=1, le=len(COMBOS))] = 96
    """How many stand for the agent's range."""


class LocalBestResponse:
    """A table follows two lists of hands that the agent might hold. It chooses by the first.

    The second begins with the true hand, and only scores the game: a showdown counts as its mean
    over that list (Bowling et al. 2008), which keeps the expectation and removes much luck.
    """

    title = "local best response"
    needs = "heads-up hold'em to the river"
    test_games = 10_000
    Options = LBROptions

    def __init__(self, game: Holdem, agent: Policy, seed: int, options: LBROptions) -> None:
        if game.stakes["cap"] and options.sizes != "menu":
            raise ArenaError("A limit game has one size. Leave out the option sizes.")
        self._game, self._hand_count = game, options.hands
        self._members, self._mixing = members_of(agent, game.spec)
        self._first_round = ROUNDS.index(options.start)
        named = {"menu": game.fractions, "many": MANY_SIZES}
        self._sizes = np.array(
            named[options.sizes] if isinstance(options.sizes, str) else options.sizes
        )
        self._count = max(1, _ROWS // (options.hands + _SCORED))
        self._tables = FullStateTables(game, self._count, seed)

    def play(self, seat: int, deals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """What it wins in this seat."""
        self._seat, won, count = seat, np.zeros(len(deals)), self._count
        players: Sequence[Policy] = CallbackPolicy(self._respond), CallbackPolicy(self._follow)
        seating, mixing = np.tile([seat, 1 - seat], (count, 1)), self._mixing[1 - seat]
        for part in self._tables.parts(len(deals)):
            collector, tables = (
                self._tables.deal(players, seating, deals[part], rng),
                np.arange(len(deals[part])),
            )
            shuffled = rng.permuted(np.tile(np.arange(len(COMBOS)), (count, 1)), axis=1)
            scored = rng.integers(len(COMBOS), size=(count, _SCORED))
            scored[tables, 0] = COMBO_OF[*self._tables.records(tables)["deck"][:, self._hole].T]
            self._hands = np.hstack([shuffled[:, : self._hand_count], scored])
            self._weights = np.tile(mixing[:, None], (count, 1, self._hands.shape[1]))
            self._member, self._round = (
                sample(np.tile(mixing, (count, 1)), rng),
                np.zeros(count, int),
            )
            won[part] = self._averaged(collector.finish()[:, seat], tables, rng.spawn(1)[0])
        return won

    @property
    def _hole(self) -> slice:
        """Where the agent's cards lie in the deck."""
        return slice(7 - 2 * self._seat, 9 - 2 * self._seat)

    def _follow(self, turn: Turn, rng: np.random.Generator) -> Moves:
        by_member = np.array(
            [ask(each, turn.obs, turn.legal, turn.player) for each in self._members]
        )
        moves = Moves.drawn(
            by_member[self._member[turn.table], np.arange(len(turn.table))], turn.legal, rng
        )
        records = self._tables.records(turn.table)
        chances = self._chances(records, self._hands[turn.table], moves.action)
        chances[:, :, : self._hand_count] += _DOUBT
        self._weights[turn.table] *= chances
        self._round[turn.table] = records["round"]
        return moves

    def _respond(self, turn: Turn, rng: np.random.Generator) -> Moves:
        records, count = self._tables.records(turn.table), len(turn.table)
        action, amount = np.full(count, CALL), np.zeros(count, np.int64)
        self._round[turn.table] = records["round"]
        if len(late := np.flatnonzero(records["round"] >= self._first_round)):
            raises = self._raises(records[late], self._tables.amounts(turn.table[late]))
            payoffs = self._expected_payoffs(records[late], turn.table[late], raises, rng)
            payoffs[~turn.legal[late, FOLD], FOLD] = -np.inf
            best = payoffs.argmax(axis=1)
            action[late] = np.minimum(best, CALL)
            amount[late] = np.pad(raises, ((0, 0), (CALL + 1, 0)))[np.arange(len(late)), best]
        return Moves(action, np.ones(count), amount=amount)

    def _raises(self, records: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """[tables, sizes]: what each raises to. It is 0 where that is illegal, or nothing new."""
        least, most, price = bounds[:, :1], bounds[:, 1:], records["price"][:, None]
        pot = records["pot"][:, None] + price - records["bet"][:, [self._seat]]
        amounts = np.maximum(least, price + (self._sizes * pot + 0.5).astype(np.int64))
        ceiling = (records["bet"] + records["stack"]).min(axis=1, keepdims=True)
        new = (np.diff(amounts, axis=1, prepend=0) > 0) & (amounts < np.minimum(most, ceiling))
        return np.hstack([amounts * new, most])

    def _expected_payoffs(
        self, records: np.ndarray, tables: np.ndarray, raises: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """[tables, choices]: of a fold, a call and each of the raises."""
        own, rival, own_list = self._seat, 1 - self._seat, slice(self._hand_count)
        hands = self._hands[tables, own_list]
        possible, shares = self._pot_shares(records, hands, records["round"], rng)
        weights = self._weights[tables, :, own_list] * possible[:, None] + 1e-300
        weights /= weights.sum(axis=(1, 2), keepdims=True)
        actions = np.hstack(
            [np.full((len(tables), 1), CALL), raises + len(self._game.spec.actions)]
        )
        payoffs = np.full((len(tables), 1 + actions.shape[1]), -np.inf)
        payoffs[:, FOLD] = -records["stake"][:, own]
        for choice, legal in enumerate([np.ones(len(tables)), *raises.T]):
            if not len(rows := np.flatnonzero(legal)):
                continue
            after = self._game.after(records[rows], actions[rows, choice])
            stake, folds = after["stake"], np.zeros((len(rows), 1, 1))
            if choice:
                folds = self._chances(after, hands[rows], np.full(len(rows), FOLD))
            called = np.minimum(stake[:, own], stake[:, rival] + after["stack"][:, rival])
            shown_down = ((2 * shares[rows] - 1) * called[:, None])[:, None]
            paid = folds * stake[:, rival, None, None] + (1 - folds) * shown_down
            payoffs[rows, CALL + choice] = (weights[rows] * paid).sum(axis=(1, 2))
        return payoffs

    def _averaged(
        self, payoffs: np.ndarray, tables: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The payoffs of finished games, with each showdown replaced by its expectation."""
        records = self._tables.records(tables)
        hands, rounds = self._hands[tables, self._hand_count :], self._round[tables]
        possible, shares = self._pot_shares(records, hands, rounds, rng)
        weights = self._weights[tables, :, self._hand_count :].sum(axis=1) * possible
        share = (weights * shares).sum(axis=1) / weights.sum(axis=1).clip(1e-300)
        stake = records["stake"]
        paid = records["bought"] - records["stack"] - (stake - stake.min(axis=1, keepdims=True))
        return np.where(
            records["live"] == 0b11, share * paid.sum(axis=1) - paid[:, self._seat], payoffs
        )

    def _pot_shares(
        self, records: np.ndarray, hands: np.ndarray, rounds: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """[tables, hands]: which are possible in these rounds; and its own share against each."""
        possible, copies = self._with_each_hand(records, hands, rounds)
        holes, board = holdings(copies, 2, rounds[possible.nonzero()[0]])
        shares = np.zeros(hands.shape)
        shares[possible] = pot_shares(holes, board, holes > 0, _RUN_OUTS, rng)[:, self._seat]
        return possible, shares

    def _chances(self, records: np.ndarray, hands: np.ndarray, action: np.ndarray) -> np.ndarray:
        """[tables, members, hands]: that the agent, which is to act, takes this action."""
        possible, copies = self._with_each_hand(records, hands, records["round"])
        chances, (tables, places) = (
            np.zeros((len(hands), len(self._members), hands.shape[1])),
            possible.nonzero(),
        )
        if len(copies):
            shown = self._game.show(copies)
            for at, member in enumerate(self._members):
                chances[tables, at, places] = ask(member, *shown)[
                    np.arange(len(copies)), action[tables]
                ]
        return chances

    def _with_each_hand(
        self, records: np.ndarray, hands: np.ndarray, rounds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which hands are possible; and for each of those, a table at which the agent holds it."""
        holes, board = holdings(records, 2, rounds)
        possible = COMBO_BITS[hands] & (holes[:, self._seat] | board)[:, None] == 0
        copies = records.take(possible.nonzero()[0])
        copies["deck"][:, self._hole] = COMBOS[hands[possible]]
        return possible, copies
