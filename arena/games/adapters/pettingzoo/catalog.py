"""`pettingzoo:FAMILY.NAME(options)`. Names are looked up in PettingZoo's registry alone."""

import inspect
import pkgutil
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from arena.core.errors import ArenaError, unknown
from arena.core.literals import format_name, parse_name
from arena.games.adapters.pettingzoo.game import adapt, import_pettingzoo
from arena.games.engines.python.game import PythonGame
from arena.games.engines.python.options import like_defaults
from arena.games.presets import pettingzoo as presets

_DRAWING = ("render_mode", "screen_height", "screen_scaling", "render_ratio")
_BLANK_UNLESS_DRAWN = ("butterfly.cooperative_pong",)
"""Their observation is the screen, which stays black without a render mode."""
_COOPERATIVE = (
    "atari.entombed_cooperative",
    "butterfly.cooperative_pong",
    "butterfly.knights_archers_zombies",
    "butterfly.pistonball",
    "classic.hanabi",
    "sisl.pursuit",
)


def load(text: str) -> PythonGame:
    name, given = parse_name(text)
    entries = _entries()
    if name not in entries:
        raise unknown("PettingZoo game", name, entries, "`arena games` lists them.")
    if drawing := [key for key in given if key in _DRAWING]:
        raise ArenaError(f"arena does not draw PettingZoo's games. Leave out {drawing[0]}.")
    entry, _ = entries[name]
    creator = _creator(name, entry.entry_point)
    listed = _signature(creator, entry.entry_point)
    defaults = {
        each.name: each.default
        for each in listed
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        and each.name not in ("self", *_DRAWING)
    }
    open_ended = any(each.kind is each.VAR_KEYWORD for each in listed)
    defaults |= {key: value for key, value in entry.kwargs.items() if key in defaults}
    if entry.max_cycles is not None:
        defaults["max_cycles"] = entry.max_cycles
    # What the signature does not show is left for the environment to take or refuse.
    options = like_defaults(name, given, (given if open_ended else {}) | defaults, listed)
    named = {key: value for key, value in defaults.items() if _is_literal(value)} | options
    bluffing = any(word in name for word in presets.BLUFFING)
    canonical = f"pettingzoo:{format_name(name, named)}"
    teams = None if name.rpartition("_v")[0] in _COOPERATIVE else ()
    if name.rpartition("_v")[0] not in _BLANK_UNLESS_DRAWN:
        return adapt(partial(entry.make, **options), canonical, teams, bluffing)
    drawn = partial(entry.make, render_mode="rgb_array", **options)
    return adapt(drawn, canonical, teams, bluffing, rules_version=2)


def listing() -> dict[str, str]:
    return {name: form for name, (_, form) in sorted(_entries().items())}


def _entries() -> dict[str, tuple[Any, str]]:
    """A game that has both forms is played in the parallel one."""
    pettingzoo = import_pettingzoo()
    forms = {"turn-based": pettingzoo.aec_registry, "parallel": pettingzoo.parallel_registry}
    return {
        re.sub(r"-v(\d+)$", r"_v\1", key).replace("/", "."): (entry, form)
        for form, registry in forms.items()
        for key, entry in registry.items()
    }


def _creator(name: str, entry_point: Any) -> Callable[..., Any]:
    try:
        return entry_point if callable(entry_point) else pkgutil.resolve_name(entry_point)
    except ImportError as error:
        family = name.partition(".")[0]
        raise ArenaError(
            f"pettingzoo:{name} needs the package {error.name}. Install it with: "
            f"pip install 'pettingzoo[{family}]'"
        ) from error


def _signature(creator: Any, entry_point: Any) -> list[inspect.Parameter]:
    if isinstance(entry_point, str):  # by convention, `env(**options)` wraps `raw_env`
        creator = getattr(sys.modules[entry_point.partition(":")[0]], "raw_env", creator)
    # A generic class would show the signature of its `__new__`.
    function = inspect.getattr_static(creator, "__init__") if isinstance(creator, type) else creator
    return list(inspect.signature(function).parameters.values())


def _is_literal(value: Any) -> bool:
    return value is None or type(value) in (bool, int, float, str)
