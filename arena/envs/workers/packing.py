"""Objects for another process. Code from a script, a notebook or a plugin travels along."""

import io
import sys
from functools import cache
from types import FunctionType, ModuleType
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
        if isinstance(thing, type | FunctionType):
            _send_along_unless_importable(sys.modules.get(thing.__module__))
        return super().reducer_override(thing)


@cache
def _send_along_unless_importable(module: ModuleType | None) -> None:
    """A program can load a module from a file that is on no search path."""
    if (
        module
        and module.__name__ != "__main__"
        and str(vars(module).get("__file__")).endswith(".py")
    ):
        package = module.__name__.partition(".")[0]
        if not any(finder.find_spec(package, None) for finder in sys.meta_path):
            cloudpickle.register_pickle_by_value(module)
