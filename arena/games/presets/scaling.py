"""How a learner's defaults follow a batch that is several times as large."""

import math
from collections.abc import Mapping
from typing import Any

from arena.core.settings import MAX_BATCH

_POWERS = {
    **dict.fromkeys(("batch", "games", "deals", "growth"), 1),
    **dict.fromkeys(("updates_per_decision", "target_every"), -1),
}
# With Adam, a rate that grows with the root of the batch keeps the noise of learning as it
# was (Malladi et al. 2022).
_ADAMS = dict.fromkeys(("learning_rate", "critic_learning_rate", "average_learning_rate"), 0.5)


def scaled_defaults(defaults: Mapping[str, Any], scale: int, has_network: bool) -> dict[str, Any]:
    """Those that change."""
    scaled, powers = {}, _POWERS | _ADAMS if has_network else _POWERS
    for name in defaults.keys() & powers.keys():
        value = defaults[name] * scale ** powers[name]
        is_count = isinstance(defaults[name], int)
        scaled[name] = min(math.ceil(value), MAX_BATCH) if is_count else float(f"{value:.3g}")
    return scaled
