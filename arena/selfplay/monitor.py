"""The rows of a run's metrics: its evaluations, and its losses and speed between them."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil

from arena.agents.policies.agent_file import StoredPolicy
from arena.core.errors import Diverged
from arena.core.system.threads import torch_threads, usual_threads
from arena.selfplay.best import BestAgent, Score
from arena.selfplay.evaluator import Evaluator
from arena.selfplay.output.metrics import Row


class Monitor:
    def __init__(self, evaluator: Evaluator, beside: bool, selects: bool) -> None:
        """It evaluates `beside` the training, in a thread, or else at once.

        If it `selects`, it also looks for the best agent.
        """
        self.rows: list[Row] = []
        self.best = BestAgent()
        self.evaluating = 0.0
        """The seconds that evaluations and their snapshots have taken in this process."""
        self._evaluator, self._selects = evaluator, selects
        self._thread = ThreadPoolExecutor(1) if beside else None
        self._pending: Future[tuple[Row, Score | None, StoredPolicy]] | None = None
        self._losses: dict[str, list[float]] = defaultdict(lambda: [0.0, 0])  # sum, count
        self._measured_from = 0.0, 0.0

    @property
    def is_busy(self) -> bool:
        return bool(self._pending and not self._pending.done())

    def measure_from(self, games: float, seconds: float) -> None:
        self._measured_from = games, seconds

    def add_losses(self, losses: dict[str, float]) -> None:
        for name, loss in losses.items():
            if not math.isfinite(loss):
                raise Diverged(f"The {name.replace('_', ' ')} turned NaN or infinite.")
            self._losses[name][0] += loss
            self._losses[name][1] += 1

    def start_row(self, spent: Row, snapshot: Callable[[], StoredPolicy], extra: Row) -> None:
        """Once `finish_row` has taken the last. Speed and losses are means since that one."""
        start = time.monotonic()
        policy = snapshot()
        self.evaluating += time.monotonic() - start
        games, seconds = spent["games"], spent["seconds"]
        speed = (games - self._measured_from[0]) / max(seconds - self._measured_from[1], 1e-4)
        losses = {name: total / count for name, (total, count) in self._losses.items()}
        self._losses.clear()
        self.measure_from(games, seconds)
        threads = usual_threads()

        def row() -> tuple[Row, Score | None, StoredPolicy]:
            start = time.monotonic()
            with torch_threads(threads):
                first = spent | self._evaluator(policy)
                score = self._evaluator.selection_score(policy, first) if self._selects else None
            self.evaluating += time.monotonic() - start
            memory = psutil.Process().memory_info().rss
            last = {"games_per_second": round(speed, 1), "memory_mb": round(memory / 1e6, 1)}
            named = {  # a user's learner may report under any name
                f"learner_{name}" if name in first or name in last else name: loss
                for name, loss in losses.items()
            }
            return first | extra | named | last, score, policy

        if self._thread:
            self._pending = self._thread.submit(row)
        else:
            self._pending = Future()
            self._pending.set_result(row())

    def finish_row(self, wait: bool, best_file: Path) -> bool:
        """Whether one has been added to the `rows`. If its agent is the best, that is saved."""
        if not self._pending or (self.is_busy and not wait):
            return False
        pending, self._pending = self._pending, None
        row, score, policy = pending.result()
        self.rows.append(row)
        if score and self.best.offer(int(row["games"]), score):
            policy.save(best_file)
        return True

    def state(self) -> dict[str, Any]:
        return {"metrics": self.rows, "losses": self._losses, "best": self.best.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self.rows = state["metrics"]
        self._losses.update(state["losses"])
        if "best" in state:  # which 0.1.0 did not keep
            self.best.restore(state["best"])

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown()
