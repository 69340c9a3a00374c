"""The world model of an environment that lists its transitions in `P`, as the toy-text ones do."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.envs import toy_text
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from arena.core.spec import GameSpec
from arena.games.engines.single_player.parts import GymEnv
from arena.games.world_model import MAX_CELLS, Grid, NoModel, Outcomes, WorldModel

_HARMLESS = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)
_TAXI_ABOARD, _TAXI_GOAL = 4, 1


def listed_model(
    make: Callable[[bool], GymEnv],
    spec: GameSpec,
    shaping: Sequence[Callable[[np.ndarray], np.ndarray]],
    horizon: int,
) -> WorldModel:
    with closing(make(False)) as env:
        engine: Any = env.unwrapped
        layers = _wrappers(env)
        _check(engine, layers)
    limits = (layer._max_episode_steps for layer in layers if type(layer) is wrappers.TimeLimit)
    states, actions = int(engine.observation_space.n), int(engine.action_space.n)
    rows = [
        (state, action, *outcome)
        for state, action in np.ndindex(states, actions)
        for outcome in engine.P[state][action]
    ]
    state, action, chance, following, score, ends = map(np.array, zip(*rows, strict=True))
    paid = score = score.astype(float)
    for shape in shaping:
        paid = shape(paid)
    outcomes = Outcomes(state, action, following, chance.astype(float), score, paid)
    start = np.append(engine.initial_state_distrib, 0.0)
    legal = np.ones((states + 1, actions), bool)
    if callable(mask := getattr(engine, "action_mask", None)):
        legal[:states] = [mask(each) for each in range(states)]
    return WorldModel.of(
        outcomes,
        _final_states(outcomes, ends.astype(bool), start),
        legal,
        spec=spec,
        start=start,
        obs=np.eye(states + 1, states, dtype=np.uint8),
        horizon=min([horizon, *limits]),
        locate=partial(_locate, states),
        grid=_grid(engine),
        # A fall off the cliff leads to the start, so the next state does not show its reward.
        feature_domain="sa" if isinstance(engine, toy_text.CliffWalkingEnv) else "s",
    )


def _locate(absorbing: int, obs: np.ndarray) -> np.ndarray:
    return np.where(obs.any(axis=1), obs.argmax(axis=1), absorbing)


def _wrappers(env: GymEnv) -> list[Any]:
    return [env, *_wrappers(env.env)] if isinstance(env, gymnasium.Wrapper) else []


def _check(engine: Any, layers: list[Any]) -> None:
    counted = (engine.observation_space, engine.action_space)
    listed = hasattr(engine, "P") and hasattr(engine, "initial_state_distrib")
    if not (listed and all(type(each) is spaces.Discrete and not each.start for each in counted)):
        raise NoModel("its transitions are not listed")
    for layer in layers:
        if not isinstance(layer, _HARMLESS):
            raise NoModel(f"the wrapper {type(layer).__name__} may change its transitions")
    if getattr(engine, "fickle_passenger", False):
        raise NoModel("a fickle passenger's changes of mind are not among its listed transitions")
    if int(engine.observation_space.n) ** 2 > MAX_CELLS:
        raise NoModel(f"it has more than {int(MAX_CELLS**0.5):,} states, which is the limit")


def _final_states(outcomes: Outcomes, ends: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The terminal states. Only reachable moves count: Taxi lists some from beyond an end."""
    state, following, possible = outcomes.state, outcomes.following, outcomes.chance > 0
    going = possible & ~ends
    graph = sparse.csr_array((going[going], (state[going], following[going])), (len(start),) * 2)
    reached = np.isfinite(dijkstra(graph, indices=np.flatnonzero(start), min_only=True))
    over = np.zeros(len(start), bool)
    over[following[possible & ends & reached[state]]] = True
    if (over & reached).any():
        raise NoModel("one of its states ends some games and not others")
    goes_on = np.bincount(state[going], minlength=len(start)) > 0
    return over | (~reached & ~goes_on)


def _grid(engine: Any) -> Grid | None:
    if isinstance(engine, toy_text.FrozenLakeEnv):
        marks = np.char.replace(np.asarray(engine.desc, str), "F", "")
        return Grid(_in_rows(marks.shape), marks, ("left", "down", "right", "up"))
    if isinstance(engine, toy_text.CliffWalkingEnv):
        marks = np.full(engine.shape, "")
        marks[-1] = ["S", *"C" * (engine.shape[1] - 2), "G"]
        return Grid(_in_rows(marks.shape), marks, ("up", "right", "down", "left"))
    if isinstance(engine, toy_text.TaxiEnv):
        marks = np.full((5, 5), "")
        marks[tuple(np.transpose(engine.locs))] = list("RGYB")
        cells = [engine.encode(row, at, _TAXI_ABOARD, _TAXI_GOAL) for row, at in np.ndindex(5, 5)]
        words = ("down", "up", "right", "left", "pick up", "drop off")
        return Grid(np.reshape(cells, (5, 5)), marks, words, "with a passenger aboard for G")
    return None


def _in_rows(shape: tuple[int, ...]) -> np.ndarray:
    return np.arange(np.prod(shape)).reshape(shape)
