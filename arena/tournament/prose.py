"""A tournament's result in words, for the terminal and the report."""

from collections.abc import Iterator

from arena.tournament.results import Tournament

_ESTIMATORS = {
    "duplicate": "duplicate deals, the same for each entrant in each seat",
    "plain": "plain play, with fresh cards for each game",
    "aivat": "AIVAT, on duplicate deals",
    "exact": "exact values, from the whole game tree",
}
_MOST_LISTED = 5


def signed(value: float, places: int = 3) -> str:
    return f"{value:+z.{places}f}"


def method(result: Tournament) -> str:
    size = f"{result.line_ups:,} line-up{'s' * (result.line_ups > 1)}"
    deals = f", over {result.deals:,} deals" if result.deals else ""
    return f"A {result.pairing} of {size}{deals}. Estimator: {_ESTIMATORS[result.estimator]}."


def verdict(result: Tournament) -> Iterator[str]:
    best, *rest = result.standings
    close = [row.name for row in rest if row.name not in best.clearly_above]
    if not rest:
        yield f"{best.name} earns {signed(best.mean)} {result.payoff_unit} per game."
    elif result.pairing == "gauntlet":
        yield _gauntlet(result)
    elif close:
        yield f"{best.name} comes first, but not significantly above {_listed(close)}."
    else:
        others = rest[0].name if len(rest) == 1 else "all others"
        yield f"{best.name} comes first, significantly above {others}."
    if len(result.pairs) > 1:
        unsure = [f"{pair.name} v {pair.rival}" for pair in result.pairs if not pair.significant]
        count = f"{len(result.pairs) - len(unsure):,} of {len(result.pairs):,}"
        named = f" Undecided: {_listed(unsure)}." if 0 < len(unsure) <= _MOST_LISTED else ""
        yield f"Head to head, {count} differences are significant.{named}"
    for cycle in result.cycles:
        yield f"A cycle: {cycle[0]} beats {', which beats '.join([*cycle[1:], cycle[0]])}."
    if result.stopped:
        why = "at the cap on games" if result.stopped == "cap" else f"once it was {result.stopped}"
        yield f"It stopped {why}. The intervals allow for the repeated looks."


def _gauntlet(result: Tournament) -> str:
    name, sure = result.entrants[0].name, [pair for pair in result.pairs if pair.significant]
    outcomes = {
        "significantly beats": [pair.rival for pair in sure if pair.name == name],
        "significantly loses to": [pair.name for pair in sure if pair.rival == name],
        "is too close to call against": [
            pair.rival if pair.name == name else pair.name
            for pair in result.pairs
            if not pair.significant
        ],
    }
    parts = (f"{outcome} {_listed(rivals)}" for outcome, rivals in outcomes.items() if rivals)
    return f"{name} {'; and '.join(parts)}."


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
