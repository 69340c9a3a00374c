"""How a searching agent plays in each state of a small game, for exact figures."""

import numpy as np

from arena.agents.policies.tree_search import TreeSearch
from arena.agents.search.evaluators import NetworkEvaluator
from arena.core.distinct import distinct, row_hashes
from arena.core.policy import Policy
from arena.core.step import OVER
from arena.core.streams import hashed, stream
from arena.games.model import Model, StateTables, new_streams
from arena.games.tree import NoTree, Tree


def search_behaviour(tree: Tree, policy: Policy) -> np.ndarray:
    """[states, actions]. Only a search that draws nothing has exact probabilities."""
    random = NoTree(
        f"{policy.name} draws at random as it searches, so it has no exact figures. Let it play "
        "games: in a tournament, or against a learned exploiter."
    )
    has_values = isinstance(policy, TreeSearch) and isinstance(policy.evaluator, NetworkEvaluator)
    if not (has_values and tree.model):
        raise random
    if (states := _all_states(model := tree.model())) is None:
        raise random
    turn = StateTables(model, states).turn()
    actions = policy.actor(len(states), model.spec.seats).act(turn, stream(0, "exact")).action
    keys = hashed(row_hashes(turn.obs, turn.legal), turn.player)
    order = keys.argsort()
    found = order[keys[order].searchsorted(hashed(row_hashes(tree.obs, tree.legal), tree.player))]
    return (actions[found, None] == np.arange(tree.legal.shape[1])).astype(float)


def _all_states(model: Model) -> np.ndarray | None:
    """One for each observation; or None, if the game has chance or hides anything."""
    states, found = model.deal(streams := new_streams(1, 0)), []
    known: set[int] = set()
    while len(states):
        model.resample(states, streams)
        if not model.spec.perfect_information or (streams != new_streams(len(streams), 0)).any():
            return None
        obs, legal, player = model.show(states)
        keys = hashed(row_hashes(obs, legal), player)
        rows = [
            at for at in distinct(keys, legal)[0] if player[at] != OVER and keys[at] not in known
        ]
        known.update(keys[rows])
        found.append(states[rows])
        parents, actions = np.nonzero(legal[rows])
        states, streams = model.copy(found[-1][parents]), new_streams(len(parents), 0)
        model.act(states, np.ascontiguousarray(actions), streams)
    return np.concatenate(found, dtype=states.dtype)
