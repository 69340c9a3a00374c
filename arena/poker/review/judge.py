"""The solver's verdict on the moves of a heads-up pot. It solves anew on each street."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import groupby
from typing import Any

import numpy as np

from arena.core.errors import ArenaError
from arena.core.system.threads import cores
from arena.games.builtin.holdem.betting import ROUNDS
from arena.games.builtin.holdem.cards import NAMES
from arena.poker.ranges import CLASS_NAMES, COMBO_NAMES, COMBO_OF, without
from arena.poker.review.actions import Action, PlayedHand
from arena.poker.review.verdicts import RARE, MoveValue, NotJudged, Verdict
from arena.poker.solver.position import Position
from arena.poker.solver.sizes import ALL_IN, SEATS, Move
from arena.poker.solver.solution import Solution
from arena.poker.solver.spot import MAX_POTS, Spot, fraction
from arena.poker.solver.tree import FOLDED, Node

LATER_ACCURACY = {"turn": "0.5%", "river": "0.05%"}
"""These streets take little time."""
USUAL_BET, SMALL_BET, USUAL_RAISE = "75%", "33%", "60%"
TREMBLE = "1%"
"""The least chance of a move that was really made, with any hand. So it has a range behind it."""
LEAST_WEIGHT = 0.03
"""At the flop, of a range's largest. Rarer hands would cost time and change little."""


def heads_up(hand: PlayedHand) -> list[int]:
    """The two seats that saw the flop, the one out of position first."""
    seats = list(next(action for action in hand.actions if action.round).stacks)
    if hand.is_limit:
        raise NotJudged("the solver plays no-limit only")
    if len(seats) > 2:
        raise NotJudged(f"{len(seats)} players saw the flop, and the solver takes two")
    return seats


def judge(
    hand: PlayedHand,
    heroes: Collection[int],
    ranges: np.ndarray,
    accuracy: str,
    goes_on: Callable[[], bool],
) -> Iterator[tuple[int, Verdict]]:
    """By the action's number, for each move of the `heroes` after the flop.

    `ranges` are those of the `heads_up` seats. It often calls `goes_on`, which stops it by raising.
    """
    seats = heads_up(hand)
    held = {seat: int(COMBO_OF[hand.known[seat]]) for seat in heroes if seat in seats}
    ranges = _pruned(ranges, [held.get(seat) for seat in seats])
    last = max((at for at, action in enumerate(hand.actions) if action.seat in held), default=-1)
    strayed: set[int] = set()
    after_flop = ((at, action) for at, action in enumerate(hand.actions) if action.round)
    for _, group in groupby(after_flop, lambda pair: pair[1].round):
        numbers, actions = zip(*group, strict=True)
        if numbers[0] > last:
            return
        street = ROUNDS[actions[0].round]
        fine = min(accuracy, LATER_ACCURACY.get(street, accuracy), key=fraction)
        line = _line(actions)
        try:
            solution = Solution(Spot.read(_spot(hand, actions, line, ranges) | {"accuracy": fine}))
        except NotJudged:
            raise
        except ArenaError as error:
            raise NotJudged(f"the solver refuses its {street}. {error}") from None
        solution.improve(cores(), goes_on)
        with solution.game.cfr.on_threads(cores()):
            position = Position.start(solution.game)
            for number, action, move in zip(numbers, actions, [*line, ""], strict=False):
                after = position.after(move)
                if action.seat in held:
                    verdict = _verdict(hand, position, after.node, held[action.seat])
                    yield number, replace(verdict, doubtful=bool(strayed - {action.seat}))
                if after.chance < RARE * position.chance:
                    strayed.add(action.seat)
                position = after
        ranges = position.reach
        del solution, position, after  # before the next street's tables are made


def _pruned(ranges: np.ndarray, held: list[int | None]) -> np.ndarray:
    """A hero's own starting hand is always in its range."""
    ranges = ranges / ranges.max(axis=1, keepdims=True)
    for own, combo in zip(ranges, held, strict=True):
        own[own < LEAST_WEIGHT] = 0
        if combo is not None and not own[combo]:
            own[(np.array(CLASS_NAMES) == CLASS_NAMES[combo]) & (own == 0)] = LEAST_WEIGHT
    return ranges


def _line(actions: tuple[Action, ...]) -> list[str]:
    """A street's moves in the solver's words. It has no fold where a check is free."""
    stack = min(actions[0].stacks.values())
    return [
        ALL_IN if action.to >= stack else action.label(Decimal(1))
        for action in actions
        if action.verb != "fold" or action.owed
    ]


def _spot(
    hand: PlayedHand, actions: tuple[Action, ...], line: list[str], ranges: np.ndarray
) -> dict[str, Any]:
    first, street = actions[0], ROUNDS[actions[0].round]
    if None in first.board:
        raise NotJudged("the history lacks a card of the board")
    cards = tuple(card for card in first.board if card is not None)
    if min(first.stacks.values()) > MAX_POTS * first.pot:
        raise NotJudged(f"its stacks are unknown, or over {MAX_POTS:,} times the pot")
    if not (ranges := without(ranges, cards)).any(axis=1).all():
        raise NotJudged("the board leaves no hand of the rival's range")
    bets: dict[str, Any] = {later: [USUAL_BET] for later in ROUNDS[1:]}
    raises = {"flop": USUAL_RAISE, "turn": [], "river": []} if street == "flop" else USUAL_RAISE
    for action in actions:
        if action.verb == "bet" and 0.54 < action.to / action.pot < 1.05:  # near the usual size
            bettor = SEATS[list(first.stacks).index(action.seat)]
            bets[street] = dict.fromkeys(SEATS, USUAL_BET) | {bettor: SMALL_BET}
    kept = [(at, move) for at, move in enumerate(line) if move != "fold"]  # which leaves no range
    locks = [{"node": line[:at], "strategy": {move: TREMBLE}} for at, move in kept]
    return {
        "board": "".join(NAMES[card] for card in cards),
        "pot": first.pot,
        "stack": min(first.stacks.values()),
        **{seat: _spelled(own) for seat, own in zip(SEATS, ranges, strict=True)},
        "bets": bets,
        "raises": raises,
        "max_raises": 1 + sum(action.verb == "raise" for action in actions),
        "min_bet": hand.min_bet,
        "lines": [line],
        "locks": locks,
    }


def _spelled(weights: np.ndarray) -> str:
    shares = weights / (weights.max() or 1)
    return ",".join(f"{COMBO_NAMES[at]}:{shares[at]:.4g}" for at in np.flatnonzero(shares))


def _verdict(hand: PlayedHand, position: Position, made: Node, combo: int) -> Verdict:
    """A `made` that is no child of the position's node is a fold without a bet."""
    children, evs = position.node.children, position.action_evs()[:, combo] / hand.big_blind
    if np.isnan(evs).any():
        return Verdict(reason="no hand of the rival's range is left beside these cards")
    is_made = np.array([child is made for child in children])
    forced = fraction(TREMBLE) * is_made * (made.kind != FOLDED)
    chances = ((position.strategy[:, combo] - forced) / (1 - forced.sum())).clip(0, 1)
    moves = (child.move for child in children if child.move)
    labels = [Move(verb, (to or 0) * hand.chip).label for verb, to in moves]
    options = tuple(map(MoveValue, labels, chances.tolist(), evs.tolist()))
    return Verdict(labels[evs.argmax()], float(evs.max() - evs @ is_made), options)
