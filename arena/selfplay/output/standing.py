"""A run's standing in words: its lead over the game's bots, and whether it still improves."""

import math
from statistics import fmean, stdev

from arena.selfplay.output.metrics import EXPLOITABILITY, LEAD, MARGIN, PAYOFF, Row

_RANDOM = "random"
_FEWEST_ROWS = 3  # in each of the last two thirds
_NEGLIGIBLE = 0.03  # of all that the run has gained


def leads_in(row: Row) -> dict[str, tuple[float, float]]:
    """By rival: the lead, and half of its 95% interval. Random play counts only if it is alone."""
    names = [column.removeprefix(LEAD) for column in row if column.startswith(LEAD)]
    rivals = [name for name in names if name != _RANDOM] or names
    return {name: (row[LEAD + name], row[MARGIN + name]) for name in rivals if MARGIN + name in row}


def brief_standing(rows: list[Row]) -> list[str]:
    """For the progress line."""
    parts = []
    for name, (lead, margin) in leads_in(rows[-1]).items():
        word = "ahead of" if lead > margin else "BEHIND" if lead < -margin else "close to"
        parts.append(f"{word} {name} {lead:+.{_digits(margin)}f} ± {margin:.{_digits(margin)}f}")
    return parts + ["not improving"] * has_stalled(rows)


def standing(rows: list[Row]) -> list[str]:
    """Sentences for the end of a run."""
    leads, sentences = leads_in(rows[-1]), []
    for name, (lead, margin) in leads.items():
        size = f"{abs(lead):.{_digits(margin)}f} ± {margin:.{_digits(margin)}f} a game"
        if abs(lead) > margin:
            sentences.append(f"It {'leads' if lead > 0 else 'is still behind'} {name} by {size}.")
        else:
            sign = "-" if lead < 0 else "+"
            sentences.append(f"It cannot be told from {name}: its lead is {sign}{size}.")
    is_behind = any(lead < -margin for lead, margin in leads.values())
    if has_stalled(rows):
        advice = " Try another learner, or a richer observation." * is_behind
        sentences.append(
            "It has stopped improving in these evaluations: their last third shows no gain."
            + advice
        )
    elif is_behind:
        sentences.append("Give it a larger budget.")
    return sentences


def has_stalled(rows: list[Row]) -> bool:
    """Whether the last third of the run so far has no measurable gain over the third before."""
    scored = [(row["games"], score) for row in rows if (score := _score(row)) is not None]
    end = scored[-1][0] if scored else 0
    middle = [score for games, score in scored if end / 3 < games <= 2 * end / 3]
    late = [score for games, score in scored if games > 2 * end / 3]
    if min(len(middle), len(late)) < _FEWEST_ROWS:
        return False
    error = math.hypot(*(stdev(each) / len(each) ** 0.5 for each in (middle, late)))
    return fmean(late) - fmean(middle) <= max(error, _NEGLIGIBLE * (fmean(late) - scored[0][1]))


def _score(row: Row) -> float | None:
    """More is better. A run against fixed opponents has no lead over random play."""
    if EXPLOITABILITY in row and PAYOFF not in row and LEAD + _RANDOM in row:
        return -math.log(max(row[EXPLOITABILITY], 1e-6))
    leads = leads_in(row)
    return fmean(lead for lead, _ in leads.values()) if leads else row.get(PAYOFF)


def _digits(margin: float) -> int:
    """Enough for two of the margin's."""
    return min(6, max(0, 1 - math.floor(math.log10(margin)))) if margin else 2
