"""Train agents for card and board games by self-play, and find out how strong they are.

Each public name is imported on first use, so `import arena` loads neither torch nor numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arena.core.version import __version__ as __version__

_HOMES = {
    "ActionWrapper": "games.solo.parts",
    "ArenaError": "core.errors",
    "CompiledGame": "games.compiled.game",
    "Env": "envs.env",
    "Exploration": "agents.exploration",
    "Features": "games.rewards.features",
    "GameSpec": "core.spec",
    "IllegalAction": "core.errors",
    "Noise": "agents.exploration",
    "OVER": "core.step",
    "Oracle": "selfplay.oracle",
    "Policy": "core.policy",
    "PythonGame": "games.python.game",
    "PythonTable": "games.python.table",
    "Ragged": "core.ragged",
    "RewardBuilder": "games.solo.parts",
    "RewardFunction": "games.rewards.function",
    "Settings": "core.settings",
    "StateBuilder": "games.solo.parts",
    "ask": "play.advice",
    "check_game": "envs.contract",
    "compare": "experiments.comparison.report",
    "draw": "games.compiled.chance",
    "evaluate": "tournament.evaluation",
    "executor": "experiments.executors.choice",
    "exploit": "selfplay.exploiter",
    "from_gymnasium": "interop.gymnasium",
    "from_openspiel_bot": "interop.openspiel",
    "from_pettingzoo": "interop.pettingzoo",
    "from_rlcard_agent": "interop.rlcard",
    "imitate": "irl.runs",
    "learner": "agents.learners",
    "load": "agents.entrants",
    "load_demonstrations": "irl.lists",
    "load_reward": "games.rewards.function",
    "make": "envs.env",
    "record": "irl.recording",
    "register": "plugins",
    "replay": "games.holdem.replay",
    "resume": "resuming",
    "run_batch": "experiments.batch",
    "search": "experiments.search.study",
    "to_gymnasium": "interop.gymnasium",
    "to_openspiel_bot": "interop.openspiel",
    "to_openspiel_policy": "interop.openspiel",
    "to_pettingzoo": "interop.pettingzoo",
    "to_rlcard_agent": "interop.rlcard",
    "train": "selfplay.runs",
    "with_parts": "games.solo.game",
    "world_model": "games.catalog",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from arena.agents.entrants import load as load
    from arena.agents.exploration import Exploration as Exploration
    from arena.agents.exploration import Noise as Noise
    from arena.agents.learners import learner as learner
    from arena.core.errors import ArenaError as ArenaError
    from arena.core.errors import IllegalAction as IllegalAction
    from arena.core.policy import Policy as Policy
    from arena.core.ragged import Ragged as Ragged
    from arena.core.settings import Settings as Settings
    from arena.core.spec import GameSpec as GameSpec
    from arena.core.step import OVER as OVER
    from arena.envs.contract import check_game as check_game
    from arena.envs.env import Env as Env
    from arena.envs.env import make as make
    from arena.experiments.batch import run_batch as run_batch
    from arena.experiments.comparison.report import compare as compare
    from arena.experiments.executors.choice import executor as executor
    from arena.experiments.search.study import search as search
    from arena.games.catalog import world_model as world_model
    from arena.games.compiled.chance import draw as draw
    from arena.games.compiled.game import CompiledGame as CompiledGame
    from arena.games.holdem.replay import replay as replay
    from arena.games.python.game import PythonGame as PythonGame
    from arena.games.python.table import PythonTable as PythonTable
    from arena.games.rewards.features import Features as Features
    from arena.games.rewards.function import RewardFunction as RewardFunction
    from arena.games.rewards.function import load_reward as load_reward
    from arena.games.solo.game import with_parts as with_parts
    from arena.games.solo.parts import ActionWrapper as ActionWrapper
    from arena.games.solo.parts import RewardBuilder as RewardBuilder
    from arena.games.solo.parts import StateBuilder as StateBuilder
    from arena.interop.gymnasium import from_gymnasium as from_gymnasium
    from arena.interop.gymnasium import to_gymnasium as to_gymnasium
    from arena.interop.openspiel import from_openspiel_bot as from_openspiel_bot
    from arena.interop.openspiel import to_openspiel_bot as to_openspiel_bot
    from arena.interop.openspiel import to_openspiel_policy as to_openspiel_policy
    from arena.interop.pettingzoo import from_pettingzoo as from_pettingzoo
    from arena.interop.pettingzoo import to_pettingzoo as to_pettingzoo
    from arena.interop.rlcard import from_rlcard_agent as from_rlcard_agent
    from arena.interop.rlcard import to_rlcard_agent as to_rlcard_agent
    from arena.irl.lists import load_demonstrations as load_demonstrations
    from arena.irl.recording import record as record
    from arena.irl.runs import imitate as imitate
    from arena.play.advice import ask as ask
    from arena.plugins import register as register
    from arena.resuming import resume as resume
    from arena.selfplay.exploiter import exploit as exploit
    from arena.selfplay.oracle import Oracle as Oracle
    from arena.selfplay.runs import train as train
    from arena.tournament.evaluation import evaluate as evaluate


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arena' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"arena.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
