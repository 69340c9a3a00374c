"""Learners by name, and their configuration for a game."""

import inspect
from collections.abc import Callable
from typing import Any

from arena.agents.learner import Learner
from arena.agents.networks.architecture import MOVE_HIDDEN, Architecture, scored_moves, shape_of
from arena.agents.networks.features import is_packed
from arena.agents.plugin_learner import as_learner, learner_class
from arena.core.code.bytecode import is_arenas
from arena.core.errors import ArenaError
from arena.core.registry import Registry
from arena.core.settings import Settings, section
from arena.core.spec import GameSpec
from arena.games.presets.defaults import default_learner, with_defaults, with_discount_of
from arena.games.presets.scaling import scaled_defaults

NEEDS: dict[str, tuple[str, Callable[[GameSpec], bool]]] = {
    "discrete": ("discrete actions in a mask", lambda spec: not (spec.continuous or spec.listed)),
    "choices": ("discrete actions", lambda spec: not spec.continuous),
    "unlisted": ("legal actions in a mask", lambda spec: not spec.listed),
    "continuous": ("continuous actions", lambda spec: spec.continuous),
    "flat": ("observations that are no dict with an image", lambda spec: not is_packed(spec)),
    "perfect": ("perfect information", lambda spec: spec.perfect_information),
    "countable": (
        "observations of a few whole numbers",
        lambda spec: not spec.pixels and all("float" not in each.dtype for each in spec.arrays),
    ),
}


LEARNERS: Registry[type[Any]] = Registry(
    "learner",
    {
        "dqn": "arena.agents.algorithms.dqn:DQN",
        "nfsp": "arena.agents.algorithms.nfsp:NFSP",
        "pg": "arena.agents.algorithms.pg:PG",
        "ppo": "arena.agents.algorithms.ppo:PPO",
        "mmd": "arena.agents.algorithms.mmd:MMD",
        "ars": "arena.agents.algorithms.ars:ARS",
        "dmc": "arena.agents.algorithms.dmc:DMC",
        "q-table": "arena.agents.algorithms.q_table:QTable",
        "sarsa": "arena.agents.algorithms.sarsa:Sarsa",
        "ddpg": "arena.agents.algorithms.ddpg:DDPG",
        "alphazero": "arena.agents.algorithms.alphazero:AlphaZero",
        "cfr": "arena.agents.algorithms.cfr:CFR",
        "mccfr": "arena.agents.algorithms.mccfr:MCCFR",
        "deep-cfr": "arena.agents.algorithms.deep_cfr:DeepCFR",
        "deep-dcfr": "arena.agents.algorithms.deep_dcfr:DeepDCFR",
        "best-response": "arena.agents.algorithms.best_response:BestResponse",
        "value-iteration": "arena.agents.algorithms.value_iteration:ValueIteration",
    },
)
"""A user's class is held as it was registered. `kind_of` gives it with the contract's members."""


def new_learner(kind: type[Any], spec: GameSpec, config: Any, seed: int, device: str) -> Learner:
    """For training, so a user's learner comes in its wrapper."""
    return learner_class(kind)(spec, config, seed, device)


def configure(
    name: str,
    spec: GameSpec,
    settings: dict[str, Any],
    prefix: str = "",
    response: int | None = None,
    scale: int = 1,
) -> Settings:
    """`response` is the number of games, where the learner serves as an oracle. The defaults are
    those for batches of `scale` times the usual size.
    """
    presets = with_discount_of({f"agent.{key}" for key in settings}, presets_of(name, spec))
    kind, tuned = kind_of(name), section(presets, "agent")
    for need in _unmet(kind, spec):
        raise ArenaError(
            f"{name} needs {NEEDS[need][0]}, which {spec.name} does not have. These learners "
            f"fit: {', '.join(fitting_learners(spec))}.{_remedy(need, spec)}"
        )
    # By the key, and not in `Settings.checked`, since the value may be the learner's own default.
    sets_epsilon = settings.keys() & {"exploration", "final_exploration"}
    if sets_epsilon and str(tuned.get("explore")).startswith("boltzmann"):
        del tuned["explore"]
    if response is not None:
        tuned |= kind.response_defaults(response)
    config = kind.Config.checked(settings, f"{name} setting", prefix, tuned)
    if scale > 1:
        tuned |= scaled_defaults(dict(config), scale, kind.has_network)
        config = kind.Config.checked(settings, f"{name} setting", prefix, tuned)
    if not isinstance(config, Architecture) or scored_moves(shape_of(spec), config):
        return config
    if "move_hidden" in settings and config.move_hidden != MOVE_HIDDEN:
        needed = "a game with move_features" if spec.move_inputs is None else "move_inputs=true"
        raise ArenaError(f"{prefix}move_hidden is for {needed}. Leave it out.")
    return config.model_copy(update={"move_hidden": MOVE_HIDDEN})


def presets_of(agent: object, spec: GameSpec) -> dict[str, Any]:
    """A game's default settings and budget for a learner, by dotted key.

    A subclass of a built-in learner has that one's too, but for the settings that it declares anew.
    """
    tuned, name = with_defaults(spec).tuned, name_of(agent)
    settings = kind_of(agent).Config
    own = (each for each in settings.__mro__ if not is_arenas(each))
    declared = {f"agent.{key}" for each in own for key in inspect.get_annotations(each)}
    kept = {f"agent.{key}" for key in settings.model_fields} - declared
    inherited = with_discount_of(declared, tuned.get(preset_name(agent), {}))
    inherited = {k: v for k, v in inherited.items() if k in kept or not k.startswith("agent.")}
    return inherited | dict(tuned.get(name, {}))


def preset_name(agent: object) -> str:
    """The name of the built-in learner whose presets it has, or else its own."""
    kind = LEARNERS.get(agent) if isinstance(agent, str) else type(as_learner(agent).unwrapped)
    built_in = (vars(each).get("name", "") for each in kind.__mro__ if is_arenas(each))
    return next((name for name in built_in if LEARNERS.is_built_in(name)), name_of(agent))


def learners_with(setting: str) -> list[str]:
    return [name for name in LEARNERS.names() if setting in LEARNERS.get(name).Config.model_fields]


def fitting_learners(spec: GameSpec) -> list[str]:
    """Without the solvers, which read a tree or a model that a game may not have."""
    kinds = {name: kind_of(name) for name in LEARNERS.names()}
    return [name for name, kind in kinds.items() if kind.plays_games and not _unmet(kind, spec)]


def exploiter_for(spec: GameSpec) -> str:
    """The learner that trains an exploiter by default."""
    own = default_learner(spec) if spec.learner else "dqn"
    if spec.seats > 1 and LEARNERS.is_built_in(own) and not kind_of(own).plays_games:
        own = next(iter(spec.tuned), own)
    responds = spec.seats == 1 or (LEARNERS.is_built_in(own) and kind_of(own).is_policy_gradient)
    return own if responds else "dqn"


def _remedy(need: str, spec: GameSpec) -> str:
    vector = len(spec.obs_shape) == 1 and not spec.obs_fields
    part = {"countable": "state=bins" * vector}.get(need)
    part = "actions=discretise" if need in ("discrete", "choices") and spec.continuous else part
    return f" Or give the game a part such as {part}." if part and spec.seats == 1 else ""


def _unmet(kind: type[Learner], spec: GameSpec) -> list[str]:
    return [need for need in kind.needs if not NEEDS[need][1](spec)]


def kind_of(agent: object) -> type[Learner]:
    """The class of a learner, or of a learner's name, with all members of the contract."""
    return learner_class(LEARNERS.get(agent) if isinstance(agent, str) else type(agent))


def name_of(agent: object) -> str:
    """The name by which a run finds this learner again."""
    if isinstance(agent, str):
        return agent
    kind = type(as_learner(agent).unwrapped)
    return next((name for name in LEARNERS.names() if LEARNERS.get(name) is kind), kind.__name__)
