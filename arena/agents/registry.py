"""What a learner offers, and learners by name."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, runtime_checkable

import numpy as np

from arena.agents.networks.architecture import MOVE_HIDDEN, Architecture
from arena.agents.networks.features import is_packed
from arena.core.errors import ArenaError
from arena.core.policy import Policy
from arena.core.registry import Registry
from arena.core.settings import Settings, section
from arena.core.spec import GameSpec
from arena.core.system.generators import holding_globals, seeded_globals
from arena.envs.trajectories import Trajectories

MAX_WEIGHTS = 100_000_000
NEEDS: dict[str, tuple[str, Callable[[GameSpec], bool]]] = {
    "discrete": ("discrete actions in a mask", lambda spec: not (spec.continuous or spec.listed)),
    "choices": ("discrete actions", lambda spec: not spec.continuous),
    "unlisted": ("legal actions in a mask", lambda spec: not spec.listed),
    "continuous": ("continuous actions", lambda spec: spec.continuous),
    "flat": ("observations that are no dict with an image", lambda spec: not is_packed(spec)),
    "countable": (
        "observations of a few whole numbers",
        lambda spec: not spec.pixels and all("float" not in each.dtype for each in spec.arrays),
    ),
}


@runtime_checkable
class Learner(Protocol):
    """It never steps an environment. It is one of the kinds below, or a solver.

    It may also offer `start_from(parent, sigma, rng)`, and `response_defaults(games)`: settings
    that suit a response to fixed opponents in so many games. Its `needs` are keys of `NEEDS`, and
    by default it needs discrete actions.
    """

    Config: ClassVar[type[Any]]
    spec: GameSpec
    config: Any

    def __init__(self, spec: GameSpec, config: Any, seed: int, device: str) -> None: ...

    def snapshot(self) -> Policy:
        """A copy of the policy to be judged, which later learning leaves alone."""

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: dict[str, Any]) -> None: ...


@runtime_checkable
class TrajectoryLearner(Learner, Protocol):
    """With `whole_games` true, it gets all rows of a game at once."""

    explorer: Any
    """The policy that plays while it learns."""

    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        """Learn from new rows, and report the losses. Schedules follow `progress`, from 0 to 1."""


@runtime_checkable
class EvolutionLearner(Learner, Protocol):
    explorer: Any
    """Plays the other seats in self-play."""
    trials: tuple[int, int]
    """The games for each candidate, and the candidates in each proposed policy."""

    def propose(self) -> list[Policy]:
        """They all play the same deals. A game's number, modulo the candidates, picks one."""

    def learn_payoffs(self, payoffs: np.ndarray, progress: float) -> dict[str, float]:
        """`payoffs` are means, [proposed policies, candidates]."""


class _NoTrajectories(ArenaError, AttributeError):
    pass


class TakesNoTrajectories:
    """For a learner that lacks what a loop of one's own asks for. It says so."""

    if not TYPE_CHECKING:  # where it would allow any attribute

        def __getattr__(self, member: str) -> Any:
            if member in ("learn", "explorer"):
                raise _NoTrajectories(
                    f"{self.name} has no {member}, because it takes no trajectories. Use it in "
                    "arena.train or arena.Oracle, or choose a learner such as dqn."
                )
            return object.__getattribute__(self, member)


LEARNERS: Registry[type[Learner]] = Registry(
    "learner",
    {
        "dqn": "arena.agents.algorithms.dqn:DQN",
        "nfsp": "arena.agents.algorithms.nfsp:NFSP",
        "pg": "arena.agents.algorithms.pg:PG",
        "ppo": "arena.agents.algorithms.ppo:PPO",
        "mmd": "arena.agents.algorithms.mmd:MMD",
        "ars": "arena.agents.algorithms.ars:ARS",
        "dmc": "arena.agents.algorithms.dmc:DMC",
        "q-table": "arena.agents.algorithms.q_table:QTable",
        "sarsa": "arena.agents.algorithms.sarsa:Sarsa",
        "ddpg": "arena.agents.algorithms.ddpg:DDPG",
        "cfr": "arena.agents.algorithms.cfr:CFR",
        "best-response": "arena.agents.algorithms.best_response:BestResponse",
        "value-iteration": "arena.agents.algorithms.value_iteration:ValueIteration",
    },
)


def learner(
    name: str, spec: GameSpec, *, seed: int = 0, device: str = "cpu", **settings: Any
) -> Learner:
    """A new learner for a game. Settings default to the game's, and then to the learner's own."""
    if not isinstance(spec, GameSpec):
        raise ArenaError(f"A learner needs a game's spec, such as env.spec, not {spec!r}.")
    with holding_globals():
        return LEARNERS.get(name)(spec, configure(name, spec, settings), seed, device)


def new_learner(
    kind: type[Learner], spec: GameSpec, config: Any, seed: int, device: str
) -> Learner:
    """A user's class may seed the global generators, or draw its weights from them."""
    with nullcontext() if is_built_in(kind) else seeded_globals(seed):
        return kind(spec, config, seed, device)


def is_built_in(learner: Learner | type[Learner]) -> bool:
    """A user's subclass of one of arena's is not."""
    kind = learner if isinstance(learner, type) else type(learner)
    return kind.__module__.startswith("arena.")


def configure(
    name: str,
    spec: GameSpec,
    settings: dict[str, Any],
    prefix: str = "",
    response: int | None = None,
) -> Settings:
    """`response` is the number of games, where the learner serves as an oracle."""
    kind, tuned = LEARNERS.get(name), section(spec.tuned.get(name, {}), "agent")
    for need in _unmet(kind, spec):
        raise ArenaError(
            f"{name} needs {NEEDS[need][0]}, which {spec.name} does not have. These learners "
            f"fit: {', '.join(fitting_learners(spec))}.{_remedy(need, spec)}"
        )
    if response is not None and hasattr(kind, "response_defaults"):
        tuned |= kind.response_defaults(response)
    config = kind.Config.checked(settings, f"{name} setting", prefix, tuned)
    if isinstance(config, Architecture) and not spec.listed and config.move_hidden != MOVE_HIDDEN:
        raise ArenaError(f"{prefix}move_hidden is for a game that lists its moves. Leave it out.")
    return config


def fitting_learners(spec: GameSpec) -> list[str]:
    """Without the solvers, which `study` a tree or a model that a game may not have."""
    kinds = {name: LEARNERS.get(name) for name in LEARNERS.names()}
    return [
        name for name, kind in kinds.items() if not (_unmet(kind, spec) or hasattr(kind, "study"))
    ]


def _remedy(need: str, spec: GameSpec) -> str:
    vector = len(spec.obs_shape) == 1 and not spec.obs_fields
    part = {"countable": "state=bins" * vector}.get(need)
    part = "actions=discretise" if need in ("discrete", "choices") and spec.continuous else part
    return f" Or give the game a part such as {part}." if part and spec.seats == 1 else ""


def _unmet(kind: type[Learner], spec: GameSpec) -> list[str]:
    return [need for need in getattr(kind, "needs", ("discrete",)) if not NEEDS[need][1](spec)]


def check_cpu(name: str, device: str) -> None:
    if device != "cpu":
        raise ArenaError(f"{name} has no network, and runs on the CPU only. Leave out the device.")


def kind_of(agent: str | Learner) -> type[Learner]:
    return LEARNERS.get(agent) if isinstance(agent, str) else type(agent)


def name_of(agent: object) -> str:
    """The name by which a run finds this learner again."""
    if isinstance(agent, str):
        return agent
    for name in LEARNERS.names():
        if LEARNERS.get(name) is type(agent):
            return name
    if isinstance(agent, type) or not isinstance(agent, Learner):
        raise ArenaError(f"{agent!r} is neither a learner nor a learner's name, such as 'nfsp'.")
    return type(agent).__name__
