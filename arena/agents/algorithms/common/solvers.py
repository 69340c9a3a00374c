"""What the learners that read a small game's tree share."""

from arena.agents.learner import TreeLearner
from arena.agents.policies.tabular import ObservedStates
from arena.core.errors import ArenaError
from arena.core.sampling import normalise_rows
from arena.core.storage.state import Checkpointed, attributes
from arena.games.tree import Tree


class TabularSolver(Checkpointed, TreeLearner):
    """Keeps a probability for each action in each information state."""

    _checkpointed = attributes("current")
    has_network = False
    _situations: ObservedStates | None = None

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
