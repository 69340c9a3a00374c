"""The replay buffer of the off-policy learners."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from arena.agents.buffers.buffer import Buffer
from arena.agents.buffers.frames import FrameStore, has_frames
from arena.agents.buffers.priorities import PrioritySampler
from arena.agents.networks.features import features
from arena.agents.rewards import RewardSettings
from arena.core.settings import Batch, Rows, Share
from arena.core.shards import own_share
from arena.core.spec import GameSpec
from arena.envs.trajectories import END, Trajectories

_OBSERVED = ("inputs", "next_inputs")


class ReplayBufferSettings(RewardSettings):
    batch: Batch = 512
    """Rows drawn from memory for one update."""
    replay: Rows = 200_000
    """The latest decisions that are kept for replay."""
    updates_per_decision: Annotated[float, Field(gt=0, le=100)] = 0.005
    """Updates for each decision collected."""
    warm_up: Annotated[int, Field(ge=0, le=10**9)] = 0
    """Decisions that are collected before the first update."""
    n_step: Annotated[int, Field(ge=1, le=1000)] = 1
    """Decisions whose rewards are summed before the target network takes over."""
    priority: Share = 0.0
    """Rows are drawn in proportion to their last error to this power. 0.6 is usual."""
    priority_correction: Share = 0.4
    """The power of the importance weights that undo that bias. It rises to 1."""

    @model_validator(mode="after")
    def _no_priority_setting_is_ignored(self) -> Self:
        if not self.priority:
            self.refuse_changes(["priority_correction"], "a priority above 0")
        return self

    def updates_by(self, decisions: int) -> int:
        return int(max(decisions - self.warm_up, 0) * self.updates_per_decision)

    def final_notice(self, learner: str, decisions: int) -> str:
        """For the end of a run that was all warm-up."""
        if decisions > self.warm_up or not self.warm_up:
            return ""
        return (
            f"{learner} has not learned yet: it has made {decisions:,} decisions, and its "
            f"updates start after {self.warm_up:,}. Resume with a further budget, or train "
            "with a lower agent.warm_up."
        )


class ReplayBuffer(Buffer):
    """Each row with its return over `n_step` decisions, and the situation after those.

    The column "earned" is that return. "weight" is the discount on the next value: 0 at an ending.
    """

    def __init__(self, spec: GameSpec, config: ReplayBufferSettings) -> None:
        super().__init__(own_share(config.replay))
        self._spec, self._config, self._batch = spec, config, own_share(config.batch)
        power = config.priority
        self._priorities = PrioritySampler(self._capacity, power) if power else None
        self.frames = FrameStore(spec) if has_frames(spec) else None
        # One player's game is long, and its rollouts hold enough steps.
        self.whole_games = config.n_step > 1 and spec.seats > 1

    def add_trajectories(self, rows: Trajectories, rng: np.random.Generator) -> np.ndarray:
        """Returns the rows' features."""
        config = self._config
        rewards = config.rewards(rows)
        returns, next_row = rewards.copy(), rows.next.copy()
        discount = np.full(len(rows), config.discount, np.float32)
        for _ in range(config.n_step - 1):
            continuing = np.flatnonzero((next_row != END) & (next_row < len(rows)))
            returns[continuing] += discount[continuing] * rewards[next_row[continuing]]
            discount[continuing] *= config.discount
            next_row[continuing] = rows.next[next_row[continuing]]
        inputs = features(self._spec, rows.all_obs, rows.all_seat)
        stored = inputs if self.frames is None else self.frames.store(inputs)
        columns = {
            "inputs": stored[: len(rows)],
            "legal": rows.choices,
            "action": rows.action,
            "earned": returns,
            "weight": discount * (next_row != END),
            "next_inputs": stored.take(next_row, axis=0),
            "next_legal": rows.all_legal.take(next_row, axis=0),
        }
        slots = self._slots(np.arange(self._seen, self._seen + len(rows)), rng)[-self._capacity :]
        if self.frames is not None:
            for name in _OBSERVED:
                self.frames.count_references(columns[name][-self._capacity :], 1)
            for name in _OBSERVED if len(self) else ():
                self.frames.count_references(self._columns[name][slots[slots < len(self)]], -1)
            self.frames.count_references(stored, -1)
        if self._priorities:
            self._priorities.add(slots)
        self.add(rng, **columns)
        return inputs[: len(rows)]

    def sample_batch(self, progress: float, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """With priorities, it also has each row's `slot` and `importance` weight."""
        config = self._config
        if self._priorities:
            correction = config.priority_correction + (1 - config.priority_correction) * progress
            slots, importance = self._priorities.sample(self._batch, correction, rng)
            batch = self.take(slots) | {"slot": slots, "importance": importance}
        else:
            batch = self.sample(self._batch, rng)
        if self.frames is not None:
            batch |= {name: self.frames.rows(batch[name]) for name in _OBSERVED}
        return batch

    def update_priorities(self, batch: dict[str, np.ndarray], errors: np.ndarray) -> None:
        if self._priorities:
            self._priorities.update(batch["slot"], errors)

    def state(self) -> dict[str, Any]:
        return super().state() | {name: part.state() for name, part in self._parts().items()}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        for name, part in self._parts().items():
            part.restore(state[name])

    def _parts(self) -> dict[str, Any]:
        parts = {"priorities": self._priorities, "frames": self.frames}
        return {name: part for name, part in parts.items() if part is not None}
