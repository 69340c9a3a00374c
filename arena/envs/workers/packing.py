"""Objects for another process. Code from a script, a notebook or a plugin travels along."""

import io
import sys
from typing import Any

import cloudpickle


def packed(thing: Any) -> bytes:
    file = io.BytesIO()
    _Packer(file).dump(thing)
    return file.getvalue()


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        pyspiel = sys.modules.get("pyspiel")
        if pyspiel and thing is type(pyspiel.Game):  # a metaclass that no import can reach
            return type, (pyspiel.Game,)
        return super().reducer_override(thing)
