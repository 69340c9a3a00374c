"""The three kinds of part around an engine, and what each may need of it."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import gymnasium
from gymnasium import spaces

from arena.core.errors import ArenaError, described
from arena.core.fields import colours_last
from arena.core.parts import Part, spelled
from arena.core.registry import Registry
from arena.games.engines.single_player.spaces import is_picture, leaves

GymEnv = gymnasium.Env[Any, Any]

NEEDS = {
    "image": "an image of bytes in the observation",
    "colour": "a colour image in the observation",
    "variables": "named game variables",
    "numbers": "an observation that is one vector of numbers",
    "discrete": "discrete actions",
    "continuous": "continuous actions",
    "unmixed": "actions that are all discrete or all continuous",
    "doom": "a Doom scenario",
    "sc2": "a StarCraft II map",
    "deeprts": "a DeepRTS map",
}


class GamePart(Part):
    @abstractmethod
    def wrap(self, env: GymEnv) -> GymEnv:
        """A Gymnasium wrapper with this part's change.

        Args:
            env: One table's environment. It must not be reset or stepped here.
        """


class StateBuilder(GamePart):
    """Changes what an agent observes. Register a subclass, with its `wrap`, as a part.

    Example:
        >>> from gymnasium.wrappers import NormalizeObservation
        >>> class Normalised(arena.StateBuilder):
        ...     def wrap(self, env):
        ...         return NormalizeObservation(env)
        >>> arena.register("part", "running_mean", Normalised)
    """


class ActionWrapper(GamePart):
    """Changes what an agent may do. Register a subclass, with its `wrap`, as a part.

    Example:
        >>> from gymnasium.wrappers import TransformAction
        >>> class Swapped(arena.ActionWrapper):
        ...     def wrap(self, env):
        ...         return TransformAction(env, lambda action: 1 - action, env.action_space)
        >>> arena.register("part", "swapped", Swapped)
    """


class RewardBuilder(GamePart):
    """Changes what an agent learns from. The game's own score is kept beside it.

    Example:
        >>> from gymnasium.wrappers import TransformReward
        >>> class Penalty(arena.RewardBuilder):
        ...     each_step: float = 0.01
        ...
        ...     def wrap(self, env):
        ...         return TransformReward(env, lambda reward: reward - self.each_step)
        >>> arena.register("part", "penalty", Penalty)
    """


SLOTS: dict[str, Registry[type[GamePart]]] = {
    "reward": Registry(
        "reward builder",
        {
            "native": "arena.games.engines.single_player.rewards:NativeReward",
            "clipped": "arena.games.engines.single_player.rewards:Clipped",
            "scaled": "arena.games.engines.single_player.rewards:Scaled",
            "changes": "arena.games.engines.single_player.rewards:Changes",
            "learned": "arena.games.engines.single_player.rewards:Learned",
            "health": "arena.games.adapters.doom.rewards:Health",
            "health_change": "arena.games.adapters.doom.rewards:HealthChange",
            "combat": "arena.games.adapters.doom.rewards:Combat",
            "outcome": "arena.games.adapters.sc2.rewards:WinOrLoss",
            "killed_units": "arena.games.adapters.sc2.rewards:KilledUnits",
            "general": "arena.games.adapters.sc2.rewards:General",
        },
    ),
    "actions": Registry(
        "action wrapper",
        {
            "subset": "arena.games.engines.single_player.actions:Subset",
            "discretise": "arena.games.engines.single_player.actions:Discretise",
            "flatten": "arena.games.engines.single_player.actions:Flatten",
            "macros": "arena.games.engines.single_player.actions:Macros",
        },
    ),
    "state": Registry(
        "state builder",
        {
            "stack": "arena.games.engines.single_player.states:FrameStack",
            "difference": "arena.games.engines.single_player.states:Difference",
            "grey": "arena.games.engines.single_player.states:Grey",
            "resize": "arena.games.engines.single_player.states:Resize",
            "variables": "arena.games.engines.single_player.states:Variables",
            "normalise": "arena.games.engines.single_player.states:Normalise",
            "bins": "arena.games.engines.single_player.states:Bins",
            "grid": "arena.games.adapters.sc2.states:UnitGrid",
            "unit_types": "arena.games.adapters.sc2.states:UnitTypes",
            "nearest": "arena.games.adapters.sc2.states:Nearest",
            "screen": "arena.games.adapters.sc2.states:Screen",
            "minimap": "arena.games.adapters.sc2.states:Minimap",
        },
    ),
}
"""By the option that lists them, from the innermost to the outermost.

An adapter's parts must import without its library.
"""
KINDS = {"reward": RewardBuilder, "actions": ActionWrapper, "state": StateBuilder}


def variable_names(env: GymEnv) -> tuple[str, ...]:
    """The names of the numbers that every `info` holds."""
    return tuple(getattr(env.unwrapped, "variable_names", ()))


def action_names(env: GymEnv) -> tuple[str, ...]:
    """The names of the discrete actions, or of the numbers in a continuous action."""
    space = env.action_space
    count = int(space.n) if isinstance(space, spaces.Discrete) else spaces.flatdim(space)
    layer: Any = env
    while not hasattr(layer, "action_names") and isinstance(layer, gymnasium.Wrapper):
        if layer.action_space is not layer.env.action_space:  # the inner names are of other actions
            break
        layer = layer.env
    return tuple(getattr(layer, "action_names", map(str, range(count))))


def offers(env: GymEnv) -> Iterator[str]:
    """The keys of `NEEDS` that the environment meets."""
    observed = env.observation_space
    pictures = [leaf for _, leaf in leaves(observed) if is_picture(leaf)]
    boxes = [isinstance(leaf, spaces.Box) for _, leaf in leaves(env.action_space)]
    holds = {
        "image": bool(pictures),
        "colour": any(colours_last(each.shape) and each.shape[-1] == 3 for each in pictures),
        "variables": bool(variable_names(env)),
        "numbers": isinstance(observed, spaces.Box) and len(observed.shape) == 1,
        "discrete": isinstance(env.action_space, spaces.Discrete),
        "continuous": any(boxes),
        "unmixed": all(boxes) or not any(boxes),
        getattr(env.unwrapped, "engine", ""): True,
    }
    return (need for need in holds if holds[need])


def fitting(slot: str, env: GymEnv) -> list[str]:
    registry, offered = SLOTS[slot], set(offers(env))
    return [name for name in registry.names() if offered.issuperset(registry.get(name).needs)]


def wrapped(slot: str, part: GamePart, env: GymEnv) -> GymEnv:
    """`env` with the part around it, or an error that says why the part does not fit."""
    for need in set(part.needs).difference(offers(env)):
        raise ArenaError(
            f"the {SLOTS[slot].kind} {spelled(SLOTS[slot], part)} needs {NEEDS.get(need, need)}. "
            f"In its place these fit: {', '.join(fitting(slot, env))}"
        )
    try:
        outer = part.wrap(env)
        if not isinstance(outer, gymnasium.Env):
            raise ArenaError(f"its wrap gave {outer!r:.60}, which is no environment")
    except Exception as error:
        reason = str(error) if isinstance(error, ArenaError) else described(error)
        raise ArenaError(
            f"the {SLOTS[slot].kind} {spelled(SLOTS[slot], part)} cannot be used. {reason}"
        ) from error
    return outer
