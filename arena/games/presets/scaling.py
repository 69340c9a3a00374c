"""How a learner's defaults follow a batch that is several times as large."""

import math
from collections.abc import Mapping
from typing import Any

_POWERS = {
    **dict.fromkeys(("batch", "games", "deals", "growth"), 1),
    **dict.fromkeys(("updates_per_decision", "target_every"), -1),
    # With Adam, a rate that grows with the root of the batch keeps the noise of learning as it
    # was (Malladi et al. 2022).
    **dict.fromkeys(("learning_rate", "critic_learning_rate", "average_learning_rate"), 0.5),
}


def scaled_defaults(defaults: Mapping[str, Any], scale: int) -> dict[str, Any]:
    """Those that change."""
    scaled = {}
    for name in defaults.keys() & _POWERS.keys():
        value = defaults[name] * scale ** _POWERS[name]
        is_count = isinstance(defaults[name], int)
        scaled[name] = math.ceil(value) if is_count else float(f"{value:.3g}")
    return scaled
