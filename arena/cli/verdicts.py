"""Tournaments and exploitability as text."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from arena.cli.output import print_table
from arena.games.game import exploiter_class
from arena.tournament import summary
from arena.tournament.exploitability import Exploitability
from arena.tournament.results import Standing, Tournament

_MOST_PAIRS = 15


def print_tournament(result: Tournament, report: str | None) -> None:
    print(f"{result.game}: {result.payoff_unit} per game\n{summary.method(result)}\n")
    played, places = result.estimator != "exact", summary.places(result)
    gauntlet = result.pairing == "gauntlet"
    _print_columns(
        {
            "entrant": row.name,
            "rank": str(row.rank) if result.pairs else None,
            **_against_first(result, row),
            **_estimate("mean", (row.mean, row.low, row.high), places, played and not gauntlet),
            "exploitability": _number(row.exploitability, ".3f"),
            "games": f"{row.games:,}" if played else None,
            "distinct games": _number(row.distinct_games, ","),
            **_estimate("bb/100", row.big_blinds_per_100, 1, played),
            "shaped reward": _number(row.shaped_reward, "+z.3f"),
            "Elo": _number(row.elo, "+z.0f"),
            "Nash avg": _number(row.nash_average, "+z.3f") if len(result.pairs) > 1 else None,
        }
        for row in result.standings
    )
    if 0 < len(result.pairs) <= _MOST_PAIRS:
        _print_columns(
            {
                "head to head": f"{pair.name} v {pair.rival}",
                **_estimate(result.pair_measure, (pair.mean, pair.low, pair.high), places, played),
                "wins": _number(pair.win_rate, ".1%"),
                "draws": _number(pair.draw_rate, ".1%"),
                "losses": _number(pair.loss_rate, ".1%"),
                "significant": ("yes" if pair.significant else "no") if played else None,
            }
            for pair in result.pairs
        )
    print(*result.verdict, sep="\n")
    if report is not None:
        print(f"The report is {Path(report, 'index.html')}.")


def print_exploitability(result: Exploitability) -> None:
    if result.exact:
        print(
            f"Exploitability {result.exploitability:.6f} (NashConv {result.nash_conv:.6f}), exact"
        )
        rows = [("seat", "self-play payoff", "gain by best response")]
        for seat, (value, gain) in enumerate(zip(result.values, result.gains, strict=True)):
            rows.append((str(seat), f"{value:+z.4f}", f"{gain:.4f}"))
        return print_table(rows, "<>>")
    if result.low:
        print(
            f"Exploitability at least {result.exploitability:.4f} (95% interval {result.low:.4f} "
            f"to {result.high:.4f}; NashConv at least {result.nash_conv:.4f})\n"
        )
    else:
        caveat = " The gain below may be chance." if result.exploitability else ""
        print(f"No exploit was found, which does not show that there is none.{caveat}\n")
    bounds = [("method", "gain", "95% interval", "games")]
    for bound in result.bounds:
        learned = bound.method == "learned"
        title = "a learned exploiter" if learned else exploiter_class(bound.method).title
        title += "".join(bound.method.partition("(")[1:]).replace("(", " (", 1)
        interval = f"{bound.low:+z.4f} to {bound.high:+z.4f}"
        bounds.append((title, f"{bound.mean:+z.4f}", interval, f"{bound.games:,}"))
    print_table(bounds, "<>>>")
    print("\nThis is a lower bound: a stronger exploiter may win more.")
    if result.dominated:
        counts = ((each.move, f"{each.chances:,}", f"{each.made:,}") for each in result.dominated)
        print()
        print_table([("dominated move", "chances", "made"), *counts], "<>>")


def _against_first(result: Tournament, row: Standing) -> dict[str, Any]:
    """The columns that order a gauntlet."""
    first, played = result.entrants[0].name, result.estimator != "exact"
    figures = row.against_first, row.against_first_low, row.against_first_high
    columns = _estimate(f"{result.pair_measure} v {first}", figures, summary.places(result), played)
    if row.name == first:
        return {key: cell and "-" for key, cell in columns.items()}
    return columns


def _estimate(
    name: str, figures: tuple[float | None, ...] | None, places: int, played: bool
) -> dict[str, Any]:
    mean, low, high = (_number(figure, f"+z.{places}f") for figure in figures or [None] * 3)
    return {name: mean, f"95% interval\0{name}": f"{low} to {high}" if played and mean else None}


def _number(value: float | None, form: str) -> str | None:
    return None if value is None else format(value, form)


def _print_columns(rows: Iterable[dict[str, Any]]) -> None:
    """Leaves out a column of None. What follows a NUL in a key only tells it from another."""
    rows = list(rows)
    keys = [key for key in rows[0] if rows[0][key] is not None]
    head = [key.partition("\0")[0] for key in keys]
    print_table([head, *([row[key] for key in keys] for row in rows)], "<".ljust(len(keys), ">"))
    print()
