"""From what a user asks of a method to all that its run starts with."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from arena.agents.algorithms.value_iteration import ValueIteration
from arena.agents.registry import LEARNERS, Learner, configure, new_learner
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
from arena.games.learned_rewards.rewarded import Rewarded
from arena.games.world_model import model_of, optional_model
from arena.irl.cloning import CLONING, Clone
from arena.irl.demonstrations import Demonstrations
from arena.irl.expert import Expert
from arena.irl.imitation import Imitation
from arena.irl.method import METHODS
from arena.selfplay.budget import MAX_COUNT, Budget
from arena.selfplay.choices import check_keys
from arena.selfplay.config import RunConfig, dotted
from arena.selfplay.fingerprints import fingerprinted
from arena.selfplay.plan import RunPlan
from arena.selfplay.sizing import default_budget, train_settings

_SAMPLED_ITERATIONS = 10  # each of them trains an agent
_PLANNER = ValueIteration.name


def plan_run(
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
    rules = kind.configured(settings)
    if rules.demos > len(demos):
        raise ArenaError(f"irl.demos is {rules.demos:,}, and there are only {len(demos):,} games.")
    expert = _expert(game, demos.first(rules.demos) if rules.demos else demos, method, rules, seed)
    rules, given = kind.resolved(rules, expert), section(settings, "agent")
    plans, samples = agent == _PLANNER, agent not in (_PLANNER, CLONING)
    if agent != CLONING:
        known, matched = LEARNERS.get(agent).Config.model_fields, kind.solver_defaults(rules, plans)
        given = {key: matched[key] for key in matched if key in known} | given
    learner = _learner(agent, game, given, seed, device)
    usual = min(kind.usual_iterations, _SAMPLED_ITERATIONS) if samples else kind.usual_iterations
    pace = spec.steps_a_second * len(expert.demos) / len(expert.demos.action)  # games a second
    filled = {"iterations": rules.iterations or (0 if budget else usual)}
    filled["games"] = rules.games or max(8, min(100, round_count(pace)))
    if expert.reward:
        filled["features"] = str(spelled(FEATURES, expert.reward.features.part))
    if samples:
        filled["solver_steps"] = rules.solver_steps or _usual_steps(game, learner)
    elif plans and rules.solver_steps:
        raise ArenaError(f"irl.solver_steps is for a sampled learner, not {agent}. Leave it out.")
    lessons = Budget("steps", filled.get("solver_steps", 1))
    games = max(8, min(10_000, round_count(pace / 10)))
    train = train_settings(spec, learner, lessons, {"train.evaluation_games": games, **settings})
    if not samples:  # nothing plays at the run's own tables
        threads = settings.get("train.threads") or spec.threads_for_agents or train.threads
        train = train.model_copy(update={"tables": 1, "threads": threads})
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
        settings=dotted(agent=learner.config, irl=rules.model_copy(update=filled), train=train),
        versions=current_versions(spec.name),
    )
    config = fingerprinted(config, game, learner, ())
    return RunPlan(config, game, learner, (), partial(Imitation, expert))


def rebuilt(config: RunConfig, game: Game, demos: Demonstrations, device: str) -> RunPlan:
    """As it was before the run began. `demos` may go on past those that it uses."""
    method = str(config.irl)
    rules = METHODS.get(method).configured(config.settings)
    demos = demos.first(rules.demos) if rules.demos else demos
    if demos.digest() != config.demonstrations:
        raise ArenaError(
            "The run's demonstrations were changed. Put them back, or start a new run."
        )
    learner = _learner(config.agent, game, section(config.settings, "agent"), config.seed, device)
    expert = _expert(game, demos, method, rules, config.seed)
    return RunPlan(config, game, learner, (), partial(Imitation, expert))


def _checked_method(game: Game, method: str | None) -> str:
    spec = game.spec
    if isinstance(game, Rewarded):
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
        model_of(game, method, "Or use apprenticeship or cloning.")
    return method


def _checked_agent(game: Game, method: str, agent: str | None) -> str:
    if method == CLONING:
        if agent not in (None, CLONING):
            raise ArenaError("Cloning has no inner solver. Leave out the agent.")
        return CLONING
    if agent is None:
        return _PLANNER if optional_model(game) else game.spec.learner
    if not isinstance(agent, str):
        raise ArenaError("Each iteration trains a new solver, so name its learner, as in 'dqn'.")
    if agent in METHODS.names():
        raise ArenaError(
            f"{agent} is a method, and the agent is a method's inner solver. Use --method {agent}, "
            "or in a batch the key irl."
        )
    if agent == _PLANNER:
        model_of(game, agent, "Or leave out the agent, for a sampled learner.")
    elif hasattr(LEARNERS.get(agent), "study"):
        raise ArenaError(f"{agent} works on a game's tree, and cannot follow a learned reward.")
    return agent


def _expert(game: Game, demos: Demonstrations, method: str, rules: Any, seed: int) -> Expert:
    """Cloning has features only to be measured by, and by default none where they are pictures."""
    spec = game.spec
    if method == CLONING and not rules.features and (spec.seats > 1 or spec.has_images):
        return Expert(game, demos, None)
    form = getattr(rules, "reward", "linear")
    return Expert(game, demos, RewardFunction(game, form, rules.features, seed=seed))


def _learner_kind(agent: str) -> Any:
    return Clone if agent == CLONING else LEARNERS.get(agent)


def _learner(agent: str, game: Game, given: dict[str, Any], seed: int, device: str) -> Learner:
    config: Settings
    if agent == CLONING:
        config = Clone.Config.checked(given, "cloning setting", "agent.", Clone.tuned(game.spec))
    else:
        config = configure(agent, game.spec, given, "agent.")
    return new_learner(_learner_kind(agent), game.spec, config, seed, device)


def _usual_steps(game: Game, learner: Learner) -> int:
    budget = default_budget(game.spec, learner)
    return int(budget.amount)  # where that counts games, each has a move at least
