"""Train agents for card and board games by self-play, and find out how strong they are.

Each public name is imported on first use, so `import arena` loads neither torch nor numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arena.core.version import __version__ as __version__

_HOMES = {
    "ActionWrapper": "games.engines.single_player.parts",
    "ArenaError": "core.errors",
    "CompiledGame": "games.engines.compiled.game",
    "Env": "envs.env",
    "Exploration": "agents.algorithms.common.exploration",
    "Features": "games.learned_rewards.features",
    "GameSpec": "core.spec",
    "IllegalAction": "core.errors",
    "Noise": "agents.algorithms.common.exploration",
    "OVER": "core.step",
    "Oracle": "selfplay.responses.oracle",
    "Policy": "core.policy",
    "PythonGame": "games.engines.python.game",
    "PythonTable": "games.engines.python.table",
    "Ragged": "core.ragged",
    "RewardBuilder": "games.engines.single_player.parts",
    "RewardFunction": "games.learned_rewards.function",
    "Settings": "core.settings",
    "StateBuilder": "games.engines.single_player.parts",
    "ask": "play.advice",
    "check_game": "envs.contract",
    "compare": "experiments.comparison.report",
    "draw": "games.engines.compiled.chance",
    "evaluate": "tournament.evaluation",
    "executor": "experiments.executors.choice",
    "exploit": "selfplay.responses.exploiter",
    "from_gymnasium": "interop.gymnasium",
    "from_openspiel_bot": "interop.openspiel",
    "from_pettingzoo": "interop.pettingzoo",
    "from_rlcard_agent": "interop.rlcard",
    "imitate": "irl.imitate",
    "learner": "agents.registry",
    "load": "agents.loading",
    "load_demonstrations": "irl.loading",
    "load_reward": "games.learned_rewards.function",
    "make": "envs.env",
    "record": "irl.recording",
    "register": "plugins",
    "replay": "poker.histories.replay",
    "resume": "resuming",
    "run_batch": "experiments.batch",
    "search": "experiments.search.study",
    "to_gymnasium": "interop.gymnasium",
    "to_openspiel_bot": "interop.openspiel",
    "to_openspiel_policy": "interop.openspiel",
    "to_pettingzoo": "interop.pettingzoo",
    "to_rlcard_agent": "interop.rlcard",
    "train": "selfplay.train",
    "with_parts": "games.with_parts",
    "world_model": "games.catalog",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from arena.agents.algorithms.common.exploration import Exploration as Exploration
    from arena.agents.algorithms.common.exploration import Noise as Noise
    from arena.agents.loading import load as load
    from arena.agents.registry import learner as learner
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
    from arena.games.engines.compiled.chance import draw as draw
    from arena.games.engines.compiled.game import CompiledGame as CompiledGame
    from arena.games.engines.python.game import PythonGame as PythonGame
    from arena.games.engines.python.table import PythonTable as PythonTable
    from arena.games.engines.single_player.parts import ActionWrapper as ActionWrapper
    from arena.games.engines.single_player.parts import RewardBuilder as RewardBuilder
    from arena.games.engines.single_player.parts import StateBuilder as StateBuilder
    from arena.games.learned_rewards.features import Features as Features
    from arena.games.learned_rewards.function import RewardFunction as RewardFunction
    from arena.games.learned_rewards.function import load_reward as load_reward
    from arena.games.with_parts import with_parts as with_parts
    from arena.interop.gymnasium import from_gymnasium as from_gymnasium
    from arena.interop.gymnasium import to_gymnasium as to_gymnasium
    from arena.interop.openspiel import from_openspiel_bot as from_openspiel_bot
    from arena.interop.openspiel import to_openspiel_bot as to_openspiel_bot
    from arena.interop.openspiel import to_openspiel_policy as to_openspiel_policy
    from arena.interop.pettingzoo import from_pettingzoo as from_pettingzoo
    from arena.interop.pettingzoo import to_pettingzoo as to_pettingzoo
    from arena.interop.rlcard import from_rlcard_agent as from_rlcard_agent
    from arena.interop.rlcard import to_rlcard_agent as to_rlcard_agent
    from arena.irl.imitate import imitate as imitate
    from arena.irl.loading import load_demonstrations as load_demonstrations
    from arena.irl.recording import record as record
    from arena.play.advice import ask as ask
    from arena.plugins import register as register
    from arena.poker.histories.replay import replay as replay
    from arena.resuming import resume as resume
    from arena.selfplay.responses.exploiter import exploit as exploit
    from arena.selfplay.responses.oracle import Oracle as Oracle
    from arena.selfplay.train import train as train
    from arena.tournament.evaluation import evaluate as evaluate


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arena' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"arena.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
