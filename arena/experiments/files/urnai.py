"""A run of URNAI Tools, in arena's terms."""

from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath
from typing import Any

from arena.core.errors import ArenaError, whole_number
from arena.core.literals import Bare, format_name, parse_value
from arena.experiments.files.values import value_of

_SCENARIOS = {
    "collectables": "CollectMineralShards",
    "findanddefeat": "FindAndDefeatZerglings",
    "defeatenemies": "DefeatRoaches",
    "buildunits": "BuildMarines",
}
_WADS = (
    *("basic", "health_gathering", "health_gathering_supreme", "defend_the_center"),
    *("defend_the_line", "deadly_corridor", "my_way_home", "predict_position", "take_cover"),
)
_RENAMED_IDS = {
    "FrozenLake-v0": ("FrozenLake-v1", {}),
    "FrozenLake8x8-v0": ("FrozenLake8x8-v1", {}),
    "FrozenLakeNotSlippery-v0": ("FrozenLake-v1", {"is_slippery": False}),
    "Taxi-v2": ("Taxi-v4", {}),
    "Taxi-v3": ("Taxi-v4", {}),
    "Pendulum-v0": ("Pendulum-v1", {}),
    "LunarLander-v2": ("LunarLander-v3", {}),
}
# Classes that do what arena does by default. Their sizes follow from the game.
_USUAL = {
    *("Trainer", "GenericAgent", "SC2Agent", "GymWrapper", "PureReward", "PureState", "GymState"),
    *("FrozenLakeState", "VizdoomHealthGatheringWrapper", "VizDoomHealthGatheringState"),
}
_DERIVED = ("gym_env_actions", "state_dim")
_REWARDS = {"KilledUnitsReward": "killed_units", "GeneralReward": "general"}
_HEALTH = {
    "cumulative": "health(weight=1)",
    "difference": "health_change",
    "positive_only": "health_change(rises_only=true)",
}
_LEARNING = {"learning_rate": "learning_rate", "gamma": "discount"}
_EXPLORING = _LEARNING | {"epsilon_start": "exploration", "epsilon_min": "final_exploration"}
_SETTINGS = {
    "pg": _LEARNING,
    "q-table": _EXPLORING | {"lamb": "trace"},
    "dqn": _EXPLORING
    | {"batch_size": "batch", "memory_maxlen": "replay", "min_memory_size": "warm_up"},
}


def is_theirs(run: Mapping[str, Any]) -> bool:
    return "env.class" in run or isinstance(run.get("env"), Mapping)


def translated(run: Mapping[str, Any], place: str) -> tuple[dict[str, Any], list[str]]:
    """The run, and all of it that has no counterpart."""
    rest = dict(_dotted(run, ""))  # each entry is taken out as it is used
    lost: list[str] = []
    try:
        ours = {"name": rest.pop("trainer.params.file_name", None), "game": _game(rest, lost)}
        ours["games"] = _either(rest, "max_training_episodes", "num_episodes")
        ours["test_games"] = rest.pop("trainer.params.max_test_episodes", None)
        ours["test_games"] = rest.pop("json_trainer.play.num_matches", ours["test_games"])
        ours["train.tensorboard"] = rest.pop("trainer.params.tensorboard_logging", None) or None
        ours |= _learner(rest, lost)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ArenaError(f"{place} cannot be translated: {reason}.") from None
    return ours, lost + [
        f"{key}={value!r:.60}"
        for key, value in rest.items()
        if not (key.endswith(".class") and str(value) in _USUAL) and not key.endswith(_DERIVED)
    ]


def _dotted(node: Any, key: str) -> Iterator[tuple[str, Any]]:
    """As its own CSV has them."""
    if isinstance(node, Mapping):
        for name, value in node.items():
            yield from _dotted(value, f"{key}.{name}".strip(". "))
    elif isinstance(node, str) and key.endswith("build_model"):
        yield key, parse_value(node[:20_000])
    elif isinstance(node, str) and node.lower() in ("true", "false", "none", "null"):
        yield from _dotted(parse_value(node), key)
    elif node is not None:
        yield key, node


def _whole(given: Any) -> int | None:
    return (
        None
        if given is None
        else whole_number("A count", value_of("steps", given, set()), 1, 10**9)
    )


def _either(rest: dict[str, Any], newer: str, older: str) -> Any:
    return rest.pop(f"json_trainer.train.{older}", rest.pop(f"trainer.params.{newer}", None))


def _game(rest: dict[str, Any], lost: list[str]) -> str:
    def take(name: str, default: Any = None) -> Any:
        return rest.pop(f"env.params.{name}", default)

    kind = str(rest.pop("env.class"))
    scenario = next((_SCENARIOS[word] for word in _SCENARIOS if word in kind.lower()), None)
    limit = _whole(_either(rest, "max_steps_training", "max_steps"))
    options: dict[str, Any]
    if kind == "GymEnv":
        given = rest.pop("env.params.id")
        name, own = _RENAMED_IDS.get(given, (given, {}))
        name, options = f"gym:{name}", {**own, "max_episode_steps": limit}
    elif kind == "SC2Env" or scenario:
        name = f"sc2:{scenario or take('map_name', 'Simple64')}"
        options = {"step_mul": _whole(take("step_mul")), "step_limit": limit}
        if name == "sc2:Simple64":
            options |= {"race": take("enemy_race"), "difficulty": take("difficulty")}
            if (race := take("player_race", "terran")) != "terran":
                lost.append(f"env.params.player_race={race!r:.60}")
        if scenario and take("game") != "sc2":
            lost.append(f"{kind} on DeepRTS, for which {name} stands")
        options |= _sc2_parts(rest)
    elif kind == "VizdoomEnv":
        wad = PureWindowsPath(rest["env.params.wad"]).stem
        if wad.lower() not in _WADS:
            raise ArenaError(f"{wad}.wad needs a .cfg file, to be named as in doom:{wad}.cfg")
        del rest["env.params.wad"]
        name, options = f"doom:{wad}", {"map": take("doommap"), "timeout": limit}
        if rest.get("reward.class") == "VizDoomHealthGatheringReward":
            del rest["reward.class"]
            health = _HEALTH[rest.pop("reward.params.method", "cumulative")]
            options["reward"] = [Bare("scaled(by=0)"), Bare(health)]
    elif kind == "DeepRTSEnv":
        name = f"deeprts:{PureWindowsPath(take('map', '10x10-2p-ffa-Eblil')).stem}"
        options = {"ticks": _whole(take("updates_per_action")), "step_limit": limit}
    else:
        raise ArenaError(f"env.class={kind!r:.60} has no counterpart")
    if rest.get("env.params.render") is False:
        take("render")
    return format_name(name, {key: options[key] for key in options if options[key] is not None})


def _sc2_parts(rest: dict[str, Any]) -> dict[str, Any]:
    parts = {}
    if rest.get("state_builder.class") == "Simple64GridState":
        del rest["state_builder.class"]
        parts["state"] = Bare(f"grid({int(rest.pop('state_builder.params.grid_size', 4))})")
    if rest.get("reward.class") in _REWARDS:
        parts["reward"] = Bare(_REWARDS[rest.pop("reward.class")])
    return parts


def _learner(rest: dict[str, Any], lost: list[str]) -> dict[str, Any]:
    kind = str(rest.get("model.class", "")).lower()
    ours: dict[str, Any]
    if kind.startswith("pg") or "policygradient" in kind:
        ours = {"agent": "pg", "agent.critic": False}
    elif any(word in kind for word in ("dqn", "dql", "deepq")):
        ours = {"agent": "dqn", "agent.double": "ddq" in kind or "double" in kind}
    elif "lambda" in kind or "table" in kind or "qlearning" in kind:
        ours = {"agent": "q-table", "agent.trace": 0.9 if "lambda" in kind else 0.0}
    else:
        return {}
    del rest["model.class"]
    for theirs, name in _SETTINGS[ours["agent"]].items():
        if f"model.params.{theirs}" in rest:
            ours[f"agent.{name}"] = rest.pop(f"model.params.{theirs}")
    if ours["agent"] != "q-table" and "model.params.build_model" in rest:
        ours |= _network(rest.pop("model.params.build_model"), lost)
    return ours


def _network(layers: list[Any], lost: list[str]) -> dict[str, Any]:
    hidden, convolutions = [], []
    for layer in layers:
        if layer["type"] in ("input", "fullyconn") and "nodes" in layer:
            hidden.append(layer["nodes"])  # its input layer is a dense one too
        elif layer["type"] == "conv":
            convolutions.append(f"conv({layer['filters']},{layer['filter_shape'][0]})")
            if layer.get("padding") == "same":
                lost.append("the padding of a convolution")
        elif layer["type"] not in ("input", "maxpooling", "flatten", "output"):
            lost.append(f"the layer {layer['type']!r:.60}")
        pool = layer.get("max_pooling_pool_size_shape") or layer.get("pool_size")
        if pool or layer["type"] == "maxpooling":
            convolutions.append(f"pool({pool[0] if pool else 2})")
    return {"agent.hidden": hidden, "agent.layers": convolutions or None}
