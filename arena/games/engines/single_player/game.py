"""A game from an engine and the parts that a user puts around it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from arena.core.errors import ArenaError, cannot_play
from arena.core.literals import format_name, parse_name
from arena.core.parts import find_part, spelled
from arena.core.spec import GameSpec
from arena.games.engines.python.game import MOVE_LIMIT, PythonGame
from arena.games.engines.single_player.actions import MAX_ACTIONS, is_simple
from arena.games.engines.single_player.parts import (
    SLOTS,
    GamePart,
    GymEnv,
    action_names,
    fitting,
    offers,
    wrapped,
)
from arena.games.engines.single_player.rewards import Learned, NativeReward
from arena.games.engines.single_player.states import FrameStack
from arena.games.engines.single_player.table import Parts, SinglePlayerTable
from arena.games.presets.single_player import EnvProfile, with_presets

if TYPE_CHECKING:
    from arena.games.world_model import WorldModel

MAX_PARTS = 16
"""In each slot."""
_SLOW_STEP = 300e-6  # seconds. A few tables of a faster game are done before a worker answers.


@dataclass(frozen=True, kw_only=True)
class Engine:
    """All that differs between Gymnasium, Doom and the others.

    The unwrapped environment may have `engine` (a key of `NEEDS`), `action_names` and
    `variable_names`. Each `info` then holds those variables, and any `action_mask`.
    """

    name: str
    """Without options: `doom:Basic`."""
    options: Mapping[str, Any]
    """The engine's own, with defaults filled in."""
    make: Callable[[bool], GymEnv]
    """Given true, one whose `render` returns an RGB image or text. Workers get this by pickle."""
    profile: EnvProfile
    parts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By slot: those used unless the name lists others."""
    layout: str = ""
    """Shared by engines between which an agent may move. By default the name."""
    observation: str = ""
    tuned: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By learner, on top of what the spaces and the profile give. The first is the default."""
    replayable: bool = True
    solved: float | None = None
    model: "Callable[..., WorldModel] | None" = None
    """From the spec, the functions that shape rewards, and the most moves in a game."""


class SinglePlayerGame(PythonGame):
    takes_parts = renders = True

    def __init__(self, engine: Engine, given: Mapping[str, Any]) -> None:
        """`given` has a part, or a list of them, for any of the slots."""
        self.engine, self.given = engine, given
        with cannot_play(engine.name):
            self.parts = {slot: _listed(slot, given, engine) for slot in SLOTS}
            with closing(SinglePlayerTable(partial(engine.make, False), self.parts)) as table:
                if "actions" not in given and not is_simple(table.env.action_space):
                    needed = "flatten" if "unmixed" in offers(table.env) else "discretise"
                    self.parts["actions"].append(find_part(SLOTS["actions"], needed))
                    table.env = wrapped("actions", self.parts["actions"][-1], table.env)
                spec = _spec(engine, self.parts, table)
                self.observation_space = table.env.observation_space
        stacks = [part.frames for part in self.parts["state"][-1:] if type(part) is FrameStack]
        stack = stacks[0] if stacks and spec.has_images else 1
        spec = with_presets(spec, engine.profile, engine.tuned, stack)
        self.gains_from_workers = engine.profile.seconds_a_step >= _SLOW_STEP
        super().__init__(spec, partial(SinglePlayerTable, partial(engine.make, False), self.parts))

    @cached_property
    def world_model(self) -> "WorldModel":
        from arena.games.world_model import NoModel

        if not self.engine.model:
            raise NoModel("its states are not listed")
        for slot, parts in self.parts.items():
            for part in parts:
                if not hasattr(part, "shaped"):
                    raise NoModel(f"the part {spelled(SLOTS[slot], part)} changes it")
        shaping = [part.shaped for part in self.parts["reward"]]  # type: ignore[attr-defined]
        return self.engine.model(self.spec, shaping, MOVE_LIMIT)

    @property
    def obs_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each number in an observation."""
        box: Any = spaces.flatten_space(self.observation_space)
        return box.low, box.high

    def registered_as(
        self, name: str, options: Mapping[str, Any], parts: Mapping[str, Any]
    ) -> "SinglePlayerGame":
        """Rename its engine, so that it is found again by that name with any parts around it."""
        own = {
            slot: [spelled(SLOTS[slot], part) for part in self.parts[slot]] for slot in self.given
        }
        self.engine = replace(
            self.engine,
            name=name,
            options=options,
            layout=self.engine.layout or self.engine.name,
            parts={**self.engine.parts, **own},
        )
        return SinglePlayerGame(self.engine, {**self.given, **parts}) if parts else self

    def with_parts_of(self, names: Sequence[str]) -> "SinglePlayerGame":
        """The same engine and options, with the parts on which those canonical names agree."""
        first, *rest = (parse_name(name.removeprefix(self.engine.name))[1] for name in names)
        agreed = {
            slot: parts
            for slot, parts in split_parts(first)[1].items()
            if all(other.get(slot) == parts for other in rest) and not is_learned(parts)
        }
        return SinglePlayerGame(self.engine, agreed)

    def rendering(self) -> PythonGame:
        """The same game. The `native` of its tables is an environment that renders."""
        table = partial(SinglePlayerTable, partial(self.engine.make, True), self.parts)
        return PythonGame(self.spec, table)


def split_parts(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A name's options: the engine's own, and the parts."""
    own = {key: value for key, value in given.items() if key not in SLOTS}
    return own, {key: value for key, value in given.items() if key in SLOTS}


def is_learned(reward: Any) -> bool:
    first = reward[0] if isinstance(reward, list | tuple) and reward else reward
    if isinstance(first, str):
        return first.partition("(")[0].strip() == "learned"
    return isinstance(first, Learned) or hasattr(first, "parameters")


def _listed(slot: str, given: Mapping[str, Any], engine: Engine) -> list[GamePart]:
    named = given.get(slot, engine.parts.get(slot))
    listed = named if isinstance(named, list | tuple) else [] if named is None else [named]
    if len(listed) > MAX_PARTS:
        raise ArenaError(f"{slot} lists {len(listed)} parts, and the limit is {MAX_PARTS}")
    parts = [find_part(SLOTS[slot], part) for part in listed]
    return [part for part in parts if type(part) is not NativeReward]


def _spec(engine: Engine, parts: Parts, table: SinglePlayerTable) -> GameSpec:
    space, converter = table.env.action_space, table.converter
    if not is_simple(space):
        raise ArenaError(
            f"its actions are {space}, and a learner takes one choice or one vector. End the "
            f"list of actions= with one of: {', '.join(fitting('actions', table.env))}"
        )
    if spaces.flatdim(space) > MAX_ACTIONS:
        raise ArenaError(f"it has more than {MAX_ACTIONS:,} actions, which is the limit")
    bounds: Any = ()
    if isinstance(space, spaces.Box):
        if not space.is_bounded():
            raise ArenaError(f"its actions, {space}, have no bounds. Give the space finite ones")
        bounds = np.stack([space.low, space.high], axis=1).tolist()
    # An empty list is spelled out only where it replaces the engine's usual parts.
    names = {
        slot: [spelled(SLOTS[slot], part) for part in parts[slot]]
        for slot in SLOTS
        if parts[slot] or engine.parts.get(slot)
    }
    seen = {slot: listed for slot, listed in names.items() if listed and slot != "reward"}
    return GameSpec(
        name=format_name(engine.name, {**engine.options, **names}),
        layout=format_name(engine.layout or engine.name, seen),
        seats=1,
        actions=action_names(table.env),
        action_bounds=bounds,
        obs_shape=converter.shape,
        obs_dtype=converter.dtype,
        obs_fields=converter.fields,
        pixels=converter.pixels,
        observation=engine.observation,
        payoff_range=(-np.inf, np.inf),
        zero_sum=False,
        shaped=bool(parts["reward"]),
        replayable=engine.replayable,
        solved=engine.solved,
    )
