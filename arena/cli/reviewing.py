"""`arena review`."""

import sys
import textwrap
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import arena
from arena.cli.options import INTERRUPTED, USER_ERROR, Json, Plugins, stdout_to_stderr, text_option
from arena.cli.output import print_json, print_table, printable
from arena.core.errors import Notice

if TYPE_CHECKING:
    from arena.poker.review.results import Review


def review(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Hand histories.")],
    hero: Annotated[str | None, text_option("NAME", "Whose decisions to judge.")] = None,
    agent: Annotated[str, text_option("ENTRANT", "Who judges before the flop.")] = "pretrained",
    oop: Annotated[str | None, text_option("RANGE", "At the flop, out of position.")] = None,
    ip: Annotated[str | None, text_option("RANGE", "At the flop, in position.")] = None,
    accuracy: Annotated[str, text_option("SHARE", "Of the pot, for a flop.")] = "2%",
    time: Annotated[str, text_option("T", "After so long, begin no further hand.")] = "10m",
    report: Annotated[Path | None, text_option("DIR", "Write a report, and go on from it.")] = None,
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """Judge your decisions in hold'em hand histories, with the solver."""
    from arena.poker.review.folder import PAGE
    from arena.poker.review.review import ReviewInterrupted

    status = 0
    try:
        with stdout_to_stderr(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Left out", Notice)  # each is named below
            result = arena.review(
                *files,
                hero=hero,
                agent=agent,
                oop=oop,
                ip=ip,
                accuracy=accuracy,
                time=time,
                report=report,
            )
    except ReviewInterrupted as interrupt:
        result, status = interrupt.review, INTERRUPTED
    if as_json:
        print_json(result)
    else:
        _print_review(result)
    for refused in result.refused:
        print(f"Error: {refused.message}", file=sys.stderr)
    if result.waiting:
        remedy = (
            "Run the same command to go on."
            if report
            else "With --report DIR, a later run goes on."
        )
        print(f"Hands that wait for more time: {result.waiting:,}. {remedy}", file=sys.stderr)
    if report:
        print(f"Report: {report / PAGE}", file=sys.stderr)
    raise typer.Exit(status or USER_ERROR * bool(result.refused))


def _print_review(result: "Review") -> None:
    judged = result.costliest()
    rows = [
        (
            f"{each.loss:.2f}" + " ?"[each.doubtful],
            printable(hand.hand),
            printable(each.player),
            each.cards,
            each.board,
            each.move,
            str(each.best),
        )
        for hand, each in judged
    ]
    if rows:
        print_table(
            [("loss", "hand", "player", "cards", "board", "move", "best"), *rows], "><<<<<<"
        )
        print()
    lost = sum(each.loss or 0 for _, each in judged)
    print(f"Hands: {len(result.hands):,}. Decisions judged: {len(rows):,}.", end=" ")
    print(f"Lost in them: {lost:,.2f} big blinds.")
    for reason, count in result.unjudged().items():
        print(f"Not judged, because {reason}: {count:,}.")
    print("\nThis assumes:")
    for sentence in result.assumptions:
        print(textwrap.fill(sentence, 100, initial_indent="- ", subsequent_indent="  "))
