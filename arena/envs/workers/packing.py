"""Objects for another process. Code from a script, a notebook or a plugin travels along."""

import io
import sys
from typing import Any

import cloudpickle

from arena.core.errors import ArenaError, described
from arena.games.game import Game


def packed(thing: Any) -> bytes:
    file = io.BytesIO()
    _Packer(file).dump(thing)
    return file.getvalue()


def packed_game(game: Game) -> bytes:
    try:
        return packed(game)
    except Exception as error:
        raise ArenaError(
            f"{game.spec.name} cannot be sent to a worker. {described(error)}. Make what cannot "
            "be copied inside each table, or use no workers."
        ) from error


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        pyspiel = sys.modules.get("pyspiel")
        if pyspiel and thing is type(pyspiel.Game):  # a metaclass that no import can reach
            return type, (pyspiel.Game,)
        return super().reducer_override(thing)
