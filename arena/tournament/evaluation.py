"""A tournament, from what a user asks for to its result."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np

from arena.agents.loading import Entrant, as_trained
from arena.core.errors import ArenaError, unknown, whole_number
from arena.core.literals import round_count
from arena.core.policy import slowed_by
from arena.core.spec import GameSpec
from arena.core.storage.files import PathLike
from arena.core.streams import MAX_SEED
from arena.core.system.executor import Executor, check_executor
from arena.core.system.progress import counting
from arena.envs.workers.tables import checked_workers, default_workers
from arena.executors.local_jobs import Spreader, most_jobs
from arena.games.catalog import current_versions
from arena.games.game import Game, history_writer
from arena.games.tree import NoTree, Tree
from arena.tournament import line_ups as pairings
from arena.tournament import summary
from arena.tournament.conditions import game_conditions
from arena.tournament.entries import EntrantFailed, Entry, enter, may_keep_notes
from arena.tournament.estimators.exact import behaviours, check_cost, exact_matches, single_lines
from arena.tournament.estimators.openings import choose_openings
from arena.tournament.exploitability import exact_judge
from arena.tournament.matches import MOST_DISTINCT, MatchStats
from arena.tournament.report.folder import MATCHES, opened_report, write_report
from arena.tournament.results import Tournament, rankings
from arena.tournament.scheduler import MatchConfig, MatchRunner, collect_matches, smoke_test
from arena.tournament.statistics.crosstable import Crosstable, crosstable, is_duel
from arena.tournament.statistics.intervals import Confidence
from arena.tournament.statistics.stopping import StoppingRule
from arena.tournament.store import MatchStore

MAX_GAMES = 10**10
ESTIMATORS = ("duplicate", "plain", "aivat")
_DEFAULT_GAMES = 100, 100_000
_DEFAULT_HANDS = 10_000
_CAP = 100  # times the default, under a stopping rule


def evaluate(
    game: str | Game,
    entrants: Sequence[Entrant],
    games: int | None = None,
    *,
    seed: int = 0,
    workers: int | None = None,
    hands: PathLike | None = None,
    gauntlet: bool = False,
    snapshots: bool = False,
    estimator: str | None = None,
    exact: bool = False,
    until_decided: bool = False,
    precision: float | None = None,
    opening_moves: int | None = None,
    exploitability: bool = False,
    report: PathLike | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Tournament:
    """Play a tournament, in which each entrant takes every seat.

    Args:
        game: A name or a game object.
        entrants: Policies, run folders, agent files, or names such as `"rule"`.
        games: For each line-up. By default 100,000, or some ten seconds' worth of a slow game.
        seed: Of the deals and the entrants' choices.
        workers: Subprocesses that run the tables. By default as many as pay off.
        hands: In hold'em, a new file to which every hand is written.
        gauntlet: The first entrant meets each other one, in place of a round robin.
        snapshots: Each run folder enters all of its snapshots.
        estimator: `"duplicate"`, which is the default, `"plain"` or `"aivat"`.
        exact: In a small game, compute the values from its tree, and play no games.
        until_decided: Stop once the order is significant. `games` is then a cap.
        precision: Stop once each interval is within so much of its mean.
        opening_moves: In a game without chance, the random moves that start each deal. By default
            there are a few if some line-up would repeat one game.
        exploitability: Add each entrant's exact figure, where that is within reach.
        report: A folder for an HTML report. A later tournament reuses its matches.
        jobs: The most cores to use; by default all.
        executor: In place of `jobs`, one from `arena.executor`.
        progress: Whether to report on standard error.

    Example:
        >>> arena.evaluate("leduc", ["random", "rule"], games=2000).standings[0].name
        'rule'
    """
    found, seed = as_trained(game, entrants), whole_number("seed", seed, 0, MAX_SEED)
    entries, stopping = enter(found, entrants, snapshots), StoppingRule(until_decided, precision)
    spec = slowed_by(entries, found.spec)
    if len(entries) < 2 and (gauntlet or until_decided):
        raise ArenaError("A gauntlet, or playing until it is decided, needs two entrants or more.")
    if exact and (stopping or any(each is not None for each in (games, estimator, hands))):
        raise ArenaError(
            "Exact values need no games. Leave out games, hands, the estimator and stopping rules."
        )
    if exact and opening_moves:
        raise ArenaError("Exact values are those of the usual start. Leave out opening_moves.")
    workers = checked_workers(workers)
    check_executor(executor, jobs)
    jobs = jobs if jobs is None else most_jobs(jobs)
    if executor and (exact or workers or hands is not None):
        raise ArenaError("An executor plays at its own tables. Leave out exact, workers and hands.")
    estimator = "exact" if exact else _estimator(spec, estimator, hands is not None, stopping)
    line_ups = _line_ups(entries, spec.sides, gauntlet, seed)
    members = [tuple(entries[entrant] for entrant in line_up) for line_up in line_ups]
    tree = _tree(found) if exact else None
    if tree:
        check_cost(tree, line_ups)
    exploitable = _exploitable(found, tree, entries, jobs, progress) if exploitability else None
    looks = stopping.looks(_deals(spec, games, hands is not None, bool(stopping)))
    total, versions = looks[-1] * line_ups.size, current_versions(spec.name)

    keeps = report is not None and hands is None and not exact
    conditions = game_conditions(found) if keeps else {}  # before play can change any state

    with ExitStack() as stack:
        config = MatchConfig(found, spec, estimator, looks[-1], seed)
        if not exact:
            runner = _open_runner(stack, config, total, 0 if executor else workers, jobs, hands)
            smoke_test(runner.env, entries, seed)
            openings = choose_openings(found, runner.env, members, opening_moves)
            if openings and (openings.moves or openings.repeats):
                estimator = "duplicate"  # the others would take each repeat for a new sample
            config = runner.config = config._replace(openings=openings, estimator=estimator)
        folder = None if report is None else stack.enter_context(opened_report(report))
        if tree:
            plans = list(map(tree.plan, behaviours(tree, entries)))
            all_stats = exact_matches(tree, plans, line_ups, spec.teams, progress)
            table, stopped = crosstable(spec, line_ups, all_stats, Confidence(0)), None
            repeated = single_lines(tree, plans, line_ups)
        else:
            conditions |= {"seed": seed, "estimator": estimator}
            if openings:
                conditions["opening_moves"] = openings.moves
            store = MatchStore(folder / MATCHES, conditions) if folder and keeps else None
            advance = stack.enter_context(counting("Playing", total, progress))
            stays = hands or runner.workers or (jobs is None and may_keep_notes(entries))
            spreader = stack.enter_context(Spreader(1 if stays else jobs, executor))
            matches = partial(collect_matches, runner, spreader, store, advance, members)
            try:
                table, all_stats, stopped = _play(config, matches, line_ups, looks, stopping)
            except EntrantFailed as error:
                kept = f" The finished matches are kept in {report}." if store else ""
                raise ArenaError(f"{error}{kept}") from error
            repeated = table.repeated
        names = [entry.name for entry in entries]
        moves = config.openings.moves if config.openings else 0
        result = Tournament(
            game=spec.name,
            payoff_unit=spec.payoff_unit,
            estimator=estimator,
            pairing="gauntlet" if gauntlet else "round robin",
            line_ups=len(line_ups),
            deals=0 if exact else int(all_stats[0].deals.sum()),
            stopped=stopped,
            looks=[] if exact else looks,
            precision=None if precision is None else float(precision),
            pair_measure="payoff" if is_duel(spec) else "lead",
            entrants=[entry.info for entry in entries],
            seed=seed,
            versions=versions,
            opening_moves=moves,
            openings=len(all_stats[0].starts) if moves else 0,
            distinct_games=sum(len(stats.games) for stats in all_stats) or None,
            repeated=[[names[at] for at in sorted(set(each))] for each in line_ups[repeated]],
            verdict=[],
            **rankings(spec, names, table, seed, gauntlet, exploitable),
        )
        result = replace(result, verdict=list(summary.verdict(result)))
        if folder:
            write_report(folder, result)
    return result


def _play(
    config: MatchConfig,
    matches: Callable[[range], list[MatchStats]],
    line_ups: np.ndarray,
    looks: list[int],
    stopping: StoppingRule,
) -> tuple[Crosstable, list[MatchStats], str | None]:
    all_stats = [MatchStats.empty(config.spec.sides) for _ in line_ups]
    opened = bool(config.openings and config.openings.moves)
    for done, deals in zip([0, *looks], looks, strict=False):
        known = len(all_stats[0].starts)
        all_stats = list(map(MatchStats.plus, all_stats, matches(range(done, deals))))
        confidence = Confidence(int(np.count_nonzero(all_stats[0].deals)), len(looks))
        table = crosstable(config.spec, line_ups, all_stats, confidence, config.openings)
        no_new_opening = opened and known == len(all_stats[0].starts) < MOST_DISTINCT
        if reason := stopping.reason(table, line_ups, no_new_opening):
            return table, all_stats, reason
    return table, all_stats, "cap" if stopping else None


def _open_runner(
    stack: ExitStack,
    config: MatchConfig,
    total: int,
    workers: int | None,
    jobs: int | None,
    hands: PathLike | None,
) -> MatchRunner:
    game, history = config.game, None
    if hands is not None:
        if not (writer := history_writer(game, config.seed)):
            raise ArenaError(f"{game.spec.name} has no format for hand histories. Leave out hands.")
        history = stack.enter_context(writer.open(hands, total))
    if workers and config.estimator == "aivat":
        raise ArenaError("AIVAT reads the tables in this process. Leave out the workers.")
    if workers is None:
        workers = default_workers(game, config.tables, total / game.spec.games_a_second, jobs)
    return MatchRunner(stack, config, workers, history)


def _estimator(spec: GameSpec, asked: str | None, hands: bool, stopping: StoppingRule) -> str:
    if asked is not None and str(asked).lower() not in ESTIMATORS:
        raise unknown("estimator", asked, ESTIMATORS, "Exact values have their own flag.")
    chosen = asked.lower() if asked else "duplicate"
    if hands and (stopping or chosen == "aivat"):
        raise ArenaError("Hands are written for a set number of games, and without AIVAT.")
    return chosen if spec.replayable or chosen == "aivat" else "plain"


def _line_ups(entries: Sequence[Entry], sides: int, gauntlet: bool, seed: int) -> np.ndarray:
    """Each in the order of its members' identities."""
    count = len(entries)
    listed = (
        pairings.gauntlet(count, sides) if gauntlet else pairings.round_robin(count, sides, seed)
    )
    return np.array([sorted(each, key=lambda at: entries[at].identity) for each in listed])


def _deals(spec: GameSpec, games: int | None, hands: bool, is_cap: bool) -> int:
    if games is None:  # as many as take a line-up some ten seconds
        games = int(np.clip(round_count(10 * spec.games_a_second), *_DEFAULT_GAMES))
        games = _DEFAULT_HANDS if hands else games * (_CAP if is_cap else 1)
    return math.ceil(whole_number("games", games, 1, MAX_GAMES) / spec.sides)


def _tree(game: Game) -> Tree:
    try:
        return game.tree()
    except NoTree as error:
        raise ArenaError(
            f"Exact values are out of reach: {error.reason}. Play games instead."
        ) from None


def _exploitable(
    game: Game, tree: Tree | None, entries: Sequence[Entry], jobs: int | None, progress: bool
) -> list[float]:
    try:
        judge = exact_judge(game, jobs, progress, tree)
    except NoTree as error:
        remedy = "Use `arena exploit` on each entrant."
        raise ArenaError(f"Exact values are out of reach: {error.reason}. {remedy}") from None
    return [entry.call(judge, entry.policy).exploitability for entry in entries]
