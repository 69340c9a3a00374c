"""What a training returns."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from arena.agents.loading import load
from arena.core.display import Displayed, Rows
from arena.core.policy import Policy
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.output.metrics import AXES, LEAD, Row, scores_in
from arena.selfplay.output.standing import standing

if TYPE_CHECKING:
    from arena.games.learned_rewards.function import RewardFunction


@dataclass(frozen=True, repr=False)
class Run(Displayed):
    """A finished training. Printing it says how it went."""

    policy: Policy
    """The last agent, as saved in the folder."""
    path: Path
    """The run folder."""
    metrics: list[Row]
    """The rows of `metrics.csv`."""
    reward: "RewardFunction | None" = None
    """What it learned from demonstrations, if anything."""
    counts: str = "games"
    """What the column `games` counts."""
    best_games: int | None = None
    """How long the best agent had trained. None if the run has no sound measure of best."""

    @cached_property
    def best(self) -> Policy | None:
        """The best agent, as saved in `best.safetensors`; or None."""
        return None if self.best_games is None else load(RunFolder(self.path).best)

    def __str__(self) -> str:
        last = self.metrics[-1]
        lines = [f"Trained for {self._spent}. Saved in {self.path}"]
        lines += [f"{name}: {score:.4f}" for name, score in scores_in(last).items()]
        lines += standing(self.metrics)
        if self.best_games is not None and self.best_games < last["games"]:
            lines.append(
                f"An earlier agent did better, after {self.best_games:,} {self.counts}: "
                f"{RunFolder(self.path).best}"
            )
        return "\n".join(lines)

    @property
    def _spent(self) -> str:
        last = self.metrics[-1]
        return f"{last['games']:,} {self.counts} in {last['seconds']:.1f} s"

    def _headline(self) -> str:
        scores = (f"{name} {score:.4g}" for name, score in scores_in(self.metrics[-1]).items())
        return ", ".join([str(self.path), self._spent, *scores])

    def _rows(self) -> Rows:
        return [
            {axis: row[axis] for axis in AXES[:3]}
            | scores_in(row)
            | {name: row[name] for name in row if name.startswith(LEAD)}
            for row in self.metrics
        ]
