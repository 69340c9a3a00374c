"""Policies that search: the entrant `mcts`, and a saved agent that looks ahead as it plays."""

import copy
from collections.abc import Callable
from typing import Any, Self, cast

import numpy as np

from arena.agents.policies.agent_file import StoredPolicy, unpacked
from arena.agents.policies.stored_network import StoredNetwork
from arena.agents.search.evaluators import (
    LeafEvaluator,
    NetworkEvaluator,
    PolicyRollouts,
    RandomRollouts,
)
from arena.agents.search.improvement import MAX_SIMULATIONS, improve
from arena.agents.search.results import SearchResult
from arena.agents.search.search import check_memory, search
from arena.core.errors import ArenaError, whole_number
from arena.core.policy import LayoutAdapter, Moves, Policy, Turn, unwrap_policy
from arena.core.ragged import action_at, as_mask, with_choice
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes
from arena.core.streams import hashed

_SLOWDOWN_A_SIMULATION = 4


class TreeSearch(Policy):
    """It makes the move that its search likes best. Without a `guide`, it plays random rollouts."""

    spec: GameSpec
    costly = searches = has_levels = True

    def __init__(self, name: str, spec: GameSpec, simulations: int, guide: Policy | None) -> None:
        self.name, self.spec, self.guide = name, spec, guide
        check_memory(spec, simulations)
        if self.plays_out and simulations > MAX_SIMULATIONS:
            raise ArenaError(
                f"With hidden cards, a search on top of an agent has at most {MAX_SIMULATIONS:,} "
                "simulations."
            )
        self.simulations, self.slowdown = simulations, _SLOWDOWN_A_SIMULATION * simulations
        self.recipe = f"tree search {simulations}"

    @property
    def evaluator(self) -> LeafEvaluator:
        guide = self.guide
        if isinstance(guide, StoredNetwork) and guide.value_head:
            return NetworkEvaluator(guide.spec, guide.outputs, guide.value_head)
        return PolicyRollouts(guide) if guide else RandomRollouts()

    @property
    def plays_out(self) -> bool:
        """Whether it grows no tree, and compares the moves by its guide's rollouts."""
        return isinstance(self.evaluator, PolicyRollouts) and not self.spec.perfect_information

    def analyse(
        self, turn: Turn, seeds: np.ndarray, simulations: int = 0, rows: Any = ..., **rules: Any
    ) -> SearchResult:
        """With its own number of simulations, unless another is given."""
        states, simulations = turn.sample_states(1, seeds)[rows, 0], simulations or self.simulations
        model = turn.tables.model()
        if self.plays_out:
            policy = cast(PolicyRollouts, self.evaluator)
            return improve(model, states, seeds[rows], policy, simulations)
        return search(model, states, seeds[rows], self.evaluator, simulations, **rules)

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        raise ArenaError(
            f"{self.name} searches from the table, which an observation does not hold. For its "
            "probabilities in a situation, use arena.ask."
        )

    def actor(self, tables: int, seats: int) -> "SearchActor":
        return SearchActor(self._best_moves, tables, seats)

    def weigh(self, turn: Turn, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One search gives the probabilities, and an even one the values."""
        result = self.analyse(turn, seeds)
        return result.policy, (result if self.plays_out else self.analyse(turn, seeds, even=True)).q

    def definition(self) -> Any:
        return self.recipe, self.spec, self.guide

    def _best_moves(self, turn: Turn, seeds: np.ndarray, decisions: np.ndarray) -> Moves:
        column, rows = as_mask(turn.legal).argmax(axis=1), with_choice(turn.legal)
        if len(rows):  # a forced move needs no search
            column[rows] = self.analyse(turn, seeds, rows=rows).column
        return Moves(action_at(turn.legal, column), np.ones(len(column), np.float32))


class SearchAgent(TreeSearch, StoredPolicy):
    """A search that a file can hold, because its guide is a trained agent."""

    kind = "search"
    guide: StoredPolicy

    def __init__(self, guide: StoredPolicy, simulations: int) -> None:
        super().__init__(guide.name, guide.spec, simulations, guide)
        self.origin, self.runs_code = guide.origin, guide.runs_code

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        """Those of its guide, since an observation is no table to search from."""
        return self.guide.probabilities(obs, legal, player)

    def without_search(self) -> StoredPolicy:
        bare = copy.copy(self.guide)
        bare.name, bare.origin = self.name, self.origin
        return bare

    def contents(self) -> dict[str, Any]:
        guide = {"kind": self.guide.kind, "policy": self.guide.contents()}
        return {"simulations": self.simulations, "guide": guide}

    @classmethod
    def from_contents(
        cls, spec: GameSpec, contents: dict[str, Any], numpy_only: bool = False
    ) -> Self:
        if contents["guide"]["kind"] == cls.kind:
            raise ValueError("a search is its guide")
        guide = unpacked(spec, contents["guide"] | {"origin": {}}, numpy_only)
        return cls(guide, whole_number("simulations", contents["simulations"], 1, 2**31))


class SearchActor(Checkpointed):
    """Gives each decision a seed of its own, so that no other game has a say in its search.

    `choose(turn, seeds, decisions)` is also told how many moves each seat has made in its game.
    """

    _checkpointed = attributes("_key", "_decisions")

    def __init__(
        self, choose: Callable[[Turn, np.ndarray, np.ndarray], Moves], tables: int, seats: int
    ) -> None:
        self._choose, self._key, self._decisions = choose, 0, np.zeros((tables, seats), np.int64)

    def restore(self, state: dict[str, Any]) -> None:
        if state:  # a checkpoint of version 1 holds nothing for `mcts`
            super().restore(state)

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        self._key = self._key or int(rng.integers(1, 2**53))
        decisions = self._decisions[turn.table, turn.player] * ~turn.first
        self._decisions[turn.table, turn.player] = decisions + 1
        return self._choose(turn, hashed(self._key, turn.game, turn.player, decisions), decisions)


def as_search(policy: Policy, turn: Turn) -> tuple[TreeSearch, Turn]:
    """Of a policy that `has_levels`: its search, and the turn as that sees it."""
    turn = policy.translated(turn) if isinstance(policy, LayoutAdapter) else turn
    return cast(TreeSearch, unwrap_policy(policy)), turn
