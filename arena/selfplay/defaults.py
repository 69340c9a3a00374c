"""The learner and the presets that a new run starts from, and how it says so."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from arena.agents.learner import Learner
from arena.agents.registry import preset_name
from arena.core.literals import assignments
from arena.core.policy import Policy, slowed_by
from arena.core.settings import section
from arena.core.spec import GameSpec
from arena.envs.profiling import profiled_spec
from arena.envs.workers.tables import checked_workers
from arena.games.game import Game, extras_of
from arena.games.presets.defaults import default_learner, with_defaults
from arena.games.presets.schemes import learner_with_memory
from arena.games.presets.single_player import with_memory
from arena.games.profile import GameProfile
from arena.selfplay.budget import Budget
from arena.selfplay.config import RunConfig, TrainSettings
from arena.selfplay.schemes.scheme import Scheme


class RunDefaults(NamedTuple):
    agent: str | Learner
    spec: GameSpec
    """With the presets for this budget, and the speed that the opponents leave."""
    profile: GameProfile | None
    """From which they were chosen, if they were."""
    chose_agent: bool

    def in_words(self, config: RunConfig, learner: Learner) -> str:
        """With the settings that are not the learner's own defaults."""
        fields = type(learner.config).model_fields
        keys = [f"agent.{key}" for key, value in learner.config if value != fields[key].default]
        keys += ["train.tables"] * learner.plays_games
        keys += ["train.rollout"] * (learner.runner == "rollout")
        shown = {key: _rounded(config.settings[key]) for key in keys}
        seats = f"{self.spec.seats} seat{'s' * (self.spec.seats > 1)}"
        cause = f", for {seats}, {self.profile}" if self.profile else ""
        verb = "Chose" if self.chose_agent else "Training"
        first = f"{verb} {config.agent} with {config.budget_text}{cause}."
        return first + f" Settings: {assignments(shown)}" * bool(shown)


def run_defaults(
    game: Game,
    given: str | Learner | None,
    scheme: type[Scheme],
    opponents: Sequence[Policy],
    budget: Budget | None,
    settings: Mapping[str, Any],
    workers: int | None,
) -> RunDefaults:
    agent, has_memory = given, settings.get("agent.memory")
    if agent is None and has_memory:
        agent = learner_with_memory(game.spec, self_play=not opponents)
    elif agent is None:
        agent = scheme.default_learner or None
    patience = {key: settings[key] for key in settings if key == "train.worker_timeout"}
    timeout = TrainSettings.checked(section(patience, "train"), "setting", "train.").worker_timeout
    presets = None if agent is None else preset_name(agent)
    measured = slowed_by(opponents, profiled_spec(game, presets, checked_workers(workers), timeout))
    spec = with_defaults(measured, budget.rough_games(measured) if budget else None)
    if has_memory and extras_of(game).takes_parts:
        spec = with_memory(spec)
    agent = default_learner(spec) if agent is None else agent
    # Agent files hold the game's own `learner`, so that a resumed run saves the same file.
    spec = replace(spec, learner=game.spec.learner)
    return RunDefaults(agent, spec, measured.profile, given is None)


def _rounded(value: Any) -> Any:
    return float(f"{value:.4g}") if type(value) is float else value
