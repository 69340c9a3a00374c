"""A policy that lists every situation of a small game."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from arena.agents.networks.features import feature_count, features
from arena.agents.policies.agent_file import StoredPolicy
from arena.core.batches import as_batch
from arena.core.distinct import distinct, totals
from arena.core.errors import ArenaError
from arena.core.sampling import check_probabilities
from arena.core.spec import GameSpec
from arena.games.tree import Tree

if TYPE_CHECKING:
    from arena.games.world_model import WorldModel


class TablePolicy(StoredPolicy):
    """Looks its probabilities up by the observation and the legal actions."""

    kind = "table"

    def __init__(
        self, name: str, spec: GameSpec, inputs: np.ndarray, legal: np.ndarray, table: np.ndarray
    ) -> None:
        """No two rows have the same inputs and legal actions."""
        super().__init__(name, spec)
        self._inputs, self._legal, self._table = inputs, legal, table

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        seen, allowed = as_batch(self.spec, obs, legal)
        inputs = features(self.spec, seen, player).astype(self._inputs.dtype, copy=False)
        # Situations are numbered as they first occur, so the table's own keep their places.
        first, rows = distinct(np.vstack([self._inputs, inputs]), np.vstack([self._legal, allowed]))
        rows, known = rows[len(self._table) :], len(self._table)
        if len(first) > known and allowed[rows >= known].any():
            raise ArenaError(
                f"{self.name} lists the situations of {self.spec.name}, and one of these is not "
                "among them. Check the game's options, the observation and the legal actions."
            )
        return (self._table.take(rows, axis=0, mode="clip") * allowed).reshape(np.shape(legal))

    def contents(self) -> dict[str, Any]:
        return {"inputs": self._inputs, "legal": self._legal, "probabilities": self._table}

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        inputs, legal = contents["inputs"], contents["legal"].astype(bool)
        table, rows = contents["probabilities"].astype(float), len(legal)
        if (inputs.shape, legal.shape) != ((rows, feature_count(spec)), (rows, len(spec.actions))):
            raise ValueError("its table does not fit its game")
        if len(distinct(inputs, legal)[0]) != max(rows, 1):
            raise ValueError("its table is empty, or lists a situation twice")
        check_probabilities(table, legal, "it")
        return cls("agent", spec, inputs, legal, table)


def table_of_states(
    name: str, spec: GameSpec, model: "WorldModel", probabilities: np.ndarray
) -> TablePolicy:
    """From a row for each state of a model. The absorbing one is left out."""
    inputs = features(spec, model.obs[:-1], None)
    return TablePolicy(name, spec, inputs, model.legal[:-1], probabilities[:-1])


class ObservedStates:
    """A tree's information states as a policy sees them. Those that look alike are one."""

    def __init__(self, spec: GameSpec, tree: Tree) -> None:
        inputs = features(spec, tree.obs, tree.player)
        first, self._of_state = distinct(inputs, tree.legal)
        self._spec, self._inputs, self.legal = spec, inputs[first], tree.legal[first]
        self.perfect_recall = len(first) == len(inputs)
        """Perfect recall: whether an observation shows all that its seat has seen and done."""

    def summed(self, by_state: np.ndarray) -> np.ndarray:
        return totals(by_state, self._of_state, len(self.legal))

    def by_state(self, by_situation: np.ndarray) -> np.ndarray:
        return by_situation.take(self._of_state, axis=0)

    def policy(self, name: str, probabilities: np.ndarray) -> TablePolicy:
        return TablePolicy(name, self._spec, self._inputs, self.legal, probabilities)
