"""`pettingzoo:FAMILY.NAME(options)`. Names are looked up in PettingZoo's registry alone."""

import math
import pkgutil
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from types import ModuleType
from typing import Any

from arena.core.errors import ArenaError, cannot_play, needing_extra, notify, unknown
from arena.core.literals import format_name, parse_name
from arena.core.spec import GameSpec
from arena.games.adapters.options import signature_options
from arena.games.adapters.pettingzoo.spaces import AgentSpaces
from arena.games.adapters.pettingzoo.table import ParallelTable, TurnBasedTable
from arena.games.engines.python.game import PythonGame
from arena.games.presets import pettingzoo as presets
from arena.games.presets.defaults import with_profile
from arena.games.profile import profile_game

_UNBOUNDED = -math.inf, math.inf  # PettingZoo states no bounds on a payoff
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
    limit = {} if entry.max_cycles is None else {"max_cycles": entry.max_cycles}
    creator = _creator(name, entry.entry_point)
    defaults, options = signature_options(name, given, creator, entry.kwargs, limit, _DRAWING)
    plain = (bool, int, float, str, type(None))
    named = {key: value for key, value in defaults.items() if type(value) in plain} | options
    canonical = f"pettingzoo:{format_name(name, named)}"
    teams = None if name.rpartition("_v")[0] in _COOPERATIVE else ()
    if name.rpartition("_v")[0] not in _BLANK_UNLESS_DRAWN:
        return adapt(partial(entry.make, **options), canonical, teams)
    drawn = partial(entry.make, render_mode="rgb_array", **options)
    return adapt(drawn, canonical, teams, rules_version=2)


def listing() -> dict[str, str]:
    return {name: form for name, (_, form) in sorted(_entries().items())}


def import_pettingzoo() -> ModuleType:
    with needing_extra("pettingzoo", "PettingZoo"):
        import pettingzoo
    return pettingzoo


def adapt(
    make_env: Callable[[], Any],
    name: str,
    teams: Sequence[int] | None = (),
    rules_version: int = 1,
) -> PythonGame:
    """`teams` is None where all agents cooperate."""
    pettingzoo = import_pettingzoo()
    with cannot_play(name):
        with closing(make_env()) as env:
            parallel = isinstance(env, pettingzoo.ParallelEnv)
            if not parallel and not isinstance(env, pettingzoo.AECEnv):
                raise ArenaError(f"{env!r:.80} is no PettingZoo environment")
            agent_spaces = AgentSpaces(env)
        table = partial(ParallelTable if parallel else TurnBasedTable, make_env, agent_spaces)
        likely_mistakes: dict[str, str] = {}
        with closing(table(likely_mistakes)) as measured:
            seats = len(agent_spaces.agents)
            profile = profile_game(measured, seats, presets.MEASURED_MOVES, _UNBOUNDED)
    for mistake in likely_mistakes.values():
        notify(f"In {name}, {mistake}.")
    spec = GameSpec(
        name=name,
        seats=seats,
        teams=(0,) * seats if teams is None else tuple(teams),
        actions=agent_spaces.actions,
        obs_shape=agent_spaces.shape,
        obs_dtype=agent_spaces.dtype,
        obs_shows_seat=False,
        observation="PettingZoo's own, which may forget history",
        payoff_range=_UNBOUNDED,
        zero_sum=False,
        rules_version=rules_version,
    )
    return PythonGame(with_profile(spec, profile, presets.SECONDS_A_MOVE), table)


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
    """The class or function whose signature shows the game's options."""
    if callable(entry_point):
        return entry_point
    try:
        creator = pkgutil.resolve_name(entry_point)
    except ImportError as error:
        family = name.partition(".")[0]
        raise ArenaError(
            f"pettingzoo:{name} needs the package {error.name}. Install it with: "
            f"pip install 'pettingzoo[{family}]'"
        ) from error
    # By convention, `env(**options)` wraps `raw_env`.
    return getattr(sys.modules[entry_point.partition(":")[0]], "raw_env", creator)
