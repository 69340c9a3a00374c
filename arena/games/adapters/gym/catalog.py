"""`gym:ID(options)`. An id is looked up in Gymnasium's registry alone, and imports nothing."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from arena.core.errors import ArenaError, cannot_play, needing_extra, unknown, whole_number
from arena.core.literals import parse_name
from arena.games.adapters.gym import environments
from arena.games.adapters.options import signature_options
from arena.games.engines.single_player.game import Engine, SinglePlayerGame, split_parts
from arena.games.engines.single_player.parts import GymEnv
from arena.games.presets import gym as presets

_LIMIT = "max_episode_steps"
_USUAL_LIMIT = 10_000  # where an environment has none: a greedy agent may never reach an end
_ATARI_OWN = (
    "game",
    "frameskip",
    "obs_type",
    "sound_obs",
    "continuous",
    "continuous_action_threshold",
)
_CANNOT_WAIT = ("backgammon", "video_checkers")  # their own actions hold no no-op
_OWN_FAMILIES = ("gymnasium.envs.classic_control", "gymnasium.envs.toy_text")


def load(text: str) -> SinglePlayerGame:
    name, given = parse_name(text)
    own, parts = split_parts(given)
    if "render_mode" in own:
        raise ArenaError("Leave out render_mode. `arena play GAME ENTRANT --watch` renders.")
    entry = _entry(name)
    is_atari = str(entry.entry_point).startswith("ale_py")
    return SinglePlayerGame((_atari if is_atari else _plain)(entry, own), parts)


def listing() -> dict[str, str]:
    families = {
        name: entry.entry_point.split(".")[2].replace("_", " ")
        for name, entry in gymnasium.registry.items()
        if isinstance(entry.entry_point, str)
        and entry.entry_point.startswith((*_OWN_FAMILIES, "gymnasium.envs.box2d"))
    }
    return dict(sorted(families.items())) | {"ALE/Pong-v5": "and the other Atari games"}


def adapt(
    name: str, make: Callable[[bool], GymEnv], seconds_a_step: float, **engine: Any
) -> Engine:
    with cannot_play(name):
        profile, variables = environments.probe(name, make, seconds_a_step)
    make = partial(environments.adapted, make, variables)
    return Engine(name=name, make=make, profile=profile, model=partial(_model, make), **engine)


def _model(*terms: Any) -> Any:
    from arena.games.adapters.gym.toy_text import listed_model  # scipy is slow to import

    return listed_model(*terms)


def _plain(entry: EnvSpec, given: Mapping[str, Any]) -> Engine:
    limit = {_LIMIT: entry.max_episode_steps or _USUAL_LIMIT}
    options = _options(entry, given, limit)
    whole_number(_LIMIT, options[_LIMIT], 1, 10**9)
    quick = str(entry.entry_point).startswith(_OWN_FAMILIES)
    return adapt(
        f"gym:{entry.id}",
        partial(environments.registered, entry, options),
        presets.SECONDS_A_QUICK_STEP if quick else presets.SECONDS_A_STEP,
        options=options,
        solved=entry.reward_threshold,
        tuned=presets.TUNED.get(entry.id, {}),
    )


def _atari(entry: EnvSpec, given: Mapping[str, Any]) -> Engine:
    with needing_extra("atari", "Atari"):
        import cv2
    cv2.setNumThreads(0)
    own = {"noop_max": 0} if entry.kwargs.get("game") in _CANNOT_WAIT else {}
    options = _options(entry, given, environments.ATARI | own, _ATARI_OWN)
    return Engine(
        name=f"gym:{entry.id}",
        options=options,
        make=partial(environments.atari, entry, options),
        profile=presets.ATARI,
        parts={"state": ["stack"], "reward": ["clipped"]},
        observation="the screen",
        tuned=presets.TUNED.get(entry.id, {}),
    )


def _entry(name: str) -> EnvSpec:
    if name not in gymnasium.registry and (name.startswith("ALE/") or find_spec("ale_py")):
        with needing_extra("atari", "Atari"):
            import ale_py  # noqa: F401 (registers its games)
    if name in gymnasium.registry:
        return gymnasium.registry[name]
    stem = name.rpartition("-v")[0] or name
    versions = [entry for entry in gymnasium.registry.values() if entry.id.startswith(f"{stem}-v")]
    if versions:
        latest = max(versions, key=lambda entry: entry.version or 0)
        if stem == name:
            return latest
        raise ArenaError(
            f"Gymnasium {gymnasium.__version__} has no {name}; it may be retired. Use "
            f"gym:{latest.id}."
        )
    hint = (
        "`arena games gym` lists Gymnasium's own. Atari ids look like ALE/Pong-v5. Another "
        "package's need --plugin FILE, with a file that imports that package."
    )
    raise unknown("Gymnasium id", name, gymnasium.registry, hint)


def _options(
    entry: EnvSpec, given: Mapping[str, Any], more: Mapping[str, Any], hidden: tuple[str, ...] = ()
) -> dict[str, Any]:
    """The `given` options, and every default that a game's name can hold."""
    defaults, options = signature_options(
        entry.id, given, _creator(entry), entry.kwargs, more, ("render_mode", *hidden)
    )
    plain = (bool, int, float, str)
    return {key: value for key, value in defaults.items() if type(value) in plain} | options


def _creator(entry: EnvSpec) -> Any:
    point: Any = entry.entry_point
    try:
        return point if callable(point) else load_env_creator(point)
    except (ImportError, gymnasium.error.DependencyNotInstalled) as error:
        remedy = "arena-rl[box2d]" if "box2d" in point else "gymnasium[all]"
        raise ArenaError(
            f"gym:{entry.id} needs a package that is missing. {error} Try: pip install '{remedy}'."
        ) from error
