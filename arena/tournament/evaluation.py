"""A tournament, from what a user asks for to its result."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pkgutil import resolve_name

import numpy as np

from arena.agents.loading import Entrant, as_trained
from arena.core.errors import ArenaError, unknown, whole_number
from arena.core.literals import round_count
from arena.core.policy import slowed_by
from arena.core.spec import GameSpec
from arena.core.storage.files import PathLike
from arena.core.streams import MAX_SEED
from arena.core.system.executor import Executor, check_executor
from arena.envs.workers.tables import checked_workers, default_workers
from arena.games.catalog import current_versions
from arena.games.game import Game, GameLog, HistoryWriter, hooks_of
from arena.games.tree import NoTree, Tree
from arena.tournament import line_ups as pairings
from arena.tournament import prose
from arena.tournament.conditions import game_conditions
from arena.tournament.entries import EntrantFailed, Entry, enter
from arena.tournament.estimators.exact import behaviours, check_cost, exact_matches, single_lines
from arena.tournament.estimators.openings import choose_openings
from arena.tournament.exploitability import exploit_tree
from arena.tournament.matches import MOST_DISTINCT, Tally
from arena.tournament.progress import counting
from arena.tournament.referee import Court, Members, Referee, Terms, try_out
from arena.tournament.report.folder import opened_report
from arena.tournament.results import Tournament, findings
from arena.tournament.statistics.crosstable import Crosstable, cross, is_duel
from arena.tournament.statistics.intervals import Confidence
from arena.tournament.statistics.stopping import Stopping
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
    executor: Executor | None = None,
    progress: bool = False,
) -> Tournament:
    """A tournament of `games` a line-up, rounded up to whole rotations.

    In a game without chance, each deal starts with `opening_moves` random moves. By default there
    are a few if some line-up would repeat one game, and all moves are seen; and else none.
    `exploitability` adds each entrant's exact figure, in a small game.
    """
    found, seed = as_trained(game, entrants), whole_number("seed", seed, 0, MAX_SEED)
    entries, stopping = enter(found, entrants, snapshots), Stopping(until_decided, precision)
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
    check_executor(executor)
    if executor and (exact or workers or hands is not None):
        raise ArenaError("An executor plays whole matches. Leave out exact, workers and hands.")
    estimator = "exact" if exact else _estimator(spec, estimator, hands is not None, stopping)
    line_ups = _line_ups(entries, spec.sides, gauntlet, seed)
    members = [tuple(entries[entrant] for entrant in line_up) for line_up in line_ups]
    tree = _tree(found, exact) if exact or exploitability else None
    if tree and exact:
        check_cost(tree, line_ups)
    exploitable = None
    if tree and exploitability:
        exploitable = [
            exploit_tree(tree, each).exploitability for each in behaviours(tree, entries)
        ]
    looks = stopping.looks(_deals(spec, games, hands is not None, bool(stopping)))
    total, versions = looks[-1] * line_ups.size, current_versions(spec.name)

    keeps = report is not None and hands is None and not exact
    conditions = game_conditions(found) if keeps else {}  # before play can change any state

    with ExitStack() as stack:
        terms = Terms(found, spec, estimator, looks[-1], seed)
        if not exact:
            court = _open_court(stack, terms, total, 0 if executor else workers, hands)
            try_out(court.env, entries, seed)
            openings = choose_openings(found, court.env, members, opening_moves)
            if openings and (openings.moves or openings.repeats):
                estimator = "duplicate"  # the others would take each repeat for a new sample
            terms = court.terms = terms._replace(openings=openings, estimator=estimator)
        folder = None if report is None else stack.enter_context(opened_report(report))
        if tree and exact:
            plans = list(map(tree.plan, behaviours(tree, entries)))
            tallies = exact_matches(tree, plans, line_ups, spec.teams, progress)
            table, stopped = cross(spec, line_ups, tallies, Confidence(0)), None
            repeated = single_lines(tree, plans, line_ups)
        else:
            conditions |= {"seed": seed, "estimator": estimator}
            if openings:
                conditions["opening_moves"] = openings.moves
            store = MatchStore(folder.matches, conditions) if folder and keeps else None
            advance = stack.enter_context(counting("Playing", total, progress))
            referee = Referee(terms, court, executor, store, advance)
            try:
                table, tallies, stopped = _play(terms, referee, members, line_ups, looks, stopping)
            except EntrantFailed as error:
                kept = f" The finished matches are kept in {report}." if store else ""
                raise ArenaError(f"{error}{kept}") from error
            repeated = table.repeated
        names = [entry.name for entry in entries]
        moves = terms.openings.moves if terms.openings else 0
        result = Tournament(
            game=spec.name,
            payoff_unit=spec.payoff_unit,
            estimator=estimator,
            pairing="gauntlet" if gauntlet else "round robin",
            line_ups=len(line_ups),
            deals=0 if exact else int(tallies[0].deals.sum()),
            stopped=stopped,
            looks=[] if exact else looks,
            precision=None if precision is None else float(precision),
            pair_measure="payoff" if is_duel(spec) else "lead",
            entrants=[entry.record for entry in entries],
            seed=seed,
            versions=versions,
            opening_moves=moves,
            openings=len(tallies[0].starts) if moves else 0,
            distinct_games=sum(len(tally.games) for tally in tallies) or None,
            repeated=[[names[at] for at in sorted(set(each))] for each in line_ups[repeated]],
            verdict=[],
            **findings(spec, names, table, seed, gauntlet, exploitable),
        )
        result = replace(result, verdict=list(prose.verdict(result)))
        if folder:
            folder.write(result)
    return result


def _play(
    terms: Terms,
    referee: Referee,
    members: Sequence[Members],
    line_ups: np.ndarray,
    looks: list[int],
    stopping: Stopping,
) -> tuple[Crosstable, list[Tally], str | None]:
    tallies = [Tally.empty(terms.spec.sides) for _ in line_ups]
    opened = bool(terms.openings and terms.openings.moves)
    for done, deals in zip([0, *looks], looks, strict=False):
        known = len(tallies[0].starts)
        tallies = list(map(Tally.plus, tallies, referee.matches(members, range(done, deals))))
        confidence = Confidence(int(np.count_nonzero(tallies[0].deals)), len(looks))
        table = cross(terms.spec, line_ups, tallies, confidence, terms.openings)
        no_new_opening = opened and known == len(tallies[0].starts) < MOST_DISTINCT
        if reason := stopping.reason(table, line_ups, no_new_opening):
            return table, tallies, reason
    return table, tallies, "cap" if stopping else None


def _open_court(
    stack: ExitStack, terms: Terms, total: int, workers: int | None, hands: PathLike | None
) -> Court:
    game, seed = terms.game, terms.seed
    history = None if hands is None else stack.enter_context(_history(game, seed, hands, total))
    if workers and terms.estimator == "aivat":
        raise ArenaError("AIVAT reads the tables in this process. Leave out the workers.")
    if workers is None:
        workers = default_workers(game, terms.tables, total / game.spec.games_a_second)
    return Court(stack, terms, workers, history)


def _history(game: Game, seed: int, file: PathLike, count: int) -> AbstractContextManager[GameLog]:
    if not (path := hooks_of(game).history_writer):
        raise ArenaError(
            f"Hand histories are for nolimit-holdem and limit-holdem, not {game.spec.name}."
        )
    writer: HistoryWriter = resolve_name(path)(game, seed)
    return writer.open(file, count)


def _estimator(spec: GameSpec, asked: str | None, hands: bool, stopping: Stopping) -> str:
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


def _tree(game: Game, exact: bool) -> Tree:
    try:
        return game.tree()
    except NoTree as error:
        remedy = "Play games instead." if exact else "Use `arena exploit` on each entrant."
        raise ArenaError(f"Exact values are out of reach: {error.reason}. {remedy}") from None
