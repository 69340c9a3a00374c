"""A new board game, and an agent that learns to beat rollout search in it.

The game is four in a row on a board of 6 by 6, where a stone may go on any empty cell.
The argument is the time to train for, by default 2m.
"""

import sys

import numpy as np

import arena

SIDE, ROW = 6, 4
CELLS = SIDE * SIDE
TABLE = np.dtype([("player", np.int8), ("moves", np.int8), ("stone", np.int8, (SIDE, SIDE))])


def deal(table, chance):
    pass  # the board starts empty. A stone is 1 for seat 0, and 2 for seat 1.


def legal(table, mask):
    for cell in range(CELLS):
        mask[cell] = table.stone[cell // SIDE, cell % SIDE] == 0


def stones_from(table, row, column, down, right):
    count, row, column = 0, row + down, column + right
    while 0 <= row < SIDE and 0 <= column < SIDE and table.stone[row, column] == table.player + 1:
        count, row, column = count + 1, row + down, column + right
    return count


def act(table, action, chance, rewards):
    seat, row, column = table.player, action // SIDE, action % SIDE
    table.stone[row, column] = seat + 1
    table.moves += 1
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
        ahead = stones_from(table, row, column, down, right)
        if ahead + 1 + stones_from(table, row, column, -down, -right) >= ROW:
            rewards[seat], rewards[1 - seat] = 1, -1
    table.player = arena.OVER if rewards[seat] or table.moves == CELLS else 1 - seat


def observe(table, seat, obs):
    for row in range(SIDE):
        for column in range(SIDE):
            obs[row, column, 0] = table.stone[row, column] == seat + 1
            obs[row, column, 1] = table.stone[row, column] == 2 - seat


# Turn and flip an array of the observation's cell numbers, and the actions along with it.
cells = np.arange(2 * CELLS).reshape(SIDE, SIDE, 2)
images = [np.rot90(board, turns) for board in (cells, cells[::-1]) for turns in range(4)]

spec = arena.GameSpec(
    name="four-in-a-row",
    seats=2,
    actions=[f"{column}{row + 1}" for row in range(SIDE) for column in "abcdef"],
    obs_shape=cells.shape,
    seats_alike=True,
    payoff_range=(-1, 1),
    open_moves=True,
    perfect_information=True,
    symmetries=[(image, image[:, :, 0] // 2) for image in images[1:]],
)
game = arena.CompiledGame(
    spec, TABLE, deal=deal, act=act, observe=observe, legal=legal, has_tree=False
)
arena.register("game", "four-in-a-row", game)

if __name__ == "__main__":
    arena.check_game("four-in-a-row")
    run = arena.train("four-in-a-row", time=sys.argv[1] if len(sys.argv) > 1 else "2m")
    match = arena.evaluate("four-in-a-row", [run.policy, "mcts(simulations=1000)"], games=200)
    earned = next(row.mean for row in match.standings if row.name == run.policy.name)
    print(f"The agent earns {earned:+.2f} a game against 1,000 rollouts a move.")
