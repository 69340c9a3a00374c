"""Independent random streams from one seed."""

import zlib

import numpy as np

from arena.core.errors import whole_number

MAX_SEED = 2**63 - 1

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
