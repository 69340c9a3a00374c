"""Any learner's snapshot, in a form that a file can hold."""

import copy
from typing import Any, Self

import numpy as np

from arena.agents.learner import Learner
from arena.agents.plugin_learner import as_learner
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.registry import LEARNERS, name_of
from arena.core.code.bytecode import is_arenas
from arena.core.errors import Unregistered
from arena.core.policy import Actor, Policy, check_seatable
from arena.core.spec import GameSpec
from arena.core.system.generators import seeded_globals


class PluginPolicy(StoredPolicy):
    """A policy of the user's own class. It is kept as the learner that can make it again."""

    kind = "learner"
    runs_code = True

    def __init__(self, learner: Learner, policy: Policy) -> None:
        super().__init__(name_of(learner), learner.spec)
        self.policy = check_seatable(policy, learner.spec)
        self.has_memory = self.policy.has_memory
        self._contents = {
            "learner": self.name,
            "config": learner.config.model_dump(mode="json"),
            "state": copy.deepcopy(learner.state()),
        }
        self.made_with(learner.config)

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        return self.policy.probabilities(obs, legal, player)

    def actions(self, obs: np.ndarray) -> np.ndarray:
        return self.policy.actions(obs)

    def actor(self, tables: int, seats: int) -> Actor:
        return self.policy.actor(tables, seats)

    @property
    def has_plain_actor(self) -> bool:
        return self.policy.has_plain_actor

    def contents(self) -> dict[str, Any]:
        return self._contents

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        name = contents["learner"]
        if name not in LEARNERS.names():
            raise Unregistered(
                f"This agent needs the code of its learner. Supply it with "
                f"arena.register('learner', {name!r:.80}, ...) or --plugin."
            )
        if LEARNERS.is_built_in(name):
            raise ValueError("a built-in learner's agents have kinds of their own")
        kind = LEARNERS.get(name)
        config = kind.Config.checked(contents["config"], "setting")
        with seeded_globals(0):
            learner = as_learner(kind(spec, config, 0, "cpu"))
            learner.restore(contents["state"])
            return cls(learner, learner.snapshot())


def stored_snapshot(learner: Learner) -> StoredPolicy:
    policy = learner.snapshot()
    if not (isinstance(policy, StoredPolicy) and is_arenas(type(policy))):
        return PluginPolicy(learner, policy)
    if not policy.origin:  # a user's module
        policy.name = name_of(learner)
        policy.made_with(learner.config)
    return policy


def as_given(snapshot: Policy) -> Policy:
    """The policy that its learner returned."""
    return snapshot.policy if isinstance(snapshot, PluginPolicy) else snapshot
