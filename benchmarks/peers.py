"""Other libraries' learners, with the settings of their own examples."""

import contextlib
import logging
import math
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch


class Result(NamedTuple):
    games_per_second: float
    score: float
    steps_per_second: float = math.nan


def openspiel_nfsp(game: str, seconds: float, seed: int, scored: bool = True) -> Result:
    """Self-play, `scored` by exploitability."""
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

    return _train(play, score if scored else lambda: math.nan, seconds)


def rlcard_agent(game: str, algorithm: str, seconds: float, seed: int) -> Result:
    """`dqn` or `nfsp` in seat 0 against random play."""
    import rlcard
    from rlcard.agents import DQNAgent, NFSPAgent, RandomAgent
    from rlcard.utils import reorganize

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
        return _train(play, lambda: math.nan, seconds)


def count_rlcards_games(folder, actors):
    """RLCard's trainer with its own defaults. Each actor notes the end of each game."""
    import rlcard
    from rlcard.agents.dmc_agent import DMCTrainer

    logging.disable()
    env = Noting(rlcard.make("doudizhu", {"seed": random.randrange(1000)}), Path(folder, "games"))
    DMCTrainer(env, savedir=folder, num_actors=actors).start()


class Noting:
    def __init__(self, env, path):
        self.env, self.path = env, path

    def __getattr__(self, name):
        return getattr(vars(self).get("env"), name)

    def run(self, is_training):
        played = self.env.run(is_training=is_training)
        with self.path.open("a") as file:
            print(time.time(), file=file)
        return played


def rlcard_dmc_speed(actors, seconds):
    """Games of Dou Dizhu a second. Its trainer never ends, so it gets a process group."""
    with tempfile.TemporaryDirectory() as folder:
        command, notes = (
            [sys.executable, __file__, folder, str(actors)],
            Path(folder, "games"),
        )
        quiet = {"stdout": subprocess.DEVNULL, "start_new_session": True}
        with subprocess.Popen(
            command, env=os.environ | {"OMP_NUM_THREADS": "1"}, **quiet
        ) as trainer:
            try:
                while not notes.exists() and trainer.poll() is None:
                    time.sleep(0.2)
                time.sleep(seconds)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(trainer.pid, signal.SIGKILL)
        ends = np.loadtxt(notes)
    ends = ends[ends > ends.min() + seconds / 4]  # once all actors have started
    return (len(ends) - 1) / np.ptp(ends)


def _train(play: Callable[[], int | None], score: Callable[[], float], seconds: float) -> Result:
    """On one thread. `play` may count its steps."""
    torch.set_num_threads(1)
    games, steps, start = 0, 0, time.monotonic()
    while (spent := time.monotonic() - start) < seconds:
        steps, games = steps + (play() or 0), games + 1
    return Result(games / spent, score(), steps / spent)


if __name__ == "__main__":
    count_rlcards_games(sys.argv[1], int(sys.argv[2]))
