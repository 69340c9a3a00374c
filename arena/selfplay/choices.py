"""A run's scheme and learner, from the names and settings that a user gives."""

from collections.abc import Mapping, Sequence
from typing import Any

from arena.agents.registry import LEARNERS, Learner, configure, new_learner
from arena.core.errors import ArenaError, unknown
from arena.core.settings import Settings, section
from arena.core.spec import GameSpec
from arena.selfplay.config import TrainSettings
from arena.selfplay.schemes.league import League
from arena.selfplay.schemes.psro.scheme import PSRO
from arena.selfplay.schemes.scheme import FixedOpponents, Mirror, Scheme

SCHEMES: dict[str, type[Scheme]] = {"mirror": Mirror, "league": League, "psro": PSRO}


def given_settings(settings: object) -> Mapping[str, Any]:
    if not isinstance(settings, Mapping | None):
        raise ArenaError("settings must be a dict, such as {'agent.hidden': [64, 64]}.")
    return settings or {}


def find_scheme(selfplay: str | None, opponents: Sequence[object]) -> type[Scheme]:
    if selfplay is not None and selfplay not in SCHEMES:
        raise unknown("self-play scheme", selfplay, SCHEMES)
    if opponents and selfplay:
        raise ArenaError("Train by self-play or against fixed opponents, not both.")
    return FixedOpponents if opponents else SCHEMES[selfplay or "mirror"]


def scheme_settings(scheme: type[Scheme], settings: Mapping[str, Any]) -> Any:
    given = section(settings, "selfplay")
    if given and not scheme.Config.model_fields:
        raise ArenaError(f"selfplay.{next(iter(given))} needs --selfplay league or psro.")
    return scheme.Config.checked(given, "setting", "selfplay.")


def build_learner(
    agent: str | Learner,
    spec: GameSpec,
    settings: Mapping[str, Any],
    seed: int,
    device: str,
    scheme: type[Settings] = Settings,
    response: int | None = None,
) -> Learner:
    """`response` is the number of games, where the learner serves as an oracle."""
    if isinstance(agent, str):
        config = learner_settings(agent, spec, settings, scheme, response)
        return new_learner(LEARNERS.get(agent), spec, config, seed, device)
    check_keys(settings, agent=agent.Config, selfplay=scheme)
    if section(settings, "agent") or device != "cpu":
        raise ArenaError(
            "A learner object already has its settings and its device. Give them to "
            "arena.learner(...), or pass the learner's name."
        )
    spec.check_fits(agent.spec, "This learner")
    return agent


def learner_settings(
    agent: str,
    spec: GameSpec,
    settings: Mapping[str, Any],
    scheme: type[Settings],
    response: int | None,
) -> Settings:
    check_keys(settings, agent=LEARNERS.get(agent).Config, selfplay=scheme)
    return configure(agent, spec, section(settings, "agent"), "agent.", response)


def check_keys(settings: Mapping[str, Any], **sections: type[Settings]) -> None:
    sections["train"] = TrainSettings
    known = [f"{name}.{key}" for name in sections for key in sections[name].model_fields]
    for key in settings:
        if key not in known:
            # Who leaves out the section should be shown the same name within it.
            exact = [name for name in known if name.partition(".")[2] == key]
            raise unknown("setting", key, exact or known)
