"""A small Python game, which can be made to go wrong."""

import ctypes
import os
import random
import signal
import time
from pathlib import Path

import arena

FAULTS = {
    "raise": lambda: 1 / 0,
    "exit": lambda: os._exit(7),
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "crash": lambda: ctypes.string_at(0),
    "hang": lambda: time.sleep(1000),
    "hold": lambda: ctypes.PyDLL(None).sleep(1000),  # hangs without letting other threads run
}


class Guess(arena.PythonTable):
    """Each seat in turn sees a coin, and wins 1 from the other by naming it. Lengths differ."""

    def __init__(self, fault=None, after=0, switch=None, seeded=True):
        self.fault, self.left, self.switch, self.seeded = fault, after, switch, seeded

    def deal(self, seed):
        self.rng = random.Random(seed if self.seeded else None)
        self.player, self.moves, self.length = 0, 0, self.rng.randint(2, 6)
        self.coin = self.rng.randrange(2)

    def act(self, action):
        self.left -= 1
        if self.fault and self.left < 0 and (not self.switch or Path(self.switch).exists()):
            FAULTS[self.fault]()
        won = (action == self.coin) * (1 - 2 * self.player)
        self.moves, self.coin = self.moves + 1, self.rng.randrange(2)
        self.player = arena.OVER if self.moves == self.length else 1 - self.player
        return [won, -won]

    def observe(self, seat):
        return [seat, self.coin, self.moves]

    def legal(self):
        return [0, 1]


def guess(table=None, move_limit=100, spec=None, **faults):
    described = {"seats": 2, "actions": 2, "obs_shape": 3, "payoff_range": (-3, 3)} | (spec or {})
    made = table or (lambda: Guess(**faults))
    return arena.PythonGame(arena.GameSpec(name="guess", **described), made, move_limit=move_limit)
