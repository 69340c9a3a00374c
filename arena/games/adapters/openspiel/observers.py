"""Reading a seat's tensor where OpenSpiel's own observer does not hold it.

Like that observer, each has `set_from(state, seat)`, after which `tensor` is the observation.
"""

from string import ascii_lowercase
from typing import Any

import numpy as np
import pyspiel


class DictObserver:
    """OpenSpiel's tensor of a Python game is the arrays of its observer's `dict`, joined.

    They are meant to be views of the observer's `tensor`. But a game may put new arrays in their
    place, as liar's poker does, and that `tensor` then stays empty.
    """

    def __init__(self, observer: Any) -> None:
        self._observer, self.tensor = observer, observer.tensor

    def set_from(self, state: Any, seat: int) -> None:
        observer = self._observer
        observer.set_from(state, seat)
        arrays = list(getattr(observer, "dict", {}).values()) or [observer.tensor]
        self.tensor = np.concatenate(arrays, axis=None, dtype=np.float32)


class StateObserver:
    """Asks the state itself, by `method`: `information_state_tensor` or `observation_tensor`."""

    def __init__(self, method: str) -> None:
        self._method, self.tensor = method, np.zeros(0, np.float32)

    def set_from(self, state: Any, seat: int) -> None:
        self.tensor = np.asarray(getattr(state, self._method)(seat), np.float32).ravel()


class EfgObserver(StateObserver):
    """An .efg file says only what the seat to act knows, so any other seat observes zeros.

    OpenSpiel would show it the mover's information set, and fails at a chance node.
    """

    def __init__(self, method: str, game: Any) -> None:
        super().__init__(method)
        self._blank = self.tensor = np.zeros(getattr(game, f"{method}_size")(), np.float32)

    def set_from(self, state: Any, seat: int) -> None:
        if is_to_act(state, seat):
            super().set_from(state, seat)
        else:
            self.tensor = self._blank


class HangmanObserver:
    """OpenSpiel leaves this tensor empty. Each place of the word gets its letter, from 1/26 for
    `a` to 1 for `z`; or -1 while it is hidden. A space, and a place past the end, get 0."""

    def __init__(self, size: int) -> None:
        self.tensor = np.zeros(size, np.float32)

    def set_from(self, state: Any, seat: int) -> None:
        self.tensor[:] = 0
        for place, letter in enumerate(state.letters_revealed or ()):
            self.tensor[place] = -1 if letter == "_" else (ascii_lowercase.find(letter) + 1) / 26


def is_to_act(state: Any, seat: int) -> bool:
    return state.current_player() in (seat, pyspiel.PlayerId.SIMULTANEOUS)
