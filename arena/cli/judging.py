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
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """Play a round robin. Each deal is replayed with the seats rotated."""
    load_plugins(plugin)
    with aside():
        result = arena.evaluate(game, entrants, games, seed, workers)
    if as_json:
        return print_json(result)
    print(f"{result.game}: {result.payoff_unit} per game, over {result.deals:,} deals")
    rows = [
        (row.name, f"{row.mean:+.3f}", f"{row.low:+.3f} to {row.high:+.3f}", f"{row.games:,}")
        for row in result.standings
    ]
    print_table([("entrant", "mean", "95% interval", "games"), *rows], "<>>>")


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
