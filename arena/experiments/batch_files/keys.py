"""The keys of a run in a file, and the kind of value that each takes."""

import re
from functools import cache, lru_cache
from typing import Any, get_origin

from arena.core.registry import REGISTERED

SECTIONS = ("agent", "selfplay", "irl", "train")
BUDGETS = ("games", "steps", "time")
KINDS: dict[str, Any] = {
    "name": str,
    "game": str,
    "agent": str,
    "selfplay": str,
    "opponent": list,
    "irl": str,
    "demonstrations": str,
    "games": int,
    "steps": int,
    "time": float,
    "seed": int,
    "seeds": list,
    "workers": int,
    "device": str,
    "test_games": int,
    "solved": float,
    "notes": str,
}
_ALIASES = {"opponents": "opponent", "self_play": "selfplay", "demos": "demonstrations"}
_ALIASES |= dict.fromkeys(("note", "comment", "comments", "remarks", "description"), "notes")


@lru_cache(4096)
def key_of(typed: str) -> str:
    """`Agent. Learning rate` is `agent.learning_rate`."""
    parts = (re.sub(r"[\s-]+", "_", part.strip()) for part in typed.strip(" -\t").split("."))
    key = ".".join(parts).lower()
    return _ALIASES.get(key, key)


def is_key(key: str) -> bool:
    section, dot, setting = key.partition(".")
    return key in KINDS or bool(section in SECTIONS and dot and setting)


def kind_of(key: str) -> Any:
    """int, float, bool, list or str. None where it is something else, or differs by learner."""
    if key in KINDS:
        return KINDS[key]
    return _setting_kinds(*REGISTERED["learner"].values()).get(key)


def kind_for(key: str, agent: str | None) -> Any:
    """A user's learner may give a setting such as `hidden` another kind than arena's do."""
    own = REGISTERED["learner"].get(str(agent))
    section, _, name = key.partition(".")
    if own and section == "agent" and name in own.Config.model_fields:
        return own.Config.model_fields[name].annotation
    return kind_of(key)


@cache
def _setting_kinds(*registered: Any) -> dict[str, Any]:
    """The user's own learners are arguments, so that the cache follows them."""
    from arena.agents.registry import LEARNERS
    from arena.irl.cloning import CloningLearner
    from arena.irl.method import METHODS
    from arena.selfplay.config import TrainSettings
    from arena.selfplay.schemes.registry import SCHEMES

    learners = [*(LEARNERS.get(name).Config for name in LEARNERS.names()), CloningLearner.Config]
    methods = [METHODS.get(name).Config for name in METHODS.names()]
    schemes = [scheme.Config for scheme in SCHEMES.values()]
    configs: Any = learners, schemes, methods, [TrainSettings]
    kinds: dict[str, Any] = {}
    for section, listed in zip(SECTIONS, configs, strict=True):
        for name, field in (each for config in listed for each in config.model_fields.items()):
            kind = list if get_origin(field.annotation) in (tuple, list) else field.annotation
            key = f"{section}.{name}"
            kinds[key] = kind if kinds.get(key, kind) == kind else None
    return kinds
