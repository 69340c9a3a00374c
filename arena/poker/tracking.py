"""An agent's strategy for all hands at once, and the ranges that its moves leave."""

from collections.abc import Iterable, Iterator
from typing import cast

import numpy as np

from arena.agents.policies.blueprint import Blueprint
from arena.core.policy import Policy, ask
from arena.games.builtin.holdem.game import Holdem
from arena.games.builtin.holdem.table import CALL, FIRST_RAISE, FOLD, FOLDED
from arena.poker.abstraction import HoldemAbstraction
from arena.poker.buckets import buckets_on
from arena.poker.ranges import COMBOS, without


def is_bucketed(agent: Policy) -> bool:
    """Such an agent is asked once for all boards, which is far quicker."""
    return isinstance(agent, Blueprint) and isinstance(agent.abstraction, HoldemAbstraction)


def trained_stacks(agent: Policy, game: Holdem) -> tuple[float, float]:
    """The least and the most, in big blinds. The `game` is the agent's own."""
    drawn = cast(Blueprint, agent).abstraction.options.stacks if is_bucketed(agent) else None
    return drawn or (game.effective_stack, game.effective_stack)


def effective_stack(table: np.ndarray, seat: int) -> int:
    """What the seat can bet in this round in all, and have matched."""
    reach = (table["bet"] + table["stack"])[0].tolist()
    rivals = (each for at, each in enumerate(reach) if at != seat and table["live"][0] >> at & 1)
    return min(reach[seat], max(rivals))


def strategies(
    game: Holdem, agent: Policy, tables: np.ndarray, boards: Iterable[tuple[int, ...]]
) -> Iterator[np.ndarray]:
    """For each board in place of the tables' own: [tables, actions, combos]."""
    if is_bucketed(agent):
        by_bucket = cast(Blueprint, agent).by_bucket(*game.show(tables))
        by_bucket = by_bucket.swapaxes(1, 2).astype(np.float32, "C")
        yield from (by_bucket.take(buckets_on(board), axis=2) for board in boards)
        return
    for board in boards:
        combos = np.flatnonzero(without(np.ones(len(COMBOS)), board))
        chances = np.zeros((len(tables), len(game.spec.actions), len(COMBOS)), np.float32)
        for at in range(len(tables)):
            copies = tables[at : at + 1].repeat(len(combos))
            copies["deck"][:, : len(board)] = board
            copies["deck"][:, 5 : 5 + 2 * game.spec.seats] = np.tile(
                COMBOS[combos], game.spec.seats
            )
            chances[at][:, combos] = ask(agent, *game.show(copies)).T
        yield chances


def first_table(game: Holdem) -> np.ndarray:
    """An array of one table, at which the blinds are posted."""
    return game.model().start(1)


def menu_of(game: Holdem, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The legal actions at an array of one table, and the bet that stands after each."""
    actions = np.flatnonzero(game.show(table, observe=False)[1][0])
    return actions, game.after(table.repeat(len(actions)), actions)["price"]


def action_of(game: Holdem, table: np.ndarray, amount: int) -> int:
    """From what a log notes. A raise that is off the menu counts on from the last action."""
    if amount <= 0:
        return FOLD if amount == FOLDED else CALL
    actions, prices = menu_of(game, table)
    most = effective_stack(table, table["player"][0])  # any amount from there up is all-in
    fitting = (actions >= FIRST_RAISE) & (np.minimum(prices, most) == min(amount, most))
    return int(actions[fitting][0]) if fitting.any() else len(game.spec.actions) + amount


def chance_of(strategy: np.ndarray, action: int) -> np.ndarray:
    """By combination, from [actions, combos]. A raise that is off the menu counts as any raise."""
    return strategy[action] if action < len(strategy) else strategy[FIRST_RAISE:].sum(axis=0)
