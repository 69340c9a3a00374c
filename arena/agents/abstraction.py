"""Which decisions a table of regrets takes for the same one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from arena.core.code.kernels import kernel, record
from arena.core.literals import parse_name
from arena.core.registry import Registry
from arena.core.settings import Settings
from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.core.streams import GOLDEN, mix_bits
from arena.games.engines.compiled.chance import Chance
from arena.games.engines.compiled.rules import Rules, Table

ABSTRACTIONS: Registry[type["Abstraction"]] = Registry(
    "abstraction",
    {
        "identity": "arena.agents.abstraction:Identity",
        "holdem": "arena.poker.abstraction:HoldemAbstraction",
    },
)
VISIT = record(deal=np.uint32, slot=np.uint32)
"""A deal of the group that has come to some table, and the place in `values` for its result."""
_mixed = kernel(mix_bits)


class Steps(NamedTuple):
    """What a traversal compiles. The last argument of each is the abstraction's `context`."""

    deal: Callable[..., None]
    """`(table, chance, buckets)` starts the table, and fills in the buckets of a group of deals."""
    locate: Callable[..., tuple[int, int]]
    """`(table, obs, mask)` fills in the zeroed mask, and gives the key and the row of `buckets`."""
    pay: Callable[..., bool]
    """`(table, seat, earned, visits, values)` notes the seat's payoffs, if they are certain."""


class Abstraction(ABC):
    """A decision has a *key*, which is not negative, and a *bucket* under that key.

    Agent files hold keys, so what they mean must never change under one name.
    """

    name: ClassVar[str]
    Options: ClassVar[type[Settings]] = Settings
    """For training. They change no key."""
    buckets: ClassVar[int] = 1
    needs_seat: ClassVar[bool] = True
    """Beside the observation."""
    precision: ClassVar[type] = np.float64
    """Of its regrets."""
    largest_group: ClassVar[int] = 1
    """Of deals that can share a table, because their chance changes only buckets and payoffs."""

    def __init__(self, spec: GameSpec, options: Any) -> None:
        self.spec, self.options = spec, options

    @property
    def views(self) -> int:
        """The buckets that one deal has."""
        return 1

    def context(self, group: int) -> Any:
        """Arrays that its compiled functions read, or work in."""
        return np.zeros(0)

    @abstractmethod
    def compiled(self, rules: Rules) -> Steps: ...

    @abstractmethod
    def locate(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same keys and buckets, from a batch of observations."""

    def covers(self, spec: GameSpec) -> bool:
        """Whether its options bring this other game into training."""
        return False

    def is_played(self, keys: np.ndarray) -> np.ndarray:
        """Whether an agent can meet each. Others serve only its rivals in training."""
        return np.ones(len(keys), bool)

    def between(self, obs: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each decision: a second key that it lies near, and that one's share in its play."""
        return keys, np.zeros(len(keys))

    def nearest(self, unknown: np.ndarray, known: np.ndarray) -> np.ndarray:
        """For each key that training never met, the place of one to play by, or -1."""
        return np.full(len(unknown), -1)

    def undominated(self, keys: np.ndarray, buckets: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """The legal actions, less any that are provably no better than another."""
        return legal

    def moved_to_legal(self, weights: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """A batch of stored weights, with none left on an action that is not legal."""
        return weights * legal


def find_abstraction(spelled: str, spec: GameSpec) -> Abstraction:
    name, given = parse_name(spelled)
    kind = ABSTRACTIONS.get(name)
    return kind(spec, kind.Options.checked(given, f"{name} option"))


class Identity(Abstraction):
    """Each observation is a decision of its own. Its key is a hash of 63 bits."""

    name = "identity"

    def compiled(self, rules: Rules) -> Steps:
        usual_deal, observe, legal = rules.deal, rules.observe, rules.legal

        def deal(table: Table, chance: Chance, buckets: np.ndarray, context: Any) -> None:
            usual_deal(table, chance)

        def locate(
            table: Table, obs: np.ndarray, mask: np.ndarray, context: Any
        ) -> tuple[int, int]:
            obs[:] = 0
            observe(table, np.int64(table.player), obs)  # type: ignore[arg-type]
            legal(table, mask)
            return _key(obs.reshape(-1), mask, table.player), 0

        def pay(
            table: Table, seat: int, earned: float, visits: Any, values: np.ndarray, context: Any
        ) -> bool:
            values[visits[0].slot] = earned
            return table.player == OVER

        return Steps(deal, locate, pay)

    def locate(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = np.ascontiguousarray(obs, self.spec.obs_dtype).reshape(len(obs), -1)
        return _keys(rows, legal, player), np.zeros(len(obs), np.int64)


@kernel
def _key(obs: np.ndarray, mask: np.ndarray, seat: int) -> int:
    code = _mixed(np.uint64(seat) + GOLDEN)
    for place in range(len(obs)):
        if obs[place]:
            bits = np.uint64(np.float32(obs[place]).view(np.uint32))
            code = _mixed(code + (np.uint64(place) << np.uint64(32) | bits))
    for action in range(len(mask)):
        code = code * np.uint64(3) + np.uint64(mask[action])
    return np.int64(_mixed(code) >> np.uint64(1))  # type: ignore[return-value]


@kernel
def _keys(obs: np.ndarray, legal: np.ndarray, player: np.ndarray) -> np.ndarray:
    keys = np.empty(len(obs), np.int64)
    for row in range(len(obs)):
        keys[row] = _key(obs[row], legal[row], player[row])
    return keys
