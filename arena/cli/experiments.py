"""`arena run`, `arena convert`, `arena search` and `arena compare`."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import arena
from arena.cli.options import (
    USER_ERROR,
    Address,
    ExecutorName,
    Jobs,
    Json,
    Plugins,
    flag,
    interruptible,
    text_option,
)
from arena.cli.output import print_json, print_table
from arena.core.literals import assignments

if TYPE_CHECKING:
    from arena.core.system.executor import Executor
    from arena.experiments.search.findings import Search

FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A .json, .yaml or .csv file.")]
BatchFolderOption = Annotated[
    Path | None, text_option("DIR", "By default runs/NAME, after the file.")
]


def run(
    file: FileArgument,
    out: BatchFolderOption = None,
    dry_run: Annotated[bool, flag("--dry-run", "Check the file, and show the plan.")] = False,
    jobs: Jobs = None,
    executor: ExecutorName = None,
    address: Address = None,
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """Train and test a list of runs. Given again, it does what is left."""
    with _working(executor, jobs, address) as chosen:
        batch = arena.run_batch(file, out, executor=chosen, dry_run=dry_run)
    if as_json:
        print_json(batch)
    else:
        rows = [("run", "game", "agent", "budget", "seed", "status", "result")]
        for each in batch.runs:
            said = f"{each.result.measure} {each.result.score:.4g}" if each.result else ""
            game = each.game.partition("(")[0]
            rows.append(
                (each.name, game, each.agent, each.budget, str(each.seed), each.status, said)
            )
        print_table(rows, "<<<>><<")
        counts = Counter(each.status for each in batch.runs)
        print(f"\nIn {batch.path}: {', '.join(f'{n:,} {status}' for status, n in counts.items())}.")
    troubled = [each for each in batch.runs if each.message]
    for each in troubled:
        print(f"Error: {each.name} {each.status}. {each.message}", file=sys.stderr)
    if troubled:
        raise typer.Exit(USER_ERROR)


def convert(
    source: Annotated[Path, typer.Argument(help="A batch file, or one of URNAI's.")],
    target: Annotated[Path, typer.Argument(help="A new .json, .yaml or .csv file.")],
    plugin: Plugins = None,
) -> None:
    """Write a batch file in another format."""
    from arena.experiments.convert import convert as convert_file

    print(f"Wrote {convert_file(source, target)}")


def search(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .yaml or .json file.")],
    out: BatchFolderOption = None,
    jobs: Jobs = None,
    executor: ExecutorName = None,
    address: Address = None,
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """Search for good settings, and measure the best again. Given again, it goes on."""
    with _working(executor, jobs, address) as chosen:
        found = arena.search(file, out, executor=chosen)
    if as_json:
        return print_json(found)
    counts = Counter(trial.status for trial in found.trials)
    print(f"Trials: {', '.join(f'{count:,} {status}' for status, count in counts.items())}.")
    changes = assignments(found.best.settings) or "no change"
    print(f"Trial {found.best.number} had the best value: {changes}\n")
    better = "lower" if found.minimises else "higher"
    rows = [("", f"{found.objective} ({better} is better)", "each seed's score")]
    rows.append(("best trial, in the search", _figure(found.best.value), ""))
    for name, check in ("best trial", found.winner), ("start", found.start):
        scores = check.message or " ".join(map(_figure, check.scores))
        rows.append((f"{name}, on fresh seeds", _figure(check.value), scores))
    print_table(rows, "<><")
    print(f"\n{_verdict(found)}")
    print(f"The best trial is a batch file: {Path(found.path, 'best.yaml')}")


def _verdict(found: "Search") -> str:
    gain, trial = found.gain, f"trial {found.best.number}"
    if gain.value is None or gain.low is None or gain.high is None:
        one = len(found.fresh_seeds) == 1
        cause = "One fresh seed gives" if one else "Runs that failed or solved nothing give"
        if len(found.fresh_seeds) == 2:
            cause = "Two fresh seeds that tie, fail or solve nothing give"
        return f"No verdict on {trial} against the start. {cause} no interval."
    figures = f"{gain.value:.4g} (95% interval {gain.low:.4g} to {gain.high:.4g})"
    if gain.low > 0:
        return f"On fresh seeds {trial} beats the start. Its gain is {figures}."
    if gain.high < 0:
        return f"On fresh seeds {trial} is worse than the start. Its gain is {figures}."
    advice = " More fresh_seeds may tell." * (gain.low < gain.high)
    return f"On fresh seeds {trial} cannot be told from the start. Its gain is {figures}.{advice}"


def compare(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Run folders, or folders that hold them.")
    ],
    report: Annotated[
        Path, typer.Option("--report", "--out", metavar="DIR", help="For the page and the CSV.")
    ] = Path("comparison"),
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """Rank finished runs over their seeds, and write a report."""
    from arena.experiments.comparison.ranking import verdict

    result = arena.compare(folders, report)
    if as_json:
        return print_json(result)
    for task, listed in itertools.groupby(result.standings, lambda each: each.task):
        standings = list(listed)
        rows = [("", "runs", "seeds", "score", "95% interval", "solved", "in", "trained")]
        rows += [
            (
                f"{each.rank}.",
                each.name,
                str(each.seeds),
                _figure(each.score) + ("" if each.tested else "*"),
                "-" if each.low is None else f"{_figure(each.low)} to {_figure(each.high)}",
                _figure(each.solved_rate, "{:.0%}"),
                _figure(each.seconds_to_solve, "{:.1f} s"),
                _figure(each.seconds, "{:.1f} s"),
            )
            for each in standings
        ]
        print(task)
        print_table(rows, "><>>>>>>")
        print(f"{said}\n" if (said := verdict(standings)) else "")
    if not all(each.tested for each in result.standings):
        print("* From a run's last evaluation, and not from a test on fresh deals.")
    print(f"A score is the interquartile mean over seeds. Report: {report / 'index.html'}")


def _figure(value: float | None, form: str = "{:.4g}") -> str:
    return "-" if value is None else form.format(value)


@contextmanager
def _working(kind: str | None, jobs: int | None, address: str | None) -> Iterator["Executor"]:
    """The executor starts only after the file is checked."""
    from arena.executors.choice import DeferredExecutor

    unopened = arena.executor(kind or "local", jobs=jobs, address=address)
    with interruptible("The same command goes on from here."), DeferredExecutor(unopened) as chosen:
        yield chosen
