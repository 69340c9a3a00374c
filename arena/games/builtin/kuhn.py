"""Kuhn poker (Kuhn 1950) for 2 to 10 seats, numbered as in OpenSpiel."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.engines.compiled.chance import Chance, deal_cards
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets

ACTIONS = ("pass", "bet")
PASS, BET = range(2)
MAX_SEATS = 10


def layout(seats: int) -> np.dtype:
    return np.dtype(
        [
            ("player", np.int8),
            ("moves", np.int8),
            ("waiting", np.int8),  # seats that have yet to act before the showdown
            ("bets", np.int8),
            ("card", np.int8, seats),
            ("bet", np.int8, seats),  # chips beyond the ante
            ("history", np.int8, 2 * seats - 1),
        ]
    )


def seats_at(table: Table) -> int:
    return len(table.card)


def deal(table: Table, chance: Chance) -> None:
    deal_cards(chance, seats_at(table) + 1, table.card, 0)
    table.waiting = seats_at(table)


def resample(table: Table, seat: int, chance: Chance) -> None:
    deal_cards(chance, seats_at(table) + 1, table.card, 1 << seat)


def retrace(table: Table, start: Table, moves: np.ndarray) -> int:
    start.card[:], start.waiting = table.card, seats_at(table)
    for at in range(table.moves):
        moves[at] = table.history[at]
    return table.moves


def legal(table: Table, mask: np.ndarray) -> None:
    mask[PASS] = mask[BET] = True


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    table.history[table.moves] = action
    table.moves += 1
    if action == BET and table.bets == 0:
        table.waiting = seats_at(table)
    table.bet[table.player] = action
    table.bets += action
    table.waiting -= 1
    if table.waiting > 0:
        table.player = (table.player + 1) % seats_at(table)
    else:
        show_down(table, rewards)


def show_down(table: Table, rewards: np.ndarray) -> None:
    winner, best = 0, -1
    for seat in range(seats_at(table)):
        rewards[seat] = -1 - table.bet[seat]
        if (table.bet[seat] or table.bets == 0) and table.card[seat] > best:
            winner, best = seat, table.card[seat]
    rewards[winner] += seats_at(table) + table.bets
    table.player = OVER


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    obs[seat] = 1
    obs[seats_at(table) + table.card[seat]] = 1
    history = 2 * seats_at(table) + 1
    for move in range(table.moves):
        obs[history + 2 * move + table.history[move]] = 1


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """Bet the best card, call with the best two, and never bluff."""
    best = 2 * seats_at(blank)  # where the best card is marked; the history follows
    facing_bet = obs[best + 1 + BET :: 2].any()
    weights[BET if obs[best] or (facing_bet and obs[best - 1]) else PASS] = 1


def ranks_for(seats: int) -> str:
    return "3456789TJQK"[-seats - 1 :]


def view(table: Table, seat: int) -> dict[str, Any]:
    ranks = ranks_for(seats_at(table))
    seen = {
        "seat": seat,
        "card": ranks[table.card[seat]],
        "pot": seats_at(table) + int(table.bets),
        "history": [ACTIONS[action] for action in table.history[: table.moves]],
    }
    if table.player == OVER and table.bets != 1:
        cards = zip(table.card, table.bet, strict=True)
        seen["shown"] = [ranks[card] if bet or not table.bets else None for card, bet in cards]
    return seen


def kuhn(
    players: Annotated[int, Field(ge=2, le=MAX_SEATS, description="Seats, from 2 to 10.")] = 2,
) -> CompiledGame:
    """Kuhn poker: one card each, and one round with a single bet."""
    spec = GameSpec(
        name=f"kuhn(players={players})",
        seats=players,
        actions=ACTIONS,
        obs_shape=(6 * players - 1,),
        payoff_range=(-2, 2 * (players - 1)),
        payoff_unit="chips",
        open_moves=True,
        **presets.kuhn(players),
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
        hooks=GameHooks(ui="arena.play.ui.small_poker:KuhnUI"),
    )
