"""An entrant that searches, as an adviser and as an opponent at a lower level."""

from collections.abc import Sequence

import numpy as np

from arena.agents.policies.tree_search import as_search
from arena.core.policy import Policy, Turn
from arena.core.ragged import action_at, actions_in
from arena.core.sampling import sample, softmax
from arena.core.streams import hashed
from arena.games.model import Model, StateTables
from arena.play.choices import Choice, as_choices
from arena.play.table import DecisionPoint

# Below the top level, by level: the most simulations for each legal move; and the temperature by
# which it then chooses among their values, as a share of the largest.
_LOWER_LEVELS = {1: (1, 0.5), 2: (4, 0.2), 3: (12, 0.08), 4: (30, 0.02)}


def searched_choices(
    policy: Policy, model: Model, decisions: Sequence[DecisionPoint], seed: int
) -> list[list[Choice]]:
    """For each decision."""
    states = np.concatenate([each.state for each in decisions], dtype=decisions[0].state.dtype)
    return choices_in(policy, StateTables(model, states).turn(), decisions, seed)


def choices_in(
    policy: Policy, turn: Turn, decisions: Sequence[DecisionPoint], seed: int
) -> list[list[Choice]]:
    """The turn has a row for each decision."""
    spec, listed = turn.tables.spec, []
    shares, values = policy.weigh(turn, hashed(seed, np.arange(len(decisions))))
    for row, decision in enumerate(decisions):
        by_action, legal = np.zeros((2, len(spec.actions))), turn.legal[row]
        columns = np.flatnonzero(legal)
        by_action[:, actions_in(legal)] = shares[row, columns], values[row, columns]
        listed.append(as_choices(spec, decision, *by_action))
    return listed


def weaker_action(policy: Policy, turn: Turn, level: int, rng: np.random.Generator) -> int:
    """It sees less, and takes a move that is not much worse than the best."""
    (search, turn), (each, temperature) = as_search(policy, turn), _LOWER_LEVELS[level]
    simulations = min(search.simulations, each * len(actions_in(turn.legal[0])))
    values = search.analyse(turn, rng.integers(2**63, size=1), simulations, even=True).q
    tried = ~np.isnan(values)
    if not tried.any():
        return int(actions_in(turn.legal[0])[0])
    scale = max(np.abs(values[tried]).max(), search.evaluator.least_spread / 2)
    chances = softmax(values, tried, float(temperature * scale), 0.0)
    return int(action_at(turn.legal, sample(chances, rng))[0])
