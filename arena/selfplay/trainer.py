"""A run's moving parts: its scheme, its judge, and the record so far."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import psutil

from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.registry import Learner, is_built_in
from arena.core.errors import Diverged
from arena.core.policy import Policy
from arena.core.spec import GameSpec
from arena.core.streams import subseed
from arena.core.system.generators import holding_globals, seed_globals
from arena.games.catalog import GAMES
from arena.selfplay.choices import find_scheme, scheme_settings
from arena.selfplay.config import RunConfig
from arena.selfplay.context import TrainContext
from arena.selfplay.evaluator import Evaluator
from arena.selfplay.fingerprints import has_users_code
from arena.selfplay.output.metrics import Row
from arena.selfplay.schemes.scheme import Scheme


def needs_globals(config: RunConfig, spec: GameSpec, learner: Learner) -> bool:
    """Whether a run calls a user's code, or the rules and bots of another library."""
    return (
        has_users_code(config)
        or not is_built_in(learner)
        or any(opponent.source == "registered" for opponent in config.opponents)
        or (spec.seats > 1 and not GAMES.is_built_in(spec.name.partition("(")[0]))
    )


class Trainer:
    def __init__(
        self,
        config: RunConfig,
        context: TrainContext,
        learner: Learner,
        opponents: Sequence[Policy],
        scheme: Callable[[TrainContext, Learner, RunConfig], Scheme] | None = None,
    ) -> None:
        self.config, self.train, self.spec = config, config.train, context.spec
        self.learner, self.device = learner, context.device
        self.seconds, self._iterations = 0.0, 0
        self._needs_globals = needs_globals(config, context.spec, learner)
        self._globals_seed = subseed(config.seed, "global generators")
        self.metrics: list[Row] = []
        self._lap = 0, 0.0
        self._losses: dict[str, list[float]] = defaultdict(lambda: [0.0, 0])  # sum, count
        with self.seeded():
            if scheme:
                self.scheme = scheme(context, learner, config)
            else:
                kind = find_scheme(config.selfplay, opponents)
                settings = scheme_settings(kind, config.settings)
                self.scheme = kind(context, learner, settings, config.seed, opponents)
        self.evaluator = Evaluator(context, opponents, config)

    def seeded(self) -> AbstractContextManager[None]:
        """Around each piece of work in which other people's code may use the global generators.

        They start from the run's seed and the number of lessons so far, so neither a resume nor
        a training in another thread changes what a lesson draws.
        """
        return self._seeded() if self._needs_globals else nullcontext()

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        with holding_globals():
            seed_globals(self._globals_seed + self._iterations)
            yield

    @property
    def games(self) -> int:
        return self.scheme.games

    @property
    def steps(self) -> int:
        return self.scheme.steps

    @property
    def spent(self) -> str:
        return f"{self.games:,} {self.scheme.counts}"

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        budget = self.config.budget
        return min(1.0, max(getattr(self, budget.unit) / budget.amount, self.scheme.progress))

    def agent(self) -> StoredPolicy:
        """The agent so far, which says how it was trained."""
        config, agent = self.config, copy.copy(self.scheme.snapshot())
        run = config.model_dump(mode="json", include={"agent", "selfplay", "seed", "budget"}) | {
            "opponents": [opponent.name for opponent in config.opponents],
            "games": self.games,
            "steps": self.steps,
            "settings": config.settings,
            "versions": config.versions,
        }
        agent.origin = agent.origin | {"run": run | ({"irl": config.irl} if config.irl else {})}
        return agent

    def advance(self) -> None:
        """One lesson."""
        self._iterations += 1
        for name, loss in self.scheme.advance(self.progress).items():
            if not math.isfinite(loss):
                raise Diverged(f"The {name.replace('_', ' ')} turned NaN or infinite.")
            self._losses[name][0] += loss
            self._losses[name][1] += 1

    def evaluate(self) -> None:
        """Add a row to the metrics. Speed and losses are means since the last row."""
        games, seconds = self.games - self._lap[0], self.seconds - self._lap[1]
        first = {
            "games": self.games,
            "steps": self.steps,
            "seconds": round(self.seconds, 4),
            "progress": self.progress,
            **self.evaluator(self.scheme.snapshot()),
        }
        facts = self.scheme.facts()
        last = {
            "games_per_second": round(games / max(seconds, 1e-4), 1),
            "memory_mb": round(psutil.Process().memory_info().rss / 1e6, 1),
        }
        losses = {  # a user's learner may report under any name
            f"learner_{name}" if name in first or name in last else name: total / count
            for name, (total, count) in self._losses.items()
        }
        self.metrics.append(first | facts | losses | last)
        self._losses.clear()
        self.start_lap()

    def start_lap(self) -> None:
        """Measure the speed from here."""
        self._lap = self.games, self.seconds

    def close(self) -> None:
        self.evaluator.close()

    def state(self) -> dict[str, Any]:
        return {
            "game": self.spec.stored(),
            "config": self.config.defining(),
            "seconds": self.seconds,
            "lessons": self._iterations,
            "metrics": self.metrics,
            "losses": self._losses,
            "scheme": self.scheme.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.seconds, self.metrics = state["seconds"], state["metrics"]
        self._iterations = state.get("lessons", 0)
        self._losses.update(state["losses"])
        self.scheme.restore(state["scheme"])
