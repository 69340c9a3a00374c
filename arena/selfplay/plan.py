"""A run's choices, resolved once: from what a user asks for, or from a stored config."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeGuard

import torch  # noqa: F401 (whose threads are counted)

from arena.agents.learner import Learner, TrajectoryLearner
from arena.agents.loading import Entrant, is_built_in, load_each
from arena.agents.plugin_learner import as_learner
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.registry import (
    LEARNERS,
    configure,
    kind_of,
    learners_with,
    name_of,
    new_learner,
    presets_of,
)
from arena.core.errors import ArenaError, notify, unknown, whole_number
from arena.core.literals import round_count
from arena.core.policy import Policy, unwrap_policy
from arena.core.settings import Settings, section
from arena.core.spec import GameSpec
from arena.core.streams import MAX_SEED
from arena.core.system.threads import usual_threads
from arena.envs.workers.tables import checked_workers
from arena.games.catalog import current_versions
from arena.games.game import Game
from arena.games.presets.defaults import USUAL_SECONDS
from arena.selfplay.budget import MAX_COUNT, Budget
from arena.selfplay.config import Opponent, RunConfig, TrainSettings, dotted
from arena.selfplay.context import TrainContext
from arena.selfplay.defaults import run_defaults
from arena.selfplay.fingerprints import fingerprinted
from arena.selfplay.output.metrics import board_writer
from arena.selfplay.runners.traversal import only_mirror
from arena.selfplay.schemes.registry import find_scheme
from arena.selfplay.schemes.scheme import PHASE_GAMES_A_TABLE, Scheme
from arena.selfplay.shards.sizing import ShardSizer, training_speed

_DEFAULT_GAMES = 1_000_000
_MIN_TABLES = 16
_BATCH_TABLES = 2048
_RESPONSE_GAMES_A_TABLE = 24
_SEARCHED_STEPS_A_TABLE = 500
_EVALUATION_SHARE = 0.05  # of a run's time, for each baseline
_EVALUATION_GAMES = 8, 10_000


@dataclass(frozen=True)
class RunPlan:
    """All that a `Trainer` needs. No table is open yet, and no file is written."""

    config: RunConfig
    """The same choices by name, as `config.json` records them."""
    game: Game
    learner: Learner
    opponents: Sequence[Policy]
    scheme: Callable[[TrainContext, Learner, Any, Sequence[Policy]], Scheme]
    """Its class, with any further arguments bound."""
    scheme_settings: Any
    train: TrainSettings
    device: str
    """A resumed run may have another than the config's."""
    choices: str = ""
    """For a new run: its learner and settings, in words."""


def plan_run(
    game: Game,
    agent: str | Learner | None,
    selfplay: str | None,
    opponent: Entrant | Sequence[Entrant],
    budget: Budget | None,
    seed: int,
    settings: Mapping[str, Any],
    device: str,
    workers: int | None,
    build: Callable[..., Learner] | None = None,
    jobs: int = 1,
) -> RunPlan:
    """For a new run. A batch passes a `build` that reuses learners, to check many runs quickly."""
    seed = whole_number("seed", seed, 0, MAX_SEED)
    opponents = load_each(opponent, game)
    scheme = find_scheme(selfplay, opponents)
    defaults = run_defaults(game, agent, scheme, opponents, budget, settings, workers)
    agent, spec = defaults.agent, defaults.spec
    name, given = name_of(agent), _scheme_settings(scheme, settings)
    if kind_of(agent).runner == "traversal" and (opponents or selfplay not in (None, "mirror")):
        raise only_mirror(name)
    scheme_settings, games, phase, response, has_tasks = scheme.plan(
        given, spec, kind_of(agent), budget
    )
    built = partial(
        build or build_learner, agent, spec, settings, seed, device, scheme.Config, response
    )
    learner = built()
    expected = budget or (Budget("games", games) if games else default_budget(spec, learner))
    train = resolve_train_settings(spec, learner, expected, settings, response, phase)
    if isinstance(agent, str) and not has_tasks:
        asked = train.shards if settings.get("train.shards") else int(bool(workers))
        train = train.model_copy(update={"shards": asked})
        sizer = partial(
            ShardSizer, game, training_speed(spec, learner), learner, expected, train, device
        )
        shards, tables, scale = sizer(partial(_most_tables, spec, learner)).sharding(jobs)
        scaled = built(scale) if scale > 1 else learner
        keeps_batch = scale > 1 and _batch(learner) and _batch(scaled) == _batch(learner)
        responds = opponents and not expected.is_timed  # it must find what one shard finds
        if keeps_batch or responds or phase or learner.is_plugin or settings.get("train.tables"):
            (shards, tables, _), scaled = sizer(lambda _: 0).sharding(jobs), learner
        train, learner = train.model_copy(update={"shards": shards, "tables": tables}), scaled
    elif train.shards > 1:
        cause = "selfplay.apart=true" if has_tasks else "a learner object"
        raise ArenaError(f"A run with {cause} has one shard. Leave out that, or train.shards.")
    if workers is None and _searches(learner):  # which they would only slow down
        workers = 0
    config = RunConfig(
        game=spec.name,
        agent=name,
        selfplay=selfplay or (None if opponents else "mirror"),
        opponents=tuple(_opponent_entry(policy, game) for policy in opponents),
        budget=budget or (Budget("games", MAX_COUNT) if scheme.ends_by_itself else expected),
        seed=seed,
        device=str(device),
        workers=checked_workers(workers),
        settings=dotted(agent=learner.config, selfplay=scheme_settings, train=train),
        versions=current_versions(spec.name),
    )
    config = fingerprinted(config, game, learner, opponents)
    parts = config, game, learner, opponents, scheme, scheme_settings, train, device
    return RunPlan(*parts, defaults.in_words(config, learner))


def plan_from_config(
    config: RunConfig, game: Game, opponents: Sequence[Policy], device: str
) -> RunPlan:
    """For a run whose config is known. The learner is as it was before the run began."""
    scheme, settings = find_scheme(config.selfplay, config.opponents), config.settings
    # A setting that the run's release did not have gets the learner's own default.
    untuned = replace(game.spec, profile=None, tuned={})
    learner = build_learner(config.agent, untuned, settings, config.seed, device, scheme.Config)
    train = stored_train_settings(config, game.spec)
    scheme_settings = _scheme_settings(scheme, settings)
    return RunPlan(config, game, learner, opponents, scheme, scheme_settings, train, device)


def build_learner(
    agent: str | Learner,
    spec: GameSpec,
    settings: Mapping[str, Any],
    seed: int,
    device: str,
    scheme: type[Settings] = Settings,
    response: int | None = None,
    scale: int = 1,
) -> Learner:
    """`response` and `scale` are as in `configure`."""
    if isinstance(agent, str):
        config = learner_settings(agent, spec, settings, scheme, response, scale)
        return new_learner(LEARNERS.get(agent), spec, config, seed, device)
    check_keys(settings, agent=agent.Config, selfplay=scheme)
    if section(settings, "agent") or device != "cpu":
        raise ArenaError(
            "A learner object already has its settings and its device. Give them to "
            "arena.learner(...), or pass the learner's name."
        )
    spec.check_fits(agent.spec, "This learner")
    return as_learner(agent)


def learner_settings(
    agent: str,
    spec: GameSpec,
    settings: Mapping[str, Any],
    scheme: type[Settings],
    response: int | None,
    scale: int = 1,
) -> Settings:
    hint = f"The learner is {agent}, and `arena agents` lists the settings of each."
    for key in section(settings, "agent").keys() - LEARNERS.get(agent).Config.model_fields.keys():
        if others := learners_with(key):
            hint = f"It is for {', '.join(others)}. {hint}"
    check_keys(settings, hint, agent=LEARNERS.get(agent).Config, selfplay=scheme)
    return configure(agent, spec, section(settings, "agent"), "agent.", response, scale)


def check_keys(settings: Mapping[str, Any], hint: str = "", **sections: type[Settings]) -> None:
    sections["train"] = TrainSettings
    known = [f"{name}.{key}" for name in sections for key in sections[name].model_fields]
    for key in settings:
        if key == "train.overlap":
            raise ArenaError("Leave out train.overlap: a run now uses all cores by itself.")
        if key not in known:
            # If only the section is missing, suggest the same name within its section.
            exact = [name for name in known if name.partition(".")[2] == key]
            raise unknown("setting", key, exact or known, hint * key.startswith("agent."))


def default_budget(spec: GameSpec, learner: Learner) -> Budget:
    usual = min(_DEFAULT_GAMES, max(1, round_count(USUAL_SECONDS * spec.games_a_second)))
    tuned = presets_of(learner, spec)
    if "steps" in tuned and "games" not in tuned:
        return Budget("steps", tuned["steps"])
    return Budget("games", tuned.get("games", learner.usual_games or usual))


def resolve_train_settings(
    spec: GameSpec,
    learner: Learner,
    budget: Budget,
    settings: Mapping[str, Any],
    response: int | None = None,
    phase: int | None = None,
) -> TrainSettings:
    """`response` and `phase` are the `response_games` and `phase_games` of a `SchemePlan`."""
    for key in ("train.rollout", "train.curiosity"):
        if key in settings and not _takes_rollouts(learner):
            raise ArenaError(
                f"{key} is for a learner that learns from moves, which {name_of(learner)} does "
                "not. Leave it out, or choose a learner such as mmd."
            )
    usual = {"train.rollout": learner.usual_rollout} if _takes_rollouts(learner) else {}
    if learner.can_shard and not learner.is_plugin:  # so that no result depends on the cores
        usual["train.threads"] = 1
    tuned = {**usual, **presets_of(learner, spec)}
    train = TrainSettings.checked(section({**tuned, **settings}, "train"), "setting", "train.")
    if train.tensorboard:
        board_writer()  # refuses now if the extra is not installed
    most_tables = tuned.get("train.tables") or spec.tables
    asked = train.tables if "train.tables" in settings else 0
    if phase and _takes_rollouts(learner):
        most_tables = min(most_tables, max(_MIN_TABLES, phase // PHASE_GAMES_A_TABLE))
        if asked > phase / 2:
            notify(
                f"The games in play are dropped every {phase:,} games, so {asked:,} tables show "
                "the learner mostly short ones. Leave out train.tables."
            )
    sizes = {
        "tables": asked or min(most_tables, _tables_for(spec, learner, budget, response)),
        "evaluation_games": _evaluation_games(spec, budget, train),
        "shards": train.shards or 1,
        "threads": train.threads or usual_threads(),
    }
    return TrainSettings.checked(dict(train) | sizes, "setting", "train.")


def stored_train_settings(config: RunConfig, spec: GameSpec) -> TrainSettings:
    """A user may have set `train.evaluation_games` back to 0, which asks for the default."""
    train = config.read_train_settings()
    games = _evaluation_games(spec, config.budget, train)
    return train.model_copy(update={"evaluation_games": games})


def _evaluation_games(spec: GameSpec, budget: Budget, train: TrainSettings) -> int:
    seconds = max(0.1, _EVALUATION_SHARE * budget.rough_seconds(spec) / train.evaluations)
    fewest, most = _EVALUATION_GAMES
    usual = max(fewest, min(most, round_count(seconds * spec.games_a_second)))
    return train.evaluation_games or usual


def _batch(learner: Learner) -> int | None:
    """The rate and the number of its updates suit its tables only if this grows with them."""
    return dict(learner.config).get("batch")


def _most_tables(spec: GameSpec, learner: Learner, budget: Budget) -> float:
    """For shards to share. Only a learner from moves needs each table to play many games."""
    if not _takes_rollouts(learner):
        return math.inf
    return _tables_for(spec, learner, budget, None)


def _tables_for(spec: GameSpec, learner: Learner, budget: Budget, response: int | None) -> int:
    """A larger budget goes half into more iterations, and half into larger, steadier ones."""
    if budget.unit == "steps" and _searches(learner):  # which learns from whole games only
        return max(_MIN_TABLES, int(budget.amount) // _SEARCHED_STEPS_A_TABLE)
    tuned_in_steps = "steps" in presets_of(learner, spec)
    if tuned_in_steps and not _searches(learner):  # a budget in steps needs no whole games
        return _BATCH_TABLES
    if not _takes_rollouts(learner):  # its batches do not depend on the tables
        return _BATCH_TABLES
    if response is not None:
        return max(_MIN_TABLES, min(_BATCH_TABLES, response // _RESPONSE_GAMES_A_TABLE))
    games, each = budget.rough_games(spec), learner.min_games_per_table
    return max(_MIN_TABLES, int(min(2 * games**0.5, games / each)))


def _takes_rollouts(learner: Learner) -> TypeGuard[TrajectoryLearner]:
    return learner.runner == "rollout"


def _searches(learner: Learner) -> bool:
    return _takes_rollouts(learner) and learner.searches


def _scheme_settings(scheme: type[Scheme], settings: Mapping[str, Any]) -> Any:
    given = section(settings, "selfplay")
    if given and not scheme.Config.model_fields:
        raise ArenaError(f"selfplay.{next(iter(given))} needs --selfplay league or psro.")
    return scheme.Config.checked(given, "setting", "selfplay.")


def _opponent_entry(policy: Policy, game: Game) -> Opponent:
    if isinstance(unwrap_policy(policy), StoredPolicy):
        return Opponent(name=policy.name, source="copied")
    if is_built_in(policy, game):
        return Opponent(name=policy.name, source="built in")
    return Opponent(name=policy.name, source="registered")
