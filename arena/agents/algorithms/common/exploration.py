"""Exploration strategies for discrete and continuous actions, as parts."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from arena.core.errors import ArenaError
from arena.core.parts import Part, find_part, spelled
from arena.core.registry import Registry
from arena.core.settings import Positive, Share, linear_decay

Size = Annotated[float, Field(ge=0, le=100)]
_LEAST = 1e-4  # where an exponential schedule would end at 0


class Exploration(Part):
    """How a learner of action values explores. Register a subclass as a part.

    Example:
        >>> class Constant(arena.Exploration):
        ...     def choice(self, progress, first, last):
        ...         return 0.0, first
        >>> arena.register("part", "constant", Constant)
    """

    needs: ClassVar = ("discrete",)

    @abstractmethod
    def choice(self, progress: float, first: float, last: float) -> tuple[float, float]:
        """The temperature of a softmax of the values, and the share of uniformly random actions.

        Args:
            progress: The share of the budget that is spent.
            first: The learner's `exploration`.
            last: Its `final_exploration`.
        """


class Noise(Part):
    """How `ddpg` explores continuous actions. Register a subclass as a part.

    Example:
        >>> class Jitter(arena.Noise):
        ...     def perturb(self, action, memory, progress, rng):
        ...         return action + rng.uniform(-0.1, 0.1, action.shape)
        >>> arena.register("part", "jitter", Jitter)
    """

    needs: ClassVar = ("continuous",)

    @abstractmethod
    def perturb(
        self, action: np.ndarray, memory: np.ndarray, progress: float, rng: np.random.Generator
    ) -> np.ndarray:
        """The actions with noise.

        Args:
            action: `[rows, numbers]`, on a scale on which the bounds are -1 and 1.
            memory: Of that shape too. It is 0 at a game's start, and may be changed in place.
            progress: The share of the budget that is spent.
            rng: For the noise.
        """


class _Scheduled(Part):
    schedule: Literal["linear", "exponential"] = "linear"
    over: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The share of the run after which it stays at its end."""

    def between(self, start: float, end: float, progress: float) -> float:
        done = min(progress / self.over, 1)
        if self.schedule == "linear" or not end < start or start <= _LEAST:
            return linear_decay(start, end, done)
        return start * (max(end, _LEAST) / start) ** done


class Epsilon(Exploration, _Scheduled):
    """The best action, but for a share of random ones: `exploration`, then `final_exploration`."""

    def choice(self, progress: float, first: float, last: float) -> tuple[float, float]:
        return 0.0, self.between(first, last, progress)


class Boltzmann(Exploration, _Scheduled):
    """A softmax of the values, at a falling temperature."""

    start: Positive = 1.0
    end: Positive = 0.05

    def choice(self, progress: float, first: float, last: float) -> tuple[float, float]:
        return self.between(self.start, self.end, progress), 0.0


class Gaussian(Noise):
    """Fresh normal noise at each step."""

    sigma: Size = 0.2

    def perturb(
        self, action: np.ndarray, memory: np.ndarray, progress: float, rng: np.random.Generator
    ) -> np.ndarray:
        return action + self.sigma * rng.standard_normal(action.shape)


class Decaying(Noise, _Scheduled):
    """Normal noise of a falling size."""

    start: Size = 0.5
    end: Size = 0.02

    def perturb(
        self, action: np.ndarray, memory: np.ndarray, progress: float, rng: np.random.Generator
    ) -> np.ndarray:
        sigma = self.between(self.start, self.end, progress)
        return action + sigma * rng.standard_normal(action.shape)


class OrnsteinUhlenbeck(Noise):
    """Noise that wanders through a game, and is pulled back to 0."""

    theta: Annotated[float, Field(gt=0, le=1)] = 0.15
    sigma: Size = 0.2
    dt: Annotated[float, Field(gt=0, le=1)] = 1.0

    def perturb(
        self, action: np.ndarray, memory: np.ndarray, progress: float, rng: np.random.Generator
    ) -> np.ndarray:
        kick = self.sigma * self.dt**0.5 * rng.standard_normal(action.shape)
        memory += kick - self.theta * self.dt * memory
        return action + memory


class EpsilonUniform(Noise, _Scheduled):
    """A falling share of the actions is uniform within the bounds."""

    start: Share = 0.5
    end: Share = 0.05

    def perturb(
        self, action: np.ndarray, memory: np.ndarray, progress: float, rng: np.random.Generator
    ) -> np.ndarray:
        random = rng.random((len(action), 1)) < self.between(self.start, self.end, progress)
        return np.where(random, rng.uniform(-1, 1, action.shape), action)


EXPLORATIONS: Registry[type[Any]] = Registry(
    "exploration",
    {
        "epsilon": f"{__name__}:Epsilon",
        "boltzmann": f"{__name__}:Boltzmann",
        "gaussian": f"{__name__}:Gaussian",
        "ou": f"{__name__}:OrnsteinUhlenbeck",
        "decaying": f"{__name__}:Decaying",
        "epsilon_uniform": f"{__name__}:EpsilonUniform",
    },
)


def _fitting(actions: str) -> BeforeValidator:
    def canonical(given: object) -> str:
        part = find_part(EXPLORATIONS, given)
        if actions not in part.needs:
            fit = [name for name in EXPLORATIONS.names() if actions in EXPLORATIONS.get(name).needs]
            raise ArenaError(f"this learner's actions are {actions}. These fit: {', '.join(fit)}")
        return str(spelled(EXPLORATIONS, part))

    return BeforeValidator(canonical)


ExplorationName = Annotated[str, _fitting("discrete")]
NoiseName = Annotated[str, _fitting("continuous")]
