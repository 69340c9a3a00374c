"""How a game ended, in a sentence. A payoff above 0 is no win: in hearts every seat has one."""

import re
from collections.abc import Sequence
from statistics import fmean

from arena.core.spec import GameSpec

_WAGERS = ("chips", "bets", "stakes", "big blinds")
_REGULAR_PLURAL = re.compile(r"[a-z ]*(?<!ss|us|is|os)(?<![hisvxz]e)s")  # not `matches` or `lives`
_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")


def ending(
    spec: GameSpec,
    payoffs: Sequence[float],
    seat: int,
    entrant: str | None = None,
    cut_off: bool = False,
) -> str:
    """For the person in `seat`, or of the `entrant` there."""
    own, unit = payoffs[seat], spec.payoff_unit

    def does(verb: str) -> str:
        return f"You {verb}" if entrant is None else f"{entrant} {verb}s"

    if unit in _WAGERS and has_gains_and_losses(spec):
        verb = "win" if own > 0 else "lose"
        return f"{does(verb)} {_counted(abs(own), unit)}." if own else f"{does('break')} even."
    score = _number(own) if unit == "points" else _counted(own, unit)
    if spec.seats > 1 and cut_off:
        return f"There is no winner. {does('score')} {score}."
    if spec.seats == 1 or (spec.sides == 1 and len(set(payoffs)) > 1):
        return f"{does('score')} {score}."
    if spec.sides == 1:
        return f"Together {'you' if entrant is None else 'they'} score {score}."
    by_side = [
        fmean(payoff for payoff, team in zip(payoffs, spec.teams, strict=True) if team == side)
        for side in range(spec.sides)
    ]
    ours, levels = by_side[spec.teams[seat]], len(set(by_side))
    contest = spec.zero_sum or spec.competitive or unit == "wins"
    if levels == 1:
        return "It is a draw." if contest else f"Every side scores {score}."
    ahead, shared = sum(other > ours for other in by_side), by_side.count(ours) > 1
    says_more = unit != "wins" and not (contest and spec.payoff_range in ((-1, 1), (0, 1)))
    detail = f", with {'a score of ' * (unit == 'points')}{score}" * says_more
    if contest and levels == 2 and ahead:
        return f"{does('lose')}{detail}."
    if contest and not (ahead or shared):
        return f"{does('win')}{detail}."
    place = _PLACES[ahead] if ahead < len(_PLACES) else f"number {ahead + 1}"
    place = "last" if ours == min(by_side) else place
    return f"{does('tie') + ' for' if shared else does('come')} {place} of {spec.sides}{detail}."


def has_gains_and_losses(spec: GameSpec) -> bool:
    """Otherwise a payoff's sign says nothing."""
    least, most = spec.payoff_range
    return least < 0 < most


def _number(amount: float) -> str:
    return f"{amount:,.10g}"


def _counted(amount: float, unit: str) -> str:
    if abs(amount) != 1 or not unit.endswith("s"):
        return f"{_number(amount)} {unit}"
    regular = _REGULAR_PLURAL.fullmatch(unit)
    return f"{_number(amount)} {unit[:-1]}" if regular else f"{_number(amount)} (in {unit})"
