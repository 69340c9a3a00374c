"""`arena record` and `arena irl`."""

from pathlib import Path
from typing import Annotated

import typer

import arena
from arena.cli.options import (
    EntrantArgument,
    GameArgument,
    Plugins,
    Seed,
    Workers,
    count_option,
    interruptible,
    stdout_to_stderr,
    text_option,
)
from arena.cli.training import Assignments, Device, RunFolderOption, Time
from arena.core.literals import parse_assignments


def record(
    game: GameArgument,
    entrant: EntrantArgument,
    out: Annotated[Path, text_option("FILE", "A new file, such as demos.safetensors.")],
    games: Annotated[int, count_option("How many.")] = 100,
    seed: Seed = 0,
    workers: Workers = None,
    plugin: Plugins = None,
) -> None:
    """Record an entrant's games, as demonstrations for `arena irl`."""
    with stdout_to_stderr():
        demos = arena.record(game, entrant, games, out, seed=seed, workers=workers or 0)
    score = f" Their mean score is {demos.score.mean():.4f}." * (demos.spec.seats == 1)
    print(f"Recorded {len(demos):,} games, with {len(demos.action):,} moves, in {out}.{score}")


def irl(
    game: GameArgument,
    demonstrations: Annotated[
        Path, typer.Argument(metavar="DEMOS", help="A recording, or lists in a .json file.")
    ],
    method: Annotated[
        str | None, text_option("M", "apprenticeship, max-entropy, max-causal-entropy or cloning.")
    ] = None,
    agent: Annotated[str | None, text_option("A", "The inner solver: any learner.")] = None,
    demos: Annotated[int | None, count_option("Use only the first so many games.")] = None,
    iterations: Annotated[int | None, count_option("A budget in iterations.")] = None,
    time: Time = None,
    seed: Seed = 0,
    out: RunFolderOption = None,
    assignments: Assignments = None,
    workers: Workers = None,
    device: Device = "cpu",
    plugin: Plugins = None,
) -> None:
    """Learn the reward behind demonstrations, and train an agent on it."""
    with interruptible():
        run = arena.imitate(
            game,
            demonstrations,
            method,
            agent=agent,
            demos=demos,
            iterations=iterations,
            time=time,
            seed=seed,
            out=out,
            settings=parse_assignments(assignments or ()),
            device=device,
            workers=workers,
        )
    print(run)
