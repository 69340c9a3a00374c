"""Arguments and options that several commands share."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import arena
from arena.plugins import load_plugin

USER_ERROR, INTERRUPTED = 2, 130


def _count(text: str | int) -> int:
    """A whole number as people write large ones: 1000000, 1_000_000 or 1e6."""
    try:
        if float(text).is_integer():
            return int(float(text))
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not a whole number, such as 50000 or 1e6.")


def count_option(help: str) -> typer.models.OptionInfo:
    return typer.Option(parser=_count, metavar="N", help=help)


def flag(name: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(name, help=help)


def text_option(metavar: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=help)


def stdout_to_stderr() -> contextlib.AbstractContextManager[object]:
    """Standard output is for the result, so whatever games and plugins print goes elsewhere."""
    return contextlib.redirect_stdout(sys.stderr)


def load_plugins(paths: list[Path] | None) -> None:
    with stdout_to_stderr():
        for path in paths or ():
            load_plugin(path)


@contextlib.contextmanager
def interruptible(advice: str = "") -> Iterator[None]:
    """Around work that saves itself on Ctrl-C. By default the interrupt says how to go on."""
    try:
        with stdout_to_stderr():
            yield
    except KeyboardInterrupt as interrupt:
        print(f"Interrupted. {advice or interrupt}".rstrip(), file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None


@contextlib.contextmanager
def chosen_jobs(
    kind: str | None, jobs: int | None, address: str | None
) -> Iterator[dict[str, Any]]:
    """The keyword for a call that starts its own local jobs."""
    if kind in (None, "local") and address is None:
        yield {"jobs": jobs}
    else:
        with arena.executor(kind or "local", jobs=jobs, address=address) as executor:
            yield {"executor": executor}


GameArgument = Annotated[
    str, typer.Argument(help="A game from `arena games`: NAME, 'NAME(players=3)' or LIBRARY:NAME.")
]
ENTRANT = "A run folder, an agent file, pretrained, random, or a bot such as rule."
EntrantArgument = Annotated[str, typer.Argument(help=ENTRANT)]
Seed = Annotated[int, text_option("S", "Fixes the deals and every random choice.")]
Workers = Annotated[int | None, text_option("N", "Subprocesses that run the tables.")]
Jobs = Annotated[int | None, text_option("N", "Processes that work at once.")]
ExecutorName = Annotated[str | None, text_option("E", "Where tasks run: local or ray.")]
Address = Annotated[str | None, text_option("A", "Of a Ray cluster. Without it, one starts here.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        metavar="FILE",
        help="A Python file that registers games, learners or parts.",
        callback=load_plugins,
    ),
]
"""The files are loaded as the option is parsed, so a command only has to declare it."""
