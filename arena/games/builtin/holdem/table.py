"""A table: the deck, the menu of actions, the log and the view, around the betting engine."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from arena.core.step import OVER
from arena.games.builtin.holdem import betting
from arena.games.builtin.holdem.cards import CLASSES, NAMES, bit_of, class_of, strength
from arena.games.engines.compiled.chance import Chance, deal_cards, draw
from arena.games.engines.compiled.rules import Table

FOLD, CALL, FIRST_RAISE = range(3)
MAX_SEATS, MAX_FRACTIONS = 9, 12
FOLDED = -1
"""The amount that the log notes for a fold. For a check or a call it notes 0."""
LAPS = 4
"""The turns of a seat in one round that have a place of their own in the observation."""


def layout(seats: int) -> np.dtype:
    """There are two, heads-up and all larger games, so that few need compiling."""
    room = 2 if seats == 2 else MAX_SEATS
    log = 20 * room  # the latest moves. Only a long war of small raises makes more.
    return np.dtype(
        [
            ("fraction", np.float64, MAX_FRACTIONS),
            *betting.fields(room),
            *((name, np.int32) for name in ("fractions", "big_blind", "moves")),
            ("bought", np.int32, room),  # the stack before the hand
            ("log_amount", np.int32, log),
            ("log_size", np.float32, log),  # a raise's root share of the pot, or -1 for a call
            ("log_seat", np.int8, log),
            ("log_turn", np.int8, log),  # LAPS * round + the seat's turns before it in that round
            ("turn", np.int8, room),  # the seat's next
            ("deck", np.int8, 52),  # the board's five, then two for each seat
        ],
        align=True,
    )


def hole_cards(table: Table, seat: int) -> Sequence[int]:
    return table.deck[5 + 2 * seat : 7 + 2 * seat]


def board_cards(table: Table) -> Sequence[int]:
    return table.deck[: betting.board_size(table)]


def hole(table: Table, seat: int) -> int:
    first, second = hole_cards(table, seat)
    return bit_of(first) | bit_of(second)


def board(table: Table) -> int:
    hand = 0
    for card in board_cards(table):
        hand |= bit_of(card)
    return hand


def deal(table: Table, chance: Chance) -> None:
    for place in range(5 + 2 * table.seats):
        other = place + draw(chance, 52 - place)
        table.deck[place], table.deck[other] = table.deck[other], table.deck[place]
    betting.post(table)
    if table.player == OVER:  # nobody has a decision, but a game must offer one action
        table.player = 0


def resample(table: Table, seat: int, chance: Chance) -> None:
    seen, dealt = (1 << betting.board_size(table)) - 1 | 3 << 5 + 2 * seat, 5 + 2 * table.seats
    deal_cards(chance, 52, table.deck[:dealt], seen)
    table.deck[dealt:] = 0  # no card is drawn after the deal


def amounts(table: Table) -> tuple[int, int]:
    return betting.raise_range(table) if table.waiting else (0, 0)


def amount_of(table: Table, action: int, least: int, most: int) -> int:
    """What a raise goes to. The menu's fractions come first, then the most, then exact amounts."""
    entry = action - FIRST_RAISE
    if entry >= table.fractions:
        return most if entry == table.fractions else entry - table.fractions - 1
    return max(least, table.price + int(table.fraction[entry] * _pot_after_call(table) + 0.5))


def legal(table: Table, mask: np.ndarray) -> None:
    mask[FOLD] = betting.owed(table, table.player) > 0
    mask[CALL] = True
    least, most = amounts(table)
    if most:
        # A raise that puts every rival all-in is the same as going all-in.
        previous, ceiling = 0, min(most, betting.rivals_reach(table, table.player))
        for action in range(FIRST_RAISE, FIRST_RAISE + table.fractions):
            amount = amount_of(table, action, least, most)
            mask[action], previous = previous < amount < ceiling, amount
        mask[FIRST_RAISE + table.fractions] = True


def play(table: Table, action: int) -> int:
    """Make a move, and give the amount that the log notes."""
    if action == FOLD:
        betting.fold(table)
        return FOLDED
    if action == CALL:
        betting.call(table)
        return 0
    least, most = betting.raise_bounds(table)
    amount = amount_of(table, action, least, most)
    betting.raise_to(table, amount)
    return amount


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    if table.waiting:
        seat, at = table.player, table.moves % len(table.log_seat)
        turn = max(table.turn[seat], LAPS * table.round)
        table.turn[seat] = min(turn + 1, LAPS * table.round + LAPS - 1)
        table.log_seat[at], table.log_turn[at] = seat, turn
        table.moves += 1
        price, pot = table.price, _pot_after_call(table)
        table.log_amount[at] = play(table, action)
        amount = table.log_amount[at]
        table.log_size[at] = math.sqrt(max(0, amount - price) / pot) - (amount == 0)
    else:
        table.player = OVER
    if table.player == OVER:
        show_down(table)
        for seat in range(table.seats):
            rewards[seat] = table.stack[seat] + table.won[seat] - table.bought[seat]


def show_down(table: Table) -> None:
    if table.live & (table.live - 1):
        shared = board(table)
        for seat in range(table.seats):
            if table.live >> seat & 1:
                table.strength[seat] = strength(shared | hole(table, seat))
    betting.settle(table)


def _pot_after_call(table: Table) -> int:
    return table.pot + table.price - table.bet[table.player]


def view(table: Table, seat: int) -> dict[str, Any]:
    """What a seat knows, in poker's own terms."""
    seats = range(table.seats)
    seen = {
        "seat": seat,
        **_holding(table, seat),
        "board": [NAMES[card] for card in board_cards(table)],
        "round": betting.ROUNDS[table.round],
        "button": seats[-1],
        "pot": int(table.pot),
        "stacks": table.stack[seats].tolist(),
        "bets": table.bet[seats].tolist(),
        "folded": [not table.live >> other & 1 for other in seats],
        "to_call": int(betting.owed(table, seat)),
        "raise_to": _menu(table) if seat == table.player else {},
        "raise_range": list(map(int, amounts(table))) if seat == table.player else [0, 0],
        "history": [_move(table, move) for move in range(table.moves)[-len(table.log_seat) :]],
    }
    if table.player == OVER:
        seen["won"] = table.won[seats].tolist()
        if table.live & (table.live - 1):
            seen["shown"] = [_holding(table, s) if table.live >> s & 1 else None for s in seats]
    return seen


def _holding(table: Table, seat: int) -> dict[str, Any]:
    own, shared = list(map(int, hole_cards(table, seat))), list(map(int, board_cards(table)))
    made = CLASSES[class_of(sum(map(bit_of, own + shared)))]
    return {"cards": [NAMES[card] for card in own], "hand": made}


def _menu(table: Table) -> dict[int, int]:
    mask = np.zeros(FIRST_RAISE + table.fractions + 1, bool)
    legal(table, mask)
    raises = (action for action in range(FIRST_RAISE, len(mask)) if mask[action])
    return {action: int(amount_of(table, action, *amounts(table))) for action in raises}


def _move(table: Table, move: int) -> dict[str, Any]:
    at = move % len(table.log_seat)
    amount = int(table.log_amount[at])
    return {
        "round": betting.ROUNDS[table.log_turn[at] // LAPS],
        "seat": int(table.log_seat[at]),
        "action": {FOLDED: "fold", 0: "call"}.get(amount, "raise"),
        **({"to": amount} if amount > 0 else {}),
    }
