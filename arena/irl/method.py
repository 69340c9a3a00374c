"""What the methods of learning from demonstrations share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import Field, field_validator

from arena.agents.policies.agent_file import StoredPolicy, unpacked
from arena.core.parts import find_part, spelled
from arena.core.registry import Registry
from arena.core.settings import Settings, section
from arena.games.learned_rewards.features import FEATURES
from arena.games.learned_rewards.forms import FORMS
from arena.games.learned_rewards.function import RewardFunction
from arena.irl.expert import Expert
from arena.irl.inner_solver import InnerSolver

Discount = Annotated[float, Field(gt=0, lt=1)]


class ImitationSettings(Settings):
    demos: Annotated[int, Field(ge=0, le=10**9)] = 0
    """Use only the first so many demonstrated games. 0 is all."""
    iterations: Annotated[int, Field(ge=0, le=10**6)] = 0
    """It ends after so many, or once it settles. 0 leaves that to the budget or the method."""
    games: Annotated[int, Field(ge=0, le=10**6)] = 0
    """Without a model: the games that measure a policy. 0 is 100, or fewer if they are slow."""
    features: str = ""
    """native, observation, quadratic, one_hot or your own. By default what suits the game."""

    @field_validator("features", "reward", mode="before", check_fields=False)
    @classmethod
    def _spelled_out(cls, part: Any, info: Any) -> str:
        registry: Any = FEATURES if info.field_name == "features" else FORMS
        return part and str(spelled(registry, find_part(registry, part)))


class RewardSettings(ImitationSettings):
    reward: str = "linear"
    """linear, tabular or network, with options."""
    solver_steps: Annotated[int, Field(ge=0, le=10**12)] = 0
    """The moves that a sampled learner trains for in each iteration. 0 is its usual budget."""


class Method(ABC):
    """It never sees the game's own reward."""

    Config: ClassVar[type[Any]]
    usual_iterations: ClassVar[int]
    needs_model: ClassVar[bool] = False
    agent: StoredPolicy
    reward: RewardFunction | None = None
    settled = False

    @classmethod
    def read_settings(cls, settings: Mapping[str, Any]) -> Any:
        """Its own, from all of a run's dotted settings."""
        return cls.Config.checked(section(settings, "irl"), "setting", "irl.")

    @staticmethod
    def resolve_settings(config: Any, expert: Expert) -> Any:
        """With the settings filled in that depend on the game. It refuses what cannot work."""
        return config

    @staticmethod
    def solver_defaults(config: Any, exact: bool) -> dict[str, Any]:
        """The inner solver's settings that must match the method's, such as the discount."""
        return {"discount": config.discount}

    @abstractmethod
    def __init__(self, config: Any, expert: Expert, learner: Any, solver: InnerSolver) -> None: ...

    @abstractmethod
    def iterate(self, number: int, progress: float) -> dict[str, float]:
        """One iteration. Gives its columns of the metrics."""

    def state(self) -> dict[str, Any]:
        parameters = self.reward and self.reward.parameters
        return {"agent": self.agent.packed(), "parameters": parameters, "settled": self.settled}

    def restore(self, state: dict[str, Any]) -> None:
        self.agent, self.settled = unpacked(self.agent.spec, state["agent"]), state["settled"]
        if self.reward:
            self.reward.parameters = state["parameters"]


METHODS: Registry[type[Method]] = Registry(
    "method",
    {
        "apprenticeship": "arena.irl.apprenticeship:Apprenticeship",
        "max-entropy": "arena.irl.entropy:MaxEntropy",
        "max-causal-entropy": "arena.irl.entropy:MaxCausalEntropy",
        "cloning": "arena.irl.cloning:Cloning",
    },
)
