"""Demonstrations from wherever a user has them: our file, JSON, or lists in Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from arena.core.errors import ArenaError, notify, unknown
from arena.core.spec import GameSpec
from arena.core.storage.documents import read_document
from arena.core.storage.files import user_path
from arena.games.catalog import find_game
from arena.games.game import Game, extras_of
from arena.games.world_model import WorldModel, optional_model
from arena.irl.demonstrations import Demonstrations

_EXAMPLE = '{"states": [0, 4, 8], "actions": [1, 1]}'
_LISTS = ("games", "trajectories", "episodes")
_STATES = ("states", "observations", "obs")
_KEYS = {*_STATES, "actions", "rewards", "true_rewards", "legal", "seat"}


def load_demonstrations(source: Any, game: str | Game | None = None) -> Demonstrations:
    """Read recorded games.

    Args:
        source: A file from `arena.record` or `arena play --record`; or plain lists, or a JSON file
            of them.
        game: If given, they must be of that game. Plain lists need it, unless they name it.

    Example:
        >>> arena.record("kuhn", "rule", games=10).save("kuhn.safetensors")
        >>> len(arena.load_demonstrations("kuhn.safetensors"))
        10
    """
    found, place = None if game is None else find_game(game), "The demonstrations"
    if isinstance(source, str | os.PathLike):
        path = user_path(source)
        source, place = _read(path), str(path)
    if not isinstance(source, Demonstrations):
        try:
            source = _from_lists(source, found)
        except ArenaError as error:
            raise ArenaError(f"{place}: {error}") from None
    if found:
        source.check_game(found.spec, place)
    return source


def _read(path: Path) -> Any:
    if os.path.isdir(path):  # noqa: PTH112 (a name too long for a path is no error here)
        raise ArenaError(
            f"{path} is a folder. Name a file of demonstrations. `arena record` makes one "
            "from an agent's games."
        )
    if path.suffix.lower() == ".json":
        return read_document(path)
    try:
        return Demonstrations.read(path)
    except ArenaError as error:
        if path.suffix.lower() == ".safetensors":
            raise
        raise ArenaError(f"{error} Plain lists go in a .json file, like [{_EXAMPLE}].") from None


def _from_lists(given: Any, game: Game | None) -> Demonstrations:
    if isinstance(given, Mapping):
        if isinstance(named := given.get("game"), str):
            game = game if game and game.spec.name == named else find_game(named)
        given = next((given[key] for key in _LISTS if key in given), [given])
    if not (_is_list(given) and len(given)):
        raise ArenaError(f"Give a list of games, each like {_EXAMPLE}.")
    if game is None:
        raise ArenaError("Plain lists do not say what they are of. Name the game.")
    model, episodes = optional_model(game), []
    for number, listed in enumerate(given, 1):
        try:
            episodes.append(_episode(listed, game, model))
        except ArenaError as error:
            raise ArenaError(f"Game {number}: {error}") from None
    joined = Demonstrations.joined(episodes)
    joined.check_moves()
    keys = {str(key) for listed in given if isinstance(listed, Mapping) for key in listed}
    if unread := ", ".join(sorted(keys - _KEYS)):
        notify(f"These keys of the demonstrations are not read: {unread:.200}.")
    return joined


def _episode(listed: Any, game: Game, model: WorldModel | None) -> Demonstrations:
    spec = game.spec
    if _is_list(listed) and all(_is_list(pair) and len(pair) == 2 for pair in listed):
        listed = {"states": [pair[0] for pair in listed], "actions": [pair[1] for pair in listed]}
    if not isinstance(listed, Mapping):
        raise ArenaError(f"Write it like {_EXAMPLE}, or as a list of [state, action] pairs.")
    states = next((listed[key] for key in _STATES if key in listed), None)
    if not (_is_list(states) and _is_list(listed.get("actions")) and len(listed["actions"])):
        raise ArenaError(f"It needs states, and at least one action: {_EXAMPLE}.")
    obs, action = _observations(states, game, model), _actions(listed["actions"], spec, model)
    moves = len(action)
    if len(obs) - moves not in (0, 1):
        raise ArenaError(
            f"It has {len(obs)} states and {moves} actions. Give a state before each action, and "
            "if you have it, the state after the last."
        )
    rewards = listed.get("true_rewards", listed.get("rewards"))
    scored = len(rewards) > 0 if _is_list(rewards) else rewards is not None
    seat = listed.get("seat", 0 if spec.obs_shows_seat or spec.seats_alike else None)
    if spec.seats > 1 and seat not in range(spec.seats):
        raise ArenaError(f'It needs a "seat", from 0 to {spec.seats - 1}.')
    return Demonstrations(
        spec=spec,
        obs=obs[:moves],
        legal=_legal(listed.get("legal"), obs[:moves], spec, model),
        action=action,
        length=np.array([moves], np.int64),
        game=np.zeros(1, np.int64),
        seat=np.array([seat if spec.seats > 1 else 0], np.int64),
        score=np.array([_numbers(rewards, "rewards").sum() if scored else 0.0]),
        scored=np.array([scored]),
        last_obs=obs[-1:] * (len(obs) > moves),
        complete=np.array([len(obs) > moves]),
    )


def _observations(states: Any, game: Game, model: WorldModel | None) -> np.ndarray:
    spec = game.spec
    if spec.obs_fields:
        if not (len(states) and all(isinstance(state, Mapping) for state in states)):
            raise ArenaError(f"A state of {spec.name} is a dict of arrays.")
        fields = ({key: _numbers(state[key], "states") for key in state} for state in states)
        return np.array([spec.pack(state) for state in fields])
    numbers = _numbers(states, "states")
    if numbers.ndim == 1 and spec.obs_shape == (1,):
        numbers = numbers[:, None]
    if numbers.ndim == 1 and model:
        return model.obs[_places(numbers, range(model.states), spec)]
    ranges = _ranges(extras_of(game).observation_space)
    if numbers.shape[1:] != spec.obs_shape and ranges and numbers.size == len(states) * len(ranges):
        columns = zip(numbers.reshape(-1, len(ranges)).T, ranges, strict=True)
        numbers = np.hstack(
            [_places(told, each, spec)[:, None] == np.arange(len(each)) for told, each in columns]
        )
    if numbers.shape[1:] != spec.obs_shape:
        raise ArenaError(
            f"A state of {spec.name} has the shape {spec.obs_shape}, not {numbers.shape[1:]}."
        )
    with np.errstate(invalid="ignore", over="ignore"):
        obs = numbers.astype(spec.obs_dtype)
    if not np.allclose(obs, numbers, atol=1e-30):
        raise ArenaError(f"Its states do not fit into the {spec.obs_dtype} of {spec.name}.")
    return model.obs[model.index(obs)] if model else obs


def _actions(actions: Any, spec: GameSpec, model: WorldModel | None) -> np.ndarray:
    if spec.continuous:
        numbers = _numbers(actions, "actions").reshape(len(actions), -1)
        if numbers.shape[1:] != spec.action_shape or np.abs(numbers).max() > 1e38:
            raise ArenaError(f"An action of {spec.name} has {len(spec.actions)} numbers.")
        return numbers.astype(np.float32)
    words = model.grid.actions if model and model.grid else spec.actions
    names = {word.lower(): number for number, word in enumerate(words)}

    def number(action: Any) -> Any:
        if not isinstance(action, str) or action.strip().isdecimal():
            return action
        if action.strip().lower() not in names:
            raise unknown("action", action, names)
        return names[action.strip().lower()]

    numbers = _numbers(list(map(number, actions)), "actions")
    if numbers.size != len(actions) or not np.isin(numbers, range(len(spec.actions))).all():
        raise ArenaError(f"An action of {spec.name} is a number from 0 to {len(spec.actions) - 1}.")
    return numbers.ravel().astype(np.int64)


def _legal(masks: Any, obs: np.ndarray, spec: GameSpec, model: WorldModel | None) -> np.ndarray:
    if spec.listed:
        raise ArenaError(
            f"Plain lists cannot hold the legal moves of {spec.name}. Record its games."
        )
    if model:
        return model.legal[model.index(obs)]
    if masks is None:
        return np.ones((len(obs), len(spec.actions)), bool)
    legal = np.atleast_2d(_numbers(masks, "legal actions"))[: len(obs)]
    if legal.shape != (len(obs), len(spec.actions)) or not np.isin(legal, (0, 1)).all():
        raise ArenaError(
            f'"legal" needs a mask of {len(spec.actions)} zeros and ones for each move.'
        )
    return legal.astype(bool)


def _numbers(given: Any, what: str) -> np.ndarray:
    try:
        numbers = np.array(given, float)
        if np.isfinite(numbers).all():
            return numbers
    except (TypeError, ValueError, OverflowError):
        pass
    raise ArenaError(f"Its {what} must be finite numbers, in lists of one length.")


def _ranges(space: Any) -> list[range]:
    """Of each number in a discrete state of Gymnasium's. An observation has each one-hot."""
    if space is None:
        return []
    from gymnasium import spaces  # which arena's own games do without

    if isinstance(space, spaces.Discrete):
        return [range(space.start, space.start + space.n)]
    if isinstance(space, spaces.MultiDiscrete):
        return list(map(range, space.start.flat, (space.start + space.nvec).flat))
    parts = list(map(_ranges, space)) if isinstance(space, spaces.Tuple) else []
    return [each for part in parts for each in part] if all(parts) else []


def _places(numbers: np.ndarray, known: range, spec: GameSpec) -> np.ndarray:
    for stray in numbers[(numbers % 1 > 0) | (numbers < known.start) | (numbers >= known.stop)][:1]:
        raise ArenaError(
            f"{stray:g} is no state of {spec.name}: they run from {known[0]} to {known[-1]}."
        )
    return numbers.astype(np.int64) - known.start


def _is_list(given: Any) -> bool:
    is_array = isinstance(given, np.ndarray) and given.ndim > 0
    return is_array or (isinstance(given, Sequence) and not isinstance(given, str | bytes))
