"""Leduc hold'em (Southey et al. 2005) for 2 to 10 seats, numbered as in OpenSpiel."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.builtin.kuhn import ranks_for
from arena.games.engines.compiled.chance import Chance, deal_cards
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets

ACTIONS = ("fold", "call", "raise")
FOLD, CALL, RAISE = range(3)
MAX_SEATS = 10
ANTE = 1
RAISE_SIZES = np.array([2, 4])  # by round
MAX_RAISES = 2  # in a round
MAX_STAKE = ANTE + MAX_RAISES * int(RAISE_SIZES.sum())


def layout(seats: int) -> np.dtype:
    """Sizes in the layout are constants to the compiler, so it unrolls the loops over them."""
    return np.dtype(
        [
            ("player", np.int8),
            ("round", np.int8),
            ("raises", np.int8),
            ("price", np.int8),  # the stake that keeps a seat in the hand
            ("live", np.int8),  # seats that have not folded
            ("waiting", np.int8),  # live seats that have yet to act on this price
            ("card", np.int8, seats + 1),  # the seats', then the board's; rank = card // 2
            ("stake", np.int8, seats),
            ("folded", np.int8, seats),
            ("moves", np.int8, 2),  # by round
            ("history", np.int8, (2, round_length(seats), 2)),  # by round and move: call, raise
        ]
    )


def seats_at(table: Table) -> int:
    return len(table.stake)


def deck_size(seats: int) -> int:
    return 2 * (seats + 1)


def round_length(seats: int) -> int:
    return 3 * seats - 2


def deal(table: Table, chance: Chance) -> None:
    deal_cards(chance, deck_size(seats_at(table)), table.card, 0)
    ante(table)


def ante(table: Table) -> None:
    table.stake[:] = ANTE
    table.price = ANTE
    table.live = table.waiting = seats_at(table)


def resample(table: Table, seat: int, chance: Chance) -> None:
    seen = 1 << seat | table.round << seats_at(table)
    deal_cards(chance, deck_size(seats_at(table)), table.card, seen)


def retrace(table: Table, start: Table, moves: np.ndarray) -> int:
    start.card[:], count = table.card, 0
    ante(start)
    for round_ in range(2):
        for noted in table.history[round_, : table.moves[round_]]:
            moves[count], count = CALL * noted[0] + RAISE * noted[1], count + 1
    return count


def legal(table: Table, mask: np.ndarray) -> None:
    mask[FOLD] = table.stake[table.player] < table.price
    mask[CALL] = True
    mask[RAISE] = table.raises < MAX_RAISES


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    seat, folds, raises = table.player, action == FOLD, action == RAISE
    noted = table.history[table.round, table.moves[table.round]]
    noted[0], noted[1] = action == CALL, raises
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
        seat *= seat < seats_at(table)
        if not table.folded[seat]:
            return seat
        seat += 1


def strength(table: Table, seat: int) -> int:
    """A pair with the board beats any single card. A folded hand has 0."""
    rank = table.card[seat] // 2
    paired = rank == table.card[-1] // 2
    return (1 + rank + paired * (MAX_SEATS + 1)) * (not table.folded[seat])


def show_down(table: Table, rewards: np.ndarray) -> None:
    pot = best = winners = 0
    for seat in range(seats_at(table)):
        pot += table.stake[seat]
        best = max(best, strength(table, seat))
    for seat in range(seats_at(table)):
        winners += strength(table, seat) == best
    for seat in range(seats_at(table)):
        rewards[seat] = (strength(table, seat) == best) * pot / winners - table.stake[seat]
    table.player = OVER


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    seats, deck = seats_at(table), deck_size(seats_at(table))
    obs[seat] = 1
    obs[seats + table.card[seat]] = 1
    obs[seats + deck + table.card[-1]] = table.round
    for place, noted in enumerate(table.history.flat):
        obs[seats + 2 * deck + place] = noted


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """Raise with a pair, or with the top rank before the board. Fold the lower ranks to a bet."""
    seats, deck = seats_at(blank), deck_size(seats_at(blank))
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


def deck_for(seats: int) -> list[str]:
    return [rank + suit for rank in ranks_for(seats) for suit in "hs"]


def view(table: Table, seat: int) -> dict[str, Any]:
    seats = seats_at(table)
    deck = deck_for(seats)
    cards = [deck[card] for card in table.card]
    seen = {
        "seat": seat,
        "card": cards[seat],
        "board": cards[seats] if table.round else None,
        "stakes": table.stake.tolist(),
        "folded": table.folded.astype(bool).tolist(),
        "history": [
            [
                ACTIONS[action]
                for action in table.history[round_, : table.moves[round_]] @ (CALL, RAISE)
            ]
            for round_ in range(table.round + 1)
        ],
    }
    if table.player == OVER and table.live > 1:
        seen["shown"] = [None if table.folded[other] else cards[other] for other in range(seats)]
    return seen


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
        open_moves=True,
        **presets.leduc(players),
    )
    return CompiledGame(
        spec,
        layout(players),
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        resample=resample,
        retrace=retrace,
        bots={"rule": rule},
        view=view,
        hooks=GameHooks(ui="arena.play.ui.small_poker:LeducUI"),
    )
