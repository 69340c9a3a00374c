"""One learner against a bounded pool of its own past."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import scipy
from pydantic import Field, model_validator

from arena.agents.learner import Learner
from arena.agents.policies.mixture import packed_members, unpacked_members
from arena.core.settings import Settings, Share
from arena.core.spec import GameSpec
from arena.core.streams import subseed
from arena.games.presets.schemes import LEAGUE_LEARNER
from arena.selfplay.budget import Budget
from arena.selfplay.runners.matchmaker import Matchmaker
from arena.selfplay.runners.registry import own_runner
from arena.selfplay.schemes.pool import PolicyPool
from arena.selfplay.schemes.scheme import PHASE_GAMES_A_TABLE, Scheme, SchemePlan

_SOLVER_SNAPSHOTS = 100


class LeagueSettings(Settings):
    interval: Annotated[int, Field(ge=0, le=10**12)] = 0
    """Games between two snapshots. 0 is 16 for each table, or a solver's 100th of the budget."""
    pool: Annotated[int, Field(ge=1, le=1000)] = 16
    """The most snapshots that are kept. Those that stay are spread over the run."""
    opponents: Literal["latest", "uniform", "prioritised"] = "prioritised"
    """latest, uniform, or prioritised toward those against which the learner does worst."""
    self_play_proportion: Share = 0.5
    """The chance that the learner takes another side too."""
    match_games: Annotated[int, Field(ge=1, le=10**6)] = 32
    """If prioritised in a large game: games on each side against each snapshot, to rank them."""

    @model_validator(mode="after")
    def _no_setting_is_ignored(self) -> Self:
        if self.opponents == "latest":
            self.refuse_changes(["pool"], "opponents=uniform or prioritised")
        if self.opponents != "prioritised":
            self.refuse_changes(["match_games"], "opponents=prioritised")
        return self


class League(Scheme):
    """The learner plays frozen snapshots of itself."""

    Config = LeagueSettings
    default_learner = LEAGUE_LEARNER
    _rounds: list[int]
    """The phase in which each member of the pool joined."""

    @staticmethod
    def plan(config: Any, spec: GameSpec, kind: type[Learner], budget: Budget | None) -> SchemePlan:
        usual = max(kind.usual_games or 0, _SOLVER_SNAPSHOTS) if kind.runner == "tree" else None
        if usual and not config.interval:
            iterations = budget.amount if budget and not budget.is_timed else usual
            interval = max(1, int(iterations) // _SOLVER_SNAPSHOTS)
            config = config.checked(dict(config) | {"interval": interval}, "setting", "selfplay.")
        return SchemePlan(config, default_games=usual, phase_games=config.interval or None)

    def train_learners(self, progress: float) -> dict[str, float]:
        losses = super().train_learners(progress)
        interval = self.config.interval or PHASE_GAMES_A_TABLE * self._context.train.tables
        if self._runner.games >= interval:
            self._earlier = self.games, self.steps
            self._add_snapshot()
        return losses

    def extra_metrics(self) -> dict[str, float]:
        return {"members": len(self._rounds)}

    def state(self) -> dict[str, Any]:
        pool = packed_members(self._pool.members)
        return super().state() | {"pool": pool, "rounds": self._rounds, "weights": self._weights}

    def restore(self, state: dict[str, Any]) -> None:
        self._pool = PolicyPool(self._context, unpacked_members(self._context.spec, state["pool"]))
        self._rounds, self._weights = state["rounds"], state["weights"]
        self._start_phase()
        super().restore(state)

    def _start(self) -> None:
        self._pool = PolicyPool(self._context)
        self._rounds = []
        self._add_snapshot()

    def _add_snapshot(self) -> None:
        rounds, config = self._rounds, self.config
        self._pool.add(self.snapshot().without_search())
        rounds.append(rounds[-1] + 1 if rounds else 0)
        if len(rounds) > (1 if config.opponents == "latest" else config.pool):
            # Drop the member whose neighbours joined closest together.
            leaving = 1 + int(np.subtract(rounds[2:], rounds[:-2]).argmin()) if rounds[2:] else 0
            self._pool.remove(leaving)
            del rounds[leaving]
        ranks = config.opponents == "prioritised" and len(rounds) > 1
        payoffs = self._newest_payoffs() if ranks else np.zeros(len(rounds))
        self._weights = scipy.special.softmax(-payoffs / (payoffs.std() or 1))
        self._start_phase()

    def _newest_payoffs(self) -> np.ndarray:
        """Against each member, over all sides."""
        pool, teams = self._pool, np.array(self._context.spec.opposing_teams)
        own, members = np.unique(teams)[:, None] == teams, np.arange(len(pool.members))
        line_ups = np.where(own, members[-1], members[:, None, None]).reshape(-1, len(teams))
        payoffs = (
            pool.exact_payoffs(line_ups)
            if pool.tree
            else pool.played_payoffs(line_ups, self.config.match_games, self._phase_seed())
        )
        return (payoffs.reshape(len(members), *own.shape) * own).sum(axis=(1, 2)) / len(teams)

    def _start_phase(self) -> None:
        teams, share = self._context.spec.opposing_teams, self.config.self_play_proportion
        matchmakers, opponents = self._pool.opponents(
            [Matchmaker.rotating(teams, self._weights, share)]
        )
        self._start_runner(own_runner, opponents, matchmakers, self._phase_seed())

    def _phase_seed(self) -> int:
        return subseed(self._seed, f"league {self._rounds[-1]}")
