"""Leduc hold'em (Southey et al. 2005) for 2 to 10 seats, numbered as in OpenSpiel."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from arena.core.spec import GameSpec
from arena.games.compiled.chance import Chance, deal_cards
from arena.games.compiled.game import CompiledGame
from arena.games.compiled.rules import OVER, Table

ACTIONS = ("fold", "call", "raise")
FOLD, CALL, RAISE = range(3)
MAX_SEATS = 10
ANTE = 1
RAISE_SIZES = np.array([2, 4])  # by round
MAX_RAISES = 2  # in a round
MAX_STAKE = ANTE + MAX_RAISES * int(RAISE_SIZES.sum())

TABLE = np.dtype(
    [
        ("seats", np.int8),
        ("player", np.int8),
        ("round", np.int8),
        ("raises", np.int8),
        ("price", np.int8),  # the stake that keeps a seat in the hand
        ("live", np.int8),  # seats that have not folded
        ("waiting", np.int8),  # live seats that have yet to act on this price
        ("card", np.int8, MAX_SEATS + 1),  # the seats', then the board's; rank = card // 2
        ("stake", np.int8, MAX_SEATS),
        ("folded", np.int8, MAX_SEATS),
        ("moves", np.int8, 2),  # by round
        ("history", np.int64, 2),  # by round: the action numbers, two bits each, lowest first
    ],
    align=True,
)


def deck_size(seats: int) -> int:
    return 2 * (seats + 1)


def round_length(seats: int) -> int:
    return 3 * seats - 2


def deal(table: Table, chance: Chance) -> None:
    deal_cards(chance, deck_size(table.seats), table.card[: table.seats + 1])
    for seat in range(table.seats):
        table.stake[seat] = ANTE
    table.price = ANTE
    table.live = table.waiting = table.seats


def legal(table: Table, mask: np.ndarray) -> None:
    mask[FOLD] = table.stake[table.player] < table.price
    mask[CALL] = True
    mask[RAISE] = table.raises < MAX_RAISES


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    seat, folds, raises = table.player, action == FOLD, action == RAISE
    table.history[table.round] |= action << 2 * table.moves[table.round]
    table.moves[table.round] += 1
    # Arithmetic in place of `if`: the processor cannot predict a player's choice.
    table.raises += raises
    table.price += raises * RAISE_SIZES[table.round]
    table.waiting += raises * (table.live - table.waiting) - 1
    table.stake[seat] += (not folds) * (table.price - table.stake[seat])
    table.folded[seat] = folds
    table.live -= folds

    if table.waiting > 0:
        table.player = first_live(table, seat + 1)
    elif table.round == 0 and table.live > 1:
        table.round, table.raises, table.waiting = 1, 0, table.live
        table.player = first_live(table, 0)
    else:
        show_down(table, rewards)


def first_live(table: Table, seat: int) -> int:
    """`seat` or the next one round the table that has not folded."""
    while True:
        seat *= seat < table.seats
        if not table.folded[seat]:
            return seat
        seat += 1


def strength(table: Table, seat: int) -> int:
    """A pair with the board beats any single card. A folded hand has 0."""
    rank = table.card[seat] // 2
    paired = rank == table.card[table.seats] // 2
    return (1 + rank + paired * (MAX_SEATS + 1)) * (not table.folded[seat])


def show_down(table: Table, rewards: np.ndarray) -> None:
    pot = best = winners = 0
    for seat in range(table.seats):
        pot += table.stake[seat]
        best = max(best, strength(table, seat))
    for seat in range(table.seats):
        winners += strength(table, seat) == best
    for seat in range(table.seats):
        rewards[seat] = (strength(table, seat) == best) * pot / winners - table.stake[seat]
    table.player = OVER


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    deck = deck_size(table.seats)
    obs[seat] = 1
    obs[table.seats + table.card[seat]] = 1
    obs[table.seats + deck + table.card[table.seats]] = table.round
    start, bits = table.seats + 2 * deck, 2 * round_length(table.seats)
    first, second = table.history[0], table.history[1]
    for bit in range(bits):
        obs[start + bit] = first >> bit & 1
        obs[start + bits + bit] = second >> bit & 1


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """Raise with a pair, or with the top rank before the board. Fold the lower ranks to a bet."""
    seats, deck = blank.seats, deck_size(blank.seats)
    rank = obs[seats : seats + deck].argmax() // 2
    board = obs[seats + deck : seats + 2 * deck]
    if board.any():
        strong, playable = rank == board.argmax() // 2, rank == seats
    else:
        strong, playable = rank == seats, 2 * rank >= seats
    if strong and legal[RAISE]:
        weights[RAISE] = 1
    else:
        weights[CALL if strong or playable or not legal[FOLD] else FOLD] = 1


def view(table: Table, seat: int) -> dict[str, Any]:
    seats = int(table.seats)
    ranks = "3456789TJQK"[-seats - 1 :]
    cards = [ranks[card // 2] + "hs"[card % 2] for card in table.card[: seats + 1]]
    return {
        "seat": seat,
        "card": cards[seat],
        "board": cards[seats] if table.round else None,
        "stakes": table.stake[:seats].tolist(),
        "folded": table.folded[:seats].astype(bool).tolist(),
        "history": [
            [ACTIONS[table.history[round_] >> 2 * move & 3] for move in range(table.moves[round_])]
            for round_ in range(table.round + 1)
        ],
    }


def leduc(
    players: Annotated[int, Field(ge=2, le=MAX_SEATS, description="Seats, from 2 to 10.")] = 2,
) -> CompiledGame:
    """Leduc hold'em: one card each, one on the board, and two rounds of limit betting."""
    spec = GameSpec(
        name=f"leduc(players={players})",
        seats=players,
        actions=ACTIONS,
        obs_shape=(players + 2 * deck_size(players) + 4 * round_length(players),),
        payoff_range=(-MAX_STAKE, MAX_STAKE * (players - 1)),
        payoff_unit="chips",
        tables=4096,
        tuned={
            "nfsp": {"games": 50_000_000, "train.threads": 1},
            "dqn": {"games": 1_000_000, "train.threads": 1},
        },
    )
    return CompiledGame(
        spec,
        TABLE,
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        start={"seats": players},
        bots={"rule": rule},
        view=view,
    )
