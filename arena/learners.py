"""The built-in learners, to subclass. A subclass keeps each game's presets for its parent.

A policy gradient's `loss(policy, batch, progress)` gets a `Categorical` and a `PolicyBatch`.
"""

from arena.agents.algorithms.alphazero import AlphaZero
from arena.agents.algorithms.ars import ARS
from arena.agents.algorithms.best_response import BestResponse
from arena.agents.algorithms.cfr import CFR
from arena.agents.algorithms.common.actor_critic import PolicyBatch
from arena.agents.algorithms.ddpg import DDPG
from arena.agents.algorithms.deep_cfr import DeepCFR
from arena.agents.algorithms.deep_dcfr import DeepDCFR
from arena.agents.algorithms.dmc import DMC
from arena.agents.algorithms.dqn import DQN
from arena.agents.algorithms.mccfr import MCCFR
from arena.agents.algorithms.mmd import MMD
from arena.agents.algorithms.nfsp import NFSP
from arena.agents.algorithms.pg import PG
from arena.agents.algorithms.ppo import PPO
from arena.agents.algorithms.q_table import QTable
from arena.agents.algorithms.sarsa import Sarsa
from arena.agents.algorithms.value_iteration import ValueIteration
from arena.agents.networks.distributions import Categorical

__all__ = [
    "ARS",
    "CFR",
    "DDPG",
    "DMC",
    "DQN",
    "MCCFR",
    "MMD",
    "NFSP",
    "PG",
    "PPO",
    "AlphaZero",
    "BestResponse",
    "Categorical",
    "DeepCFR",
    "DeepDCFR",
    "PolicyBatch",
    "QTable",
    "Sarsa",
    "ValueIteration",
]
