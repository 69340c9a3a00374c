"""A run of URNAI Tools, in arena's terms."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import PureWindowsPath
from typing import Any

from arena.core.errors import ArenaError, unknown, whole_number
from arena.core.literals import Bare, format_name, parse_value
from arena.experiments.batch_files.keys import key_of
from arena.experiments.batch_files.values import value_of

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
_RENAMED_IDS = {"FrozenLakeNotSlippery-v0": ("FrozenLake-v1", {"is_slippery": False})}
_ENVIRONMENTS = ("GymEnv", "SC2Env", "VizdoomEnv", "DeepRTSEnv")
_LAYERS = "model.params.build_model"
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


def is_urnai_run(run: Mapping[str, Any]) -> bool:
    keys = {key_of(str(key)): value for key, value in run.items()}
    return isinstance(keys.get("env"), Mapping) or any(
        key.startswith(("env.class", "env.params.", "model.", "trainer.")) for key in keys
    )


class Translation:
    """Of one run. `mistake` makes the error for a key that cannot be read, given the cause."""

    def __init__(
        self, run: Mapping[str, Any], marks: set[str], mistake: Callable[[str, object], ArenaError]
    ) -> None:
        self.run: dict[str, Any] = {}
        self.sources = {"name": "trainer.params.file_name", "agent": "model.class"}
        """URNAI's key for each of arena's, and for each option of the game, as `game.OPTION`."""
        self.lost: list[str] = []
        """All that has no counterpart."""
        self._marks, self._mistake = marks, mistake
        self._rest = dict(_dotted(run, ""))  # each entry is taken out as it is used
        self.run["name"] = self._take("name", "trainer.params.file_name", self._folder_name)
        self.run["game"] = self._game()
        self._trainer()
        self._learner()
        self.lost += [
            f"{key}={value!r:.60}"
            for key, value in self._rest.items()
            if not (key.endswith(".class") and str(value) in _USUAL) and not key.endswith(_DERIVED)
        ]

    def _take(
        self, ours: str, theirs: str, read: Callable[[Any], Any] | None = None, default: Any = None
    ) -> Any:
        self.sources[ours] = theirs
        if theirs not in self._rest:
            return default
        try:
            return read(self._rest.pop(theirs)) if read else self._rest.pop(theirs)
        except ArenaError as error:
            raise self._mistake(theirs, error) from None

    def _needed(self, ours: str, theirs: str, example: str) -> str:
        if theirs not in self._rest:
            raise self._mistake(theirs, f"It is missing. Give one, such as {example}.")
        return self._take(ours, theirs, _text)

    def _either(self, ours: str, newer: str, older: str, read: Callable[[Any], Any]) -> Any:
        newer, older = f"trainer.params.{newer}", f"json_trainer.{older}"
        if older not in self._rest:
            return self._take(ours, newer, read)
        self._rest.pop(newer, None)
        return self._take(ours, older, read)

    def _count(self, given: Any, least: int = 1) -> int:
        return whole_number("It", value_of("steps", given, self._marks), least, 10**9)

    def _folder_name(self, given: Any) -> str | None:
        typed = value_of("name", given, self._marks)
        name = re.sub(r"[/\\:]+", "-", typed).lstrip(".~-")
        if name != typed:
            self.lost.append(f"the path in the name {typed!r:.60}")
        return name or None

    def _trainer(self) -> None:
        self.run["games"] = self._either(
            "games", "max_training_episodes", "train.num_episodes", self._count
        )
        tests = self._either(
            "test_games", "max_test_episodes", "play.num_matches", lambda n: self._count(n, 0)
        )
        if tests == 0:
            self.lost.append(f"{self.sources['test_games']}=0, as arena tests every run")
        self.run["test_games"] = tests or None
        self.run["train.tensorboard"] = (
            self._take("train.tensorboard", "trainer.params.tensorboard_logging") or None
        )

    def _game(self) -> str:
        kind = self._needed("game", "env.class", "GymEnv")
        kind = next((each for each in _ENVIRONMENTS if each.lower() == kind.lower()), kind)
        scenario = next((_SCENARIOS[word] for word in _SCENARIOS if word in kind.lower()), None)
        if kind == "GymEnv":
            given = self._needed("game", "env.params.id", "CartPole-v1")
            name, own = _RENAMED_IDS.get(given) or (_successor(given), {})
            name, options = f"gym:{name}", own | self._limit("max_episode_steps")
        elif kind == "SC2Env" or scenario:
            name, options = self._starcraft(kind, scenario)
        elif kind == "VizdoomEnv":
            name, options = self._doom()
        elif kind == "DeepRTSEnv":
            file = self._take("game", "env.params.map", _text, "10x10-2p-ffa-Eblil")
            name, options = f"deeprts:{PureWindowsPath(file).stem}", self._limit("step_limit")
            options |= self._option("ticks", "updates_per_action", self._count)
        else:
            raise self._mistake("env.class", unknown("environment", kind, _ENVIRONMENTS))
        if self._rest.get("env.params.render") is False:
            del self._rest["env.params.render"]
        return format_name(name, {key: options[key] for key in options if options[key] is not None})

    def _option(self, ours: str, theirs: str, read: Callable[[Any], Any]) -> dict[str, Any]:
        return {ours: self._take(f"game.{ours}", f"env.params.{theirs}", read)}

    def _limit(self, ours: str) -> dict[str, Any]:
        keys = "max_steps_training", "train.max_steps"
        return {ours: self._either(f"game.{ours}", *keys, self._count)}

    def _starcraft(self, kind: str, scenario: str | None) -> tuple[str, dict[str, Any]]:
        rest = self._rest
        name = f"sc2:{scenario or self._take('game', 'env.params.map_name', _text, 'Simple64')}"
        options = self._option("step_mul", "step_mul", self._count) | self._limit("step_limit")
        if name == "sc2:Simple64":
            options |= self._option("race", "enemy_race", _text)
            options |= self._option("difficulty", "difficulty", _text)
            if (race := rest.pop("env.params.player_race", "terran")) != "terran":
                self.lost.append(f"env.params.player_race={race!r:.60}")
        if scenario and rest.pop("env.params.game", None) != "sc2":
            self.lost.append(f"{kind} on DeepRTS, for which {name} stands")
        if rest.get("state_builder.class") == "Simple64GridState":
            del rest["state_builder.class"]
            size = self._take("game.grid", "state_builder.params.grid_size", self._count, 4)
            options["state"] = Bare(f"grid({size})")
        if str(rest.get("reward.class")) in _REWARDS:
            options["reward"] = Bare(_REWARDS[self._take("game.reward", "reward.class")])
        return name, options

    def _doom(self) -> tuple[str, dict[str, Any]]:
        wad = PureWindowsPath(self._needed("game", "env.params.wad", "basic.wad")).stem
        if wad.lower() not in _WADS:
            cause = f"{wad:.60}.wad needs a .cfg file, to be named as in doom:{wad:.60}.cfg."
            raise self._mistake("env.params.wad", cause)
        options = self._option("map", "doommap", _text) | self._limit("timeout")
        if self._rest.get("reward.class") == "VizDoomHealthGatheringReward":
            del self._rest["reward.class"]
            method = self._take("game.reward", "reward.params.method", _text, "cumulative")
            if method not in _HEALTH:
                raise self._mistake("reward.params.method", unknown("method", method, _HEALTH))
            options["reward"] = [Bare("scaled(by=0)"), Bare(_HEALTH[method])]
        return f"doom:{wad}", options

    def _learner(self) -> None:
        kind, run = str(self._rest.get("model.class", "")).lower(), self.run
        if kind.startswith("pg") or "policygradient" in kind:
            run |= {"agent": "pg", "agent.critic": False}
        elif any(word in kind for word in ("dqn", "dql", "deepq")):
            run |= {"agent": "dqn", "agent.double": "ddq" in kind or "double" in kind}
        elif "lambda" in kind or "table" in kind or "qlearning" in kind:
            run |= {"agent": "q-table", "agent.trace": 0.9 if "lambda" in kind else 0.0}
        else:
            return
        del self._rest["model.class"]
        for theirs, name in _SETTINGS[run["agent"]].items():
            if f"model.params.{theirs}" in self._rest:
                run[f"agent.{name}"] = self._take(f"agent.{name}", f"model.params.{theirs}")
        if run["agent"] != "q-table":
            run |= self._take("agent.hidden", _LAYERS, self._network, {})
            self.sources["agent.layers"] = _LAYERS

    def _network(self, given: Any) -> dict[str, Any]:
        layers = parse_value(given[:20_000].strip()) if isinstance(given, str) else given
        if not isinstance(layers, list):
            raise ArenaError(
                f"{given!r:.100} is no list of layers, such as [{{'type': 'input', 'nodes': 8}}, "
                "{'type': 'output'}]. Check its commas, quotes and brackets."
            )
        hidden: list[Any] = []
        convolutions: list[str] = []
        for number, layer in enumerate(layers, 1):
            try:
                self._add_layer(layer, hidden, convolutions)
            except (LookupError, TypeError) as error:
                cause = f"lacks {error}" if isinstance(error, KeyError) else "cannot be read"
                raise ArenaError(f"Layer {number}, {layer!r:.100}, {cause}.") from None
        return {"agent.hidden": hidden, "agent.layers": convolutions or None}

    def _add_layer(self, layer: Any, hidden: list[Any], convolutions: list[str]) -> None:
        kind = layer["type"]
        if kind == "fullyconn" or (kind == "input" and "nodes" in layer):
            hidden.append(layer["nodes"])  # its input layer is a dense one too
        elif kind == "conv":
            convolutions.append(f"conv({layer['filters']},{_side(layer['filter_shape'])})")
            if layer.get("padding") == "same":
                self.lost.append("the padding of a convolution")
        elif kind not in ("input", "maxpooling", "flatten", "output"):
            self.lost.append(f"the layer {kind!r:.60}")
        pool = layer.get("max_pooling_pool_size_shape") or layer.get("pool_size")
        if pool or kind == "maxpooling":
            convolutions.append(f"pool({_side(pool or 2)})")


def _dotted(node: Any, key: str) -> Iterator[tuple[str, Any]]:
    """As its own CSV has them. pandas, which writes that, turns a blank into NaN."""
    if isinstance(node, Mapping) and key != _LAYERS:
        for name, value in node.items():
            yield from _dotted(value, f"{key}.{key_of(str(name))}".strip("."))
    elif isinstance(node, str) and node.lower() in ("true", "false"):
        yield key, parse_value(node)
    elif str(node).strip().lower() not in ("", "none", "null", "nan"):
        yield key, node


def _text(given: Any) -> str:
    return value_of("name", given, set())


def _side(shape: Any) -> Any:
    return shape[0] if isinstance(shape, list) else shape


def _successor(name: str) -> str:
    """The latest version of an id that Gymnasium has retired."""
    from gymnasium import registry  # which is slow to import

    stem = name.rpartition("-v")[0]
    versions = [entry for key, entry in registry.items() if key.startswith(f"{stem}-v")]
    if name in registry or not versions:
        return name
    return max(versions, key=lambda entry: entry.version or 0).id
