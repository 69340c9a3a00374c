"""What a learner offers, and learners by name."""

from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

from arena.core.errors import ArenaError
from arena.core.policy import Policy
from arena.core.registry import Registry
from arena.core.settings import Settings, section
from arena.core.spec import GameSpec
from arena.envs.trajectories import Trajectories


@runtime_checkable
class Saveable(Protocol):
    def save(self, path: str | Path) -> None: ...


@runtime_checkable
class Learner(Protocol):
    """Learns from its own trajectories. It never steps an environment."""

    Config: ClassVar[type[Any]]
    spec: GameSpec
    config: Any
    explorer: Any
    """The policy that plays while it learns."""
    whole_games: bool
    """Whether it must get all rows of a game at once."""

    def __init__(self, spec: GameSpec, config: Any, seed: int, device: str) -> None: ...

    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        """Learn from new rows, and report the losses. Schedules follow `progress`, from 0 to 1."""

    def snapshot(self) -> Policy:
        """A `Saveable` copy of the policy to be judged, which later learning leaves alone."""

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: dict[str, Any]) -> None: ...


LEARNERS: Registry[type[Learner]] = Registry(
    "learner",
    {
        "dqn": "arena.agents.dqn:DQN",
        "nfsp": "arena.agents.nfsp:NFSP",
    },
)


def learner(
    name: str, spec: GameSpec, seed: int = 0, device: str = "cpu", **settings: Any
) -> Learner:
    """A new learner for a game. Settings default to the game's, and then to the learner's own."""
    if not isinstance(spec, GameSpec):
        raise ArenaError(f"A learner needs a game's spec, such as env.spec, not {spec!r}.")
    return LEARNERS.get(name)(spec, configure(name, spec, settings), seed, device)


def configure(name: str, spec: GameSpec, settings: dict[str, Any], prefix: str = "") -> Settings:
    tuned = section(spec.tuned.get(name, {}), "agent")
    return LEARNERS.get(name).Config.checked(tuned | settings, f"{name} setting", prefix)


def name_of(agent: object) -> str:
    """The name by which a run finds this learner again."""
    if isinstance(agent, str):
        return agent
    if isinstance(agent, type) or not isinstance(agent, Learner):
        raise ArenaError(f"{agent!r} is neither a learner nor a learner's name, such as 'nfsp'.")
    registered = (name for name in LEARNERS.names() if LEARNERS.get(name) is type(agent))
    return next(registered, type(agent).__name__)


def saveable_snapshot(learner: Learner) -> Saveable:
    policy = learner.snapshot()
    if not isinstance(policy, Saveable):
        raise ArenaError(f"The snapshots of {type(learner).__name__} need a method save(path).")
    return policy
