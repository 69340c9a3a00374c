"""A run's moving parts: tables in play, the learner, and the record so far."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from arena.agents.learners import Learner
from arena.core.errors import Diverged
from arena.core.policy import Policy
from arena.core.streams import stream
from arena.envs.collector import Collector
from arena.envs.env import Env
from arena.envs.recorder import Recorder
from arena.games.game import Game
from arena.selfplay.config import RunConfig
from arena.selfplay.judge import Judge
from arena.selfplay.metrics import Row
from arena.selfplay.schemes import LEARNER, find_scheme


class Training:
    def __init__(
        self, config: RunConfig, game: Game, env: Env, learner: Learner, opponents: Sequence[Policy]
    ) -> None:
        self.config, self.train, self.learner = config, config.train, learner
        self.spec = game.spec
        self.seconds = 0.0
        self.metrics: list[Row] = []
        self._lap = 0, 0.0
        self._losses: dict[str, list[float]] = defaultdict(lambda: [0.0, 0])  # sum, count
        scheme = find_scheme(config.selfplay, opponents, env.spec, env.tables)
        self._recorder = Recorder(env.spec, env.tables, learner.whole_games)
        self._collector = Collector(
            env,
            [learner.explorer, *scheme.opponents],
            scheme.seating,
            stream(config.seed, "training"),
            {LEARNER: self._recorder},
        )
        self.judge = Judge(game, opponents, config)

    @property
    def games(self) -> int:
        return self._collector.games

    @property
    def steps(self) -> int:
        return self._collector.steps

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        budget = self.config.budget
        return min(1.0, getattr(self, budget.unit) / budget.amount)

    def advance(self) -> None:
        """Play one rollout, and learn from it."""
        progress = self.progress
        for _ in range(self.train.rollout):
            self._collector.advance()
        with np.errstate(over="ignore", invalid="ignore"):  # reported below, in plainer words
            losses = self.learner.learn(self._recorder.take(), progress)
        for name, loss in (losses or {}).items():
            if not math.isfinite(loss):
                raise Diverged(f"The {name.replace('_', ' ')} turned NaN or infinite.")
            self._losses[name][0] += loss
            self._losses[name][1] += 1

    def evaluate(self) -> None:
        """Add a row to the metrics. Speed and losses are means since the last row."""
        games, seconds = self.games - self._lap[0], self.seconds - self._lap[1]
        self.metrics.append(
            {
                "games": self.games,
                "steps": self.steps,
                "seconds": round(self.seconds, 4),
                **self.judge(self.learner.snapshot()),
                "games_per_second": round(games / max(seconds, 1e-4), 1),
                **{name: total / count for name, (total, count) in self._losses.items()},
            }
        )
        self._losses.clear()
        self.start_lap()

    def start_lap(self) -> None:
        """Measure the speed from here."""
        self._lap = self.games, self.seconds

    def close(self) -> None:
        self.judge.close()

    def state(self) -> dict[str, Any]:
        return {
            "game": self.spec.stored(),
            "config": self.config.defining(),
            "seconds": self.seconds,
            "metrics": self.metrics,
            "losses": self._losses,
            "learner": self.learner.state(),
            "collector": self._collector.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.seconds, self.metrics = state["seconds"], state["metrics"]
        self._losses.update(state["losses"])
        self.learner.restore(state["learner"])
        self._collector.restore(state["collector"])
