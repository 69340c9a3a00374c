"""The rules of one hand. A seat's payoff is 26 less its points."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.builtin.hearts.bot import rule
from arena.games.builtin.hearts.cards import (
    ACTION_OF,
    ACTIONS,
    ALL_POINTS,
    CARD_OF,
    DIRECTIONS,
    NONE,
    PASSED,
    POINT_BITS,
    POINTS,
    QUEEN,
    TWO_OF_CLUBS,
)
from arena.games.builtin.hearts.observation import WIDTH, about_moves, observe
from arena.games.builtin.tricks import play as tricks
from arena.games.builtin.tricks.play import CARDS, DECK, HEARTS, RANKS, SEATS, SUIT_BITS
from arena.games.builtin.tricks.redealing import redeal
from arena.games.engines.compiled import cards
from arena.games.engines.compiled.chance import Chance, draw
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets

MOONS = {"add": (0, ALL_POINTS), "subtract": (-ALL_POINTS, 0), "never": (ALL_POINTS, 0)}
"""The points of a seat that has taken all, and those of each other seat."""
TABLE = np.dtype(
    [
        *tricks.FIELDS,
        ("direction", np.int8),  # NONE leaves it to the deal
        ("moon", np.int8, 2),
        ("to_pass", np.int8),  # by all seats, which pass one after another
        ("passed", np.int8, (SEATS, PASSED)),
        ("broken", np.int8),
        ("points", np.int8, SEATS),
        ("queen", np.int8),  # the seat that took her
    ],
    align=True,
)


def deal(table: Table, chance: Chance) -> None:
    cards.deal(chance, table.hand, RANKS)
    if table.direction == NONE:
        table.direction = draw(chance, SEATS)
    begin(table)


def begin(table: Table) -> None:
    table.to_pass = SEATS * PASSED if table.direction else 0
    table.player = 0 if table.direction else _opener(table)


def _opener(table: Table) -> int:
    seat = 0
    while not table.hand[seat, TWO_OF_CLUBS]:
        seat += 1
    return seat


def _avoided(table: Table) -> int:
    """No points on the first trick, and no lead of a heart until points have been played."""
    if table.laid % SEATS:
        return POINT_BITS if table.laid < SEATS else 0
    return 0 if table.broken or not table.laid else SUIT_BITS[HEARTS]


def legal(table: Table, mask: np.ndarray) -> None:
    if table.to_pass or table.laid:
        tricks.mark_playable(table, _avoided(table), ACTION_OF, mask)
    else:
        mask[ACTION_OF[TWO_OF_CLUBS]] = True


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    card = CARD_OF[action]
    if table.to_pass:
        _pass(table, card)
        return
    tricks.play(table, card, cards.NO_TRUMP, _avoided(table))
    table.broken |= POINTS[card] > 0
    if table.laid % SEATS == 0:
        for taken in table.plays[table.laid - SEATS : table.laid]:
            table.points[table.player] += POINTS[taken]
            table.queen = table.player if taken == QUEEN else table.queen
    if table.laid == CARDS:
        for seat in range(SEATS):
            rewards[seat] = ALL_POINTS - score(table, seat)
        table.player = OVER


def _pass(table: Table, card: int) -> None:
    seat, at = divmod(SEATS * PASSED - table.to_pass, PASSED)
    table.hand[seat, card], table.passed[seat, at] = 0, card
    table.to_pass -= 1
    table.player = seat + (at == PASSED - 1)
    if not table.to_pass:
        for giver in range(SEATS):
            for given in table.passed[giver]:
                table.hand[(giver + table.direction) % SEATS, given] = 1
        table.player = _opener(table)


def score(table: Table, seat: int) -> int:
    if table.points[table.queen] < ALL_POINTS:
        return table.points[seat]
    return table.moon[0] if seat == table.queen else table.moon[1]


def resample(table: Table, seat: int, chance: Chance) -> None:
    """The cards that the seat passed stay with the seat that got them."""
    lacks, receiver = table.lacks.copy(), (seat + table.direction) % SEATS
    for other in range(SEATS if table.direction else 0):
        for at in range(PASSED):
            if table.to_pass and other < seat:
                table.hand[other, table.passed[other, at]] = 1
            elif not table.to_pass and other != receiver:
                lacks[other] |= 1 << np.int64(table.passed[seat, at])
    redeal(table, seat, lacks, chance)
    for giver in range(SEATS if table.direction else 0):
        if table.to_pass and giver < seat:
            _draw_pass(table, giver, giver, chance)
            for card in table.passed[giver]:
                table.hand[giver, card] = 0
        elif not table.to_pass and (giver + table.direction) % SEATS == seat:
            _sort(table.passed[giver])  # the seat knows these, but not their order
            cards.shuffle(chance, table.passed[giver], PASSED)
        elif not table.to_pass and giver != seat:
            _draw_pass(table, giver, (giver + table.direction) % SEATS, chance)


def _sort(three: np.ndarray) -> None:
    for at in (0, 1, 0):
        three[at], three[at + 1] = min(three[at], three[at + 1]), max(three[at], three[at + 1])


def _draw_pass(table: Table, giver: int, holder: int, chance: Chance) -> None:
    """Any three of the cards that the `holder` has, or has played."""
    held, count = np.zeros(CARDS, np.int8), 0
    for card in range(CARDS):
        held[count], count = card, count + table.hand[holder, card]
    for at in range(table.laid):
        held[count], count = table.plays[at], count + (table.by[at] == holder)
    cards.shuffle(chance, held, count)
    for at in range(PASSED):
        table.passed[giver, at] = held[at]


def retrace(table: Table, start: Table, moves: np.ndarray) -> int:
    tricks.take_back_all(table, start)
    start.direction = table.direction
    passes = SEATS * PASSED - table.to_pass if table.direction else 0
    for at in range(passes):
        giver, card = at // PASSED, table.passed[at // PASSED, at % PASSED]
        start.hand[(giver + table.direction) % SEATS, card], start.hand[giver, card] = 0, 1
        moves[at] = ACTION_OF[card]
    for at in range(table.laid):
        moves[passes + at] = ACTION_OF[table.plays[at]]
    begin(start)
    return passes + table.laid


def view(table: Table, seat: int) -> dict[str, Any]:
    def passed_by(giver: int) -> list[str]:
        return [DECK[card] for card in sorted(table.passed[giver]) if card != NONE]

    seen = tricks.view(table, seat) | {
        "direction": DIRECTIONS[table.direction],
        "passing": bool(table.to_pass),
        "passed": passed_by(seat),
        "received": [] if table.to_pass else passed_by((seat - table.direction) % SEATS),
        "points": table.points.tolist(),
        "broken": bool(table.broken),
    }
    if table.player == OVER:
        seen["scores"] = [int(score(table, each)) for each in range(SEATS)]
    return seen


def hearts(
    passing: Annotated[
        Literal["any", "left", "across", "right", "hold"],
        Field(description="Where three cards are passed. any leaves it to the deal."),
    ] = "any",
    moon: Annotated[
        Literal["add", "subtract", "never"],
        Field(description="Taking all points adds 26 to the others, subtracts 26, or is no feat."),
    ] = "add",
) -> CompiledGame:
    """Hearts: four seats try to take no hearts, and not the queen of spades."""
    spec = GameSpec(
        name=f"hearts(moon={moon!r},passing={passing!r})",
        seats=SEATS,
        actions=ACTIONS,
        obs_shape=(WIDTH,),
        observation="the hand, the trick, the unseen cards, known voids, the pass and the points",
        obs_shows_seat=False,
        seats_alike=True,
        payoff_range=(0, ALL_POINTS - min(MOONS[moon])),
        zero_sum=False,
        relative=True,
        open_moves=passing == "hold",
        **about_moves(),
        **presets.hearts(),
    )
    direction = NONE if passing == "any" else DIRECTIONS.index(passing)
    return CompiledGame(
        spec,
        TABLE,
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        resample=resample,
        retrace=retrace,
        start={"direction": direction, "moon": MOONS[moon], "passed": NONE, "queen": NONE},
        bots={"rule": rule},
        view=view,
        has_tree=False,
        hooks=GameHooks(ui="arena.play.ui.tricks:HeartsUI"),
    )
