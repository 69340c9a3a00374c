"""Games as someone played them, and their file."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from arena.core.errors import ArenaError
from arena.core.literals import parse_name
from arena.core.ragged import allows
from arena.core.spec import GameSpec
from arena.core.storage.archive import Format, all_finite, digest
from arena.core.storage.files import PathLike, user_path

DEMONSTRATIONS = Format("arena demonstrations", 1)
MAX_BYTES = 2_000_000_000
_BY_MOVE = ("obs", "legal", "action")
_NO_OTHER_GAME = ("reward", "max_episode_steps")  # options that leave the moves as they are


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Demonstrations:
    """An *episode* is one seat's moves in one game. The moves lie episode after episode."""

    spec: GameSpec
    obs: np.ndarray
    legal: np.ndarray
    action: np.ndarray
    length: np.ndarray
    """[episodes], as are all below."""
    game: np.ndarray
    """Counts up from 0."""
    seat: np.ndarray
    score: np.ndarray
    scored: np.ndarray
    """Whether that is known."""
    last_obs: np.ndarray
    """What the seat saw after the game's last move. It is kept in a game with one seat."""
    complete: np.ndarray
    """Whether that is known."""

    def __len__(self) -> int:
        """The games."""
        return int(self.game[-1]) + 1

    def __repr__(self) -> str:
        return f"<{len(self):,} games of {self.spec.name}, with {len(self.action):,} moves>"

    @cached_property
    def episode(self) -> np.ndarray:
        """[moves]"""
        return np.repeat(np.arange(len(self.length)), self.length)

    @cached_property
    def last(self) -> np.ndarray:
        """[episodes]: the last move."""
        return self.length.cumsum() - 1

    @cached_property
    def time(self) -> np.ndarray:
        """[moves]: the earlier moves of its episode."""
        return np.arange(len(self.action)) - (self.last + 1 - self.length)[self.episode]

    @property
    def next_obs(self) -> np.ndarray:
        following = np.roll(self.obs, -1, axis=0)
        following[self.last] = self.last_obs
        return following

    def place(self, move: int) -> str:
        """For a message."""
        return f"Game {self.game[self.episode[move]] + 1}, move {self.time[move] + 1}"

    def first(self, games: int) -> Self:
        episodes = int(np.searchsorted(self.game, games))
        moves = self.last[episodes - 1] + 1
        cut = {
            name: array[: moves if name in _BY_MOVE else episodes]
            for name, array in self._arrays().items()
        }
        return replace(self, **cut)

    def check_game(self, spec: GameSpec, source: object = "These demonstrations") -> None:
        """With one seat, an option that differs makes another world. With more, it gives a note."""
        if spec.fits(self.spec) and spec.seats > 1:
            return spec.check_fits(self.spec, "The demonstrator")
        if not spec.fits(self.spec) or _differ(spec.name, self.spec.name):
            raise ArenaError(
                f"{source}: the games are of {self.spec.name}, which is another game than "
                f"{spec.name}. Name that game, or record this one."
            )

    def digest(self) -> str:
        return digest(self._arrays())[:16]

    def save(self, path: PathLike) -> None:
        """Write them to a file.

        Args:
            path: Such as `"demos.safetensors"`.

        Example:
            >>> arena.record("kuhn", "rule", games=10).save("demos.safetensors")
        """
        DEMONSTRATIONS.write(
            user_path(path), {"game": self.spec.stored(), "played": self._arrays()}
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        document = DEMONSTRATIONS.read(path)
        with DEMONSTRATIONS.parsing(path):
            read = cls(spec=GameSpec.from_stored(document["game"]), **document["played"])
            read._check_layout()
            read.check_moves()
        return read

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        arrays = [part._arrays() for part in parts]
        for before, each in zip(np.cumsum([0, *map(len, parts)]), arrays, strict=False):
            each["game"] = each["game"] + before
        columns = {name: np.concatenate([each[name] for each in arrays]) for name in arrays[0]}
        return cls(spec=parts[0].spec, **columns)

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in self._arrays().values())

    def check_moves(self) -> None:
        spec, action = self.spec, self.action
        if spec.continuous:
            low, high = np.array(spec.action_bounds, np.float32).T
            allowed = ((low <= action) & (action <= high)).all(axis=1)
        else:
            allowed = allows(self.legal, action)
        for move in np.flatnonzero(~allowed)[:1]:
            named = action[move].tolist() if spec.continuous else spec.numbered(int(action[move]))
            raise ArenaError(f"{self.place(move)}: the action {named} is illegal there.")

    def _arrays(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)[1:]}

    def _check_layout(self) -> None:
        spec, moves, episodes = self.spec, len(self.action), len(self.length)
        layout = {
            "obs": ((moves, *spec.obs_shape), spec.obs_dtype),
            "legal": ((moves, spec.legal_width), spec.legal_dtype),
            "action": ((moves, *spec.action_shape), spec.action_dtype),
            "last_obs": ((episodes, *spec.obs_shape), spec.obs_dtype),
            "score": ((episodes,), float),
            **dict.fromkeys(("length", "game", "seat"), ((episodes,), np.int64)),
            **dict.fromkeys(("scored", "complete"), ((episodes,), bool)),
        }
        for name, array in self._arrays().items():
            if (array.shape, array.dtype) != layout[name] or not all_finite(array):
                raise ValueError(f"its {name} does not fit its game")
        if spec.listed and self.legal.max(initial=0) > len(spec.actions):
            raise ValueError("it lists an action that its game does not have")
        counted = ((self.length > 0) & (self.length <= moves)).all() and self.length.sum() == moves
        numbered = episodes and not self.game[0] and np.isin(np.diff(self.game), (0, 1)).all()
        if not (counted and numbered and np.isin(self.seat, range(spec.seats)).all()):
            raise ValueError("its episodes do not fit its moves")


def _differ(name: str, other: str) -> bool:
    """A plain option that only one spells out may be new in its library. A list is given."""
    if name == other:
        return False
    ours, theirs = parse_name(name)[1], parse_name(other)[1]
    lists = {key for key, value in (ours | theirs).items() if isinstance(value, list | dict)}
    keys = (ours.keys() & theirs.keys() | lists) - {*_NO_OTHER_GAME}
    return any(ours.get(key) != theirs.get(key) for key in keys)
