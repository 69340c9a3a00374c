"""`arena tournament` and `arena exploit`."""

from typing import Annotated

import typer

import arena
from arena.cli.options import (
    ENTRANT,
    Address,
    EntrantArgument,
    ExecutorName,
    GameArgument,
    Jobs,
    Json,
    Plugins,
    Seed,
    Workers,
    chosen_jobs,
    count_option,
    flag,
    stdout_to_stderr,
    text_option,
)
from arena.cli.output import print_json
from arena.core.literals import parse_assignments


def tournament(
    game: GameArgument,
    entrants: Annotated[list[str], typer.Argument(metavar="ENTRANT...", help=ENTRANT)],
    games: Annotated[
        int | None, count_option("Games for each line-up; or the cap on them.")
    ] = None,
    gauntlet: Annotated[bool, flag("--gauntlet", "The first entrant against each other.")] = False,
    snapshots: Annotated[bool, flag("--snapshots", "Enter all snapshots of each run.")] = False,
    estimator: Annotated[str | None, text_option("E", "duplicate, plain or aivat.")] = None,
    exact: Annotated[bool, flag("--exact", "Compute the values of a small game.")] = False,
    until_decided: Annotated[
        bool, flag("--until-decided", "Stop once every pair's difference is significant.")
    ] = False,
    precision: Annotated[
        float | None, text_option("X", "Stop once every mean is known to ±X.")
    ] = None,
    opening_moves: Annotated[
        int | None, count_option("Random moves that start each deal of a game without chance.")
    ] = None,
    exploitability: Annotated[
        bool, flag("--exploitability", "Add each entrant's exact exploitability.")
    ] = False,
    report: Annotated[
        str | None, text_option("DIR", "Write a report, and keep the matches.")
    ] = None,
    hands: Annotated[
        str | None, text_option("FILE", "Write the hold'em hands to a .phhs file.")
    ] = None,
    seed: Seed = 0,
    workers: Workers = None,
    jobs: Jobs = None,
    executor: ExecutorName = None,
    address: Address = None,
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """Find out which entrant is stronger, and how sure that is."""
    from arena.cli.verdicts import print_tournament

    with stdout_to_stderr(), chosen_jobs(executor, jobs, address) as chosen:
        result = arena.evaluate(
            game,
            entrants,
            games,
            seed=seed,
            workers=workers,
            hands=hands,
            gauntlet=gauntlet,
            snapshots=snapshots,
            estimator=estimator,
            exact=exact,
            until_decided=until_decided,
            precision=precision,
            opening_moves=opening_moves,
            exploitability=exploitability,
            report=report,
            **chosen,
            progress=True,
        )
    print_json(result) if as_json else print_tournament(result, report)


def exploit(
    game: GameArgument,
    entrant: EntrantArgument,
    method: Annotated[str | None, text_option("M", "exact, learned, or lbr for hold'em.")] = None,
    agent: Annotated[str | None, text_option("A", "The exploiter's learner.")] = None,
    games: Annotated[int | None, count_option("Games that the exploiter trains for.")] = None,
    time: Annotated[str | None, text_option("T", "Or its time, such as 90s or 10m.")] = None,
    test_games: Annotated[int | None, count_option("Fresh games that measure it.")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="As in arena train.")
    ] = None,
    dominated: Annotated[bool, flag("--dominated", "Count moves that are always wrong.")] = False,
    seed: Seed = 0,
    workers: Workers = None,
    jobs: Jobs = None,
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """How much a best response wins against an entrant: exactly, or as a lower bound."""
    from arena.cli.verdicts import print_exploitability

    with stdout_to_stderr():
        result = arena.exploit(
            game,
            entrant,
            method=method,
            agent=agent,
            games=games,
            time=time,
            test_games=test_games,
            dominated=dominated,
            seed=seed,
            settings=parse_assignments(assignments or []),
            workers=workers,
            jobs=jobs,
            progress=True,
        )
    print_json(result) if as_json else print_exploitability(result)
