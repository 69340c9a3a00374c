"""All about a game that decides its matches, so that a stored match is reused only for the same."""

import sys
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from importlib.metadata import packages_distributions, version
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from arena.core.code.objects import reachable
from arena.core.storage.archive import digest
from arena.core.streams import PILOT_DEALS
from arena.core.system.generators import seeded_globals
from arena.envs.env import make
from arena.games.catalog import current_versions
from arena.games.fingerprint import game_fingerprint
from arena.games.game import Game
from arena.games.registry import LIBRARIES, SELF_CONTAINED

_WITHOUT_RULES = {"arena", "llvmlite", "numba", "numpy", "scipy", "torch", "typing_extensions"}
_SAMPLE_TABLES, _SAMPLE_MOVES = 4, 64
_MOST_OBJECTS = 100_000
_distributions = cache(packages_distributions)


def game_conditions(game: Game) -> dict[str, Any]:
    """Its spec, the user's code and files behind it, and the versions of the libraries."""
    code, known = game_fingerprint(game), current_versions(game.spec.name)
    versions = {name: known[name] for name in ("arena", *LIBRARIES.values()) if name in known}
    if game.spec.name.partition(":")[0] not in SELF_CONTAINED:
        versions = _library_versions(game) | versions
    own = {"code": code, "sample": _sample_of_play(game)} if code else {}
    return {"game": game.spec.stored(), "versions": versions} | own


def _sample_of_play(game: Game) -> str:
    """A hash of some random play. It shows edits that the code does not, as to a data file."""
    if not game.spec.replayable:
        return ""
    seen = []
    with seeded_globals(0), make(game, _SAMPLE_TABLES) as env:
        env.reset()
        for _ in range(_SAMPLE_MOVES):
            env.step(env.sample_actions())
            seen.append(digest([env.packed.obs, env.packed.legal, env.packed.rewards]))
    return digest(seen)


def _library_versions(game: Game) -> dict[str, str]:
    """Of the packages whose code a table of the game holds, and of those which that imports."""
    with closing(game.open(1, 0)) as tables:
        tables.deal(np.array([PILOT_DEALS - 1]))
        modules = set(filter(_may_hold_rules, _modules_behind(game, tables)))
    for name in list(modules):
        held = list(getattr(sys.modules.get(name), "__dict__", {}).values())
        modules.update(filter(_may_hold_rules, map(_module_of, held)))
    packages = {name.partition(".")[0] for name in modules}
    names = {name for package in packages for name in _distributions().get(package, ())}
    return {name: version(name) for name in sorted(names)}


def _modules_behind(*roots: object) -> Iterator[str]:
    objects = reachable(roots, lambda value: not type(value).__module__.startswith("numba"))
    for value in islice(objects, _MOST_OBJECTS):
        kind = value if isinstance(value, type) else type(value)
        yield from map(_module_of, (value, *kind.__mro__))


def _module_of(value: object) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    return str((value if isinstance(value, type | FunctionType) else type(value)).__module__)


def _may_hold_rules(module: str) -> bool:
    package = module.partition(".")[0]
    is_standard = package in sys.stdlib_module_names and package != "__main__"
    return package not in _WITHOUT_RULES and not is_standard
