"""Monte Carlo CFR with external sampling (Lanctot et al. 2009).

Later iterations count more, as in linear CFR, and moves with very negative regrets are mostly left
out (Brown and Sandholm 2019).
"""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from arena.agents.abstraction import Abstraction, find_abstraction
from arena.agents.algorithms.common.traversal import Traverser, Turns, Weights
from arena.agents.buffers.regret_updates import add_keys, compile_updating
from arena.agents.buffers.regrets import RegretTable, strategies
from arena.agents.learner import Iteration, TraversalLearner
from arena.agents.policies.blueprint import Blueprint
from arena.core.settings import Batch, Positive, Power, Purification, Settings, Share
from arena.core.spec import GameSpec
from arena.core.streams import subseed
from arena.core.system.threads import ONE_THREAD, Threads
from arena.games.engines.compiled.game import CompiledGame

_LOGGED_ROWS = 256, 2**15
"""That a shard notes before the table is updated: one for each key, within these bounds."""
_RACED_DEALS = 2**15
"""That a racing shard plays before it waits for the others, so that their loads even out."""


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
    purification: Purification = 1.0
    """The agent plays by the average's probabilities to this power. Above 1 it drops rare moves,
    which in an unfinished table are mostly noise (Ganzfried et al. 2012)."""
    gigabytes: Positive = 3.0
    """The most memory for its table."""


class MCCFR(TraversalLearner):
    """Monte Carlo CFR: a table of regrets, for a compiled game of any size."""

    name = "mccfr"
    Config = MCCFRSettings
    has_network = False
    can_shard = True

    def __init__(self, spec: GameSpec, config: MCCFRSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self._abstraction: Abstraction = find_abstraction(config.abstraction, spec)
        shape = 0, self._abstraction.buckets, 2, len(spec.actions)
        self._seed, self._iterations = seed, 0
        self.repeatable_shards_pay = self._abstraction.largest_group > 1
        self._fill(
            {"keys": np.zeros(0, np.int64), "sums": np.zeros(shape, self._abstraction.precision)}
        )

    def set_game(self, game: CompiledGame, shards: int = 1) -> None:
        self._group = min(max(1, self.config.deals // shards), self._abstraction.largest_group)
        self._shards = [
            Traverser(game, self._abstraction, self._group, subseed(self._seed, f"shard {shard}"))
            for shard in range(shards)
        ]
        self._apply, self.ready = compile_updating(len(self.spec.actions)), True

    def iterate(
        self, progress: float, threads: Threads = ONE_THREAD, repeatable: bool = True
    ) -> Iteration:
        config, shards, seats, t = self.config, self._shards, self.spec.seats, self._iterations + 1
        deals = min(config.deals, t * (config.growth or config.deals))
        group = min(max(1, deals // len(shards)), self._group)
        races = len(shards) > 1 and not repeatable
        iterations = max(1, min(t, races * _RACED_DEALS * len(shards) // config.deals))
        groups = iterations * max(1, deals // len(shards) // group)
        first = self._iterations * max(1, config.deals // len(shards) // self._group) * seats
        rows = int(self._table.used[0].clip(*_LOGGED_ROWS))
        turns = Turns(first, first + groups * seats, group, rows)
        noise = abs(self.spec.payoff_range[0]) * math.sqrt(t * deals / 1e6)
        least = -config.prune * noise * t**config.alpha if config.prune else -np.inf
        in_place, steps = len(shards) == 1 or races, 0
        weights = Weights(
            t**config.alpha, t**config.gamma, least, 2 * least, config.exploration, in_place
        )
        for shard in shards:
            shard.turns = turns
        while any(shard.turns.first < turns.last for shard in shards):
            steps += sum(threads.map(lambda shard: shard.traverse(self._table, weights), shards))
            self._update(weights.regrets, weights.floor, threads)
        self._iterations += iterations
        return Iteration(groups * group * len(shards), steps, {})

    def _update(self, weight: float, floor: float, threads: Threads) -> None:
        logs = [shard.log for shard in self._shards]
        for log in logs:
            while not add_keys(self._table, log):
                self._fill(self._table.state(), grows=True)

        def update(part: int) -> None:
            for log in logs:
                self._apply(self._table.sums, log, weight, floor, part, threads.count)

        threads.map(update, range(threads.count))

    def snapshot(self) -> Blueprint:
        keys, sums = self._table.state().values()
        blocks = np.flatnonzero(self._abstraction.is_played(keys))
        blocks = blocks[keys[blocks].argsort()]
        weights = strategies(sums, blocks)
        weights **= self.config.purification
        return Blueprint(self.name, self._abstraction, keys[blocks], weights).made_with(self.config)

    def state(self) -> dict[str, Any]:
        return {"iterations": self._iterations, **self._table.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self._iterations = state["iterations"]
        self._fill(state)

    def _fill(self, state: dict[str, Any], grows: bool = False) -> None:
        most_bytes = 1e9 * self.config.gigabytes
        self._table = RegretTable.of(state["keys"], state["sums"], most_bytes, grows)
