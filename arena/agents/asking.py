"""A policy's probabilities in one decision of a game, where more than its observation may count."""

from collections.abc import Sequence

import numpy as np

from arena.agents.policies.mixture import Mixture, members_of
from arena.core.policy import LayoutAdapter, Policy, Turn, unwrap_policy
from arena.core.ragged import actions_in, as_mask, widened
from arena.core.retelling import Decisions, probabilities_in
from arena.core.sampling import normalise_rows
from arena.core.spec import GameSpec


def needs_earlier_decisions(policy: Policy) -> bool:
    return isinstance(unwrap_policy(policy), Mixture) or policy.has_memory


def in_last_decision(
    policy: Policy, spec: GameSpec, line: Decisions, made: Sequence[int]
) -> np.ndarray:
    """By action. `made` has the seat's move in each earlier decision of the line.

    A mixture's member counts by its chance of making those moves. An amount that is off the menu
    says nothing about the member.
    """
    legal, actions = line.legal, len(spec.actions)

    def by_action(asked: Policy) -> np.ndarray:
        chances = np.zeros((len(legal), actions))
        for row, given in enumerate(probabilities_in(asked, spec, line)):
            chances[row, actions_in(legal[row])] = given[as_mask(legal[row])]
        return chances

    if not isinstance(unwrap_policy(policy), Mixture):
        return by_action(policy)[-1]
    seated, weights = members_of(policy, spec)
    members, reach = np.array(list(map(by_action, seated))), weights[line.player[0]]
    for at, action in enumerate(made):
        if action < actions:
            reach *= members[:, at, action]
            reach /= reach.sum() or 1
    return normalise_rows((reach @ members[:, -1])[None], widened(legal[-1], actions)[None])[0]


def from_native(policy: Policy, turn: Turn, rng: np.random.Generator) -> np.ndarray:
    """By action, of a policy that `reads_native`. A bot or a search gives all to one move."""
    spec = turn.tables.spec
    if isinstance(policy, LayoutAdapter) and policy.policy.spec and not policy.searches:
        line = policy.own_decisions(turn)
        return in_last_decision(policy.policy, policy.policy.spec, line, line.previous_action[1:])
    action = policy.actor(1, spec.seats).act(turn, rng).action[0]
    return (np.arange(len(spec.actions)) == action).astype(float)
