"""Reading a seat's tensor where OpenSpiel's own observer does not hold it."""

from collections.abc import Callable
from functools import partial
from string import ascii_lowercase
from typing import Any

import numpy as np
import pyspiel


class Observer:
    """Like OpenSpiel's own, with the tensor that `read(*given, state, seat)` returns."""

    def __init__(self, read: Callable[..., np.ndarray], *given: Any) -> None:
        self._read = partial(read, *given)

    def set_from(self, state: Any, seat: int) -> None:
        self.tensor = self._read(state, seat)


def dict_tensor(observer: Any, state: Any, seat: int) -> np.ndarray:
    """OpenSpiel's tensor of a Python game is the arrays of its observer's `dict`, joined.

    They are meant to be views of the observer's `tensor`. But a game may put new arrays in their
    place, as liar's poker does, and that `tensor` then stays empty.
    """
    observer.set_from(state, seat)
    arrays = list(getattr(observer, "dict", {}).values()) or [observer.tensor]
    return np.concatenate(arrays, axis=None, dtype=np.float32)


def state_tensor(method: str, state: Any, seat: int) -> np.ndarray:
    """Asks the state itself, by `method`: `information_state_tensor` or `observation_tensor`."""
    return np.asarray(getattr(state, method)(seat), np.float32).ravel()


def efg_tensor(method: str, size: int, state: Any, seat: int) -> np.ndarray:
    """An .efg file says only what the seat to act knows, so any other seat observes zeros.

    OpenSpiel would show it the mover's information set, and fails at a chance node.
    """
    if is_to_act(state, seat):
        return state_tensor(method, state, seat)
    return np.zeros(size, np.float32)


def hangman_tensor(size: int, state: Any, seat: int) -> np.ndarray:
    """OpenSpiel leaves this tensor empty. Each place of the word gets its letter, from 1/26 for
    `a` to 1 for `z`; or -1 while it is hidden. A space, and a place past the end, get 0."""
    tensor = np.zeros(size, np.float32)
    for place, letter in enumerate(state.letters_revealed or ()):
        tensor[place] = -1 if letter == "_" else (ascii_lowercase.find(letter) + 1) / 26
    return tensor


def is_to_act(state: Any, seat: int) -> bool:
    return state.current_player() in (seat, pyspiel.PlayerId.SIMULTANEOUS)
