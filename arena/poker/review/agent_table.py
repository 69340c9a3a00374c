"""A hand's moves before the flop, made again at an agent's table, and the ranges they leave."""

from contextlib import suppress
from functools import cache
from typing import NamedTuple, cast

import numpy as np

from arena.agents.loading import Entrant, built_in_names, load_quickly
from arena.core.errors import ArenaError, NeedsGame
from arena.core.policy import Policy
from arena.core.step import OVER
from arena.games.builtin.holdem.game import Holdem, nolimit_holdem
from arena.games.builtin.holdem.table import CALL, FIRST_RAISE, FOLD
from arena.games.catalog import find_game
from arena.poker.ranges import COMBOS
from arena.poker.review.actions import Action, PlayedHand
from arena.poker.review.verdicts import RARE, NotJudged
from arena.poker.tracking import (
    action_of,
    effective_stack,
    first_table,
    menu_of,
    strategies,
    trained_stacks,
)

GAME = "nolimit-holdem"
BIG_BLIND = 100
"""In the chips of the agent's table, so that any real amount has a near one there."""
MAX_STACK = 1000 * BIG_BLIND
_LEAST_CHANCE = 0.01  # of any move, with any hand, since people do what an agent never does


class Replayed(NamedTuple):
    table: np.ndarray
    """An array of one. Its cards mean nothing."""
    places: dict[int, int]
    """By each seat of the hand that it has."""
    ranges: np.ndarray
    """[places, combos]"""
    strayed: set[int]
    """The places that have made a move which the agent hardly ever makes."""


class AgentTable:
    """It has the hand's stacks, antes and sizes, and the agent's number of seats."""

    def __init__(self, agent: Policy, own: Holdem) -> None:
        self.agent, self.stacks = agent, trained_stacks(agent, own)
        blinds = BIG_BLIND // 2, BIG_BLIND
        self.game = nolimit_holdem(own.spec.seats, MAX_STACK, blinds, 0, own.fractions)
        self._first = first_table(self.game)
        self.opening = self.strategy(self._first)
        """It tells agents apart."""

    def strategy(self, table: np.ndarray) -> np.ndarray:
        """[actions, combos]"""
        return next(strategies(self.game, self.agent, table, [()]))[0]

    def replayed(self, hand: PlayedHand, count: int) -> Replayed:
        """After so many of the hand's moves, and the folds of the seats that it lacks."""
        places, moves = _reseated(hand, hand.actions[:count], self.game.spec.seats)
        table, strayed = self._skipped(self._dealt(hand, places), places), set()
        ranges = np.ones((self.game.spec.seats, len(COMBOS)))
        for move in moves:
            self.check_turn(table, place := places[move.seat])
            strategy, action = self.strategy(table), self.action(table, move, hand.big_blind)
            chances = strategy[self.alike(table, action)[0]].sum(axis=0)
            if chances @ ranges[place] < RARE * ranges[place].sum():
                strayed.add(place)
            ranges[place] *= _LEAST_CHANCE + chances
            table = self._skipped(self.game.after(table, np.array([action])), places)
        return Replayed(table, places, ranges, strayed)

    def check_turn(self, table: np.ndarray, place: int) -> None:
        if table["player"][0] != place or table["round"][0]:
            raise NotJudged("the agent's table cannot follow its betting before the flop")

    def action(self, table: np.ndarray, move: Action, big_blind: int) -> int:
        """A raise keeps its amount, as far as that is legal."""
        legal = self.game.show(table, observe=False)[1][0]
        if move.verb == "fold" and legal[FOLD]:
            return FOLD
        if not (move.to and legal[-1]):
            return CALL
        least = table["price"][0] + max(table["raised"][0], BIG_BLIND)
        return action_of(self.game, table, max(least, round(move.to * BIG_BLIND / big_blind)))

    def alike(self, table: np.ndarray, action: int) -> tuple[list[int], float]:
        """The agent's moves that count as this one, and by what factor the nearest differs.

        All raises that are not near all-in are alike.
        """
        if action < FIRST_RAISE:
            return [action], 1
        menu, prices = menu_of(self.game, table)
        raises, made = menu[menu >= FIRST_RAISE], self.game.after(table, np.array([action]))
        prices = np.append(prices[menu >= FIRST_RAISE], made["price"])
        prices = np.minimum(prices, effective_stack(table, table["player"][0]))
        factors = np.exp(np.abs(np.log(prices[:-1] / prices[-1])))
        alike = raises[-1:] if factors.argmin() == len(raises) - 1 else raises[:-1]
        return alike.tolist(), float(factors.min())

    def _dealt(self, hand: PlayedHand, places: dict[int, int]) -> np.ndarray:
        table, first, scale = self._first.copy(), hand.actions[0], BIG_BLIND / hand.big_blind
        for seat, place in places.items():
            table["stack"][0, place] = np.clip(round(first.stacks[seat] * scale), 1, MAX_STACK)
        small = int(hand.seats == 2)
        blind = min(BIG_BLIND, round(hand.posted[small] * scale))
        table["bet"][0, small] = table["stake"][0, small] = blind
        table["bought"] = table["stack"] + table["bet"]
        table["pot"] = np.clip(
            round(first.pot * scale), table["bet"].sum(), MAX_STACK
        )  # with the antes
        return table

    def _skipped(self, table: np.ndarray, places: dict[int, int]) -> np.ndarray:
        while table["player"][0] not in (OVER, *places.values()):
            table = self.game.after(table, np.array([FOLD]))
        return table


class AgentTables:
    """An entrant at the table that it was trained for; or else at one that suits the hand."""

    def __init__(self, entrant: Entrant) -> None:
        self._entrant, self._seated = entrant, cache(self._seat)
        self.name = self._seated(2).agent.name

    def of(self, hand: PlayedHand) -> AgentTable:
        return self._seated(2 if hand.seats == 2 else 6)

    def flop_ranges(self, hand: PlayedHand, seats: list[int]) -> np.ndarray:
        """[seats, combos]"""
        if max(hand.posted) > hand.big_blind:
            raise NotJudged("the agent has no ranges after a straddle; give both of your own")
        replayed = self.of(hand).replayed(hand, sum(not each.round for each in hand.actions))
        return replayed.ranges[[replayed.places[seat] for seat in seats]]

    def _seat(self, players: int) -> AgentTable:
        name = f"{GAME}(players={players})"
        if self._entrant not in built_in_names(find_game(name)):
            name = GAME  # such as that of `resolve`
            with suppress(NeedsGame):
                name = load_quickly(self._entrant).game or f"{GAME}(players={players})"
        if name.partition("(")[0] != GAME or (game := cast(Holdem, find_game(name))).push_fold:
            raise ArenaError(f"Ranges come from an agent for {GAME}, and this one plays {name}.")
        return AgentTable(load_quickly(self._entrant, game).without_search(), game)


def _reseated(
    hand: PlayedHand, moves: list[Action], size: int
) -> tuple[dict[int, int], list[Action]]:
    """Each seat's place at a table of this size, and the moves that are made there.

    A smaller table lacks the first players to fold. At a larger one, the first seats fold.
    """
    first = {action.seat: action.verb for action in reversed(moves)}
    idle = [seat for seat in range(2, hand.seats) if first.get(seat) == "fold"]
    kept = sorted(set(range(hand.seats)) - set(idle[: max(0, hand.seats - size)]))
    if len(kept) > size or (size == 2) != (hand.seats == 2):
        raise NotJudged(f"the agent plays at a table of {size}, which does not fit its players")
    places = {seat: at + (size - len(kept)) * (at >= 2) for at, seat in enumerate(kept)}
    return places, [action for action in moves if action.seat in places]
