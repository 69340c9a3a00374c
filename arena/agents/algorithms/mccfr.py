"""Monte Carlo CFR with external sampling (Lanctot et al. 2009).

Later iterations count more, as in linear CFR, and moves with very negative regrets are mostly left
out (Brown and Sandholm 2019).
"""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from arena.agents.abstraction import Abstraction, find_abstraction
from arena.agents.algorithms.common.traversal import NO_ROOM, TOO_LARGE, Weights, compile_traversal
from arena.agents.buffers.regrets import RegretTable, strategies
from arena.agents.learner import TraversalLearner
from arena.agents.policies.blueprint import Blueprint
from arena.core.errors import ArenaError
from arena.core.settings import Batch, Positive, Settings, Share
from arena.core.spec import GameSpec
from arena.core.streams import subseed
from arena.games.engines.compiled.game import CompiledGame

Power = Annotated[float, Field(ge=0, le=4)]


class MCCFRSettings(Settings):
    abstraction: str = "identity"
    """Which decisions share their regrets: identity, under which none do, or holdem."""
    deals: Batch = 2048
    """In an iteration."""
    growth: Annotated[int, Field(ge=0)] = 0
    """The first iteration has so many deals, and each later one so many more, up to `deals`."""
    alpha: Power = 1.0
    """Iteration t counts t ** alpha in the regrets."""
    gamma: Power = 2.0
    """And t ** gamma in the average."""
    prune: Annotated[float, Field(ge=0)] = 0.0
    """After a million deals, mostly skip a move whose regret is below minus so many largest
    losses. Like a regret's noise, that line grows with the root of the deals. 0 skips none."""
    exploration: Share = 0.0
    """The other seats make about this share of their moves at random, so that it meets mistakes."""
    gigabytes: Positive = 3.0
    """The most memory for its table."""


class MCCFR(TraversalLearner):
    """Monte Carlo CFR: a table of regrets, for a compiled game of any size."""

    name = "mccfr"
    Config = MCCFRSettings
    has_network = False

    def __init__(self, spec: GameSpec, config: MCCFRSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self._abstraction: Abstraction = find_abstraction(config.abstraction, spec)
        shape = 0, self._abstraction.buckets, 2, len(spec.actions)
        self._group = min(config.deals, self._abstraction.largest_group)
        self._key, self._iterations = np.uint64(subseed(seed, "traversal")), 0
        self._fill(
            {"keys": np.zeros(0, np.int64), "sums": np.zeros(shape, self._abstraction.precision)}
        )

    def set_game(self, game: CompiledGame) -> None:
        self._traverse, self.ready = compile_traversal(game, self._abstraction, self._group), True

    def iterate(self) -> tuple[int, int]:
        config, seats, steps, t = self.config, self.spec.seats, 0, self._iterations + 1
        deals = min(config.deals, t * (config.growth or config.deals))
        group = min(deals, self._group)
        turn = self._iterations * (config.deals // self._group) * seats
        last = turn + deals // group * seats
        noise = abs(self.spec.payoff_range[0]) * math.sqrt(t * deals / 1e6)
        least = -config.prune * noise * t**config.alpha if config.prune else -np.inf
        weights = Weights(t**config.alpha, t**config.gamma, least, config.exploration)
        while turn < last:
            turn, moves, why = self._traverse(self._table, weights, self._key, turn, last, group)
            steps += moves
            if why == TOO_LARGE:
                raise ArenaError(
                    f"mccfr tries all of a seat's moves, and in {self.spec.name} they are too many "
                    "for one deal. Choose a learner that plays games."
                )
            if why == NO_ROOM:
                self._fill(self._table.state())
        self._iterations += 1
        return deals // group * group, steps

    def snapshot(self) -> Blueprint:
        keys, sums = self._table.state().values()
        blocks = np.flatnonzero(self._abstraction.is_played(keys))
        blocks = blocks[keys[blocks].argsort()]
        weights = strategies(sums, blocks)
        return Blueprint(self.name, self._abstraction, keys[blocks], weights).made_with(self.config)

    def state(self) -> dict[str, Any]:
        return {
            "iterations": self._iterations,
            "room": len(self._table.keys),
            **self._table.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._iterations = state["iterations"]
        self._fill(state, state["room"])

    def _fill(self, state: dict[str, Any], room: int = 0) -> None:
        """A turn that finds no room starts again, so an exact resume needs the same `room`."""
        self._table = RegretTable.of(
            state["keys"], state["sums"], room, 1e9 * self.config.gigabytes
        )
