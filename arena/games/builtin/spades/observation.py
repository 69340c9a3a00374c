"""What a seat observes: the cards as in any trick-taking game, the bids, and the tricks won."""

from typing import Any

import numpy as np

from arena.games.builtin.tricks import observation
from arena.games.builtin.tricks.play import RANKS, SEATS, SPADES
from arena.games.engines.compiled.rules import Table

COUNTS = RANKS + 1  # of tricks, from none to all
SURPLUS = 3  # overtricks are shown up to so many
BID = observation.WIDTH
WON = BID + SEATS * COUNTS
NIL = WON + SEATS * COUNTS  # the seats that have bid nil, and have no trick
NEEDED = NIL + SEATS  # by each side, its own first
BIDDING = NEEDED + 2 * (SURPLUS + COUNTS)
BROKEN = BIDDING + 1
WIDTH = BROKEN + 1


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    observation.observe(table, seat, SPADES, obs)
    obs[BIDDING], obs[BROKEN] = table.bids < SEATS, table.broken
    for step in range(SEATS):
        other = (seat + step) % SEATS
        obs[BID + step * COUNTS + table.bid[other]] = other < table.bids
        obs[WON + step * COUNTS + table.won[other]] = 1
        is_nil = other < table.bids and table.nil != 0 and table.bid[other] == 0
        obs[NIL + step] = is_nil and table.won[other] == 0
    for step in range(2):
        side = (seat + step) % 2
        needed = table.bid[side] + table.bid[side + 2] - table.won[side] - table.won[side + 2]
        obs[NEEDED + step * (SURPLUS + COUNTS) + max(0, SURPLUS + needed)] = 1


def about_moves() -> dict[str, Any]:
    """For the spec. A bid has a flag for each number up to its own, and no inputs."""
    cards = np.pad(observation.card_features(), ((0, 0), (0, COUNTS)))
    bids = np.pad(np.tri(COUNTS, dtype=bool), ((0, 0), (cards.shape[1] - COUNTS, 0)))
    inputs = np.pad(observation.card_inputs(), ((0, COUNTS), (0, 0)), constant_values=-1)
    return {"move_features": np.vstack([cards, bids]), "move_inputs": inputs}
