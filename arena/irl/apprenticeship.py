"""Apprenticeship learning (Abbeel and Ng 2004): match the expert's expected features.

Each iteration rewards the direction in which the expert differs from all policies so far, and adds
the best policy for that reward. The agent is the mixture of them that comes closest to the expert.
"""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from scipy.optimize import nnls

from arena.agents.policies.agent_file import StoredPolicy, unpacked
from arena.agents.policies.mixture import Mixture
from arena.agents.policies.tabular import table_of_states
from arena.core.errors import ArenaError
from arena.core.sampling import normalise_rows
from arena.games.learned_rewards.forms import Linear
from arena.games.learned_rewards.function import RewardFunction
from arena.irl.expert import Expert
from arena.irl.inner_solver import InnerSolver
from arena.irl.method import Discount, Method, RewardSettings

_NAME = "apprenticeship"


class ApprenticeshipSettings(RewardSettings):
    variant: Literal["max-margin", "projection"] = "max-margin"
    """max-margin separates the expert from all policies, and projection from a running blend."""
    discount: Discount = 0.99
    """For each further move: of the expert's features, the policies' and the inner solver's."""
    tolerance: Annotated[float, Field(ge=0)] = 1e-6
    """It has settled when the expert's features are within this distance."""


class Apprenticeship(Method):
    """Matches the expert's features with a mixture of policies. It needs no world model."""

    Config = ApprenticeshipSettings
    usual_iterations = 100
    reward: RewardFunction

    @staticmethod
    def resolve_settings(config: Any, expert: Expert) -> Any:
        assert expert.reward
        if not isinstance(expert.reward.form, Linear):
            raise ArenaError("Apprenticeship needs a linear or tabular reward. Change irl.reward.")
        if not (expert.model or expert.demos.complete.all()):
            raise ArenaError(
                "Without a world model, each demonstration needs the state after its last action."
            )
        return config

    def __init__(self, config: Any, expert: Expert, learner: Any, solver: InnerSolver) -> None:
        assert expert.reward
        self._config, self._expert, self._solver = config, expert, solver
        self.reward, self.agent = expert.reward, solver.untrained()
        self._closest = self.agent
        self._target = expert.expected_features(config.discount)
        self._members: list[Any] = []  # occupancies where there is a model, and else policies
        self._gaps = np.zeros((0, len(self._target)))  # each one's features, less the expert's
        self._blend = np.zeros(len(self._target))  # the gap that the next reward is to close

    def iterate(self, number: int, progress: float) -> dict[str, float]:
        if not self._members:
            self._blend = self._add(self.agent, 0)
        kept, before = self.reward.parameters, self._blend
        self.reward.parameters = -before / (np.linalg.norm(before) or 1)
        gap = self._add(policy := self._solver(self.reward, number), number + 1)
        # As the margin closes, its direction becomes noise. So the reward that is kept is the one
        # whose own policy came closest to the expert.
        distances = np.linalg.norm(self._gaps[1:], axis=1)
        if distances.argmin() < len(distances) - 1:
            self.reward.parameters = kept
        else:
            self._closest = policy
        shares, step = nearest_blend(self._gaps), gap - before
        if self._config.variant == "projection":
            self._blend = before + np.clip(-before @ step / (step @ step or 1), 0, 1) * step
        else:
            self._blend = shares @ self._gaps
        margin, tolerance = float(np.linalg.norm(self._blend)), self._config.tolerance
        stuck = self._solver.is_exact and -before @ step <= tolerance * np.linalg.norm(before)
        self.agent, self.settled = self._mixed(shares), bool(margin <= tolerance or stuck)
        return {"margin": margin}

    def state(self) -> dict[str, Any]:
        members = self._members if self._expert.model else [m.packed() for m in self._members]
        own = {"members": members, "gaps": self._gaps, "blend": self._blend}
        return super().state() | own | {"closest": self._closest.packed()}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._members, self._gaps, self._blend = state["members"], state["gaps"], state["blend"]
        self._closest = unpacked(self.agent.spec, state["closest"])
        if not self._expert.model:
            self._members = [unpacked(self.agent.spec, member) for member in self._members]

    def _add(self, policy: StoredPolicy, number: int) -> np.ndarray:
        expert, discount = self._expert, self._config.discount
        if expert.model:
            occupancy = expert.occupancy(policy, discount)
            features = expert.model.flow(occupancy) @ self.reward.listed
            pairs = np.flatnonzero(occupancy)
            self._members.append([pairs, occupancy.take(pairs)])
        else:
            features = expert.features_in(self._solver.sample(policy, number), discount)
            self._members.append(policy)
        self._gaps = np.vstack([self._gaps, features - self._target])
        return self._gaps[-1]

    def _mixed(self, shares: np.ndarray) -> StoredPolicy:
        spec, model, tabular = self.agent.spec, self._expert.model, self._expert.tabular
        if model and tabular:  # one table has the same occupancy as the mixture
            occupancy = np.zeros(model.legal.shape)
            for share, (pairs, amounts) in zip(shares, self._members, strict=True):
                occupancy.flat[pairs] += share * amounts
            # Elsewhere only its poor members go, which are in it to cancel each other's errors.
            shown = tabular.counts().any(axis=1, keepdims=True) & occupancy.any(
                axis=1, keepdims=True
            )
            table = np.where(shown, occupancy, model.table(self._closest))
            mixed: StoredPolicy = table_of_states(
                _NAME, spec, model, normalise_rows(table, model.legal)
            )
        elif spec.continuous:  # a mixture has no continuous actions
            return self._closest
        else:
            mixed = Mixture(_NAME, spec, self._members, shares[None])
        return mixed.made_with(self._config)


def nearest_blend(points: np.ndarray) -> np.ndarray:
    """The shares of the point in their convex hull that is nearest to 0.

    That point is the normal of the widest margin between them and 0: the dual of the SVM.
    """
    system = np.vstack([points.T / (np.abs(points).max() or 1), np.ones(len(points))])
    shares = nnls(system, np.eye(1, len(system), len(system) - 1)[0], maxiter=100 * len(points))[0]
    return shares / shares.sum()
