"""A table of strategies over an abstraction, as `mccfr` leaves it."""

import math
import zlib
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np

from arena.agents.abstraction import ABSTRACTIONS, Abstraction
from arena.agents.policies.agent_file import StoredPolicy
from arena.core.batches import as_batch
from arena.core.errors import ArenaError
from arena.core.sampling import normalise_rows
from arena.core.spec import GameSpec

MAX_BYTES = 2 * 10**9
"""Of a table's weights, unpacked."""
_LEVELS = 31  # of a weight in one byte. Finer ones compress worse.


class Blueprint(StoredPolicy):
    """Where neither it nor its abstraction knows a decision, all legal moves are alike."""

    kind = "blueprint"

    def __init__(
        self, name: str, abstraction: Abstraction, keys: np.ndarray, weights: np.ndarray
    ) -> None:
        """The `keys` are in rising order. `weights` are [keys, actions, buckets], up to 1.

        With many buckets, a weight is kept in one byte.
        """
        super().__init__(name, abstraction.spec)
        if abstraction.buckets > 1 and weights.dtype != np.uint8:
            weights *= _LEVELS
            weights = np.rint(weights, out=weights).astype(np.uint8)
        if not (known := weights.any(axis=(1, 2))).all():
            keys, weights = keys[known], weights[known]
        self.abstraction, self._keys, self._weights = abstraction, keys, weights

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        seen, allowed = as_batch(self.spec, obs, legal)
        if player is None and self.abstraction.needs_seat:
            raise ArenaError(f"{self.name} needs the seat to act in each situation. Pass player=.")
        seats = np.resize(0 if player is None else player, len(seen)).astype(np.int64)
        keys, buckets = self.abstraction.locate(seen, allowed, seats)
        return self._chances(seen, keys, buckets[:, None], allowed).reshape(np.shape(legal))

    def by_bucket(self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray) -> np.ndarray:
        """[rows, buckets, actions]: its probabilities if the seat's bucket were each in turn."""
        keys, count = self.abstraction.locate(obs, legal, player)[0], self.abstraction.buckets
        buckets = np.tile(np.arange(count), (len(keys), 1))
        return self._chances(obs, keys, buckets, legal).reshape(*buckets.shape, -1)

    def was_trained_for(self, spec: GameSpec) -> bool:
        return spec.rules_version == self.spec.rules_version and self.abstraction.covers(spec)

    def _chances(
        self, obs: np.ndarray, keys: np.ndarray, buckets: np.ndarray, legal: np.ndarray
    ) -> np.ndarray:
        """[rows * columns, actions], for `buckets` that are [rows, columns]."""
        (others, shares), blocks = self.abstraction.between(obs, keys), self._blocks(keys)
        if (missing := blocks < 0).any() and len(self._keys):
            unknown, places = np.unique(keys[missing], return_inverse=True)
            blocks[missing] = self.abstraction.nearest(unknown, self._keys)[places]
        by_row = keys, blocks, self._blocks(others), shares, legal
        keys, blocks, second, shares, legal = (each.repeat(buckets.shape[1], 0) for each in by_row)
        buckets = buckets.ravel()
        sensible = self.abstraction.undominated(keys, buckets, legal)
        chances, rows = self._played(blocks, buckets, sensible), (shares > 0) & (second >= 0)
        if rows.any():
            other = self._played(second[rows], buckets[rows], sensible[rows])
            chances[rows] += shares[rows, None] * (other - chances[rows])
        return chances

    def _played(self, blocks: np.ndarray, buckets: np.ndarray, legal: np.ndarray) -> np.ndarray:
        weights, live = np.zeros(legal.shape), legal.any(axis=1)
        weights[blocks >= 0] = self._weights[blocks[blocks >= 0], :, buckets[blocks >= 0]]
        weights = self.abstraction.moved_to_legal(weights, legal)
        weights[live] = normalise_rows(weights[live], legal[live])
        return weights

    def _blocks(self, keys: np.ndarray) -> np.ndarray:
        """A key that it lacks gets -1."""
        if not len(self._keys):
            return np.full(len(keys), -1)
        blocks = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[blocks] == keys, blocks, -1)

    @cached_property
    def _stored_weights(self) -> np.ndarray:
        if self.abstraction.buckets == 1:
            return self._weights
        return np.frombuffer(zlib.compress(self._weights.data), np.uint8)

    def contents(self) -> dict[str, Any]:
        return {
            "abstraction": self.abstraction.name,
            "options": self.abstraction.options.model_dump(mode="json"),
            "keys": self._keys,
            "weights": self._stored_weights,
        }

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        kind = ABSTRACTIONS.get(contents["abstraction"])
        abstraction = kind(spec, kind.Options.checked(contents["options"], "option"))
        keys, stored = contents["keys"], contents["weights"]
        shape = *keys.shape, len(spec.actions), kind.buckets
        weights = stored if kind.buckets == 1 else _decompressed(stored, shape)
        if keys.dtype != np.int64 or weights.shape != shape or len(shape) != 3:
            raise ValueError("its table does not fit its game")
        if (np.diff(keys) <= 0).any() or weights.min(initial=0) < 0:
            raise ValueError("its keys are out of order, or its weights are no chances")
        policy = cls("agent", abstraction, keys, weights)
        if len(policy._keys) == len(keys):
            policy._stored_weights = stored
        return policy


def _decompressed(stored: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if (size := math.prod(shape)) > MAX_BYTES:
        raise ValueError(f"its table is over the limit of {MAX_BYTES / 1e9:g} GB")
    with suppress(zlib.error):
        weights = (reader := zlib.decompressobj()).decompress(stored.data, size + 1)
        if reader.eof and len(weights) == size:
            return np.frombuffer(weights, np.uint8).reshape(shape)
    raise ValueError("its weights do not unpack to its table")
