"""`arena.review`: the hero's decisions in hand histories, each with what it cost."""

import os
from dataclasses import asdict, dataclass, field
from itertools import groupby
from time import monotonic

import numpy as np

from arena.agents.loading import Entrant
from arena.agents.pretrained import PRETRAINED
from arena.core.durations import parse_duration
from arena.core.errors import ArenaError, notify, unknown
from arena.core.storage.archive import digest
from arena.core.storage.files import PathLike, user_path
from arena.core.system.console import say
from arena.core.system.progress import counting
from arena.core.system.signals import StopRequests, stop_requests
from arena.games.builtin.holdem.betting import ROUNDS
from arena.games.builtin.holdem.cards import NAMES
from arena.poker.histories.replay import RefusedHand, ReplayedHand, replay_file
from arena.poker.ranges import read_range
from arena.poker.review import judge, preflop
from arena.poker.review.actions import PlayedHand, played
from arena.poker.review.agent_table import AgentTable, AgentTables
from arena.poker.review.folder import ReviewFolder
from arena.poker.review.results import Review, ReviewedDecision, ReviewedHand
from arena.poker.review.verdicts import NotJudged, Verdict
from arena.poker.solver.sizes import SEATS
from arena.poker.solver.spot import fraction, percent

_HEROES = ("hero", "you")
_LEAST_HANDS = 20  # that are judged before the flop, however short the time
_WAITING = Verdict(reason="no time was left")


class ReviewInterrupted(KeyboardInterrupt):
    def __init__(self, review: Review) -> None:
        super().__init__("The hands that were not reached are marked so.")
        self.review = review


@dataclass
class _Case:
    source: ReplayedHand
    hand: PlayedHand
    heroes: list[int]
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    otherwise: Verdict = _WAITING
    """For a decision after the flop that is not in `verdicts`."""

    @property
    def early(self) -> list[int]:
        """The numbers of the heroes' actions before the flop."""
        actions = enumerate(self.hand.actions)
        return [at for at, action in actions if not action.round and action.seat in self.heroes]

    @property
    def sees_flop(self) -> bool:
        return any(action.round and action.seat in self.heroes for action in self.hand.actions)


def review(
    *files: PathLike,
    hero: str | None = None,
    agent: Entrant = PRETRAINED,
    oop: str | None = None,
    ip: str | None = None,
    accuracy: str = "2%",
    time: str | float = "10m",
    report: PathLike | None = None,
    progress: bool = True,
) -> Review:
    """Judge a player's decisions in hold'em hand histories, with an agent and the solver.

    Args:
        files: A card room's text files, ACPC logs or PHH.
        hero: The player's name. By default, whoever's cards the history gives at the deal.
        agent: Who judges the moves before the flop, and whose play there gives the ranges.
        oop: In place of the agent's, the range of the player out of position at the flop.
        ip: The same for the other player.
        accuracy: The exploitability to which a flop is solved, as a share of the pot.
        time: After so long, no further hand is begun. The largest pots come first.
        report: A folder for an HTML report. A later review goes on from what it holds.
        progress: Whether to report on standard error.

    Example:
        >>> result = arena.evaluate("nolimit-holdem", ["rule", "random"], 2, hands="two.phhs")
        >>> review = arena.review("two.phhs", hero="rule", time="1s", progress=False)
    """
    deadline = monotonic() + parse_duration(time)
    if not (share := percent(str(accuracy))) or not fraction(share):
        raise ArenaError(f"The accuracy is a share of the pot, such as 2%, not {accuracy!r:.40}.")
    given = {at: _range(text, SEATS[at]) for at, text in enumerate((oop, ip)) if text is not None}
    tables = AgentTables(agent)
    cases, refused = _read(files, hero)
    folder = ReviewFolder(None if report is None else user_path(report))
    due = sorted(cases, key=lambda case: -case.hand.pot / case.hand.big_blind)
    with folder.opened(), stop_requests(deferred=True) as requests:
        work = _Work(folder, tables, requests, progress)
        work.before_the_flop([case for case in due if case.early], (monotonic() + deadline) / 2)
        work.after_the_flop([case for case in due if case.sees_flop], deadline, given, share)
        hands = list(map(_reviewed, cases))
        waiting = sum(
            any(each.reason == _WAITING.reason for each in hand.decisions) for hand in hands
        )
        result = Review(hands, refused, waiting, _assumptions(tables.name, list(given), share))
        folder.write_report(result)
    if requests:
        raise ReviewInterrupted(result)
    if refused:
        notify(f"Left out, and listed in `refused`: {len(refused):,}. {refused[0].message}")
    return result


class _Stopped(Exception):
    pass


@dataclass
class _Work:
    """Each part does some work whatever its deadline, so that a later review gets further."""

    folder: ReviewFolder
    tables: AgentTables
    requests: StopRequests
    progress: bool

    def before_the_flop(self, cases: list[_Case], deadline: float) -> None:
        kept, least = self.folder.verdicts, len(self.folder.verdicts) + _LEAST_HANDS
        with counting("Judging before the flop", len(cases), self.progress, "hands") as advance:
            for case in cases:
                table = self.tables.of(case.hand)
                key = _key(case, table.opening, "preflop")
                has_time = len(kept) < least or monotonic() < deadline
                if key not in kept and has_time and not self.requests:
                    kept[key] = {each: _preflop(table, case.hand, each) for each in case.early}
                case.verdicts = dict(kept.get(key, {}))
                advance(1)
        self.folder.save()

    def after_the_flop(
        self, cases: list[_Case], deadline: float, given: dict[int, np.ndarray], accuracy: str
    ) -> None:
        kept, begun = self.folder.verdicts, False
        for number, case in enumerate(cases, 1):
            try:
                seats = judge.heads_up(case.hand)
                own = self.tables.flop_ranges(case.hand, seats) if len(given) < 2 else (0, 0)
                ranges = np.array([given.get(at, each) for at, each in enumerate(own)])
                key = _key(case, ranges, accuracy)
                if key not in kept and not (self.requests or (begun and monotonic() > deadline)):
                    if self.progress:
                        say(f"Solving hand {case.source.hand!r}, {number:,} of {len(cases):,}.")
                    kept[key], begun = self._solved(case, ranges, accuracy), True
                    self.folder.save()
                case.verdicts |= kept.get(key, {})
            except NotJudged as reason:
                case.otherwise = Verdict.refused(reason)
            except _Stopped:
                pass

    def _solved(self, case: _Case, ranges: np.ndarray, accuracy: str) -> dict[int, Verdict]:
        def goes_on() -> bool:
            if self.requests:
                raise _Stopped
            return True

        hand, verdicts = case.hand, {}
        try:
            for number, verdict in judge.judge(hand, case.heroes, ranges, accuracy, goes_on):
                verdicts[number] = case.verdicts[number] = verdict  # which a stop still shows
        except NotJudged as reason:
            if not verdicts:  # no work is lost, and a flop may fit in memory another time
                raise
            later = (number for number, action in enumerate(hand.actions) if action.round)
            return dict.fromkeys(later, Verdict.refused(reason)) | verdicts
        return verdicts


def _preflop(table: AgentTable, hand: PlayedHand, number: int) -> Verdict:
    try:
        return preflop.judge_preflop(table, hand, number)
    except NotJudged as reason:
        return Verdict.refused(reason)


def _range(text: str, seat: str) -> np.ndarray:
    if not (weights := read_range(str(text), f"the range {seat}")).any():
        raise ArenaError(f"The range {seat} has no hand. Write it as in 88+,AQs+,KQo:0.5.")
    return weights


def _read(files: tuple[PathLike, ...], hero: str | None) -> tuple[list[_Case], list[RefusedHand]]:
    if not files or not all(isinstance(file, str | os.PathLike) for file in files):
        raise ArenaError(f"review takes paths, as in review(*paths), not {files!r:.80}.")
    cases, refused = [], []
    for each in (each for file in files for each in replay_file(os.fspath(file))):
        if isinstance(each, RefusedHand):
            refused.append(each)
        else:
            hand = played(each[1])
            cases.append(_Case(each[0], hand, _heroes(hand, each[0].players, hero)))
    if not cases:
        raise ArenaError("\n".join(each.message for each in refused))
    if not any(case.heroes for case in cases):
        names = {case.source.players[seat] for case in cases for seat in case.hand.known}
        if hero is not None and names:
            raise unknown("hero", hero, names, "Only a player whose cards are known can be judged.")
        raise ArenaError("No hand gives a player's cards at the deal. Name a player with --hero.")
    return cases, refused


def _heroes(hand: PlayedHand, players: list[str], hero: str | None) -> list[int]:
    if hero is not None:
        return [seat for seat in hand.known if players[seat] == hero]
    return [seat for seat in hand.dealt if players[seat].lower() in _HEROES] or list(hand.dealt)


def _key(case: _Case, ranges: np.ndarray, accuracy: str) -> str:
    hand = asdict(case.hand) | {"chip": str(case.hand.chip)}
    return digest([hand, case.heroes, ranges.round(6), accuracy])


def _reviewed(case: _Case) -> ReviewedHand:
    hand, players, decisions = case.hand, case.source.players, []

    for number, action in enumerate(hand.actions):
        if action.seat in case.heroes:
            verdict = case.verdicts.get(number, case.otherwise if action.round else _WAITING)
            decision = ReviewedDecision(
                player=players[action.seat],
                cards=_spelled(hand.known[action.seat]),
                street=ROUNDS[action.round],
                board=_spelled(action.board),
                pot=action.pot / hand.big_blind,
                move=action.label(hand.chip),
                **vars(verdict),
            )
            decisions.append(decision)
    moves = [
        f"{ROUNDS[round].capitalize()} {_spelled(board)}".strip()
        + ": "
        + ", ".join(f"{players[action.seat]} {action.label(hand.chip)}" for action in actions)
        for (round, board), actions in groupby(hand.actions, lambda each: (each.round, each.board))
    ]
    return ReviewedHand(
        case.source.file, case.source.hand, hand.pot / hand.big_blind, moves, decisions
    )


def _spelled(cards: tuple[int | None, ...]) -> str:
    return "".join("??" if card is None else NAMES[card] for card in cards)


def _assumptions(agent: str, given: list[int], accuracy: str) -> list[str]:
    places = [("out of position", "in position")[at] for at in given]
    ranges = [f"The range of the player {place} at the flop is your own." for place in places]
    if len(given) < len(SEATS):
        ranges.append(
            f"{'The other range is' if given else 'The ranges at the flop are'} the hands with "
            f"which that agent makes the same moves before it. Your rivals may play other hands."
        )
    return [
        f"Before the flop, all players are taken to play as the agent {agent}. A move that it "
        f"makes {preflop.SOUND:.0%} of the time or more loses nothing. Any other is played out "
        f"{preflop.ROLLOUTS:,} times, beside its likeliest. A difference within their noise is "
        "no loss.",
        *ranges,
        "From the flop on, both players are taken to play the solution, which narrows the ranges. "
        f"With any hand, a move that was really made has a chance of at least {judge.TREMBLE}. "
        "So after a rival's move that the solution hardly ever makes, that rival is taken to hold "
        "its whole range. Such a loss is marked with a ?, as a guess.",
        f"The tree has the sizes that were really bet, and one more: {judge.USUAL_BET} of the pot, "
        f"or {judge.SMALL_BET} where the bet was near that. A raise is {judge.USUAL_RAISE} of the "
        "pot, and a street has one more raise than was made. A flop is solved without raises on "
        "later streets.",
        f"A flop is solved to {accuracy} of the pot, and later streets more finely. A loss below "
        "that is noise.",
        "Chips count at face value: there is no rake, bounty or prize structure.",
    ]
