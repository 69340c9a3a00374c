"""A policy that plays each game with one of its members."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from arena.agents.policies.agent_file import StoredPolicy, unpacked
from arena.agents.policies.tabular import ObservedStates, TablePolicy
from arena.agents.policies.uniform import RANDOM
from arena.core.errors import ArenaError
from arena.core.policy import Moves, Policy, Turn, check_seatable, unwrap_policy
from arena.core.retelling import Decisions, in_parts, probabilities_in
from arena.core.sampling import normalise_rows, sample
from arena.core.spec import GameSpec
from arena.games.catalog import find_game, may_have_tree
from arena.games.game import Game
from arena.games.tree import InformationStates, NoTree, Tree


class Mixture(StoredPolicy):
    """Each seat draws a member for each game, by its row of `weights` [seats, members]."""

    kind = "mixture"

    def __init__(
        self,
        name: str,
        spec: GameSpec,
        members: Sequence[Policy],
        weights: np.ndarray,
        rules: Game | None = None,
    ) -> None:
        """`rules` is for a game that cannot be found by its name."""
        super().__init__(name, spec)
        used = np.flatnonzero(weights.any(axis=0)).tolist()
        self.members, self.weights = [members[at] for at in used], weights[:, used]
        self._rules = rules
        self.runs_code = any(
            isinstance(each, StoredPolicy) and each.runs_code for each in self.members
        )

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        return self.equivalent.probabilities(obs, legal, player)

    def actor(self, tables: int, seats: int) -> "MixtureActor":
        return MixtureActor(self, tables, seats)

    def contents(self) -> dict[str, Any]:
        return {"members": packed_members(self.members), "weights": self.weights}

    def definition(self) -> Any:
        return self.members, self.weights

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        if any(member and member["kind"] in (cls.kind, "search") for member in contents["members"]):
            raise ValueError("a mixture or a search is among its members")
        members, weights = unpacked_members(spec, contents["members"]), contents["weights"]
        fits = weights.shape == (spec.seats, len(members))
        if not (fits and (weights >= 0).all() and np.allclose(weights.sum(axis=1), 1)):
            raise ValueError("its weights are no distribution over its members for each seat")
        return cls("agent", spec, members, weights.astype(float))

    @cached_property
    def equivalent(self) -> TablePolicy:
        reason = f"the observations of {self.spec.name} forget history"
        try:
            if not (self._rules or may_have_tree(self.spec.name)):
                raise NoTree.because(f"the chance outcomes of {self.spec.name} cannot be listed")
            game = find_game(self._rules or self.spec.name)
            if not game.spec.fits(self.spec):
                raise NoTree.because(
                    f"its observations or actions are not those of {game.spec.name}"
                )
            tree = game.tree()
            situations = ObservedStates(self.spec, tree)
            if situations.perfect_recall:
                return situations.policy(self.name, behaviour(tree, self))
        except NoTree as error:
            reason = error.reason
        raise ArenaError(
            f"{self.name} draws one of {len(self.members)} policies for each game. Its "
            f"probabilities in a situation cannot be worked out, because {reason}. Let it play "
            "whole games, as in a tournament or env.run."
        )


class MixtureActor:
    """Each member plays through an actor of its own."""

    def __init__(self, policy: Mixture, tables: int, seats: int) -> None:
        self._weights, self._drawn = policy.weights, np.zeros((tables, seats), np.int64)
        self._actors = [member.actor(tables, seats) for member in policy.members]

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        table, seat = turn.table[turn.first], turn.player[turn.first]
        self._drawn[table, seat] = sample(self._weights[seat], rng)
        drawn = self._drawn[turn.table, turn.player]
        action, probability = np.empty(len(drawn), np.int64), np.empty(len(drawn))
        for at in np.unique(drawn):
            rows = np.flatnonzero(drawn == at)
            moves = self._actors[at].act(turn.only(rows), rng)
            action[rows], probability[rows] = moves.action, moves.probability
        return Moves(action, probability)

    def state(self) -> dict[str, Any]:
        return {"drawn": self._drawn, "members": [actor.state() for actor in self._actors]}

    def restore(self, state: dict[str, Any]) -> None:
        self._drawn[:] = state["drawn"]
        for actor, saved in zip(self._actors, state.get("members", ()), strict=False):
            actor.restore(saved)


def members_of(policy: Policy, spec: GameSpec) -> tuple[list[Policy], np.ndarray]:
    """Ready for this game, with their weights by seat. Any other policy is its own member."""
    if not isinstance(mixture := unwrap_policy(policy), Mixture):
        return [policy], np.ones((spec.seats, 1))
    seated = mixture.members
    if mixture is not policy:  # they need layout adapters too
        seated = [check_seatable(member, spec) for member in seated]
    return seated, mixture.weights.astype(float)


def behaviour(tree: InformationStates, policy: Policy) -> np.ndarray:
    """[states, actions]: how any policy plays in each information state."""
    if isinstance(policy, Mixture):
        plans = (tree.plan(behaviour(tree, member)) for member in policy.members)
        return mixed_behaviour(tree, plans, policy.weights)
    if policy.searches:
        from arena.agents.policies.search_behaviour import search_behaviour  # slow to import

        if not isinstance(tree, Tree):
            raise NoTree.because(f"{policy.name} would search in {len(tree.legal):,} situations")
        return search_behaviour(tree, policy)
    previous, action = np.divmod(tree.parent, tree.legal.shape[1])
    decisions = Decisions(tree.obs, tree.legal, tree.player, previous, action)
    return _normalised(tree, probabilities_in(policy, tree.spec, decisions))


def mixed_behaviour(
    tree: InformationStates, plans: Iterable[np.ndarray], weights: np.ndarray
) -> np.ndarray:
    """The behaviour of a mixture (Kuhn 1953): in a state, a member counts by its own reach."""
    mixed, plans = np.zeros(tree.legal.shape), iter(plans)
    for own in weights.T:
        plan = next(plans)[:-1].reshape(mixed.shape)
        for rows in in_parts(len(mixed)) if own.any() else ():
            mixed[rows] += own[tree.player[rows], None] * plan[rows]
        del plan  # or two would be in memory at once
    return _normalised(tree, mixed)


def _normalised(tree: InformationStates, weights: np.ndarray) -> np.ndarray:
    """In place, since a large game has room for few such arrays."""
    for rows in in_parts(len(weights)):
        weights[rows] = normalise_rows(weights[rows], tree.legal[rows])
    return weights


def packed_members(members: Sequence[Policy]) -> list[dict[str, Any] | None]:
    """None stands for random play."""
    return [each.packed() if isinstance(each, StoredPolicy) else None for each in members]


def unpacked_members(spec: GameSpec, packed: list[dict[str, Any] | None]) -> list[Policy]:
    return [RANDOM if each is None else unpacked(spec, each) for each in packed]
