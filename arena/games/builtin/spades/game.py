"""The rules of one hand. Seats 0 and 2 are partners, and each is paid its side's score."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, StrictBool

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.builtin.spades.bot import rule
from arena.games.builtin.spades.observation import WIDTH, about_moves, observe
from arena.games.builtin.tricks import play as tricks
from arena.games.builtin.tricks.play import CARDS, DECK, RANKS, SEATS, SPADES, SUIT_BITS
from arena.games.builtin.tricks.redealing import redeal
from arena.games.engines.compiled import cards
from arena.games.engines.compiled.chance import Chance
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets

ACTIONS = (*DECK, "nil", *(f"bid {bid}" for bid in range(1, RANKS + 1)))
_ACTION_OF = np.arange(CARDS)
PENALISED_BAGS = 10
TABLE = np.dtype(
    [
        *tricks.FIELDS,
        *((option, np.int16) for option in ("nil", "bag", "bag_penalty", "breaking")),
        ("bids", np.int8),  # that have been made
        ("bid", np.int8, SEATS),
        ("broken", np.int8),
    ],
    align=True,
)


def deal(table: Table, chance: Chance) -> None:
    cards.deal(chance, table.hand, RANKS)


def _avoided(table: Table) -> int:
    return 0 if table.laid % SEATS or table.broken else SUIT_BITS[SPADES]


def legal(table: Table, mask: np.ndarray) -> None:
    if table.bids < SEATS:  # a side bids 13 tricks at most
        for bid in range(RANKS + 1 - table.bid[(table.player + 2) % SEATS]):
            mask[CARDS + bid] = True
    else:
        tricks.mark_playable(table, _avoided(table), _ACTION_OF, mask)


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    if action >= CARDS:
        table.bid[table.player] = action - CARDS
        table.bids += 1
        table.player = table.bids % SEATS
        return
    tricks.play(table, action, SPADES, _avoided(table))
    table.broken |= table.breaking and action // RANKS == SPADES
    if table.laid == CARDS:
        for seat in range(SEATS):
            rewards[seat] = score(table, seat % 2)
        table.player = OVER


def bags(table: Table, side: int) -> int:
    """A side's tricks beyond its bids; or less than 0, if it falls short."""
    return table.won[side] + table.won[side + 2] - table.bid[side] - table.bid[side + 2]


def score(table: Table, side: int) -> int:
    """The tricks of a nil that failed count for the partner's bid."""
    over, points = int(bags(table, side)), 10 * int(table.bid[side] + table.bid[side + 2])
    points = -points if over < 0 else points + over * table.bag
    points -= table.bag_penalty * (over >= PENALISED_BAGS)
    for seat in (side, side + 2):
        if not table.bid[seat]:
            points += -table.nil if table.won[seat] else table.nil
    return points


def resample(table: Table, seat: int, chance: Chance) -> None:
    redeal(table, seat, table.lacks, chance)


def retrace(table: Table, start: Table, moves: np.ndarray) -> int:
    tricks.take_back_all(table, start)
    for seat in range(table.bids):
        moves[seat] = CARDS + table.bid[seat]
    for at in range(table.laid):
        moves[SEATS + at] = table.plays[at]
    return table.bids + table.laid


def view(table: Table, seat: int) -> dict[str, Any]:
    seen = tricks.view(table, seat)
    seen |= {"bids": table.bid[: table.bids].tolist(), "broken": bool(table.broken)}
    if table.player == OVER:
        seen["scores"] = [int(score(table, each % 2)) for each in range(SEATS)]
        seen["bags"] = [max(0, int(bags(table, each % 2))) for each in range(SEATS)]
    return seen


def spades(
    nil: Annotated[
        int, Field(ge=0, le=1000, description="Is won or lost by a bid of no tricks.")
    ] = 100,
    bag: Annotated[
        int, Field(ge=-100, le=100, description="Points for each trick beyond a side's bids.")
    ] = 1,
    bag_penalty: Annotated[
        int, Field(ge=0, le=1000, description="Is lost for ten such tricks.")
    ] = 100,
    breaking: Annotated[
        StrictBool, Field(description="Once a spade has been played, spades may be led.")
    ] = False,
) -> CompiledGame:
    """Spades: two pairs bid their tricks, and spades are trumps."""
    most = 10 * RANKS + 2 * nil + RANKS * abs(bag)
    spec = GameSpec(
        name=f"spades(bag={bag},bag_penalty={bag_penalty},breaking={breaking},nil={nil})",
        seats=SEATS,
        teams=(0, 1, 0, 1),
        actions=ACTIONS,
        obs_shape=(WIDTH,),
        observation="the hand, the trick, the unseen cards, known voids, the bids and tricks won",
        obs_shows_seat=False,
        seats_alike=True,
        payoff_range=(-most - bag_penalty, most),
        zero_sum=False,
        relative=True,
        open_moves=True,
        **about_moves(),
        **presets.spades(),
    )
    return CompiledGame(
        spec,
        TABLE,
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        resample=resample,
        retrace=retrace,
        start={"nil": nil, "bag": bag, "bag_penalty": bag_penalty, "breaking": breaking},
        bots={"rule": rule},
        view=view,
        has_tree=False,
        hooks=GameHooks(ui="arena.play.ui.tricks:SpadesUI"),
    )
