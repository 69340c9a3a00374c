"""Learners of one kind at work, each against its field."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from arena.agents.algorithms.common.curiosity import Curiosity
from arena.agents.algorithms.common.solvers import Solver
from arena.agents.algorithms.value_iteration import MAX_ITERATIONS, ValueIteration
from arena.agents.learner_state import restore_state, stored_state
from arena.agents.networks.architecture import Architecture
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.mixture import behaviour
from arena.agents.policies.plugin import stored_snapshot
from arena.agents.registry import EvolutionLearner, Learner, TrajectoryLearner
from arena.core.errors import ArenaError, notify
from arena.core.policy import Policy
from arena.core.streams import SEARCH_DEALS, stream
from arena.core.system.memory import keep_freed_memory
from arena.core.system.threads import together
from arena.envs.collector import Collector
from arena.envs.recorder import Recorder
from arena.envs.trajectories import Trajectories
from arena.selfplay.context import TrainContext
from arena.selfplay.output.metrics import TRUE_RETURN
from arena.selfplay.schemes.matchmaker import Matchmaker


def make_runner(
    context: TrainContext,
    learners: Sequence[Learner],
    matchmakers: Sequence[Matchmaker],
    opponents: Sequence[Policy],
    seed: int,
) -> "Runner":
    ways: dict[type, type[Runner]] = {Solver: TreeRunner, ValueIteration: PlanningRunner}
    for kind, way in (
        ways | {EvolutionLearner: EvolutionRunner, TrajectoryLearner: RolloutRunner}
    ).items():
        if isinstance(learners[0], kind):
            return way(context, learners, matchmakers, opponents, seed)
    raise ArenaError(
        f"{type(learners[0]).__name__} cannot train: a learner needs an explorer, which is the "
        "policy that plays, and learn(rows, progress)."
    )


class Runner(ABC):
    games: int
    steps: int
    finished = False
    """Whether there is nothing more to learn."""

    def __init__(
        self,
        context: TrainContext,
        learners: Sequence[Any],
        matchmakers: Sequence[Matchmaker],
        opponents: Sequence[Policy],
        seed: int,
    ) -> None:
        self._context, self.learners, self._matchmakers = context, learners, matchmakers
        self._opponents, self._seed, self._rng = opponents, seed, stream(seed, "training")
        self._trainees = [self._in_training(at) for at in range(len(learners))]
        keep_freed_memory()
        self._begin()

    def advance(self, progress: float) -> dict[str, float]:
        """One lesson for each learner. Gives their mean losses."""
        reported = defaultdict(list)
        with np.errstate(over="ignore", invalid="ignore"):  # a run reports these in plainer words
            for losses in self._teach(progress):
                for name, loss in (losses or {}).items():
                    reported[name].append(loss)
        return {name: fmean(losses) for name, losses in reported.items()}

    def facts(self) -> dict[str, float]:
        """Further columns of the metrics."""
        return {}

    def extend(self) -> None:  # noqa: B027
        """The run gets a further budget."""

    def snapshots(self) -> list[StoredPolicy]:
        return list(map(stored_snapshot, self.learners))

    def state(self) -> dict[str, Any]:
        return {
            "learners": list(map(stored_state, self.learners)),
            "play": self._play_state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        for learner, saved in zip(self.learners, state["learners"], strict=True):
            restore_state(learner, saved, self._context.device)
        self._restore_play(state["play"])

    @abstractmethod
    def _teach(self, progress: float) -> list[dict[str, float]]: ...

    def _begin(self) -> None:
        self.games = self.steps = 0

    def _play_state(self) -> dict[str, Any]:
        return {"games": self.games, "steps": self.steps, "rng": self._rng.bit_generator.state}

    def _restore_play(self, state: dict[str, Any]) -> None:
        self.games, self.steps = state["games"], state["steps"]
        self._rng.bit_generator.state = state["rng"]

    def _in_training(self, at: int) -> list[int]:
        """By side, whom this learner meets in self-play: that side's own learner, or itself."""
        order = [at, *range(len(self._matchmakers))]
        return [
            next((other for other in order if side in self._matchmakers[other].sides), at)
            for side in range(len(self._matchmakers[at].weights))
        ]


class RolloutRunner(Runner):
    """All learners train in one collection. The games go to them in turn."""

    def _begin(self) -> None:
        super()._begin()
        env = self._context.env
        self._recorders = {
            at: Recorder(env.spec, env.tables, getattr(learner, "whole_games", False))
            for at, learner in enumerate(self.learners)
        }
        self._players = [learner.explorer for learner in self.learners]
        self._waiting: list[Trajectories] = []  # under overlap: played, and not yet learned from
        if self._context.train.overlap:
            self._players = [explorer.actor_copy() for explorer in self._players]
        policies = [*self._players, *self._opponents]
        self._collector = Collector(env, policies, self._seating, self._rng, self._recorders)
        self._curiosity = None
        if weight := self._context.train.curiosity:
            config, device = self.learners[0].config, self._context.device
            self._curiosity = Curiosity(env.spec, weight, config, self._seed, device)

    def _seating(self, serial: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        count, (earlier, table) = len(self.learners), np.divmod(serial, self._context.env.tables)
        turns, whose = np.divmod(earlier + table, count)
        holders = np.empty((len(serial), self._context.spec.seats), np.int64)
        for at, matchmaker in enumerate(self._matchmakers):
            games = np.flatnonzero(whose == at)
            holders[games] = matchmaker.draw(turns[games], self._trainees[at], count, rng)
        return holders

    def _teach(self, progress: float) -> list[dict[str, float]]:
        if not self._context.train.overlap:
            return self._learn(self._play(), progress)
        for player, learner in zip(self._players, self.learners, strict=True):
            player.sync_from(learner.explorer)
        batches = self._waiting or self._play()
        config = self.learners[0].config
        if isinstance(config, Architecture) and config.module:
            # A user's module may draw from torch's one generator, both in play and in learning.
            self._waiting = self._play()
            return self._learn(batches, progress)
        self._waiting, losses = together(self._play, lambda: self._learn(batches, progress))
        return losses

    def _play(self) -> list[Trajectories]:
        for _ in range(self._context.train.rollout):
            self._collector.advance()
        self.games, self.steps = self._collector.games, self._collector.steps
        return [recorder.take() for recorder in self._recorders.values()]

    def _learn(self, batches: list[Trajectories], progress: float) -> list[dict[str, float]]:
        if self._curiosity:
            batches = list(map(self._curiosity.rewarded, batches))
        return [
            _exploring(learner.explorer) | (learner.learn(rows, progress) or {})
            for learner, rows in zip(self.learners, batches, strict=True)
        ]

    def _play_state(self) -> dict[str, Any]:
        return self._collector.state() | {
            "curiosity": self._curiosity and self._curiosity.state(),
            "waiting": list(map(vars, self._waiting)),
        }

    def _restore_play(self, state: dict[str, Any]) -> None:
        self._collector.restore(state)
        self._waiting = [Trajectories(**rows) for rows in state["waiting"]]
        if self._curiosity:
            self._curiosity.restore(state["curiosity"])
        self.games, self.steps = self._collector.games, self._collector.steps


def _exploring(explorer: Policy) -> dict[str, float]:
    """Its share of random actions or the size of its noise, and any temperature but 0 and 1."""
    told = {name: getattr(explorer, name, None) for name in ("exploration", "temperature")}
    numbers = {name: value for name, value in told.items() if isinstance(value, float)}
    if numbers.get("temperature") in (0, 1):
        del numbers["temperature"]
    return numbers


class EvolutionRunner(Runner):
    """A learner's proposals play the same deals, against the same opponents, in one batch."""

    def _teach(self, progress: float) -> list[dict[str, float]]:
        return [
            learner.learn_payoffs(self._trial(at, learner), progress)
            for at, learner in enumerate(self.learners)
        ]

    def _trial(self, at: int, learner: EvolutionLearner) -> np.ndarray:
        matchmaker, rng, (games, candidates) = self._matchmakers[at], self._rng, learner.trials
        known = [*(each.explorer for each in self.learners), *self._opponents]
        proposed, order = learner.propose(), np.arange(games * candidates)
        deals = candidates * rng.integers(SEARCH_DEALS // (2 * candidates)) + order
        turns = rng.integers(len(matchmaker.sides)) + order // candidates
        own = matchmaker.side_of(turns)[:, None] == matchmaker.teams
        others = matchmaker.draw(turns, self._trainees[at], len(self.learners), rng)
        seating = np.vstack(
            [np.where(own, len(known) + way, others) for way in range(len(proposed))]
        )
        collector = Collector(
            self._context.env,
            [*known, *proposed],
            lambda serial, _: seating[serial],
            rng,
            deals=np.tile(deals, len(proposed)),
        )
        collector.finish()
        paid = collector.rewards.reshape(len(proposed), *own.shape)
        self.games, self.steps = self.games + collector.games, self.steps + collector.steps
        earned = (paid * own).sum(axis=2) / own.sum(axis=1)
        return earned.reshape(len(proposed), games, candidates).mean(axis=1)


class PlanningRunner(Runner):
    """An iteration counts as one game and one step."""

    @property
    def finished(self) -> bool:  # type: ignore[override]
        return self.learners[0].finished

    def extend(self) -> None:
        solver = self.learners[0]
        if solver.settled:
            notify("The values have settled, so further iterations would change nothing.")
        else:
            solver.config = solver.config.model_copy(update={"iterations": MAX_ITERATIONS})

    def facts(self) -> dict[str, float]:
        return {TRUE_RETURN: self.learners[0].model.score(self.learners[0].policy)}

    def _teach(self, progress: float) -> list[dict[str, float]]:
        self.games = self.steps = self.games + 1
        return [self.learners[0].iterate()]


class TreeRunner(Runner):
    """An iteration counts as one game and one step."""

    def _begin(self) -> None:
        super()._begin()
        self._tree = self.learners[0].tree
        self._plans: dict[int, np.ndarray] = {}

    def _teach(self, progress: float) -> list[dict[str, float]]:
        for at, (solver, matchmaker) in enumerate(
            zip(self.learners, self._matchmakers, strict=True)
        ):
            for side in matchmaker.sides:
                for seat in matchmaker.seats_of(side):
                    solver.update(seat, self._tree.earned(seat, self._others(at, seat)))
            self.games, self.steps = self.games + 1, self.steps + 1
        return []

    def _others(self, at: int, seat: int) -> np.ndarray:
        """By ending, the chance that all other seats play toward it."""
        matchmaker, own = self._matchmakers[at], self._matchmakers[at].teams[seat]
        count = len(matchmaker.weights)
        sides = [(own + step) % count for step in range(1, count)]
        partners = [other for other in matchmaker.seats_of(own) if other != seat]
        reach = self._training_reach(at, partners) if partners else 1.0
        if matchmaker.line_ups is None or matchmaker.chances is None:
            for side in sides:
                weights = matchmaker.weights[side]
                reach = reach * self._side_reach(
                    at, side, {k: weights[k] for k in weights.nonzero()[0]}
                )
        else:
            reach = reach * sum(
                chance
                * np.prod(
                    [self._side_reach(at, s, {k: 1}) for s, k in zip(sides, row[1:], strict=True)],
                    axis=0,
                )
                for row, chance in zip(matchmaker.line_ups, matchmaker.chances, strict=True)
            )
        return np.ones(len(self._tree.chance)) * reach

    def _side_reach(self, at: int, side: int, weights: dict[int, float]) -> Any:
        matchmaker, tree = self._matchmakers[at], self._tree
        seats, reach = matchmaker.seats_of(side), 0.0
        for index, weight in weights.items():
            if index not in self._plans:
                self._plans[index] = tree.plan(behaviour(tree, self._opponents[index]))
            reach += (1 - matchmaker.self_play) * weight * tree.reach(self._plans[index], seats)
        if matchmaker.self_play:
            reach += matchmaker.self_play * self._training_reach(self._trainees[at][side], seats)
        return reach

    def _training_reach(self, at: int, seats: list[int]) -> Any:
        return self._tree.reach(self._tree.plan(self.learners[at].current), seats)
