"""What tells two games of one name apart: the user's code, constants and files behind it."""

import sys
from collections.abc import Iterator
from typing import Any

from arena.core.code.fingerprint import content_hash, is_installed
from arena.core.code.objects import given
from arena.core.policy import Policy
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.python.game import PythonGame
from arena.games.game import Game
from arena.games.registry import GAMES, LIBRARIES

_NAMED_IN_FULL = ("gymnasium.", "ale_py")
_SPELLED = (bool, int, float, str, type(None))


def game_fingerprint(game: Game) -> str:
    """The hash, or an empty string for a built-in or adapted game that holds no user's code."""
    name = game.spec.name.partition("(")[0]
    cataloged = GAMES.is_built_in(name) or name.partition(":")[0] in LIBRARIES
    digests = set()
    for part in given(game):
        digest, users = content_hash(part, _gym_entry)
        if users or (not cataloged and (callable(part) or isinstance(part, Policy))):
            digests.add(digest)
        digests.update(_unnamed_in_entry(part))
    if cataloged and not digests:
        return ""
    limits: list[Any] = [game.blank] if isinstance(game, CompiledGame) else []
    limits += [game.move_limit] if isinstance(game, CompiledGame | PythonGame) else []
    sizes = game.spec.seats, len(game.spec.actions), game.spec.obs_shape, game.spec.teams
    return content_hash((sorted(digests), limits, sizes))[0]


def _gym_entry(text: str) -> Any:
    """Of an id, as in `lambda: gymnasium.make("Mine-v0")`."""
    return getattr(sys.modules.get("gymnasium"), "registry", {}).get(text)


def _unnamed_in_entry(entry: Any) -> Iterator[str]:
    """A game's name leaves out an entry's options that it cannot spell, and its package's code."""
    if entry is not _gym_entry(str(getattr(entry, "id", ""))):
        return
    point = entry.entry_point
    module = point.partition(":")[0] if isinstance(point, str) else str(point.__module__)
    unspelled = [option for option in entry.kwargs.values() if not isinstance(option, _SPELLED)]
    if not module.startswith(_NAMED_IN_FULL):
        file = getattr(sys.modules.get(module), "__file__", None)
        yield content_hash((entry, file if file and is_installed(file) else None))[0]
    elif module.startswith("gymnasium.") and (unspelled or entry.additional_wrappers):
        yield content_hash(entry)[0]
