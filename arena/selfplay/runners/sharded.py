"""A runner in each shard, which the scheme sees as one."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from arena.agents.learner import Learner
from arena.agents.networks.devices import deterministic
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.registry import new_learner
from arena.core.policy import Policy
from arena.core.shards import CURRENT
from arena.selfplay.config import TrainSettings
from arena.selfplay.context import TrainContext
from arena.selfplay.runners.runner import BaseRunner, mean_losses
from arena.selfplay.shards.group import ShardGroup, ShardState

T = TypeVar("T")
MakeRunner = Callable[..., BaseRunner]
"""`make(context, learner, opponents, *arguments)`"""
_MOVES_IN_A_CALL = 8  # at each table, because a call to the jobs costs about a millisecond
_FEWEST_STEPS = 1024  # in an iteration. A run with fewer is short, and could overshoot its budget.


class ShardedRunner(BaseRunner):
    """It serves all phases of a run. The run's own learner is only a template for the shards'."""

    def __init__(self, group: ShardGroup, context: TrainContext, template: Learner) -> None:
        self._group = group
        self._repeats = _iterations_in_a_call(context.train) if template.runner == "rollout" else 1
        self._sent: dict[int, Policy] = {}
        group.call(_open, context.unopened(), type(template.unwrapped), template.config)

    def start_phase(self, make: MakeRunner, opponents: Sequence[Policy], *arguments: Any) -> None:
        """An opponent of the last phase is not sent again."""
        new = {id(each): each for each in opponents if id(each) not in self._sent}
        self._sent = {id(each): each for each in opponents}  # which keeps their ids in use
        self._group.call(_start, make, list(map(id, opponents)), new, arguments)
        self.games = self.steps = 0

    def collect_and_learn(self, progress: float) -> dict[str, float]:
        losses, games, steps = zip(
            *self._group.call(_iterate, progress, self._repeats), strict=True
        )
        self.games, self.steps = sum(games), sum(steps)
        return mean_losses(losses)

    def snapshots(self) -> list[StoredPolicy]:
        return self._group.call(_snapshots)[0]

    def ask_learner(self, question: Callable[[Learner], T]) -> T:
        """Of the run's own learner, as its shards have trained it."""
        return self._group.call(_asked, question)[0]

    def state(self) -> dict[str, Any]:
        return {"shards": self._group.call(_state)}

    def restore(self, state: dict[str, Any]) -> None:
        counts = self._group.call_each(_restore, [(each,) for each in state["shards"]])
        self.games, self.steps = map(sum, zip(*counts, strict=True))


def _iterations_in_a_call(train: TrainSettings) -> int:
    """It ignores the budget, which a resume may change."""
    is_long = train.tables / train.shards * train.rollout >= _FEWEST_STEPS
    return max(1, is_long * _MOVES_IN_A_CALL // train.rollout)


def _open(shard: ShardState, context: TrainContext, kind: type[Any], config: Any) -> None:
    shard.enter_context(deterministic(context.device))
    shard.context, shard.opponents = shard.enter_context(context.opened()), {}
    shard.learner = new_learner(kind, context.spec, config, context.seed, context.device)


def _start(
    shard: ShardState, make: MakeRunner, keys: list[int], new: dict[int, Policy], arguments: tuple
) -> None:
    known = shard.opponents | new
    shard.opponents = {key: known[key] for key in keys}
    shard.runner = make(shard.context, shard.learner, [known[key] for key in keys], *arguments)


def _iterate(shard: ShardState, progress: float, count: int) -> tuple[dict[str, float], int, int]:
    losses = mean_losses(shard.runner.collect_and_learn(progress) for _ in range(count))
    return losses, shard.runner.games, shard.runner.steps


def _snapshots(shard: ShardState) -> Any:
    """The first shard answers for all."""
    return CURRENT.get().number or shard.runner.snapshots()


def _asked(shard: ShardState, question: Callable[[Learner], Any]) -> Any:
    return CURRENT.get().number or question(shard.learner)


def _state(shard: ShardState) -> dict[str, Any]:
    return shard.runner.state()


def _restore(shard: ShardState, state: dict[str, Any]) -> tuple[int, int]:
    shard.runner.restore(state)
    return shard.runner.games, shard.runner.steps
