"""A tournament's result in words, for the terminal and the report."""

from collections.abc import Iterator

from arena.tournament.matches import MOST_DISTINCT
from arena.tournament.results import Pair, Standing, Tournament

_ESTIMATORS = {
    "duplicate": "duplicate deals, the same for each entrant in each seat",
    "plain": "plain play, with fresh cards for each game",
    "aivat": "AIVAT, on duplicate deals",
    "exact": "exact values, from the whole game tree",
}
_STOPS = {
    "decided": "once every head-to-head figure was significant",
    "precise": "once every mean was as precise as asked",
    "decided and precise": "once it was decided, and as precise as asked",
    "repeating": "short of its goal, because more games would only be repeats",
    "cap": "at the cap on games, short of its goal",
}
_MOST_LISTED = 5


def signed(value: float, places: int = 3) -> str:
    return f"{value:+z.{places}f}"


def places(result: Tournament) -> int:
    """The decimals of a payoff. Exact values show enough to tell a tie from a win."""
    return 6 if result.estimator == "exact" else 3


def method(result: Tournament) -> str:
    size = _counted(result.line_ups, "line-up")
    deals = f", over {_counted(result.deals, 'deal')}" if result.deals else ""
    text = f"A {result.pairing} of {size}{deals}. Estimator: {_ESTIMATORS[result.estimator]}."
    if not result.distinct_games:
        return text
    capped = max(row.distinct_games or 0 for row in result.standings) >= MOST_DISTINCT
    count = f"{'at least ' * capped}{_counted(result.distinct_games, 'distinct game')}"
    return f"{text} The game has no chance, and the tournament held {count}."


def verdict(result: Tournament) -> Iterator[str]:
    """It names no entrant as ahead of another unless that difference is significant."""
    best, *rest = result.standings
    if best.exploitability is not None:
        yield _exploitability(result)
    if not rest:
        yield f"{best.name} earns {signed(best.mean)} {result.payoff_unit} per game."
    elif result.pairing == "gauntlet":
        yield from _gauntlet(result)
    else:
        yield _headline(result)
        if len(result.pairs) > 1:
            yield _decided(result)
    for cycle in result.cycles:
        yield f"A cycle: {cycle[0]} beats {', which beats '.join([*cycle[1:], cycle[0]])}."
    yield from _safest(result)
    yield from _repeats(result)
    if result.stopped:
        yield f"It stopped {_STOPS[result.stopped]}. The intervals allow for the repeated looks."


def _headline(result: Tournament) -> str:
    """Who has the best mean; and who wins head to head, where that is another story."""
    (best, *rest), exact = result.standings, result.estimator == "exact"
    close = [row.name for row in rest if row.name not in best.clearly_above]
    losses = [pair for pair in result.pairs if pair.significant and pair.rival == best.name]
    champion = _beats_all(result)
    if close:
        leaders = _listed(sorted([best.name, *close]), "and")
        level = "are equal" if exact else "are too close to call"
        text = f"No {'' if exact else 'clear '}winner: the means of {leaders} {level}."
        if champion:
            return f"{text} Head to head, {champion} beats {_others(result, champion)}."
        among = {best.name, *close}
        decided = [pair for pair in result.pairs if pair.significant and pair.rival in among]
        return text + (f" Head to head, {_wins(result, decided)}." if decided else "")
    above = f"{'' if exact else 'significantly '}above {_others(result, best.name)}"
    if champion == best.name:
        return (
            f"{best.name} comes first, {above}{', and beats each head to head' * (len(rest) > 1)}."
        )
    text = f"{best.name} has the best mean, {above}, but"
    if losses:
        also = f" {champion} beats every other entrant head to head." if champion else ""
        return f"{text} head to head {_wins(result, losses)}.{also}"
    unsure = [_rival(pair, best.name) for pair in result.pairs if not pair.significant]
    level = "ties with" if exact else "is too close to call against"
    return f"{text} head to head it {level} {_listed(list(filter(None, unsure)))}."


def _beats_all(result: Tournament) -> str | None:
    rows = result.standings
    wins = (row.name for row in rows if all(row.name in r.beaten_by for r in rows if r is not row))
    return next(wins, None)


def _others(result: Tournament, name: str) -> str:
    others = [row.name for row in result.standings if row.name != name]
    return others[0] if len(others) == 1 else "all others"


def _wins(result: Tournament, pairs: list[Pair]) -> str:
    wins = [f"{pair.name} beats {pair.rival} by {pair.mean:.{places(result)}f}" for pair in pairs]
    return f"{_listed(wins, 'and')} ({result.payoff_unit} per game)"


def _rival(pair: Pair, name: str) -> str:
    """Empty if it is not in the pair."""
    return {pair.name: pair.rival, pair.rival: pair.name}.get(name, "")


def _decided(result: Tournament) -> str:
    unsure = [f"{pair.name} v {pair.rival}" for pair in result.pairs if not pair.significant]
    count = f"{len(result.pairs) - len(unsure):,} of {len(result.pairs):,}"
    sure, other = "differences are significant", "Undecided"
    if result.estimator == "exact":
        sure, other = "pairs have a winner", "Ties"
    named = f" {other}: {_listed(unsure)}." if 0 < len(unsure) <= _MOST_LISTED else ""
    return f"Head to head, {count} {sure}.{named}"


def _gauntlet(result: Tournament) -> Iterator[str]:
    name, exact = result.entrants[0].name, result.estimator == "exact"
    pairs = [pair for pair in result.pairs if _rival(pair, name)]
    sure, surely = [pair for pair in pairs if pair.significant], "" if exact else "significantly "
    outcomes = {
        f"{surely}beats": [pair.rival for pair in sure if pair.name == name],
        f"{surely}loses to": [pair.name for pair in sure if pair.rival == name],
        "ties with" if exact else "is too close to call against": [
            _rival(pair, name) for pair in pairs if not pair.significant
        ],
    }
    parts = (f"{outcome} {_listed(rivals)}" for outcome, rivals in outcomes.items() if rivals)
    yield f"{name} {'; and '.join(parts)}."
    if len(pairs) <= _MOST_LISTED:
        figures = [
            f"{signed(pair.mean if pair.name == name else -pair.mean, places(result))} against "
            f"{_rival(pair, name)}"
            for pair in pairs
        ]
        unit = f"{result.payoff_unit} per game"
        yield f"Its {result.pair_measure}, in {unit}, is {_listed(figures, 'and')}."


def _exploitability(result: Tournament) -> str:
    ranked = sorted((row.exploitability or 0.0, row.name) for row in result.standings)
    figures = _listed([f"{value:.3f} against {name}" for value, name in ranked], "and")
    hardest = _hardest_to_exploit(result)
    lead = f"{hardest.name} is the hardest to exploit. " if hardest else ""
    gain = "a perfect opponent wins" if result.pair_measure == "payoff" else "a best response gains"
    return f"{lead}In {result.payoff_unit} per game, {gain} {figures}."


def _hardest_to_exploit(result: Tournament) -> Standing | None:
    """None unless the figures, as they are shown, set it apart."""
    least, *rest = sorted(result.standings, key=lambda row: row.exploitability or 0)
    apart = rest and (rest[0].exploitability or 0) - (least.exploitability or 0) >= 0.001
    return least if apart else None


def _safest(result: Tournament) -> Iterator[str]:
    """How to read matches that the least exploitable entrant did not win."""
    hardest = _hardest_to_exploit(result)
    if not hardest or result.pair_measure != "payoff":
        return
    unwon = (pair for pair in result.pairs if not (pair.significant and pair.name == hardest.name))
    if rivals := list(filter(None, (_rival(pair, hardest.name) for pair in unwon))):
        yield (
            f"A match tests one opponent, and exploitability tests all. Even a strategy that "
            f"nobody can beat may only tie with {_listed(rivals, 'or')}. Against an unknown "
            f"opponent, {hardest.name} is the safest entrant."
        )


def _repeats(result: Tournament) -> Iterator[str]:
    """What the figures mean in a game without chance."""
    if result.opening_moves:
        yield (
            f"So that games do not repeat, each deal began with "
            f"{_counted(result.opening_moves, 'random move')}, and was played from every side. "
            f"The figures are means over such openings, not results from the usual start. The "
            f"intervals count each of the "
            f"{result.openings:,} distinct openings once."
        )
    if result.repeated:
        matches = _listed([" v ".join(names) for names in result.repeated])
        meaning = "That counts as one deal, which is too little to say who is stronger."
        if result.estimator == "exact":
            meaning = "Those values say nothing of other openings."
        yield f"In {matches}, each seating gives one and the same game. {meaning}"
    elif alone := [row.name for row in result.standings if row.distinct_games == 1 < row.games]:
        yield f"Every game of {_listed(alone, 'and')} was the same, so the mean is that one score."


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _listed(names: list[str], last: str = "") -> str:
    more = len(names) - _MOST_LISTED
    if more > 0:
        return f"{', '.join(names[:_MOST_LISTED])} and {more} more"
    if last and len(names) > 1:
        return f"{', '.join(names[:-1])} {last} {names[-1]}"
    return ", ".join(names)
