"""A new game in one file: dudo, or liar's dice, for two with one die each. The top face is wild.

python examples/new_game.py [GAMES]
arena train 'dudo(faces=4)' --plugin examples/new_game.py
"""

import sys

import numpy as np

import arena

TABLE = np.dtype(
    [
        ("player", np.int8),  # every table has this field: the seat to act
        ("faces", np.int8),
        ("die", np.int8, 2),
        ("lowest", np.int8),  # the lowest bid that is still open
        ("made", np.int8, 12),  # by bid
    ]
)


def deal(table, chance):
    for seat in range(2):
        table.die[seat] = arena.draw(chance, table.faces)


def legal(table, mask):
    """Bid `b` claims `b // faces + 1` dice of face `b % faces`. The last action calls a bluff."""
    mask[table.lowest : -1] = True
    mask[-1] = table.lowest > 0


def act(table, action, chance, rewards):
    if action < 2 * table.faces:
        table.made[action] = 1
        table.lowest = action + 1
        table.player = 1 - table.player
        return
    beyond_one, face = divmod(table.lowest - 1, table.faces)
    found = 0
    for die in table.die:
        found += die == face or die == table.faces - 1
    rewards[table.player] = -1 if found > beyond_one else 1
    rewards[1 - table.player] = -rewards[table.player]
    table.player = arena.OVER


def observe(table, seat, obs):
    obs[seat] = 1
    obs[2 + table.die[seat]] = 1
    obs[2 + table.faces :] = table.made[: 2 * table.faces]


def dudo(faces: int = 6):
    """Liar's dice: bid higher, or call the last bid a lie."""
    if not 2 <= faces <= 6:
        raise arena.ArenaError(f"faces must be from 2 to 6, not {faces}.")
    bids = [f"{count}x{face + 1}" for count in (1, 2) for face in range(faces)]
    spec = arena.GameSpec(
        name="dudo",
        seats=2,
        actions=(*bids, "liar"),
        obs_shape=(2 + 3 * faces,),
        payoff_range=(-1, 1),
    )
    return arena.CompiledGame(
        spec, TABLE, deal=deal, act=act, observe=observe, legal=legal, start={"faces": faces}
    )


arena.register("game", "dudo", dudo)

if __name__ == "__main__":
    arena.check_game("dudo")
    run = arena.train("dudo", games=int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000)
    for entrant in ("random", run.path):
        judged = arena.exploit("dudo", entrant)
        print(f"{entrant}: exploitability {judged.exploitability:.3f}")
