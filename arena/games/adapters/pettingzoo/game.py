"""A game from a function that makes PettingZoo environments."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from types import ModuleType
from typing import Any

from arena.core.errors import ArenaError, described, needing_extra, notify
from arena.core.spec import GameSpec
from arena.games.adapters.pettingzoo.spaces import Seating
from arena.games.adapters.pettingzoo.table import ParallelTable, TurnBasedTable
from arena.games.engines.python.game import PythonGame
from arena.games.engines.python.random_play import survey
from arena.games.presets import pettingzoo as presets
from arena.games.presets.multiplayer import with_settings

_UNBOUNDED = (-float("inf"), float("inf"))  # PettingZoo states no bounds


def import_pettingzoo() -> ModuleType:
    with needing_extra("pettingzoo", "PettingZoo"):
        import pettingzoo
    return pettingzoo


def adapt(
    make_env: Callable[[], Any],
    name: str,
    teams: Sequence[int] | None = (),
    bluffing: bool = False,
    rules_version: int = 1,
) -> PythonGame:
    """`teams` is None where all agents cooperate."""
    pettingzoo = import_pettingzoo()
    try:
        with closing(make_env()) as env:
            parallel = isinstance(env, pettingzoo.ParallelEnv)
            if not parallel and not isinstance(env, pettingzoo.AECEnv):
                raise ArenaError(f"{env!r:.80} is no PettingZoo environment")
            seating = Seating(env)
        table = partial(ParallelTable if parallel else TurnBasedTable, make_env, seating)
        doubts: dict[str, str] = {}
        traits = survey(partial(table, doubts), len(seating.agents), presets.MEASURED_MOVES)
    except Exception as error:
        reason = str(error) if isinstance(error, ArenaError) else described(error)
        raise ArenaError(f"Cannot play {name}: {reason.rstrip('.')}.") from error
    for doubt in doubts.values():
        notify(f"In {name}, {doubt}.")
    spec = GameSpec(
        name=name,
        seats=len(seating.agents),
        teams=(0,) * len(seating.agents) if teams is None else tuple(teams),
        actions=seating.actions,  # type: ignore[arg-type]
        obs_shape=seating.shape,
        obs_dtype=seating.dtype,
        obs_shows_seat=False,
        observation="PettingZoo's own, which may forget history",
        payoff_range=_UNBOUNDED,
        zero_sum=False,
        rules_version=rules_version,
    )
    return PythonGame(with_settings(spec, traits, presets.SECONDS_A_MOVE, bluffing), table)
