"""The `RunPlan` of a run that learns from demonstrations."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from arena.agents.learner import Learner
from arena.agents.registry import LEARNERS, configure, kind_of, new_learner
from arena.core.errors import ArenaError, unknown, whole_number
from arena.core.literals import round_count
from arena.core.parts import spelled
from arena.core.settings import Settings, section
from arena.core.streams import MAX_SEED
from arena.envs.workers.tables import checked_workers
from arena.games.catalog import current_versions
from arena.games.game import Game
from arena.games.learned_rewards.features import FEATURES
from arena.games.learned_rewards.function import RewardFunction
from arena.games.learned_rewards.rewarded import LearnedRewardGame
from arena.games.presets.defaults import default_learner
from arena.games.presets.schemes import PLANNER, cloning_settings
from arena.games.world_model import optional_model, required_model
from arena.irl.cloning import CLONING, CloningLearner
from arena.irl.demonstrations import Demonstrations
from arena.irl.expert import Expert
from arena.irl.imitation import Imitation
from arena.irl.method import METHODS
from arena.selfplay.budget import MAX_COUNT, Budget
from arena.selfplay.config import RunConfig, dotted
from arena.selfplay.fingerprints import fingerprinted
from arena.selfplay.plan import (
    RunPlan,
    check_keys,
    default_budget,
    resolve_train_settings,
    stored_train_settings,
)

_SAMPLED_ITERATIONS = 10  # each of them trains an agent


def plan_imitation(
    game: Game,
    demos: Demonstrations,
    method: str | None,
    agent: str | None,
    budget: Budget | None,
    seed: int,
    settings: Mapping[str, Any],
    device: str,
    workers: int | None,
) -> RunPlan:
    seed, spec = whole_number("seed", seed, 0, MAX_SEED), game.spec
    method = _checked_method(game, method)
    kind, agent = METHODS.get(method), _checked_agent(game, method, agent)
    check_keys(settings, agent=_learner_kind(agent).Config, irl=kind.Config)
    if "train.evaluations" in settings:
        raise ArenaError("Each iteration is evaluated. Leave out train.evaluations.")
    irl = kind.read_settings(settings)
    if irl.demos > len(demos):
        raise ArenaError(f"irl.demos is {irl.demos:,}, and there are only {len(demos):,} games.")
    expert = _expert(game, demos.first(irl.demos) if irl.demos else demos, method, irl, seed)
    irl, given = kind.resolve_settings(irl, expert), section(settings, "agent")
    exact, sampled = agent == PLANNER, agent not in (PLANNER, CLONING)
    if agent != CLONING:
        known, matched = LEARNERS.get(agent).Config.model_fields, kind.solver_defaults(irl, exact)
        given = {key: matched[key] for key in matched if key in known} | given
    learner = _learner(agent, game, given, seed, device)
    usual = min(kind.usual_iterations, _SAMPLED_ITERATIONS) if sampled else kind.usual_iterations
    games_a_second = spec.steps_a_second * len(expert.demos) / len(expert.demos.action)
    filled = {"iterations": irl.iterations or (0 if budget else usual)}
    filled["games"] = irl.games or max(8, min(100, round_count(games_a_second)))
    if expert.reward:
        filled["features"] = str(spelled(FEATURES, expert.reward.features.part))
    if sampled:
        filled["solver_steps"] = irl.solver_steps or _usual_steps(game, learner)
    elif exact and irl.solver_steps:
        raise ArenaError(f"irl.solver_steps is for a sampled learner, not {agent}. Leave it out.")
    solver_budget = Budget("steps", filled.get("solver_steps", 1))
    games = max(8, min(10_000, round_count(games_a_second / 10)))
    train = resolve_train_settings(
        spec, learner, solver_budget, {"train.evaluation_games": games, **settings}
    )
    if train.shards > 1:
        raise ArenaError("A run on demonstrations has one shard. Leave out train.shards.")
    if not sampled:  # nothing plays at the run's own tables
        given_threads = settings.get("train.threads") and train.threads
        threads = given_threads or spec.threads_for_agents or train.threads
        train = train.model_copy(update={"tables": 1, "threads": threads})
    irl = kind.Config.checked(dict(irl) | filled, "setting", "irl.")
    config = RunConfig(
        game=spec.name,
        agent=agent,
        selfplay=None,
        opponents=(),
        irl=method,
        demonstrations=expert.demos.digest(),
        budget=budget or Budget("games", MAX_COUNT),
        seed=seed,
        device=str(device),
        workers=checked_workers(workers),
        settings=dotted(agent=learner.config, irl=irl, train=train),
        versions=current_versions(spec.name),
    )
    config, scheme = fingerprinted(config, game, learner, ()), partial(Imitation, kind, expert)
    return RunPlan(config, game, learner, (), scheme, irl, train, device)


def imitation_from_config(
    config: RunConfig, game: Game, demos: Demonstrations, device: str
) -> RunPlan:
    """As it was before the run began. `demos` may go on past those that it uses."""
    method = str(config.irl)
    kind = METHODS.get(method)
    irl = kind.read_settings(config.settings)
    demos = demos.first(irl.demos) if irl.demos else demos
    if demos.digest() != config.demonstrations:
        raise ArenaError(
            "The run's demonstrations were changed. Put them back, or start a new run."
        )
    learner = _learner(config.agent, game, section(config.settings, "agent"), config.seed, device)
    scheme = partial(Imitation, kind, _expert(game, demos, method, irl, config.seed))
    train = stored_train_settings(config, game.spec)
    return RunPlan(config, game, learner, (), scheme, irl, train, device)


def _checked_method(game: Game, method: str | None) -> str:
    spec = game.spec
    if isinstance(game, LearnedRewardGame):
        raise ArenaError("Name the game without its learned reward.")
    if method is None:
        by_rewards = "max-causal-entropy" if optional_model(game) else "apprenticeship"
        return by_rewards if spec.seats == 1 else CLONING
    if method not in METHODS.names():
        hint = "max-margin and projection are values of irl.variant, in apprenticeship."
        raise unknown("method", method, METHODS.names(), hint)
    if method != CLONING and spec.seats > 1:
        raise ArenaError(
            f"{method} learns the reward of a one-player game, and {spec.name} has {spec.seats} "
            "seats. Use cloning."
        )
    if METHODS.get(method).needs_model:
        required_model(game, method, "Or use apprenticeship or cloning.")
    return method


def _checked_agent(game: Game, method: str, agent: str | None) -> str:
    if method == CLONING:
        if agent not in (None, CLONING):
            raise ArenaError("Cloning has no inner solver. Leave out the agent.")
        return CLONING
    if agent is None:
        return PLANNER if optional_model(game) else default_learner(game.spec)
    if not isinstance(agent, str):
        raise ArenaError("Each iteration trains a new solver, so name its learner, as in 'dqn'.")
    if agent in METHODS.names():
        raise ArenaError(
            f"{agent} is a method, and the agent is a method's inner solver. Use --method {agent}, "
            "or in a batch the key irl."
        )
    if agent == PLANNER:
        required_model(game, agent, "Or leave out the agent, for a sampled learner.")
    elif not kind_of(agent).plays_games:
        raise ArenaError(f"{agent} works on a game's tree, and cannot follow a learned reward.")
    return agent


def _expert(game: Game, demos: Demonstrations, method: str, irl: Any, seed: int) -> Expert:
    """Cloning has features only to be measured by, and by default none where they are pictures."""
    spec = game.spec
    if method == CLONING and not irl.features and (spec.seats > 1 or spec.has_images):
        return Expert(game, demos, None)
    form = "linear" if method == CLONING else irl.reward
    return Expert(game, demos, RewardFunction(game, form, irl.features, seed=seed))


def _learner_kind(agent: str) -> Any:
    return CloningLearner if agent == CLONING else LEARNERS.get(agent)


def _learner(agent: str, game: Game, given: dict[str, Any], seed: int, device: str) -> Learner:
    config: Settings
    if agent == CLONING:
        config = CloningLearner.Config.checked(
            given, "cloning setting", "agent.", cloning_settings(game.spec)
        )
    else:
        config = configure(agent, game.spec, given, "agent.")
    return new_learner(_learner_kind(agent), game.spec, config, seed, device)


def _usual_steps(game: Game, learner: Learner) -> int:
    budget = default_budget(game.spec, learner)
    return int(budget.amount)  # where that counts games, each has a move at least
