"""Guesses about DeepRTS, from which its default settings follow."""

from arena.games.presets.single_player import Pace

_USUAL_TICKS = 1400  # of a game between random players on 10x10, cut at 2,000


def profile(ticks: int, step_limit: int) -> Pace:
    steps = min(step_limit, max(_USUAL_TICKS / ticks, 1))
    return Pace(200e-6 + 10e-6 * ticks, steps, most_tables=16)
