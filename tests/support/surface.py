"""All that users rely on, a line each. Running this file adds new lines to the list."""

import dataclasses
import inspect
import pkgutil
from pathlib import Path

import typer

import arena
from arena.agents.algorithms.common.exploration import EXPLORATIONS
from arena.agents.networks.architecture import LAYERS
from arena.agents.registry import LEARNERS
from arena.agents.registry import NEEDS as LEARNER_NEEDS
from arena.cli.app import app
from arena.core.parts import by_place
from arena.experiments.batch_files import keys
from arena.games.engines.single_player.parts import NEEDS as PART_NEEDS
from arena.games.engines.single_player.parts import SLOTS
from arena.games.learned_rewards.features import FEATURES
from arena.games.learned_rewards.forms import FORMS
from arena.games.registry import GAMES, LIBRARIES, options_of
from arena.irl.method import METHODS
from arena.selfplay.schemes.registry import SCHEMES

LIST = Path(__file__).parents[1] / "compatibility" / "surface.txt"

# A class has more members than the manual names, and the others are private.
MEMBERS = {
    "envs.env:Env": "reset step amounts sample_actions run view model close __enter__",
    "core.step:Step": "obs legal player game rewards scores terminated truncated truncated_seats",
    "core.ragged:Ragged": "ids offsets counts __getitem__",
    "core.spec:GameSpec": "unpack",
    "core.policy:Policy": "probabilities actions save actor name game has_memory",
    "envs.trajectories:Trajectories": "obs legal seat game action probability reward next_obs "
    "next_legal terminated truncated next columns returns __len__",
    "core.policy:Actor": "act state restore",
    "core.policy:Turn": "obs legal player table game first previous sample_states",
    "core.policy:Moves": "drawn",
    "games.model:Model": "start step sample copy show",
    "play.live_table:Table": "spec seed player legal over payoffs play view describe ask choose "
    "copy close",
    "agents.learner:Learner": "snapshot state restore",
    "agents.policies.torch_policy:TorchPolicy": "module temperature exploration outputs",
    "agents.algorithms.ppo:PPO": "loss",
    "agents.algorithms.common.actor_critic:PolicyBatch": "action advantage old_log_prob "
    "old_log_probs action_values",
    "agents.networks.distributions:Categorical": "probs log_probs log_prob entropy expectation",
    "agents.policies.agent_file:StoredPolicy": "save",
    "agents.algorithms.dqn:DQN": "learn snapshot state restore start_from",
    "agents.algorithms.value_iteration:ValueIteration": "solve action_values policy",
    "agents.algorithms.common.exploration:Exploration": "choice",
    "agents.algorithms.common.exploration:Noise": "perturb",
    "selfplay.responses.oracle:Oracle": "respond",
    "poker.solver.solution:Solution": "ev equity exploitability seconds iterations node at",
    "poker.solver.results:NodeResult": "to_csv",
    "selfplay.run:Run": "policy path metrics reward best best_games",
    "irl.demonstrations:Demonstrations": "obs legal action next_obs length game seat score save "
    "__len__",
    "games.engines.python.table:PythonTable": "player deal act observe legal truncated "
    "truncated_seats view close",
    "games.engines.single_player.parts:GamePart": "wrap needs",
    "games.world_model:WorldModel": "spec states actions transitions rewards start over legal "
    "obs index score",
    "games.learned_rewards.function:RewardFunction": "parameters save __call__",
    "games.learned_rewards.features:Features": "bounds measure",
}
PRIVATE_ARGUMENTS = {
    "CompiledGame": "hooks",
    "PythonGame": "hooks",
    "GameSpec": "obs_fields pixels action_bounds shaped sized steps_a_second profile adapt_policy",
}
RESULTS = {
    "tournament": "tournament.results:Tournament",
    "exploit": "tournament.exploitability:Exploitability",
    "run": "experiments.batch:Batch",
    "search": "experiments.search.findings:Search",
    "compare": "experiments.comparison.report:Comparison",
    "ask": "play.advice:Advice",
    "show": "agents.summary:Summary",
    "replay": "poker.histories.replay:HandHistoryReplay",
    "review": "poker.review.results:Review",
    "solve node": "poker.solver.results:NodeResult",
}
SETTINGS = {
    "setting train.": "selfplay.config:TrainSettings",
    "spot key ": "poker.solver.spot:Spot",
    "search key ": "experiments.search.config:SearchOptions",
    "search range key ": "experiments.search.space:Range",
    "bot mcts option ": "agents.mcts:MCTSOptions",
    "library doom option ": "games.adapters.doom.options:DoomOptions",
    "library sc2 option ": "games.adapters.sc2.environment:MeleeOptions",
    "library deeprts option ": "games.adapters.deeprts.environment:DeepRTSOptions",
}


def find(path):
    return pkgutil.resolve_name(f"arena.{path}")


def arguments(label, function, private=()):
    """With their places and defaults."""
    given = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for place, each in enumerate(given, 1):
        if each.name not in private:
            way = "keyword" if each.kind >= each.KEYWORD_ONLY else f"argument {place}"
            yield f"{label} {way} {each.replace(annotation=each.empty)}"


def python():
    for name in arena.__all__:
        thing = getattr(arena, name)
        yield f"arena.{name}"
        for each in getattr(thing, "__all__", ()):
            yield f"arena.{name}.{each}"
            if inspect.isfunction(function := getattr(thing, each)):
                yield from arguments(f"arena.{name}.{each}", function)
        if inspect.isfunction(thing) or "Args:" in str(thing.__doc__):  # users make no others
            yield from arguments(f"arena.{name}", thing, PRIVATE_ARGUMENTS.get(name, "").split())
    for path, names in MEMBERS.items():
        kind = find(path)
        declared = {name for each in kind.__mro__ for name in inspect.get_annotations(each)}
        for name in declared.union(dir(kind)).intersection(names.split()):
            yield (label := f"member {kind.__name__}.{name}")
            if inspect.isfunction(member := getattr(kind, name, None)) and name != "__getitem__":
                yield from arguments(label, member)


def commands():
    main = typer.main.get_command(app)
    yield from (f"command {flag}" for each in main.params for flag in each.opts)
    for name, command in main.commands.items():
        yield f"command {name}"
        given = [each for each in command.params if each.param_type_name == "argument"]
        for place, each in enumerate(given, 1):
            form = "..." * (each.nargs < 0) + " (optional)" * (not each.required)
            yield f"command {name} argument {place} {each.name.upper()}{form}"
        for each in (each for each in command.params if each not in given):
            form = " VALUE" * (not each.is_flag) + "..." * each.multiple
            form += " (required)" * each.required
            yield from (f"command {name} {flag}{form}" for flag in each.opts)
    for name, path in RESULTS.items():
        yield from json_keys(f"json {name} ", find(path))


def result_classes(kinds=None):
    """The dataclasses whose fields are a command's JSON keys."""
    found = set()
    for kind in map(find, RESULTS.values()) if kinds is None else kinds:
        found |= result_classes(getattr(kind, "__args__", ()))
        if dataclasses.is_dataclass(kind):
            found |= {kind} | result_classes(each.type for each in dataclasses.fields(kind))
    return found


def json_keys(prefix, kind):
    for inner in getattr(kind, "__args__", ()):
        yield from json_keys(prefix, inner)
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        yield prefix + field.name
        yield from json_keys(f"{prefix}{field.name}.", field.type)


def settings():
    """Without their defaults, which tuning may change. A part's options also go by place."""
    configs = {f"game {name} option ": options_of(name) for name in GAMES.names()}
    configs |= {f"learner {name} agent.": LEARNERS.get(name).Config for name in LEARNERS.names()}
    configs |= {f"scheme {name} selfplay.": scheme.Config for name, scheme in SCHEMES.items()}
    configs |= {f"method {name} irl.": METHODS.get(name).Config for name in METHODS.names()}
    yield from (prefix.rpartition(" option")[0] or prefix.rpartition(" ")[0] for prefix in configs)
    configs["method cloning agent."] = find("irl.cloning:CloningLearner").Config
    configs |= {prefix: find(path) for prefix, path in SETTINGS.items()}
    yield from (prefix + key for prefix, config in configs.items() for key in config.model_fields)
    for registry in (*SLOTS.values(), EXPLORATIONS, LAYERS, FEATURES, FORMS):
        for name in registry.names():
            yield (label := f"part {registry.kind} {name}")
            for place, key in enumerate(by_place(registry.get(name)), 1):
                yield f"{label} option {place} {key}"
    yield from (f"library {name}" for name in LIBRARIES)
    yield from (f"batch key {key}" for key in keys.KINDS)
    yield from (f"need of a learner {need}" for need in LEARNER_NEEDS)
    yield from (f"need of a part {need}" for need in PART_NEEDS)


def present():
    return {*python(), *commands(), *settings()}


def listed():
    return set(LIST.read_text().splitlines()) if LIST.exists() else set()


if __name__ == "__main__":
    LIST.write_text("".join(f"{line}\n" for line in sorted(listed() | present())))
