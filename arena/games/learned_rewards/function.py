"""A reward with parameters, and its file."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from arena.core.errors import ArenaError, Unregistered
from arena.core.parts import find_part, spelled
from arena.core.spec import GameSpec
from arena.core.storage.archive import Format, digest
from arena.core.storage.files import PathLike, user_path
from arena.core.streams import stream
from arena.games.game import Game
from arena.games.learned_rewards.features import FEATURES, FeatureMap, OneHot, usual_features
from arena.games.learned_rewards.forms import FORMS, Tabular
from arena.games.registry import make_game, split_learned_reward
from arena.games.world_model import WorldModel, required_model

REWARD = Format("arena reward", 1)
FILE_NAME = "reward.safetensors"
"""What a run folder calls its reward."""
MAX_PARAMETERS = 2**22


class RewardFunction:
    """What a move earns in a one-player game: `reward(obs, action, next_obs)`, for a batch.

    Args:
        game: A name or a game object.
        form: `"linear"`, `"tabular"` or `"network"`, with any options.
        features: `"native"`, `"observation"`, `"quadratic"`, `"one_hot"` or a registered part. By
            default those that suit the game.
        parameters: Numbers, or `"random"`. Without them it pays nothing.
        seed: Of random parameters, and of a network's first weights.

    Example:
        >>> reward = arena.RewardFunction("maze", parameters=[-0.5, 2, 4, 8])
        >>> reward.save("reward.safetensors")
    """

    file: Path | None = None
    """Where it was read from or last saved, until its parameters change."""

    def __init__(
        self,
        game: str | Game,
        form: Any = "linear",
        features: Any = None,
        *,
        parameters: Any = None,
        seed: int = 0,
    ) -> None:
        self.game, self.form = _base_game(game), find_part(FORMS, form)
        if self.game.spec.seats > 1:
            raise ArenaError(
                f"A reward function is for a game with one seat, and {self.game.spec.name} has "
                f"{self.game.spec.seats}."
            )
        part = find_part(FEATURES, features) if _is_given(features) else None
        if isinstance(self.form, Tabular):
            if part not in (None, own := OneHot(over=self.form.over)):
                raise ArenaError("A tabular reward takes no features. Leave them out.")
            part = own
        self.features = FeatureMap(part or usual_features(self.game), self.game)
        if self.features.size * getattr(self.form, "hidden", 1) > MAX_PARAMETERS:
            raise ArenaError(
                f"This reward has more than {MAX_PARAMETERS:,} parameters, which is the limit."
            )
        rng = stream(seed, "reward")
        self._parameters = self.form.initial_parameters(self.features.size, rng)
        if isinstance(parameters, str) and parameters == "random":
            parameters = rng.standard_normal(len(self._parameters))
        self.parameters = self._parameters if parameters is None else parameters

    @property
    def parameters(self) -> np.ndarray:
        return self._parameters.copy()

    @parameters.setter
    def parameters(self, given: Any) -> None:
        try:
            parameters = np.array(given, float)
        except (TypeError, ValueError):
            parameters = np.zeros(0)
        if parameters.shape != self._parameters.shape or not np.isfinite(parameters).all():
            raise ArenaError(
                f"This reward takes {len(self._parameters):,} finite numbers, not {given!r:.60}."
            )
        self._parameters, self.file = parameters, None

    def __call__(self, obs: Any, action: Any, next_obs: Any) -> np.ndarray:
        """For a batch of moves."""
        return self.form.rewards(self._parameters, self.features(obs, action, next_obs))

    @cached_property
    def listed(self) -> Any:
        """The features of every transition of the game's model."""
        return self.features.over(required_model(self.game, "Planning"))

    def world(self) -> WorldModel:
        """The game's model, which pays this reward."""
        model = required_model(self.game, "Planning")
        going = ~model.over[model.pair // model.actions]
        return replace(model, paid=self.form.rewards(self._parameters, self.listed) * going)

    def contents(self) -> dict[str, Any]:
        return {
            "form": str(spelled(FORMS, self.form)),
            "features": str(spelled(FEATURES, self.features.part)),
            "parameters": self._parameters,
        }

    def digest(self) -> str:
        return digest(self.contents())[:12]

    def save(self, path: PathLike) -> None:
        """Write it to a file.

        Args:
            path: Such as `"reward.safetensors"`.
        """
        REWARD.write(user_path(path), {"game": self.game.spec.stored(), **self.contents()})
        self.file = user_path(path).absolute()


def load_reward(path: PathLike, game: str | Game | None = None) -> RewardFunction:
    """Read a saved reward function.

    Args:
        path: Its file, or the folder of an `arena irl`.
        game: Another game with the same observations and actions. By default its own.

    Example:
        >>> arena.RewardFunction("maze", parameters="random").save("random.safetensors")
        >>> reward = arena.load_reward("random.safetensors")
    """
    file = user_path(path)
    if os.path.isdir(file):  # noqa: PTH112 (a name too long for a path is no error here)
        file /= FILE_NAME
        if not os.path.lexists(file):
            raise ArenaError(
                f"{path} holds no {FILE_NAME}. `arena irl` leaves one, by any method but cloning."
            )
    document = REWARD.read(file)
    with REWARD.parsing(file):
        spec = GameSpec.from_stored(document["game"])
        form, features, parameters = (document[key] for key in ("form", "features", "parameters"))
        if (kind := features.partition("(")[0]) not in FEATURES.names():
            raise Unregistered(
                f"This reward needs the code of its features. Supply it with "
                f"arena.register('part', {kind!r:.80}, ...) or --plugin."
            )
    found = _base_game(spec.name if game is None else game)
    if not found.spec.fits(spec):
        raise ArenaError(
            f"{file} is a reward for {spec.name}, whose observations or actions differ from those "
            f"of {found.spec.name}."
        )
    with REWARD.parsing(file):
        reward = RewardFunction(found, form, features, parameters=parameters)
    reward.file = file.absolute()
    return reward


def _base_game(game: str | Game) -> Game:
    """Without any learned reward that it pays. That game has the features, and their bounds."""
    found = game if isinstance(game, Game) else make_game(split_learned_reward(game)[0])
    paid = getattr(found, "reward", None)
    return paid.game if isinstance(paid, RewardFunction) else found


def _is_given(features: Any) -> bool:
    return features != "" if isinstance(features, str) else features is not None
