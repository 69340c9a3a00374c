"""The one betting engine: who acts, for how much, and who gets the pots. It never sees a card.

A game compiles these functions. A hand history runs the same ones as plain Python, on lists. Seat 0
is left of the button, and the last seat has it. A set of seats is a number with a bit for each.
"""

from collections.abc import Sequence
from copy import copy
from types import SimpleNamespace
from typing import Any

import numpy as np

from arena.core.step import OVER
from arena.games.engines.compiled.rules import Table

ROUNDS = ("preflop", "flop", "turn", "river")
FLOP, RIVER = 1, 3
NOT_PLAYED = -1
"""The `min_bet` of the turn and the river, in a game that ends on the flop."""
NO_CAP = 2**31 - 1


def fields(room: int) -> list[tuple[Any, ...]]:
    """For a table of up to `room` seats. Those that `stakes` does not give start at 0."""
    scalars = (
        *("seats", "opener", "limit", "cap", "dead_antes", "lenient"),
        "player",
        "round",
        "live",  # the seats that have not folded
        "waiting",  # those that have yet to act on this price
        "acted",  # those that have acted in this round
        "price",  # the bet that keeps a seat in this round
        "raised",  # the largest raise in this round
        "raises",
        "pot",  # with this round's bets
    )
    by_seat = (
        *("stack", "ante", "blind"),
        "bet",  # in this round
        "stake",  # in the whole hand. A seat can win this much from each other.
        "strength",  # of its hand, for `settle`
        "won",
    )
    return [
        *((name, np.int32) for name in scalars),
        *((name, np.int32, room) for name in by_seat),
        ("min_bet", np.int32, len(ROUNDS)),
    ]


def stakes(
    stacks: Sequence[int],
    antes: Sequence[int],
    blinds: Sequence[int],
    min_bets: tuple[int, int],
    cap: int | None,
    dead_antes: bool,
) -> dict[str, Any]:
    """The fields that a table starts from. A `cap` on each round's raises makes it a limit game.

    Antes and blinds are listed from the small blind on. A negative blind is posted out of turn.
    Dead antes all go to the main pot, and others are matched like bets.
    """
    order = slice(None, None, -1 if len(stacks) == 2 else 1)  # heads-up, the button posts first
    last_blind = max(range(len(stacks)), key=lambda at: (blinds[at], at))
    paid = [min(ante, stack) for ante, stack in zip(antes[order], stacks, strict=True)]
    return {
        "seats": len(stacks),
        "opener": range(len(stacks))[order][(last_blind + 1) % len(stacks)],
        "limit": cap is not None,
        "cap": cap or NO_CAP,
        "dead_antes": dead_antes,
        "stack": list(stacks),
        "ante": paid if dead_antes else [min(ante, sorted(paid)[-2]) for ante in paid],
        "blind": [abs(blind) for blind in blinds[order]],
        "min_bet": [min_bets[0]] * 2 + [min_bets[1]] * 2,
    }


def plain_table(start: dict[str, Any]) -> SimpleNamespace:
    """A table for plain Python, whose numbers have no limit. It takes a copy of `start`."""
    zeros = {name: [0] * shape[0] if shape else 0 for name, _, *shape in fields(start["seats"])}
    return SimpleNamespace(**zeros | {name: copy(value) for name, value in start.items()})


def board_size(table: Table) -> int:
    return table.round + 2 if table.round else 0


def last_round(table: Table) -> int:
    return FLOP if table.min_bet[RIVER] == NOT_PLAYED else RIVER


def post(table: Table) -> None:
    """Start the hand. It is over at once if the antes and blinds leave nobody a decision."""
    for seat in range(table.seats):
        table.stack[seat] -= table.ante[seat]
        table.pot += table.ante[seat]
        table.stake[seat] = 0 if table.dead_antes else table.ante[seat]
        _pay(table, seat, min(table.blind[seat], table.stack[seat]))
        table.price = max(table.price, table.bet[seat])
    table.live = (1 << table.seats) - 1
    table.waiting = _able_to_bet(table)
    _pass_turn(table, table.opener)


def owed(table: Table, seat: int) -> int:
    """What a call costs it."""
    return min(table.price - table.bet[seat], table.stack[seat])


def rivals_reach(table: Table, seat: int) -> int:
    """The largest bet that another live seat can match."""
    most = 0
    for other in range(table.seats):
        if other != seat and table.live >> other & 1:
            most = max(most, table.bet[other] + table.stack[other])
    return most


def raise_range(table: Table) -> tuple[int, int]:
    """The least and the most that the seat to act may raise to, or zeros if it may not."""
    seat, full = table.player, max(table.raised, table.min_bet[table.round])
    # Some rooms let a round's first bet reopen the betting, however short it is.
    reopened = table.price - table.bet[seat] >= (table.raised if table.lenient else full)
    # No `or` here: the processor cannot predict these, and together they are seldom true.
    closed = (
        (min(table.bet[seat] + table.stack[seat], rivals_reach(table, seat)) <= table.price)
        | (table.raises == table.cap)
        | (table.acted >> seat & 1 & (not reopened))
    )
    return (0, 0) if closed else raise_bounds(table)


def raise_bounds(table: Table) -> tuple[int, int]:
    """The same, for a seat that is known to be free to raise."""
    all_in = table.bet[table.player] + table.stack[table.player]
    least = min(table.price + max(table.raised, table.min_bet[table.round]), all_in)
    return least, least if table.limit else all_in


def fold(table: Table) -> None:
    table.live ^= 1 << table.player
    _end_turn(table)


def call(table: Table) -> None:
    _pay(table, table.player, owed(table, table.player))
    _end_turn(table)


def raise_to(table: Table, amount: int) -> None:
    _pay(table, table.player, amount - table.bet[table.player])
    table.raised = max(table.raised, amount - table.price)
    table.price = amount
    table.raises += 1
    for seat in range(table.seats):
        if table.stack[seat]:
            table.waiting |= table.live & 1 << seat
    _end_turn(table)


def settle(table: Table) -> None:
    """Share out the pot into `won`, by the `strength` of the live seats, from the main pot up.

    Pots that have the same winners are one pot. Its odd chips go to the first of them.
    """
    left, contenders = table.pot, table.live
    while contenders:
        best = winners = first = reach = 0
        for seat in range(table.seats):
            if contenders >> seat & 1:
                if not winners or table.strength[seat] > best:
                    best, winners, first, reach = table.strength[seat], 0, seat, table.stake[seat]
                if table.strength[seat] == best:
                    winners, reach = winners + 1, min(reach, table.stake[seat])
        sharing, beyond = contenders, 0
        for seat in range(table.seats):
            beyond += max(0, table.stake[seat] - reach)
            if table.stake[seat] <= reach:
                contenders &= ~(1 << seat)
        pot = left - beyond if contenders else left
        left -= pot
        table.won[first] += pot % winners
        for seat in range(table.seats):
            if sharing >> seat & 1 and table.strength[seat] == best:
                table.won[seat] += pot // winners


def _pay(table: Table, seat: int, chips: int) -> None:
    table.stack[seat] -= chips
    table.bet[seat] += chips
    table.stake[seat] += chips
    table.pot += chips


def _able_to_bet(table: Table) -> int:
    """The live seats that have chips, and a rival who could top their bet."""
    most = second = able = 0
    for seat in range(table.seats):
        if table.live >> seat & 1:
            reach = table.bet[seat] + table.stack[seat]
            most, second = max(most, reach), max(second, min(most, reach))
    for seat in range(table.seats):
        if table.stack[seat] and table.bet[seat] < second:
            able |= 1 << seat
    return able & table.live


def _end_turn(table: Table) -> None:
    table.acted |= 1 << table.player
    table.waiting &= ~(1 << table.player)
    _pass_turn(table, table.player + 1)


def _pass_turn(table: Table, seat: int) -> None:
    """To `seat` or the next that is waiting; or else on to the next round."""
    if not table.live & (table.live - 1) or (
        not table.waiting and table.round == last_round(table)
    ):
        table.player = OVER
        return
    if not table.waiting:
        for each in range(table.seats):
            table.bet[each] = 0
        table.price = table.raised = table.raises = table.acted = seat = 0
        table.round += 1
        table.waiting = _able_to_bet(table)
        if not table.waiting:  # the board is dealt out
            table.round, table.player = last_round(table), OVER
            return
    while not table.waiting >> seat & 1:
        seat = seat + 1 if seat < table.seats else 0
    table.player = seat
