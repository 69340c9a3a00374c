"""What a seat observes: the cards, what they are good for, and the moves that cut its deadwood."""

from typing import Any

import numpy as np

from arena.games.builtin.bitboards import count_cells, lowest_cell
from arena.games.builtin.card_places import CARD, in_rank, in_suit
from arena.games.builtin.gin_rummy.melds import (
    CARDS,
    MELDS,
    NONE,
    RANKS,
    WHOLE_DECK,
    best_discards,
    best_lay_offs,
    completing,
    completing_runs,
    completing_sets,
    deadwood,
    deadwood_after_discard,
    points,
    unmatched,
)
from arena.games.builtin.gin_rummy.table import (
    ACTIONS,
    DISCARD,
    DRAW_UPCARD,
    KNOCKING,
    LAYING_OFF,
    MELD,
    MELDING,
    PASS,
    PHASES,
)
from arena.games.engines.compiled.rules import Table

_STEPS = np.array([*range(1, 12), 13, 15, 18, 21, 25, 30, 35, 40, 50, 60])  # of deadwood
_MOST_GAIN, _STOCK_STEPS = 10, 15
# Where each part starts. Those before BEST have a flag for each card.
HAND, MELDED, UPCARD, BURIED, SHOWN, KNOWN, THROWN, DECLINED = range(0, 8 * CARDS, CARDS)
ONE_OUT, TWO_OUTS, WANTED, IN_NO_SET, IN_NO_RUN, BEST = range(8 * CARDS, 14 * CARDS, CARDS)
PHASE = BEST + len(ACTIONS)
DEADWOOD = PHASE + len(PHASES)
WITH_UPCARD = DEADWOOD + len(_STEPS)
GAIN = WITH_UPCARD + len(_STEPS)
STOCK = GAIN + _MOST_GAIN
MAY_KNOCK = STOCK + _STOCK_STEPS
RETURNED = MAY_KNOCK + 1
WIDTH = RETURNED + 1


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    hand, rival = table.hand[seat], 1 - seat
    loose = unmatched(hand)
    _mark(hand, obs, HAND)
    _mark(hand ^ loose, obs, MELDED)
    obs[PHASE + table.phase], obs[RETURNED] = 1, table.returned
    if table.phase <= KNOCKING:  # after that, nothing else matters to a move
        _show_play(table, seat, loose, obs)
    for step in range(min((CARDS - table.dealt) // 2, _STOCK_STEPS)):
        obs[STOCK + step] = 1
    least = points(loose)
    if table.player != seat:
        pass
    elif table.phase == DISCARD or table.phase == KNOCKING:
        cards, least = best_discards(hand)
        _mark(cards, obs, BEST)
    elif table.phase == LAYING_OFF:
        cards = best_lay_offs(hand, table.melds[rival], table.laid_off, table.strict)
        _mark(cards, obs, BEST)
        least, obs[BEST + PASS] = deadwood(hand ^ cards), cards == 0
    elif table.phase >= MELDING:
        for meld in range(len(MELDS) if hand != loose else 0):
            fits = MELDS[meld] & hand == MELDS[meld]
            obs[BEST + MELD + meld] = fits and deadwood(hand ^ MELDS[meld]) == least
        obs[BEST + PASS] = hand == loose
    else:
        _show_upcard(hand, table.upcard, least, table.limit, obs)
    _show_deadwood(least, obs, DEADWOOD)


def _show_play(table: Table, seat: int, loose: int, obs: np.ndarray) -> None:
    hand, known = table.hand[seat], table.known[1 - seat]
    upcard: Any = 0 if table.upcard == NONE else 1 << np.int64(table.upcard)
    unseen = WHOLE_DECK & ~(hand | known | upcard | table.buried)
    _mark(upcard, obs, UPCARD)
    _mark(table.buried, obs, BURIED)
    _mark(table.known[seat], obs, SHOWN)
    _mark(known, obs, KNOWN)
    _mark(table.thrown[1 - seat], obs, THROWN)
    _mark(table.declined[1 - seat], obs, DECLINED)
    _mark(hand & completing(known), obs, WANTED)
    _mark(hand & ~completing_sets(unseen | known), obs, IN_NO_SET)
    _mark(hand & ~completing_runs(unseen | known), obs, IN_NO_RUN)
    outs, cards = completing(loose) & unseen, loose
    while cards:
        own = count_cells(outs & ~completing(loose ^ cards & -cards))
        obs[ONE_OUT + lowest_cell(cards)], obs[TWO_OUTS + lowest_cell(cards)] = own > 0, own > 1
        cards &= cards - 1


def _show_upcard(hand: int, upcard: int, least: int, limit: int, obs: np.ndarray) -> None:
    card: Any = 1 << np.int64(upcard)
    after = deadwood_after_discard(hand | card)
    _show_deadwood(after, obs, WITH_UPCARD)
    for step in range(min((least - after + 1) // 2, _MOST_GAIN)):
        obs[GAIN + step] = 1
    obs[BEST + DRAW_UPCARD] = after < least and not unmatched(hand | card) & card
    obs[MAY_KNOCK] = after <= limit


def _show_deadwood(amount: int, obs: np.ndarray, start: int) -> None:
    """A flag for each step that it stays below, since most hands are far from a knock."""
    for step in range(len(_STEPS)):
        obs[start + step] = amount < _STEPS[step]


def about_moves() -> dict[str, Any]:
    """For the spec. A card's inputs are its own flags, and those of the cards that meld with it."""
    own = MELDED, SHOWN, ONE_OUT, TWO_OUTS, WANTED, IN_NO_SET, IN_NO_RUN
    columns, actions = [part + CARD for part in own], np.arange(len(ACTIONS))
    for part in HAND, MELDED, BURIED, KNOWN, THROWN, DECLINED:
        columns += [*in_suit(part, (-2, -1, 1, 2)), *in_rank(part)]
    inputs = np.pad(np.stack(columns, 1), ((0, len(actions) - CARDS), (0, 0)), constant_values=-1)
    ranks = np.where(actions < CARDS, actions % RANKS, NONE)[:, None] >= np.arange(RANKS)
    kinds = actions.clip(max=MELD)[:, None] == np.arange(DRAW_UPCARD, MELD + 1)
    return {
        "move_features": np.hstack([ranks, kinds]),
        "move_inputs": np.column_stack([inputs, BEST + actions]),
    }


def _mark(cards: int, obs: np.ndarray, start: int) -> None:
    while cards:
        obs[start + lowest_cell(cards)] = 1
        cards &= cards - 1
