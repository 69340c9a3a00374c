"""Other libraries' learners, with the settings of their own examples, on one thread."""

import contextlib
import math
import os
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch


class Result(NamedTuple):
    games_per_second: float
    score: float
    steps_per_second: float = math.nan


def openspiel_nfsp(
    game: str, budgets: Sequence[float], seed: int, scored: bool = True
) -> list[Result]:
    """Self-play, `scored` by exploitability as each budget of seconds is reached."""
    from open_spiel.python import policy, rl_environment
    from open_spiel.python.algorithms import exploitability
    from open_spiel.python.pytorch import nfsp

    env = rl_environment.Environment(game)
    env.seed(seed)
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    settings = {
        "hidden_layers_sizes": [128],
        "reservoir_buffer_capacity": 2_000_000,
        "replay_buffer_capacity": 200_000,
        "anticipatory_param": 0.1,
        "update_target_network_every": 19_200,
        "epsilon_decay_duration": 20_000_000,
        "epsilon_start": 0.06,
        "epsilon_end": 0.001,
    }
    agents = [nfsp.NFSP(seat, *sizes, seed=10 * seed + 5 * seat, **settings) for seat in range(2)]

    def play() -> int:
        step, steps = env.reset(), 0
        while not step.last():
            step, steps = env.step([agents[step.current_player()].step(step).action]), steps + 1
        for agent in agents:
            agent.step(step)
        return steps

    def score() -> float:
        table = policy.TabularPolicy(env.game)
        for row, state in enumerate(table.states):
            env.set_state(state)
            agent = agents[state.current_player()]
            with agent.temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
                answer = agent.step(env.get_time_step(), is_evaluation=True)
            table.action_probability_array[row] = answer.probs
        return exploitability.exploitability(env.game, table)

    return _train(play, score if scored else lambda: math.nan, budgets)


def rlcard_agent(
    game: str,
    algorithm: str,
    budgets: Sequence[float],
    seed: int,
    score: Callable[[Any], float] | None = None,
) -> list[Result]:
    """`dqn` or `nfsp` in seat 0 against random play. By default RLCard scores its payoff there."""
    import rlcard
    from rlcard.agents import DQNAgent, NFSPAgent, RandomAgent
    from rlcard.utils import reorganize, tournament

    np.random.seed(seed)  # noqa: NPY002 (RLCard's agents draw from it)
    torch.manual_seed(seed)
    env = rlcard.make(game, {"seed": seed})
    shared: dict[str, Any] = {"num_actions": env.num_actions, "state_shape": env.state_shape[0]}
    if algorithm == "nfsp":
        agent = NFSPAgent(hidden_layers_sizes=[64, 64], q_mlp_layers=[64, 64], **shared)
    else:
        agent = DQNAgent(mlp_layers=[64, 64], **shared)
    env.set_agents([agent] + [RandomAgent(env.num_actions)] * (env.num_players - 1))

    def play() -> None:
        if algorithm == "nfsp":
            agent.sample_episode_policy()
        for transition in reorganize(*env.run(is_training=True))[0]:
            agent.feed(transition)

    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):  # noqa: PTH123
        return _train(play, lambda: score(agent) if score else tournament(env, 10_000)[0], budgets)


def _train(
    play: Callable[[], int | None], score: Callable[[], float], budgets: Sequence[float]
) -> list[Result]:
    """The clock stops while the agent is scored. `play` may give its game's steps."""
    torch.set_num_threads(1)
    results, games, steps, spent = [], 0, 0, 0.0
    for budget in budgets:
        start = time.monotonic() - spent
        while (spent := time.monotonic() - start) < budget:
            steps, games = steps + (play() or 0), games + 1
        results.append(Result(games / spent, score(), steps / spent))
    return results
