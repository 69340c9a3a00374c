"""Learners that read a small game's tree, and play no games."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from arena.agents.policies.tabular import Situations, TablePolicy
from arena.agents.registry import TakesNoTrajectories, check_cpu
from arena.core.errors import ArenaError
from arena.core.sampling import in_proportion
from arena.core.spec import GameSpec
from arena.games.tree import Tree


class Solver(TakesNoTrajectories, ABC):
    name: ClassVar[str]
    Config: ClassVar[type[Any]]
    usual_games: ClassVar[int]
    """Its default budget. An iteration counts as one game."""
    usual_iterations: ClassVar[int] = 200
    """Of PSRO."""
    needs_opponents: ClassVar[bool] = False

    def __init__(self, spec: GameSpec, config: Any, seed: int, device: str) -> None:
        check_cpu(self.name, device)
        self.spec, self.config = spec, config
        self._situations: Situations | None = None

    @property
    def ready(self) -> bool:
        return self._situations is not None

    @property
    def situations(self) -> Situations:
        if self._situations is None:
            raise ArenaError(
                f"{self.name} works on the game's tree, which a loop of your own cannot give it. "
                "Use it in arena.train or arena.Oracle."
            )
        return self._situations

    def study(self, tree: Tree) -> None:
        """Start on this tree."""
        self.tree, self._situations = tree, Situations(self.spec, tree)
        self.current = in_proportion(tree.legal, tree.legal)
        """[states, actions]: how it plays in the next iteration."""

    @abstractmethod
    def update(self, seat: int, earned: np.ndarray) -> None:
        """One iteration for one seat, given `Tree.earned` against the others."""

    @abstractmethod
    def snapshot(self) -> TablePolicy: ...

    def state(self) -> dict[str, Any]:
        return {"current": self.current}

    def restore(self, state: dict[str, Any]) -> None:
        self.current[:] = state["current"]
