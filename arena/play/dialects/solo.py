"""The dialect of a one-player game with an engine: its observation in numbers."""

from collections.abc import Mapping

import numpy as np

from arena.play.dialects.plain import Dialect, Scene, as_text
from arena.play.table import View


class Solo(Dialect):
    def scene(self, views: Mapping[int, View]) -> Scene:
        obs = self.spec.unpack(np.array(views[0]["obs"], self.spec.obs_dtype))
        arrays = obs if isinstance(obs, dict) else {"state": obs}
        return {"text": "\n".join(f"{name}: {_spelled(arrays[name])}" for name in arrays)}


def _spelled(array: np.ndarray) -> str:
    """A discrete observation is kept one-hot, and is shown as its number."""
    if array.dtype == np.uint8 and array.ndim == 1 < len(array) and array.sum() == 1:
        return f"{array.argmax()} of 0 to {len(array) - 1}"
    return "\n" * (array.ndim > 1) + as_text(array)
