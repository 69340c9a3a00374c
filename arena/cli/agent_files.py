"""`arena show` and `arena export`."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

import typer

import arena
from arena.cli.options import EntrantArgument, Json, Plugins, flag, stdout_to_stderr, text_option
from arena.cli.output import print_json, print_table
from arena.core.errors import NeedsGame
from arena.core.literals import assignments

if TYPE_CHECKING:
    from arena.agents.summary import Summary

GameOption = Annotated[
    str | None, typer.Option("--game", metavar="GAME", help="For a name, such as pretrained.")
]


def show(
    entrant: EntrantArgument,
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="The chart's .png, .svg or .pdf file.")
    ] = None,
    chart: Annotated[bool, flag("--chart", "Draw its strategy, to FILE or strategy.png.")] = False,
    game: GameOption = None,
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """What an agent holds, and how it was trained."""
    from arena.agents.summary import summarise

    if file and entrant.lower().endswith((".png", ".svg", ".pdf")):  # `--chart FILE ENTRANT`
        entrant, file = file, entrant
    if file and not chart:
        raise arena.ArenaError(
            f"Unexpected argument {file!r}. A game follows --game, and a picture's file --chart."
        )
    with stdout_to_stderr():
        policy = _load(entrant, game)
        summary = summarise(policy)
        if chart:
            from arena.play.charts import draw_chart

            drawn = draw_chart(policy, file or "strategy.png", game)
            summary = dataclasses.replace(summary, chart=str(drawn))
    print_json(summary) if as_json else _print_summary(summary)


def export(
    entrant: EntrantArgument,
    onnx: Annotated[str, text_option("FILE", "The .onnx file to write.")],
    game: GameOption = None,
    plugin: Plugins = None,
) -> None:
    """Write an agent as an ONNX graph, to run without arena."""
    from arena.interop.onnx import export_onnx

    with stdout_to_stderr():
        layout = export_onnx(_load(entrant, game), onnx)
    print(f"Wrote {onnx}")
    print_table(layout.items(), "<<", indent="  ")


def _load(entrant: str, game: str | None) -> "arena.Policy":
    from arena.agents.loading import load_quickly

    try:
        return load_quickly(entrant, game)
    except NeedsGame:
        raise arena.ArenaError(f"Each game has its own {entrant}. Name one with --game.") from None


def _print_summary(summary: "Summary") -> None:
    rows = {
        "Entrant": summary.entrant,
        "Game": summary.game or "any",
        "Holds": summary.holds,
        "File": summary.file and f"{summary.file} ({summary.bytes:,} bytes)",
        "Chart": summary.chart,
        "Learner": summary.learner,
    }
    if run := summary.run:
        spent = "iterations" if run.irl else f"games, {run.steps:,} steps"
        budget = f"{run.budget.amount:,.10g} {run.budget.unit}"
        rows |= {
            "Self-play": run.selfplay,
            "Method": run.irl,
            "Opponents": ", ".join(run.opponents),
            "Trained for": f"{run.games:,} {spent}",
            "Budget": None if run.irl and run.budget.unit == "games" else budget,
            "Seed": str(run.seed),
            "Versions": assignments(run.versions),
        }
    print_table(((name, str(value)) for name, value in rows.items() if value), "<<")
    if summary.settings:
        print("Settings")
        print("\n".join(f"  {assignments({key: it})}" for key, it in summary.settings.items()))
