"""`arena tournament` and `arena exploit`."""

from typing import Annotated

import typer

import arena
from arena.cli.options import Game, Json, Plugins, Seed, Workers, aside, count_option, load_plugins
from arena.cli.output import print_json, print_table

_ENTRANT = "A run folder, an agent file, random, or a bot such as rule."


def tournament(
    game: Game,
    entrants: Annotated[list[str], typer.Argument(metavar="ENTRANT...", help=_ENTRANT)],
    games: Annotated[int | None, count_option("Games for each line-up.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    hands: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the hold'em hands to a .phhs file.")
    ] = None,
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """Play a round robin. Each deal is replayed with the seats rotated."""
    load_plugins(plugin)
    with aside():
        result = arena.evaluate(game, entrants, games, seed, workers, hands)
    if as_json:
        return print_json(result)
    print(f"{result.game}: {result.payoff_unit} per game, over {result.deals:,} deals")
    rows = [["entrant", "mean", "95% interval", "games"]]
    if result.standings[0].big_blinds_per_100:
        rows[0] += "bb/100", "95% interval"
    for row in result.standings:
        rows.append([row.name, *_estimate(row.mean, row.low, row.high, 3), f"{row.games:,}"])
        if row.big_blinds_per_100:
            rows[-1] += _estimate(*row.big_blinds_per_100, 1)
    print_table(rows, "<".ljust(len(rows[0]), ">"))


def _estimate(mean: float, low: float, high: float, places: int) -> tuple[str, str]:
    return f"{mean:+.{places}f}", f"{low:+.{places}f} to {high:+.{places}f}"


def exploit(
    game: Game,
    entrant: Annotated[str, typer.Argument(help=_ENTRANT)],
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """Compute exactly how much a best response wins against an entrant."""
    load_plugins(plugin)
    with aside():
        result = arena.exploit(game, entrant)
    if as_json:
        return print_json(result)
    print(f"Exploitability {result.exploitability:.6f} (NashConv {result.nash_conv:.6f}), exact")
    rows = [
        (str(seat), f"{value:+.4f}", f"{gain:.4f}")
        for seat, (value, gain) in enumerate(zip(result.values, result.gains, strict=True))
    ]
    print_table([("seat", "self-play payoff", "gain by best response"), *rows], "<>>")
