"""Liar's dice for two seats, with the rules, actions and observation of OpenSpiel's."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.engines.compiled.chance import Chance, draw
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets

SEATS = 2


def layout(dice: int, sides: int) -> np.dtype:
    return np.dtype(
        [
            ("player", np.int8),
            ("sides", np.int16),
            ("next_bid", np.int16),  # the lowest that is still open
            ("face", np.int8, (SEATS, dice)),  # from 0, in rising order
            ("bid", np.int8, SEATS * dice * sides),  # by action: whether it was made
        ]
    )


def action_names(dice: int, sides: int) -> tuple[str, ...]:
    counts, faces = range(1, SEATS * dice + 1), range(1, sides + 1)
    return (*(f"{count}-{face}" for count in counts for face in faces), "liar")


def deal(table: Table, chance: Chance) -> None:
    for seat in range(SEATS):
        roll(table, seat, chance)


def resample(table: Table, seat: int, chance: Chance) -> None:
    roll(table, 1 - seat, chance)


def retrace(table: Table, start: Table, moves: np.ndarray) -> int:
    start.face[:], count = table.face, 0
    for bid in range(table.next_bid):
        moves[count], count = bid, count + table.bid[bid]
    return count


def roll(table: Table, seat: int, chance: Chance) -> None:
    faces = table.face[seat]
    for die in range(len(faces)):
        face, place = draw(chance, table.sides), die
        while place and faces[place - 1] > face:
            faces[place], place = faces[place - 1], place - 1
        faces[place] = face


def legal(table: Table, mask: np.ndarray) -> None:
    mask[table.next_bid :] = True
    mask[-1] = table.next_bid > 0


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    if action < len(table.bid):
        table.bid[action], table.next_bid, table.player = 1, action + 1, 1 - table.player
        return
    more_than, named = divmod(table.next_bid - 1, table.sides)
    count = 0
    for face in table.face.flat:
        count += (face == named) | (face == table.sides - 1)
    rewards[table.player] = -1 if count > more_than else 1
    rewards[1 - table.player] = -rewards[table.player]
    table.player = OVER


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    obs[seat] = 1
    dice = table.face.shape[1]
    for die in range(dice):
        obs[SEATS + die * table.sides + table.face[seat, die]] = 1
    for action in range(table.next_bid):
        obs[SEATS + dice * table.sides + action] = table.bid[action]


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """The bid or the challenge that is most likely right, were the other's dice random."""
    dice, sides, last = blank.face.shape[1], blank.sides, int(legal.argmax()) - 1
    best, choice = 0.0, 0
    for action in range(max(last, 0), len(blank.bid)):
        more_than, named = divmod(action, sides)
        for die in range(dice):
            shown = obs[SEATS + die * sides : SEATS + (die + 1) * sides]
            more_than -= shown[named] or shown[-1]
        true = _more_than(more_than, dice, (1 if named == sides - 1 else 2) / sides)
        if action == last:
            best, choice = 1 - true, len(blank.bid)
        elif true >= best:
            best, choice = true, action
    weights[choice] = 1


def _more_than(count: int, dice: int, chance: float) -> float:
    """The binomial's upper tail."""
    tail, ways = 0.0, 1.0
    for hits in range(dice + 1):
        tail += (hits > count) * ways * chance**hits * (1 - chance) ** (dice - hits)
        ways *= (dice - hits) / (hits + 1)
    return 1.0 if count < 0 else tail


def view(table: Table, seat: int) -> dict[str, Any]:
    names = action_names(table.face.shape[1], int(table.sides))
    return {
        "seat": seat,
        "dice": (table.face[seat] + 1).tolist(),
        "bids": [names[action] for action in np.flatnonzero(table.bid)],
        **({"shown": (table.face + 1).tolist()} if table.player == OVER else {}),
    }


def liars_dice(
    dice: Annotated[int, Field(ge=1, le=6, description="For each seat, from 1 to 6.")] = 1,
    sides: Annotated[int, Field(ge=2, le=20, description="Of a die. The highest is wild.")] = 6,
) -> CompiledGame:
    """Liar's dice: two seats bid on the faces of all dice, until one calls the other a liar."""
    actions = action_names(dice, sides)
    spec = GameSpec(
        name=f"liars-dice(dice={dice},sides={sides})",
        seats=SEATS,
        actions=actions,
        obs_shape=(SEATS + dice * sides + len(actions),),
        payoff_range=(-1, 1),
        open_moves=True,
        **presets.liars_dice(dice),
    )
    return CompiledGame(
        spec,
        layout(dice, sides),
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        resample=resample,
        retrace=retrace,
        start={"sides": sides},
        bots={"rule": rule},
        view=view,
        hooks=GameHooks(ui="arena.play.ui.liars_dice:LiarsDiceUI"),
    )
