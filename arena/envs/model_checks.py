"""What search relies on, checked in random play: `resample`, and a board's symmetries."""

import numpy as np

from arena.core.sampling import uniform_actions
from arena.core.step import OVER
from arena.core.streams import stream
from arena.envs.leaks import differing_cells
from arena.games.model import Model, new_streams

_MOST_MOVES, _MOST_GAMES = 300, 1000


def check_resampling(model: Model, games: int, seed: int) -> str | None:
    """A message, if drawing the hidden cards afresh changes what the seat to act is shown."""
    states, rng = model.start(min(games, _MOST_GAMES), seed), stream(seed, "resampling")
    for _ in range(_MOST_MOVES):
        if not len(states := states[model.show(states, observe=False)[2] != OVER]):
            break
        obs, legal, player = model.show(states)
        drawn = model.sample(states, 1, rng.integers(2**63, size=len(states)))[:, 0]
        other, allowed, seat = model.show(drawn)
        if (seat != player).any():
            return "resample changes the seat to act"
        differs = (obs != other).reshape(len(obs), -1).any(axis=1) | (legal != allowed).any(axis=1)
        for row in np.flatnonzero(differs)[:1]:
            cells = differing_cells(obs[row], other[row])
            what = f"observation, in {cells}" if cells else "legal actions"
            return (
                f"resample changes seat {player[row]}'s {what}. Either that shows something "
                "hidden, or resample redraws something that the seat knows"
            )
        states = model.step(states, uniform_actions(legal, rng), int(rng.integers(2**63)))[0]
    return None


def check_symmetries(model: Model, games: int, seed: int) -> str | None:
    """A message, if a game's mirror image is not what a symmetry says.

    Only play from a start that is its own image can be checked, and only until chance has a part.
    """
    rng = stream(seed, "symmetries")
    for number, (cells, moves) in enumerate(model.spec.symmetries):
        states = model.start(min(games, _MOST_GAMES), seed)
        obs = model.show(states)[0].reshape(len(states), -1)
        states = states[(obs[:, cells] == obs).all(axis=1)]
        images = model.copy(states)
        for _ in range(_MOST_MOVES):
            if not len(states):
                break
            (obs, legal, player), shown = model.show(states), model.show(images)
            expected = (
                obs.reshape(len(obs), -1)[:, cells].reshape(obs.shape),
                legal[:, moves],
                player,
            )
            if not all(map(np.array_equal, expected, shown)):
                return (
                    f"its symmetry {number} does not fit: mirrored moves lead to another position"
                )
            states, images = states[player != OVER], images[player != OVER]
            actions = uniform_actions(legal[player != OVER], rng)
            model.act(states, actions, streams := new_streams(len(states), seed))
            model.act(images, moves.argsort()[actions], streams.copy())
            certain = streams == new_streams(len(states), seed)
            states, images = states[certain], images[certain]
    return None
