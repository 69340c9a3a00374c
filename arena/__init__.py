"""Train agents for card and board games by self-play, and find out how strong they are.

Each public name is imported on first use, so `import arena` loads neither torch nor numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arena.core.version import __version__ as __version__

_HOMES = {
    "ArenaError": "core.errors",
    "CompiledGame": "games.compiled.game",
    "Env": "envs.env",
    "GameSpec": "core.spec",
    "IllegalAction": "core.errors",
    "OVER": "games.compiled.rules",
    "Policy": "core.policy",
    "check_game": "envs.contract",
    "draw": "games.compiled.chance",
    "evaluate": "tournament.round_robin",
    "exploit": "tournament.exploitability",
    "learner": "agents.learners",
    "load": "agents.entrants",
    "make": "envs.env",
    "register": "plugins",
    "resume": "selfplay.runs",
    "train": "selfplay.runs",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from arena.agents.entrants import load as load
    from arena.agents.learners import learner as learner
    from arena.core.errors import ArenaError as ArenaError
    from arena.core.errors import IllegalAction as IllegalAction
    from arena.core.policy import Policy as Policy
    from arena.core.spec import GameSpec as GameSpec
    from arena.envs.contract import check_game as check_game
    from arena.envs.env import Env as Env
    from arena.envs.env import make as make
    from arena.games.compiled.chance import draw as draw
    from arena.games.compiled.game import CompiledGame as CompiledGame
    from arena.games.compiled.rules import OVER as OVER
    from arena.plugins import register as register
    from arena.selfplay.runs import resume as resume
    from arena.selfplay.runs import train as train
    from arena.tournament.exploitability import exploit as exploit
    from arena.tournament.round_robin import evaluate as evaluate


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arena' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"arena.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
