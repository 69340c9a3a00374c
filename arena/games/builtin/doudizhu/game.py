"""The rules: the landlord, in seat 0, leads against two peasants."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, StrictBool

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.builtin.doudizhu import observation
from arena.games.builtin.doudizhu.bot import rule
from arena.games.builtin.doudizhu.moves import (
    BOMB,
    CARDS,
    DECK,
    KIND,
    MOST_LEGAL,
    NAMES,
    PASS,
    RED,
    ROCKET,
    SIZE,
    count_of,
    list_moves,
    spelled,
)
from arena.games.builtin.doudizhu.observation import MOST_HELD, RECENT, SEATS, observe
from arena.games.engines.compiled.cards import shuffle
from arena.games.engines.compiled.chance import Chance
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets

LAYOUT, TEAMS = "doudizhu", (0, 1, 1)
HELD = (MOST_HELD, 17, 17)
_MOST_BOMBS = 14

TABLE = np.dtype(
    [
        ("hand", np.int64, SEATS),
        ("played", np.int64, SEATS),
        ("recent", np.int16, RECENT),  # the latest move first, and passes before the game's start
        ("player", np.int8),
        ("left", np.int8, SEATS),
        ("bombs_double", np.int8),
        ("doublings", np.int8),
        ("moves", np.uint8),
        ("deck", np.int8, sum(HELD)),
    ],
    align=True,
)


def deal(table: Table, chance: Chance) -> None:
    for card in range(len(table.deck)):
        table.deck[card] = RED if card == len(table.deck) - 1 else card // 4
    shuffle(chance, table.deck, len(table.deck))
    for card in range(len(table.deck)):
        seat = card % SEATS if card < SEATS * HELD[1] else 0
        table.hand[seat] += 1 << 4 * np.int64(table.deck[card])
        table.left[seat] += 1


def resample(table: Table, seat: int, chance: Chance) -> None:
    unseen, count = DECK - table.hand[seat], 0
    for each in range(SEATS):
        unseen -= table.played[each]
    table.deck[:] = 0
    for rank in range(RED + 1):
        for _ in range(count_of(unseen, rank)):
            table.deck[count], count = rank, count + 1
    shuffle(chance, table.deck, count)
    for other in ((seat + 1) % SEATS, (seat + 2) % SEATS):
        table.hand[other] = 0
        for _ in range(table.left[other]):
            count -= 1
            table.hand[other] += 1 << 4 * np.int64(table.deck[count])


def retrace(table: Table, start: Table, moves: np.ndarray) -> int:
    """The table keeps nine moves. Seven are taken back, so that the move to beat stays known."""
    for seat in range(SEATS):
        start.hand[seat], start.played[seat] = table.hand[seat], table.played[seat]
        start.left[seat] = table.left[seat]
    start.player, start.doublings, count = table.player, table.doublings, 0
    while count < RECENT - 2 and start.played[0]:
        action, seat = table.recent[count], (start.player + 2) % SEATS
        start.hand[seat] += CARDS[action]
        start.played[seat] -= CARDS[action]
        start.left[seat] += SIZE[action]
        start.doublings -= table.bombs_double * (BOMB <= KIND[action] <= ROCKET)
        start.player, count = seat, count + 1
    for age in range(RECENT):
        if age < count:
            moves[count - 1 - age] = table.recent[age]
        else:
            start.recent[age - count] = table.recent[age]
    start.moves = table.moves - min(count, table.moves)
    return count


def legal(table: Table, ids: np.ndarray) -> int:
    rival = table.recent[1] if table.recent[0] == PASS else table.recent[0]
    return list_moves(table.hand[table.player], rival, ids)


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    seat = table.player
    table.hand[seat] -= CARDS[action]
    table.played[seat] += CARDS[action]
    table.left[seat] -= SIZE[action]
    table.doublings += table.bombs_double * (BOMB <= KIND[action] <= ROCKET)
    for age in range(RECENT - 1, 0, -1):
        table.recent[age] = table.recent[age - 1]
    table.recent[0] = action
    table.moves += 1
    table.player = (seat + 1) % SEATS
    if not table.left[seat]:
        for each in range(SEATS):
            rewards[each] = (1 if TEAMS[each] == TEAMS[seat] else -1) * (1 << table.doublings)
        table.player = OVER


def view(table: Table, seat: int) -> dict[str, Any]:
    moves = int(table.moves)
    seen = {
        "seat": seat,
        "hand": spelled(table.hand[seat]),
        "cards_left": table.left.tolist(),
        "played": list(map(spelled, table.played)),
        "moves": moves,
        "recent": [NAMES[move] for move in table.recent[: min(moves, RECENT)][::-1]],
        "stake": 1 << int(table.doublings),
    }
    if table.player == OVER:
        seen["shown"] = list(map(spelled, table.hand))
    return seen


def doudizhu(
    bombs: Annotated[
        StrictBool, Field(description="Each bomb or rocket doubles the payoff.")
    ] = False,
) -> CompiledGame:
    """Dou Dizhu: the landlord against two peasants. The first to play all cards wins for a side."""
    most = 2**_MOST_BOMBS if bombs else 1
    spec = GameSpec(
        name=f"doudizhu(bombs={bombs})",
        seats=SEATS,
        teams=TEAMS,
        actions=NAMES,
        most_legal=MOST_LEGAL,
        move_features=observation.move_features(),
        move_inputs=observation.move_inputs(),
        obs_shape=(observation.WIDTH,),
        observation="the hand, all cards played, and the last nine moves",
        payoff_range=(-most, most),
        payoff_unit="stakes",
        zero_sum=False,
        competitive=True,
        open_moves=True,
        **presets.doudizhu(bombs),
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
        start={"recent": PASS, "bombs_double": bombs},
        bots={"rule": rule},
        view=view,
        has_tree=False,
        hooks=GameHooks(ui="arena.play.ui.doudizhu:DouDizhuUI"),
    )
