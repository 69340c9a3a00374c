"""RLCard's agents as policies."""

import importlib.util
import sys
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from arena.core.errors import IllegalAction
from arena.core.spec import GameSpec
from arena.games.adapters.rlcard.table import Decision, plain
from arena.games.engines.python.bots import ExternalBot, Player


class RLCardAgents(ExternalBot):
    """An agent for each seat."""

    def __init__(self, name: str, spec: GameSpec, agents: Sequence[Any]) -> None:
        super().__init__(name, spec)
        self._agents = agents

    def seated(self, seat: int) -> Player:
        return partial(_choose, self.name, self._agents[seat])


class RuleBot(ExternalBot):
    """`path` is `module:class` within RLCard's models."""

    repeatable = True

    def __init__(self, spec: GameSpec, path: str) -> None:
        super().__init__("rule", spec)
        self._path = self.recipe = path

    def seated(self, seat: int) -> Player:
        return partial(self._choose, _rule_class(self._path)())

    def _choose(self, agent: Any, decision: Decision) -> int:
        """After a fold, a limit round goes on past its last raise, and the bot calls no bet."""
        try:
            return _choose(self.name, agent, decision)
        except IllegalAction:
            for number, raw in decision.raw.items():
                if plain(raw) == "check":
                    return number
            raise


def _choose(name: str, agent: Any, decision: Decision) -> int:
    action = agent.eval_step(decision.state)[0]
    if not agent.use_raw:
        return action
    for number, raw in decision.raw.items():
        if plain(raw) == plain(action):
            return number
    raise IllegalAction(
        f"{name} chose {action!r}, where the legal actions are {list(decision.raw.values())}."
    )


@cache
def _rule_class(path: str) -> Any:
    """Import it without running `rlcard.models`, which fails where pip or distutils is missing."""
    module, _, name = path.partition(":")
    package = "rlcard.models"
    if package in sys.modules:
        return getattr(importlib.import_module(f"{package}.{module}"), name)
    spec = importlib.util.find_spec(package)
    assert spec is not None
    sys.modules[package] = importlib.util.module_from_spec(spec)
    try:
        return getattr(importlib.import_module(f"{package}.{module}"), name)
    finally:
        for loaded in [each for each in sys.modules if each.startswith(package)]:
            del sys.modules[loaded]
