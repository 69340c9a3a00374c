"""`arena train` and `arena resume`."""

import re
from pathlib import Path
from typing import Annotated

import typer

import arena
from arena.cli.options import (
    Address,
    ExecutorName,
    GameArgument,
    Jobs,
    Plugins,
    Seed,
    Workers,
    chosen_jobs,
    count_option,
    interruptible,
    text_option,
)
from arena.core.literals import parse_assignments

_SETTING = re.compile(r"(agent|selfplay|train)\.\w+=")

Games = Annotated[int | None, count_option("A budget in games.")]
Steps = Annotated[int | None, count_option("A budget in moves, of all seats together.")]
Time = Annotated[str | None, text_option("T", "A budget in time, such as 120s, 10m or 1h30m.")]
RunFolderOption = Annotated[
    Path | None, text_option("DIR", "The run folder. By default runs/GAME.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting from `arena agents`."),
]
Device = Annotated[str, text_option("D", "cpu, cuda, cuda:N or mps.")]


def train(
    context: typer.Context,
    game: GameArgument,
    agent: Annotated[str | None, text_option("A", "A learner from `arena agents`.")] = None,
    selfplay: Annotated[str | None, text_option("SCHEME", "mirror, league or psro.")] = None,
    opponent: Annotated[
        list[str] | None, text_option("ENTRANT", "Train against fixed opponents instead.")
    ] = None,
    games: Games = None,
    steps: Steps = None,
    time: Time = None,
    seed: Seed = 0,
    out: RunFolderOption = None,
    assignments: Assignments = None,
    workers: Workers = None,
    device: Device = "cpu",
    jobs: Jobs = None,
    executor: ExecutorName = None,
    address: Address = None,
    plugin: Plugins = None,
) -> None:
    """Train an agent, by self-play or against fixed opponents."""
    more_opponents = context.args  # `--opponent rule random`
    if stray := [word for word in more_opponents if not opponent or _SETTING.match(word)]:
        raise arena.ArenaError(
            f"Unexpected argument {stray[0]!r}. A learner follows --agent, opponents "
            "follow --opponent, and each setting needs its own --set."
        )
    with interruptible(), chosen_jobs(executor, jobs, address) as chosen:
        run = arena.train(
            game,
            agent,
            selfplay=selfplay,
            opponent=[*(opponent or ()), *more_opponents],
            games=games,
            steps=steps,
            time=time,
            seed=seed,
            out=out,
            settings=parse_assignments(assignments or ()),
            device=device,
            workers=workers,
            **chosen,
        )
    print(run)


def resume(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")],
    games: Games = None,
    steps: Steps = None,
    time: Time = None,
    device: Annotated[str | None, text_option("D", "Another device than the run's own.")] = None,
    workers: Workers = None,
    jobs: Jobs = None,
    executor: ExecutorName = None,
    address: Address = None,
    plugin: Plugins = None,
) -> None:
    """Go on with a run from its checkpoint. With a budget, train for that much more."""
    with interruptible(), chosen_jobs(executor, jobs, address) as chosen:
        run = arena.resume(
            folder,
            games=games,
            steps=steps,
            time=time,
            device=device,
            workers=workers,
            **chosen,
        )
    print(run)
