"""The user's own code behind a run, as the hashes that its config records."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from arena.agents.algorithms.common.exploration import EXPLORATIONS
from arena.agents.learner import Learner
from arena.agents.networks.architecture import MODULES
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.mixture import Mixture
from arena.agents.policies.plugin import PluginPolicy
from arena.agents.registry import LEARNERS
from arena.core.code.fingerprint import fingerprint
from arena.core.policy import Policy, unwrap_policy
from arena.games.fingerprint import game_fingerprint
from arena.games.game import Game
from arena.games.learned_rewards.features import FEATURES
from arena.selfplay.config import FINGERPRINTS, RunConfig

_SEPARATOR = "+"


def fingerprinted(
    config: RunConfig, game: Game, learner: Learner, opponents: Sequence[Policy]
) -> RunConfig:
    """With the hashes of the code as it is at present."""
    hashes = (
        game_fingerprint(game),
        fingerprint(type(learner.unwrapped), *_registered_in(config.settings)),
        fingerprint(*(code for opponent in opponents for code in _code_of(opponent))),
    )
    return config.model_copy(update=dict(zip(FINGERPRINTS, hashes, strict=True)))


def edited(stored: RunConfig, present: RunConfig) -> str:
    """What was edited since the run last trained, such as "the game". Empty if nothing was."""
    return " and ".join(FINGERPRINTS[key] for key in _edited_keys(stored, present))


def was_edited(config: RunConfig) -> bool:
    """Whether the run went on after an edit."""
    return any(_SEPARATOR in getattr(config, key) for key in FINGERPRINTS)


def is_unknown(stored: RunConfig, present: RunConfig) -> bool:
    """Whether the run has a user's code, of which it recorded no hash."""
    return any(getattr(present, key) and not getattr(stored, key) for key in FINGERPRINTS)


def has_users_code(config: RunConfig) -> bool:
    return any(getattr(config, key) for key in FINGERPRINTS)


def after_edit(stored: RunConfig, present: RunConfig, trained: bool) -> RunConfig:
    """A run that is partly `trained` keeps its earlier hashes, and so equals no other run."""
    hashes = {
        key: (getattr(stored, key) + _SEPARATOR) * trained + getattr(present, key)
        for key in _edited_keys(stored, present)
    }
    return stored.model_copy(update=hashes)


def _edited_keys(stored: RunConfig, present: RunConfig) -> list[str]:
    latest = {key: getattr(stored, key).rpartition(_SEPARATOR)[2] for key in FINGERPRINTS}
    return [key for key in latest if getattr(stored, key) and latest[key] != getattr(present, key)]


def _registered_in(settings: Mapping[str, Any]) -> Iterator[Any]:
    """The network modules, explorations and features that the settings name."""
    texts = [value for value in settings.values() if isinstance(value, str)]
    words = {*texts, *re.findall(r"\w+", " ".join(texts))}
    for registry in MODULES, EXPLORATIONS, FEATURES:
        for name in sorted(words.intersection(registry.names())):
            if not registry.is_built_in(name):
                yield registry.get(name)


def _code_of(policy: Policy | None) -> Iterator[Any]:
    """An agent's weights are left out, because the run keeps a copy of them."""
    policy = None if policy is None else unwrap_policy(policy)
    if isinstance(policy, Mixture):
        for member in policy.members:
            yield from _code_of(member)
    elif isinstance(policy, StoredPolicy):
        yield from _code_of(policy.guide)
        if isinstance(policy, PluginPolicy) and policy.contents()["learner"] in LEARNERS.names():
            yield LEARNERS.get(policy.contents()["learner"])
        yield from _registered_in(policy.origin.get("config", {}))
    elif policy is not None:
        nameless = copy.copy(policy)
        nameless.name = ""
        yield nameless
