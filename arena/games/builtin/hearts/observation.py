"""What a seat observes: the cards as in any trick-taking game, the pass, and the points."""

from typing import Any

import numpy as np

from arena.games.builtin.hearts.cards import CARD_OF, NONE, PASSED, POINTS, QUEEN
from arena.games.builtin.tricks import observation
from arena.games.builtin.tricks.play import CARDS, RANKS, SEATS, trick_start
from arena.games.engines.compiled.cards import NO_TRUMP
from arena.games.engines.compiled.rules import Table

GIVEN = observation.WIDTH
RECEIVED = GIVEN + CARDS
DIRECTION = RECEIVED + CARDS
TO_PASS = DIRECTION + SEATS
BROKEN = TO_PASS + PASSED
AT_STAKE = BROKEN + 1  # whether the trick has a first, a second and a third heart; and the queen
TAKEN = AT_STAKE + SEATS  # the same for each seat, with thirteen hearts
MAY_SHOOT = TAKEN + SEATS * (RANKS + 1)
WIDTH = MAY_SHOOT + SEATS


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    observation.observe(table, seat, NO_TRUMP, obs)
    obs[DIRECTION + table.direction], obs[BROKEN] = 1, table.broken
    giver = (seat - table.direction) % SEATS
    for at in range(PASSED if table.direction else 0):
        card = table.passed[seat, at]
        if card == NONE:
            obs[TO_PASS + at] = 1
        else:
            obs[GIVEN + card] = 1 - table.gone[card]
        if not table.to_pass:
            obs[RECEIVED + table.passed[giver, at]] = 1 - table.gone[table.passed[giver, at]]
    hearts = 0
    for card in table.plays[trick_start(table) : table.laid]:
        if card == QUEEN:
            obs[AT_STAKE + SEATS - 1] = 1
        elif POINTS[card]:
            obs[AT_STAKE + hearts], hearts = 1, hearts + 1
    taken = table.points[0] + table.points[1] + table.points[2] + table.points[3]
    for step in range(SEATS):
        other, start = (seat + step) % SEATS, TAKEN + step * (RANKS + 1)
        obs[start + RANKS] = table.queen == other
        for heart in range(table.points[other] - POINTS[QUEEN] * (table.queen == other)):
            obs[start + heart] = 1
        obs[MAY_SHOOT + step] = table.points[other] == taken


def about_moves() -> dict[str, Any]:
    """For the spec."""
    features = np.column_stack([observation.card_features(), np.arange(CARDS) == QUEEN])
    inputs = observation.card_inputs(RECEIVED)
    return {"move_features": features[CARD_OF], "move_inputs": inputs[CARD_OF]}
