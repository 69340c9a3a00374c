"""What the learners that read a small game's tree share."""

from typing import Any

from arena.agents.learner import TreeLearner, check_cpu
from arena.agents.policies.tabular import ObservedStates
from arena.core.errors import ArenaError
from arena.core.sampling import normalise_rows
from arena.core.spec import GameSpec
from arena.games.tree import Tree


class TabularSolver(TreeLearner):
    """Keeps a probability for each action in each information state."""

    def __init__(self, spec: GameSpec, config: Any, seed: int, device: str) -> None:
        check_cpu(self.name, device)
        super().__init__(spec, config, seed, device)
        self._situations: ObservedStates | None = None

    @property
    def situations(self) -> ObservedStates:
        if self._situations is None:
            raise ArenaError(
                f"{self.name} works on the game's tree, which a loop of your own cannot give it. "
                "Use it in arena.train or arena.Oracle."
            )
        return self._situations

    def set_tree(self, tree: Tree) -> None:
        self.tree, self._situations = tree, ObservedStates(self.spec, tree)
        self.current = normalise_rows(tree.legal, tree.legal)
        self.ready = True

    def state(self) -> dict[str, Any]:
        return {"current": self.current}

    def restore(self, state: dict[str, Any]) -> None:
        self.current[:] = state["current"]
