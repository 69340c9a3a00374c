"""What a seat knows, in poker's own terms."""

from typing import Any

import numpy as np

from arena.core.step import OVER
from arena.games.builtin.holdem import betting
from arena.games.builtin.holdem.cards import CLASSES, NAMES, bit_of, class_of
from arena.games.builtin.holdem.table import (
    FIRST_RAISE,
    FOLDED,
    LAPS,
    amount_of,
    amounts,
    board_cards,
    hole_cards,
    legal,
)
from arena.games.engines.compiled.rules import Table


def view(table: Table, seat: int) -> dict[str, Any]:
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
