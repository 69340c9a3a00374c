"""A game in ordinary Python, in two workers: python examples/python_game.py [GAMES]

As a plugin: arena train pig --plugin examples/python_game.py
"""

import random
import sys

import arena

ROLL, HOLD, GOAL = 0, 1, 30


class Pig(arena.PythonTable):
    """Roll a die as often as you dare, then bank the total. A one loses what is not banked."""

    def deal(self, seed):
        self.die = random.Random(seed)
        self.player, self.banked, self.at_risk = 0, [0, 0], 0

    def legal(self):
        return [ROLL, HOLD] if self.at_risk else [ROLL]

    def act(self, action):
        seat = self.player
        if action == ROLL and (pips := self.die.randint(1, 6)) > 1:
            self.at_risk += pips
            if self.banked[seat] + self.at_risk >= GOAL:
                self.player = arena.OVER
                return [1, -1] if seat == 0 else [-1, 1]
        else:
            self.banked[seat] += self.at_risk if action == HOLD else 0
            self.player, self.at_risk = 1 - seat, 0
        return None

    def observe(self, seat):
        return [self.banked[seat] / GOAL, self.banked[1 - seat] / GOAL, self.at_risk / GOAL]


spec = arena.GameSpec(
    name="pig",
    seats=2,
    actions=("roll", "hold"),
    obs_shape=(3,),
    obs_dtype="float32",
    seats_alike=True,  # the observation is from the seat's own side
    payoff_range=(-1, 1),
)
arena.register("game", "pig", arena.PythonGame(spec, Pig))

if __name__ == "__main__":
    arena.check_game("pig")
    run = arena.train("pig", games=int(sys.argv[1]) if len(sys.argv) > 1 else 50_000, workers=2)
    print(f"{run.metrics[-1]['payoff_vs_random']:+.2f} against random")
