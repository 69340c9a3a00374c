"""`arena tournament` and `arena exploit`."""

from typing import Annotated

import typer

import arena
from arena.cli.options import Game, Json, Plugins, Seed, Workers, aside, count_option, load_plugins
from arena.cli.output import print_json
from arena.cli.verdicts import print_exploitability, print_tournament
from arena.core.literals import parse_assignments

_ENTRANT = "A run folder, an agent file, random, or a bot such as rule."


def _flag(name: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(name, help=help)


def _text(metavar: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=help)


def tournament(
    game: Game,
    entrants: Annotated[list[str], typer.Argument(metavar="ENTRANT...", help=_ENTRANT)],
    games: Annotated[
        int | None, count_option("Games for each line-up; or the cap on them.")
    ] = None,
    gauntlet: Annotated[bool, _flag("--gauntlet", "The first entrant against each other.")] = False,
    snapshots: Annotated[bool, _flag("--snapshots", "Enter all snapshots of each run.")] = False,
    estimator: Annotated[str | None, _text("E", "duplicate, plain or aivat.")] = None,
    exact: Annotated[bool, _flag("--exact", "Compute the values of a small game.")] = False,
    until_decided: Annotated[
        bool, _flag("--until-decided", "Stop once every pair's difference is significant.")
    ] = False,
    precision: Annotated[float | None, _text("X", "Stop once every mean is known to ±X.")] = None,
    report: Annotated[str | None, _text("DIR", "Write a report, and keep the matches.")] = None,
    hands: Annotated[str | None, _text("FILE", "Write the hold'em hands to a .phhs file.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """Find out which entrant is stronger, and how sure that is."""
    load_plugins(plugin)
    with aside():
        result = arena.evaluate(
            *(game, entrants, games, seed, workers, hands),
            gauntlet=gauntlet,
            snapshots=snapshots,
            estimator=estimator,
            exact=exact,
            until_decided=until_decided,
            precision=precision,
            report=report,
            progress=True,
        )
    print_json(result) if as_json else print_tournament(result, report)


def exploit(
    game: Game,
    entrant: Annotated[str, typer.Argument(help=_ENTRANT)],
    method: Annotated[str | None, _text("M", "exact, learned, or lbr for hold'em.")] = None,
    agent: Annotated[str | None, _text("A", "The exploiter's learner.")] = None,
    games: Annotated[int | None, count_option("Games that the exploiter trains for.")] = None,
    time: Annotated[str | None, _text("T", "Or its time, such as 90s or 10m.")] = None,
    test_games: Annotated[int | None, count_option("Fresh games that measure it.")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="As in arena train.")
    ] = None,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """How much a best response wins against an entrant: exactly, or as a lower bound."""
    load_plugins(plugin)
    with aside():
        result = arena.exploit(
            game,
            entrant,
            method=method,
            agent=agent,
            games=games,
            time=time,
            test_games=test_games,
            seed=seed,
            settings=parse_assignments(assignments or []),
            workers=workers,
            progress=True,
        )
    print_json(result) if as_json else print_exploitability(result)
