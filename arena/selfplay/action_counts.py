"""How an agent plays, apart from what it earns: how long its games are, and what it chooses."""

from concurrent.futures import CancelledError
from threading import Event

import numpy as np

from arena.core.policy import Actor, Moves, Policy
from arena.core.spec import GameSpec
from arena.envs.full_state_tables import CallbackPolicy

SHARE, MEAN = "share_", "mean_action_"
_COLUMNS = 20


class ActionCounter(Policy):
    """Plays as another policy does, and counts its moves, until it is `stopped`."""

    def __init__(self, policy: Policy, spec: GameSpec, stopped: Event) -> None:
        self.name, self.policy, self._spec = policy.name, policy, spec
        self.moves, self._sums, self._stopped = 0, np.zeros(len(spec.actions)), stopped

    def actor(self, tables: int, seats: int) -> Actor:
        actor = self.policy.actor(tables, seats)
        return CallbackPolicy(lambda turn, rng: self._counted(actor.act(turn, rng)))

    def _counted(self, moves: Moves) -> Moves:
        if self._stopped.is_set():
            raise CancelledError
        action = moves.action
        self.moves += len(action)
        if self._spec.continuous:
            self._sums += action.sum(axis=0)
        else:  # an illegal action is for the tables to refuse
            self._sums += np.bincount(action % len(self._sums), minlength=len(self._sums))
        return moves

    def metrics(self) -> dict[str, float]:
        """The share of each action, or of ranges if they are many; or continuous actions' means."""
        names, means = self._spec.actions, self._sums / max(self.moves, 1)
        if self._spec.continuous:
            return {MEAN + name: float(means[at]) for at, name in enumerate(names[:_COLUMNS])}
        shares = {}
        for actions in np.array_split(np.arange(len(names)), min(len(names), _COLUMNS)):
            name = f"{actions[0]}-{actions[-1]}" if len(actions) > 1 else names[actions[0]]
            shares[SHARE + name] = float(means[actions].sum())
        return shares
