"""An agent's strategy for all hands at once, and the ranges that its moves leave."""

from collections.abc import Iterable, Iterator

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


def strategies(
    game: Holdem, agent: Policy, tables: np.ndarray, boards: Iterable[tuple[int, ...]]
) -> Iterator[np.ndarray]:
    """For each board in place of the tables' own: [tables, actions, combos]."""
    if isinstance(agent, Blueprint) and is_bucketed(agent):
        by_bucket = agent.by_bucket(*game.show(tables)).swapaxes(1, 2).astype(np.float32, "C")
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


def action_of(game: Holdem, table: np.ndarray, amount: int) -> int:
    """From what a log notes. A raise that is off the menu counts on from the last action."""
    if amount <= 0:
        return FOLD if amount == FOLDED else CALL
    raises = np.flatnonzero(game.show(table)[1][0, FIRST_RAISE:]) + FIRST_RAISE
    # An amount that puts every rival all-in is as good as the menu's last entry.
    after = game.after(table.repeat(len(raises)), raises)
    reach = (after["bet"] + after["stack"])[0, : game.spec.seats]
    rivals = (table["live"][0] & ~(1 << table["player"][0])) >> np.arange(len(reach)) & 1
    fitting = np.minimum(after["price"], (reach * rivals).max()) == min(
        amount, (reach * rivals).max()
    )
    return int(raises[fitting][0]) if fitting.any() else len(game.spec.actions) + amount


def chance_of(strategy: np.ndarray, action: int) -> np.ndarray:
    """By combination, from [actions, combos]. A raise that is off the menu counts as any raise."""
    return strategy[action] if action < len(strategy) else strategy[FIRST_RAISE:].sum(axis=0)
