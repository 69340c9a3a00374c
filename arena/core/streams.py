"""Independent random streams from one seed."""

import zlib
from typing import Any, cast

import numpy as np

from arena.core.errors import whole_number

MAX_SEED = 2**63 - 1
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""What SplitMix64 adds to its state for each number."""

EVALUATION_DEALS = 2**62
"""Game numbers from here up are for evaluation. Training counts up from 0."""
PAYOFF_TABLE_DEALS = 2**61
"""From here up they fill a scheme's payoff tables."""
PILOT_DEALS = 2**62 + 2**61
"""From here up they are the pilot games on which variance reduction is fitted."""
EVOLUTION_DEALS = 2**60
"""An evolution learner draws its deals below this."""


def stream(seed: int, purpose: str) -> np.random.Generator:
    """The generator for one purpose under one seed."""
    seed = whole_number("seed", seed, 0, MAX_SEED)
    return np.random.default_rng([zlib.crc32(purpose.encode()), seed])


def subseed(seed: int, purpose: str) -> int:
    """A seed for a part that keeps streams of its own."""
    return int(stream(seed, purpose).integers(MAX_SEED))


def jumped(rng: np.random.Generator, times: int) -> np.random.Generator:
    """A stream that is independent of this one; or, with 0, a copy."""
    return np.random.Generator(cast(np.random.PCG64, rng.bit_generator).jumped(times))


def mix_bits(bits: Any) -> Any:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014), on uint64s."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def as_uniforms(bits: np.ndarray) -> np.ndarray:
    """A number from 0 up to below 1 for each uint64."""
    return (bits >> np.uint64(11)) / 2.0**53


def hashed(*columns: np.ndarray | int) -> np.ndarray:
    """One uint64 for each row of whole numbers."""
    bits = np.zeros(1, np.uint64)
    for column in columns:
        bits = mix_bits(bits + np.asarray(column).astype(np.uint64) + GOLDEN)
    return bits
