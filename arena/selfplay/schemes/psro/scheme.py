"""Policy-space response oracles (Lanctot et al. 2017).

An iteration trains responses to the meta-strategy, adds them to their seats' populations, and
solves the table of payoffs between the populations for the next meta-strategy.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, StrictBool, model_validator

from arena.agents.learner import Learner
from arena.agents.policies.mixture import Mixture, mixed_behaviour, packed_members, unpacked_members
from arena.agents.policies.uniform import RANDOM
from arena.core.errors import ArenaError, notify
from arena.core.policy import Policy
from arena.core.spec import GameSpec
from arena.core.streams import stream, subseed
from arena.games.presets.schemes import RESPONSE_LEARNER
from arena.selfplay.budget import Budget
from arena.selfplay.context import TrainContext
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.output.metrics import Row, write_table
from arena.selfplay.runners.matchmaker import Matchmaker
from arena.selfplay.runners.responses import (
    FEWEST_GAMES,
    RemoteResponses,
    ResponseJob,
    ResponseSettings,
    default_response_games,
    response_progress,
    response_runner,
    warn_of_unused,
)
from arena.selfplay.schemes.pool import PolicyPool
from arena.selfplay.schemes.psro.parents import SUPPORT, Selector, rectified, select_parents
from arena.selfplay.schemes.psro.payoff_table import PayoffTable
from arena.selfplay.schemes.scheme import Scheme, SchemePlan
from arena.tournament.exploitability import exploit_tree
from arena.tournament.statistics.meta_games import MAX_LINE_UPS, MAX_RANKED, META_SOLVERS, marginals

_MOST_SEATS = 6
_CELL_GAMES = 1000
_USUAL_ITERATIONS = 30
_FEWEST_ITERATIONS = 10  # that a budget should last for
_RESAMPLED = 1e-3  # the least chance of a line-up that gets more games
Count = Annotated[int, Field(ge=0, le=10**6)]


class PSROSettings(ResponseSettings):
    games: Annotated[int, Field(ge=0, le=10**12)] = 0
    """Games that each response trains for. 0 leaves it to the game, learner and budget."""
    iterations: Count = 0
    """The run ends after so many, if its budget lasts. 0 leaves that to the budget."""
    meta_solver: Literal["auto", "nash", "prd", "alpharank", "rm", "uniform"] = "auto"
    """nash, prd, alpharank, rm or uniform. auto is nash where that can work, and else prd."""
    symmetric: StrictBool = False
    """One population for all seats, whose responses take the seats in turn."""
    sampling: Literal["marginal", "joint"] = "marginal"
    """Opponents and parents are drawn seat by seat (marginal), or as whole line-ups (joint)."""
    selector: Selector = "probabilistic"
    """Picks parents: probabilistic, top_k_probabilities, uniform, exhaustive or rectified."""
    parents: Annotated[int, Field(ge=1, le=100)] = 1
    """Responses for each population in an iteration. exhaustive and rectified set their own."""
    rectifier: StrictBool = False
    """A response meets only the line-ups against which its parent earns the mean or more."""
    warm_start: StrictBool = True
    """A response starts from its parent's weights, where its learner can."""
    cell_games: Count = 0
    """Games for each new line-up. 0 is exact payoffs in a small game, and else 1,000."""
    resample: Count = 0
    """Where payoffs are played: further games, each iteration, for the line-ups in use."""
    apart: StrictBool = False
    """Responses and payoffs are separate tasks, which the run's jobs share out."""

    @model_validator(mode="after")
    def _no_setting_is_ignored(self) -> Self:
        if not self.warm_start:
            self.refuse_changes(["sigma"], "warm_start=true")
        if self.apart:
            self.refuse_changes(["self_play_proportion"], "apart=false")
        if self.selector in ("exhaustive", "rectified"):
            self.refuse_changes(["parents"], "another selector")
        return self


class PSRO(Scheme):
    """Populations of responses, and the mixture of them that solves their payoff table."""

    Config = PSROSettings
    default_learner = RESPONSE_LEARNER
    ends_by_itself = True
    _history: list[tuple[Row, np.ndarray]]
    """Each iteration's figures, and its weights by seat and member."""

    @classmethod
    def check(cls, context: TrainContext, learner: Learner, config: Any) -> None:
        super().check(context, learner, config)
        spec = context.spec
        if config.meta_solver == "nash" and not _is_two_player_zero_sum(spec):
            raise ArenaError(
                f"The meta-solver nash needs two seats and payoffs that sum to zero, which "
                f"{spec.name} lacks. Choose from: prd, alpharank, rm, uniform."
            )
        if spec.seats > _MOST_SEATS:
            raise ArenaError(
                f"PSRO's payoff table allows at most {_MOST_SEATS} seats, and {spec.name} has "
                f"{spec.seats}. Use mirror or league."
            )
        if config.resample and not config.cell_games and PolicyPool(context).tree:
            raise ArenaError(
                "Exact payoffs need no selfplay.resample. Leave it out, or set selfplay.cell_games."
            )

    @staticmethod
    def plan(config: Any, spec: GameSpec, kind: type[Learner], budget: Budget | None) -> SchemePlan:
        usual = kind.usual_iterations or _USUAL_ITERATIONS
        iterations = config.iterations or (0 if budget else usual)
        responses = config.parents * (1 if config.symmetric else spec.seats)  # in an iteration
        games = default_response_games(spec, kind)
        if budget:
            share = budget.rough_games(spec) / (responses * (iterations or _FEWEST_ITERATIONS))
            games = min(games, max(FEWEST_GAMES, int(share)))
        games = config.games or games
        return SchemePlan(
            config.model_copy(update={"games": games, "iterations": iterations}),
            default_games=iterations * responses * games,
            phase_games=responses * games,
            response_games=games,
            has_tasks=config.apart,
        )

    @property
    def progress(self) -> float:
        return 1.0 if self._ended else (len(self._history) - 1) / (self.config.iterations or np.inf)

    def train_learners(self, progress: float) -> dict[str, float]:
        losses = self._runner.collect_and_learn(response_progress(self._runner, self._job))
        if response_progress(self._runner, self._job) == 1:
            self._earlier = self.games, self.steps
            self._add_responses()
            self._start_phase()
        return losses

    def snapshot(self) -> Mixture:
        members, context = self._pool.members, self._context
        mixture = Mixture("psro", context.spec, members, self._weights(self._joint), context.game)
        return mixture.made_with(self.config)

    def extend(self) -> None:
        if self._ended:
            notify("PSRO has ended: it finds nothing new, or its payoff table is at its limit.")
        elif self.progress >= 1:
            self.config = self.config.model_copy(update={"iterations": 0})

    def final_notice(self) -> str:
        if len(self._history) > 1:
            return ""
        return (
            "No iteration of PSRO ended, so the agent is still random play. One takes "
            f"{self.config.games * len(self._sides):,} games: resume with a further budget, or "
            "train with a lower selfplay.games."
        )

    def extra_metrics(self) -> dict[str, float]:
        return {"iterations": len(self._history) - 1, "members": len(self._pool.members)}

    def save(self, folder: RunFolder) -> None:
        payoffs, populations = self._payoffs(), self._populations
        tables: dict[str, list[Row]] = {
            "iterations": [row for row, _ in self._history],
            "meta_strategy": [
                {"iteration": at, "seat": seat, "member": member, "weight": weights[seat, member]}
                for at, (_, weights) in enumerate(self._history)
                for seat, member in np.argwhere(weights).tolist()
            ],
            "payoff_table": [
                {f"member_{seat}": populations[seat][at] for seat, at in enumerate(cell)}
                | {f"payoff_{seat}": paid[cell] for seat, paid in enumerate(payoffs)}
                for cell in np.ndindex(payoffs.shape[1:])
            ],
        }
        for name, rows in tables.items():
            write_table(folder.scheme_table(name), rows, ())

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "members": packed_members(self._pool.members),
            "populations": self._populations,
            "table": {"means": self._table.means, "games": self._table.games},
            "joint": self._joint,
            "history": self._history,
            "ended": self._ended,
        }

    def restore(self, state: dict[str, Any]) -> None:
        members = unpacked_members(self._context.spec, state["members"])
        self._pool = PolicyPool(self._context, members, self.config.apart)
        self._populations, self._joint = state["populations"], state["joint"]
        self._history, self._ended = state["history"], state["ended"]
        self._table.means, self._table.games = state["table"]["means"], state["table"]["games"]
        self._start_phase()
        super().restore(state)

    def _start(self) -> None:
        spec, config = self._context.spec, self.config
        warn_of_unused(config, self._learner)
        usual = "nash" if _is_two_player_zero_sum(spec) else "prd"
        self._solver = usual if config.meta_solver == "auto" else config.meta_solver
        self._pool = PolicyPool(self._context, [RANDOM], config.apart)
        self._table = PayoffTable(spec.seats)
        self._cell_games = config.cell_games or (0 if self._pool.tree else _CELL_GAMES)
        self._populations = [[0] for _ in range(spec.seats)]
        self._history = []
        self._ended = False
        self._solve()
        self._start_phase()

    def _start_phase(self) -> None:
        seed = self._iteration_seed()
        drawn = self._parents_and_matchmakers(stream(seed, "parents"))
        parents, matchmakers = zip(*drawn, strict=True)
        self._sides = [matchmaker.sides for matchmaker in matchmakers]
        merged, opponents = self._pool.opponents(matchmakers)
        self._job = ResponseJob(parents, merged, self.config, seed)
        make = RemoteResponses if self.config.apart else response_runner
        self._start_runner(make, opponents, self._job)

    def _parents_and_matchmakers(
        self, rng: np.random.Generator
    ) -> Iterator[tuple[Policy | None, Matchmaker]]:
        config, joint, seats = self.config, self._joint, tuple(range(self._context.spec.seats))
        parents = select_parents(config.selector, config.sampling, joint, config.parents, rng)
        for seat in (0,) if config.symmetric else seats:
            for at in parents[seat]:
                others = joint.sum(axis=seat, keepdims=True)
                if config.rectifier:
                    others = rectified(others, self._payoffs(), seat, at)
                weights = self._weights(others)
                if config.symmetric:
                    weights[:] = weights[1:].mean(axis=0)
                sides, member = seats if config.symmetric else (seat,), self._populations[seat][at]
                matchmaker = Matchmaker(seats, sides, weights, config.self_play_proportion)
                if (config.sampling == "joint" or config.rectifier) and len(seats) > 2:
                    played = np.nonzero(others > SUPPORT)
                    by_seat = np.stack(list(map(np.take, self._populations, played)), axis=1)
                    line_ups = np.roll(by_seat, -seat, axis=1)
                    chances = others[played] / others[played].sum()
                    matchmaker = replace(matchmaker, line_ups=line_ups, chances=chances)
                parent = self._pool.members[member] if member and config.warm_start else None
                yield parent, matchmaker

    def _add_responses(self) -> None:
        pool, before = self._pool, len(self._pool.members)
        limit = MAX_RANKED if self._solver == "alpharank" else MAX_LINE_UPS
        for response, seats in zip(self._runner.snapshots(), self._sides, strict=True):
            sizes = (len(each) + (seat in seats) for seat, each in enumerate(self._populations))
            if math.prod(sizes) > limit:
                notify(f"PSRO ends here: its payoff table is at the limit of {limit:,} line-ups.")
                self._ended = True
                break
            new, known = pool.add(response.without_search()), self._populations[seats[0]]
            # Only the uniform meta-strategy counts a member that comes twice.
            if self._solver != "uniform" and any(pool.play_alike(new, old, seats) for old in known):
                pool.remove(new)
            else:
                for seat in seats:
                    self._populations[seat].append(new)
        exact = self._learner.needs_opponents
        chance_plays_a_part = self.config.resample or self.config.rectifier
        self._ended |= exact and len(pool.members) == before and not chance_plays_a_part
        self._solve()

    def _solve(self) -> None:
        pool, table, config = self._pool, self._table, self.config
        measured = pool, self._populations
        seed = subseed(self._iteration_seed(), "table")
        table.measure(*measured, table.grow(self._populations), self._cell_games, seed)
        self._joint = META_SOLVERS[self._solver](self._payoffs())
        if config.resample:
            table.measure(*measured, self._joint >= _RESAMPLED, config.resample, seed)
            self._joint = META_SOLVERS[self._solver](self._payoffs())
        weights = self._weights(self._joint)
        iteration, games, members = len(self._history), self._earlier[0], len(pool.members)
        row: Row = {"iteration": iteration, "games": games, "members": members}
        if pool.tree:
            mixture = mixed_behaviour(pool.tree, pool.plans, weights)
            row["nash_conv"] = exploit_tree(pool.tree, mixture).nash_conv
        self._history.append((row, weights))

    def _payoffs(self) -> np.ndarray:
        return self._table.symmetric() if self.config.symmetric else self._table.means

    def _weights(self, joint: np.ndarray) -> np.ndarray:
        """[seats, members]: the marginals, by each member's place in the pool."""
        weights = np.zeros((joint.ndim, len(self._pool.members)))
        for row, members, shares in zip(weights, self._populations, marginals(joint), strict=True):
            row[members[: len(shares)]] = shares * (shares > SUPPORT)
        return weights / weights.sum(axis=1, keepdims=True)

    def _iteration_seed(self) -> int:
        return subseed(self._seed, f"psro {len(self._history)}")


def _is_two_player_zero_sum(spec: GameSpec) -> bool:
    return spec.seats == 2 and spec.zero_sum
