"""From what a user asks for to all that a run starts with."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from arena.agents.loading import Entrant, is_built_in, load_each
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.registry import Learner, name_of
from arena.core.errors import whole_number
from arena.core.policy import Policy, at_home, slowed_by
from arena.core.streams import MAX_SEED
from arena.envs.workers.tables import checked_workers
from arena.games.catalog import current_versions
from arena.games.game import Game
from arena.selfplay.budget import MAX_COUNT, Budget
from arena.selfplay.choices import build_learner, find_scheme, scheme_settings
from arena.selfplay.config import Opponent, RunConfig, dotted
from arena.selfplay.context import TrainContext
from arena.selfplay.fingerprints import fingerprinted
from arena.selfplay.schemes.scheme import Scheme
from arena.selfplay.sizing import default_budget, train_settings


class RunPlan(NamedTuple):
    config: RunConfig
    game: Game
    learner: Learner
    opponents: Sequence[Policy]
    scheme: Callable[[TrainContext, Learner, RunConfig], Scheme] | None = None
    """Makes one that the config does not name."""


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
    build: Callable[..., Learner] = build_learner,
) -> RunPlan:
    seed = whole_number("seed", seed, 0, MAX_SEED)
    opponents = load_each(opponent, game)
    spec, scheme = slowed_by(opponents, game.spec), find_scheme(selfplay, opponents)
    if agent is None:
        agent = scheme.learner or spec.learner
    name = name_of(agent)
    rules, response, usual, ends, stretch = scheme.outline(
        scheme_settings(scheme, settings), spec, agent, budget
    )
    learner = build(agent, game.spec, settings, seed, device, scheme.Config, response)
    expected = budget or (Budget("games", usual) if usual else default_budget(spec, learner))
    train = train_settings(spec, learner, expected, settings, response, stretch)
    config = RunConfig(
        game=spec.name,
        agent=name,
        selfplay=selfplay or (None if opponents else "mirror"),
        opponents=tuple(_listed(policy, game) for policy in opponents),
        budget=budget or (Budget("games", MAX_COUNT) if ends else expected),
        seed=seed,
        device=str(device),
        workers=checked_workers(workers),
        settings=dotted(agent=learner.config, selfplay=rules, train=train),
        versions=current_versions(spec.name),
    )
    return RunPlan(fingerprinted(config, game, learner, opponents), game, learner, opponents)


def rebuilt_learner(config: RunConfig, game: Game, device: str | None = None) -> Learner:
    """As it was before the run began."""
    rules = find_scheme(config.selfplay, config.opponents).Config
    return build_learner(
        config.agent, game.spec, config.settings, config.seed, device or config.device, rules
    )


def _listed(policy: Policy, game: Game) -> Opponent:
    if isinstance(at_home(policy), StoredPolicy):
        return Opponent(name=policy.name, source="copied")
    return Opponent(
        name=policy.name, source="built in" if is_built_in(policy, game) else "registered"
    )
