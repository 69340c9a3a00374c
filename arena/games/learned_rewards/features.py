"""Features: the numbers that describe a move, from which a reward is made."""

import math
from abc import abstractmethod
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from arena.core.errors import ArenaError
from arena.core.parts import Part
from arena.core.registry import Registry
from arena.core.spec import GameSpec
from arena.games.game import Game
from arena.games.world_model import WorldModel, optional_model, required_model

MAX_FEATURES = 2**20
Domain = Literal["s", "sa", "sas"]
"""The state that a move leads to; its state and action; or all three."""


@runtime_checkable
class HasFeatures(Protocol):
    """A game with features of its own."""

    feature_bounds: tuple[Any, Any]

    def features(self, obs: np.ndarray, action: np.ndarray) -> Any: ...


@runtime_checkable
class HasObsBounds(Protocol):
    obs_bounds: tuple[np.ndarray, np.ndarray]
    """The least and the most of each number that the game shows."""


class Features(Part):
    """What a learned reward is a function of. They see what a player sees, and never a reward.

    Example:
        >>> class Column(arena.Features):
        ...     def bounds(self, game):
        ...         return [0], [3]
        ...
        ...     def measure(self, game, obs, action, next_obs):
        ...         return next_obs.argmax(axis=1)[:, None] % 4
        >>> arena.register("part", "column", Column)
    """

    @abstractmethod
    def bounds(self, game: Game) -> tuple[Any, Any]:
        """The least and the most of each feature. Their length is the number of features.

        Args:
            game: In which they are measured.
        """

    @abstractmethod
    def measure(self, game: Game, obs: np.ndarray, action: np.ndarray, next_obs: np.ndarray) -> Any:
        """`[moves, features]`, dense or sparse.

        Args:
            game: In which the moves were made.
            obs: Before each.
            action: Of each.
            next_obs: After each.
        """


class Native(Features):
    """The game's own features. The maze has some."""

    def bounds(self, game: Game) -> tuple[Any, Any]:
        if not isinstance(game, HasFeatures):
            raise ArenaError(
                f"{game.spec.name} has no features of its own. Choose observation or one_hot."
            )
        return game.feature_bounds

    def measure(self, game: Any, obs: np.ndarray, action: np.ndarray, next_obs: np.ndarray) -> Any:
        return game.features(obs, action)


class Observation(Features):
    """The numbers of the observation. A discrete one is one-hot."""

    over: Domain = "s"
    """s: the next one. sa: this one, apart for each discrete action. sas: both."""

    def bounds(self, game: Game) -> tuple[Any, Any]:
        spec, seen = game.spec, _observed_bounds(game)
        if spec.continuous:
            chosen = np.hstack([seen, np.transpose(spec.action_bounds)])
        else:
            _check_size(len(spec.actions) * seen.shape[1] * (self.over != "s"))
            chosen = np.stack([np.minimum(seen[0], 0), np.maximum(seen[1], 0)])
            chosen = np.tile(chosen, len(spec.actions) * (self.over != "s"))
        low, high = {"s": seen, "sa": chosen, "sas": np.hstack([chosen, seen])}[self.over]
        return low, high

    def measure(self, game: Game, obs: np.ndarray, action: np.ndarray, next_obs: np.ndarray) -> Any:
        spec = game.spec
        if self.over == "s":
            return _flat(spec, next_obs)
        if spec.continuous:
            chosen = sparse.csr_array(np.hstack([_flat(spec, obs), action]))
        else:
            seen = sparse.coo_array(_flat(spec, obs))
            rows, width = seen.shape
            cells = seen.row, action[seen.row] * width + seen.col
            chosen = sparse.csr_array((seen.data, cells), (rows, len(spec.actions) * width))
        if self.over == "sa":
            return chosen
        return sparse.hstack([chosen, sparse.csr_array(_flat(spec, next_obs))], "csr")


class Quadratic(Features):
    """A constant 1, the numbers of the next observation, and their squares."""

    def bounds(self, game: Game) -> tuple[Any, Any]:
        low, high = _observed_bounds(game)
        least, most = np.clip(0, low, high) ** 2, np.maximum(low**2, high**2)
        return np.hstack([1, low, least]), np.hstack([1, high, most])

    def measure(self, game: Game, obs: np.ndarray, action: np.ndarray, next_obs: np.ndarray) -> Any:
        seen = _flat(game.spec, next_obs).astype(float)
        return np.column_stack([np.ones(len(seen)), seen, seen**2])


class OneHot(Features):
    """A 1 in the place of the state, pair or transition. It needs a world model."""

    over: Domain = "s"
    """s: the state that a move leads to. sa: its state and action. sas: all three."""

    def bounds(self, game: Game) -> tuple[Any, Any]:
        size = self._size(_model(game))
        return np.zeros(size), np.ones(size)

    def measure(self, game: Game, obs: np.ndarray, action: np.ndarray, next_obs: np.ndarray) -> Any:
        model = _model(game)
        pairs, following = model.index(obs) * model.actions + action, model.index(next_obs)
        places = {"s": following, "sa": pairs}.get(self.over)
        places = model.transition(pairs, following) if places is None else places
        size = self._size(model)
        rows = np.flatnonzero((places >= 0) & (places < size))
        return sparse.csr_array((np.ones(len(rows)), (rows, places[rows])), (len(obs), size))

    def _size(self, model: WorldModel) -> int:
        """The absorbing state has no place."""
        pairs = (model.states - 1) * model.actions
        sizes = {"s": model.states - 1, "sa": pairs, "sas": model.transitions.indptr[pairs]}
        return int(sizes[self.over])


FEATURES: Registry[type[Features]] = Registry(
    "kind of features",
    {
        "native": f"{__name__}:Native",
        "observation": f"{__name__}:Observation",
        "quadratic": f"{__name__}:Quadratic",
        "one_hot": f"{__name__}:OneHot",
    },
)


class FeatureMap:
    """Features in one game."""

    def __init__(self, part: Features, game: Game) -> None:
        self.part, self._game = part, game
        low, high = (np.asarray(ends, float) for ends in part.bounds(game))
        if low.ndim != 1 or low.shape != high.shape or not (len(low) and (low <= high).all()):
            raise ArenaError(
                f"The bounds of {type(part).__name__} must be two lists of one length: the least "
                "and the most of each feature."
            )
        _check_size(len(low))
        self.low, self.high, self.size = low, high, len(low)

    def __call__(self, obs: Any, action: Any, next_obs: Any) -> Any:
        """Sparse, [moves, size]."""
        spec = self._game.spec
        obs, action, next_obs = spec.pack(obs), np.asarray(action), spec.pack(next_obs)
        moves = action.shape[0] if action.ndim else 1
        shape, action_shape = ((moves, *each) for each in (spec.obs_shape, spec.action_shape))
        if (obs.shape, action.shape, next_obs.shape) != (shape, action_shape, shape):
            raise ArenaError(
                f"A batch of moves of {spec.name} is observations, actions and next observations "
                f"of the shapes {shape}, {action_shape} and {shape}."
            )
        count = len(spec.actions)
        if not spec.continuous and (
            action.dtype.kind not in "iu" or ((action < 0) | (action >= count)).any()
        ):
            raise ArenaError(f"An action of {spec.name} is a whole number from 0 to {count - 1}.")
        measured = self.part.measure(self._game, obs, action, next_obs)
        if np.shape(measured) != (len(obs), self.size):
            raise ArenaError(
                f"{type(self.part).__name__} gave features of shape {np.shape(measured)}, and its "
                f"bounds promise {(len(obs), self.size)}."
            )
        features = sparse.csr_array(measured).astype(float)
        if not np.isfinite(features.data).all():
            raise ArenaError(f"{type(self.part).__name__} gave a feature that is not finite.")
        return features

    def over(self, model: WorldModel) -> Any:
        """[transitions, size]. Those after a game's end have none."""
        state, action = np.divmod(model.pair, model.actions)
        going = np.flatnonzero(~model.over[state])
        features = self(
            model.obs[state[going]], action[going], model.obs[model.transitions.indices[going]]
        )
        starts = features.indptr[np.searchsorted(going, np.arange(len(state) + 1))]
        return sparse.csr_array((features.data, features.indices, starts), (len(state), self.size))


def usual_features(game: Game) -> Features:
    if isinstance(game, HasFeatures):
        return Native()
    if model := optional_model(game):
        return Observation.model_validate({"over": model.feature_domain})
    measures = any(array.dtype != "uint8" for array in game.spec.arrays)
    return Quadratic() if measures else Observation()


def _model(game: Game) -> WorldModel:
    return required_model(game, "A table over the states", "Or use the features observation.")


def _check_size(size: int) -> None:
    if size > MAX_FEATURES:
        raise ArenaError(f"These are {size:,} features, and the limit is {MAX_FEATURES:,}.")


def _flat(spec: GameSpec, obs: np.ndarray) -> np.ndarray:
    arrays = spec.unpack(obs).values() if spec.obs_fields else [obs]
    return np.hstack([each.reshape(len(obs), math.prod(each.shape[1:])) for each in arrays])


def _observed_bounds(game: Game) -> np.ndarray:
    """[2, numbers]. A game that states none has those of its type of number."""
    if isinstance(game, HasObsBounds):
        return np.array(game.obs_bounds, float)
    ends = (
        np.tile(
            [[0], [255]] if each.dtype == "uint8" else [[-np.inf], [np.inf]], math.prod(each.shape)
        )
        for each in game.spec.arrays
    )
    return np.hstack(list(ends), dtype=float)
