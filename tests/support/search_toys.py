"""Small compiled games for search."""

import numpy as np

import arena

_LINES = np.array(
    [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]]
)
_CELLS = np.arange(18).reshape(2, 3, 3)
SYMMETRIES = [
    (image, image[0])
    for board in (_CELLS, _CELLS[:, ::-1])
    for image in (np.rot90(board, turns, (1, 2)) for turns in range(4))
][1:]


def _nothing(table, chance):
    pass


def _noughts_legal(table, mask):
    for cell in range(9):
        mask[cell] = table.cell[cell] == 0


def _noughts_act(table, action, chance, rewards):
    seat = table.player
    table.cell[action], table.player = seat + 1, 1 - seat
    for a, b, c in _LINES:
        if table.cell[a] == table.cell[b] == table.cell[c] == seat + 1:
            rewards[seat], rewards[1 - seat], table.player = 1, -1, arena.OVER
    if table.cell.all():
        table.player = arena.OVER


def _noughts_observe(table, seat, obs):
    for cell in range(9):
        if table.cell[cell]:
            obs[(table.cell[cell] - 1) ^ seat, cell // 3, cell % 3] = 1


def tic_tac_toe(symmetries=SYMMETRIES):
    spec = arena.GameSpec(
        name="tic-tac-toe",
        seats=2,
        actions=9,
        obs_shape=(2, 3, 3),
        seats_alike=True,
        payoff_range=(-1, 1),
        perfect_information=True,
        symmetries=symmetries,
    )
    table = np.dtype([("player", np.int8), ("cell", np.int8, 9)])
    rules = {"act": _noughts_act, "observe": _noughts_observe, "legal": _noughts_legal}
    return arena.CompiledGame(spec, table, deal=_nothing, **rules)


COINS = np.array([3, -4, 1, 5, -2, 2, -6, 4, 1]) + 2.0 ** -np.arange(1, 10)


def _coins_legal(table, mask):
    mask[0], mask[1] = True, table.taken + 1 < len(COINS)


def _coins_act(table, action, chance, rewards):
    for _ in range(action + 1):
        rewards[table.player] += COINS[table.taken]
        table.taken += 1
    again = COINS[table.taken - 1] < 0
    table.player = (table.player + (not again)) % 3 if table.taken < len(COINS) else arena.OVER


def _coins_observe(table, seat, obs):
    obs[table.taken], obs[10 + seat] = 1, 1


def coins():
    """Three seats take a coin or two, and are paid at once. After a loss, one moves again."""
    spec = arena.GameSpec(
        name="coins",
        seats=3,
        actions=("one", "two"),
        obs_shape=(13,),
        payoff_range=(-12, 17),
        zero_sum=False,
        perfect_information=True,
    )
    table = np.dtype([("player", np.int8), ("taken", np.int8)])
    rules = {"act": _coins_act, "observe": _coins_observe, "legal": _coins_legal}
    return arena.CompiledGame(spec, table, deal=_nothing, **rules)


def _card_deal(table, chance):
    table.card[0], table.card[1] = arena.draw(chance, 3), arena.draw(chance, 3)


def _card_resample(table, seat, chance):
    table.card[1] = arena.draw(chance, 3)


def _card_legal(table, mask):
    mask[0], mask[1] = True, True
    mask[2] = table.guessing


def _card_act(table, action, chance, rewards):
    if not table.guessing and action == 1:
        table.guessing = 1
        return
    rewards[0] = (action == table.card[1]) if table.guessing else 0.5
    table.player = arena.OVER


def _card_observe(table, seat, obs):
    obs[0], obs[1], obs[2] = table.card[0], table.card[1] * table.leaks, table.guessing


def high_card(leaks=False, resamples=True, **spec):
    """Take 0.5; or guess a hidden card of three, for 1. Only a cheat gains by guessing."""
    spec = arena.GameSpec(
        name="high-card",
        seats=1,
        actions=3,
        obs_shape=(3,),
        payoff_range=(0, 1),
        zero_sum=False,
        **spec,
    )
    fields = [("player", np.int8), ("guessing", np.int8), ("leaks", np.int8), ("card", np.int8, 2)]
    return arena.CompiledGame(
        spec,
        np.dtype(fields),
        deal=_card_deal,
        act=_card_act,
        observe=_card_observe,
        legal=_card_legal,
        resample=_card_resample if resamples else None,
        start={"leaks": leaks},
    )
