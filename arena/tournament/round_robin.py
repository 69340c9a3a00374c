"""Every line-up of the entrants, on the same deals, with the seats rotated."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from arena.agents.entrants import Entrant, load
from arena.core.errors import ArenaError, whole_number
from arena.core.literals import round_count
from arena.core.policy import Policy, slowed_by
from arena.core.streams import EVALUATION_DEALS, stream
from arena.envs.collector import Collector
from arena.envs.env import Env, make
from arena.envs.workers.tables import default_workers
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.games.holdem.histories import HandWriter, writing_hands

MAX_GAMES = 10**10
MAX_LINE_UPS = 10_000
_DEALS_AT_ONCE = 2**16
_DEFAULT_GAMES = 100, 100_000
_DEFAULT_HANDS = 10_000


@dataclass(frozen=True)
class Standing:
    """An entrant's mean payoff per game, and its 95% interval."""

    name: str
    mean: float
    low: float
    high: float
    games: int
    """The games that it took part in."""
    big_blinds_per_100: tuple[float, float, float] | None = None
    """In a game with blinds: the mean, low and high as big blinds per 100 hands."""


@dataclass(frozen=True)
class Tournament:
    game: str
    payoff_unit: str
    deals: int
    """The number of samples behind each interval."""
    standings: list[Standing]
    """Best first."""


def evaluate(
    game: str | Game,
    entrants: Sequence[Entrant],
    games: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    hands: str | os.PathLike[str] | None = None,
) -> Tournament:
    """A round robin of `games` a line-up, rounded up to whole rotations.

    `hands` is a PHH file to write, for hold'em.
    """
    found = find_game(game)
    if isinstance(entrants, str) or not isinstance(entrants, Sequence) or not entrants:
        raise ArenaError("A tournament needs a list of entrants, such as ['rule', 'random'].")
    policies = [load(entrant, found) for entrant in entrants]
    spec = slowed_by(policies, found.spec)
    if games is None:  # as many as take a line-up some ten seconds
        games = int(np.clip(round_count(10 * spec.games_a_second), *_DEFAULT_GAMES))
        games = games if hands is None else _DEFAULT_HANDS
    deals = math.ceil(whole_number("games", games, 1, MAX_GAMES) / spec.sides)
    tables = min(spec.tables_for_agents, deals * spec.sides)
    played = deals * spec.sides * len(_line_ups(len(policies), spec.sides))
    if workers is None:
        workers = default_workers(found, tables, played / found.spec.games_a_second)
    writing = nullcontext() if hands is None else writing_hands(hands, found, seed, played)
    with writing as writer, make(found, tables, seed, workers) as env:
        standings = round_robin(env, policies, deals, seed, spec.teams, writer)
    standings.sort(key=lambda standing: -standing.mean)
    return Tournament(spec.name, spec.payoff_unit, deals, standings)


def round_robin(
    env: Env,
    policies: Sequence[Policy],
    deals: int,
    seed: int,
    teams: Sequence[int],
    writer: HandWriter | None = None,
) -> list[Standing]:
    """In the order of `policies`. All that an entrant earns on one deal is one sample.

    An entrant holds all the seats of a side, and earns their mean.
    """
    spec, sides, rng = env.spec, len(set(teams)), stream(seed, "tournament")
    line_ups = _line_ups(len(policies), sides)
    places = np.bincount(line_ups.ravel())
    total, squares = np.zeros((2, len(policies)))
    for start in range(0, deals, _DEALS_AT_ONCE):
        numbers = EVALUATION_DEALS + np.arange(start, min(start + _DEALS_AT_ONCE, deals))
        earned = np.zeros((len(policies), len(numbers)))
        for line_up in line_ups:
            np.add.at(earned, line_up, _rotate(env, policies, line_up, teams, numbers, rng, writer))
        earned /= places[:, None]
        total += earned.sum(axis=1)
        squares += np.square(earned).sum(axis=1)

    mean = total / deals
    low, high = np.broadcast_to(spec.payoff_range, (len(policies), 2)).T.astype(float)
    if deals > 1:
        variance = np.maximum(squares - deals * mean**2, 0) / (deals - 1)
        margin = stdtrit(deals - 1, 0.975) * np.sqrt(variance / deals)
        low, high = np.maximum(mean - margin, low), np.minimum(mean + margin, high)
    played = [deals * sides * (line_ups == at).any(axis=1).sum() for at in range(len(mean))]
    columns = (np.asarray(column).tolist() for column in (mean, low, high, played))
    rates = (np.stack([mean, low, high], axis=1) * 100 / (spec.big_blind or 1)).tolist()
    in_blinds = (tuple(rate) if spec.big_blind else None for rate in rates)
    return list(map(Standing, distinct_names(policies), *columns, in_blinds))


def distinct_names(policies: Sequence[Policy]) -> list[str]:
    """The policies' names. The second `dqn` becomes `dqn #2`."""
    seen: Counter[str] = Counter()
    names = []
    for policy in policies:
        seen[policy.name] += 1
        names.append(policy.name + (f" #{seen[policy.name]}" if seen[policy.name] > 1 else ""))
    return names


def _line_ups(entrants: int, sides: int) -> np.ndarray:
    """[line-ups, sides]. Too few entrants fill the table in turn, so that each sits as often."""
    if entrants < sides:
        shifts = 1 if sides % entrants == 0 else entrants
        return (np.arange(shifts)[:, None] + np.arange(sides)) % entrants
    if math.comb(entrants, sides) > MAX_LINE_UPS:
        raise ArenaError(
            f"{entrants} entrants for {sides} places make more than {MAX_LINE_UPS:,} line-ups, "
            "which is the limit. Enter fewer."
        )
    return np.array(list(combinations(range(entrants), sides)))


def _rotate(
    env: Env,
    policies: Sequence[Policy],
    line_up: np.ndarray,
    teams: Sequence[int],
    deals: np.ndarray,
    rng: np.random.Generator,
    writer: HandWriter | None,
) -> np.ndarray:
    """[sides, deals]: each member's mean payoff over a deal's rotations.

    Who sits next to whom is drawn for each deal, because rotating leaves that unchanged.
    """
    sides = np.arange(len(line_up))
    order = rng.permuted(np.tile(sides, (len(deals), 1)), axis=1)
    member = order[:, (sides[:, None] + sides) % len(sides)]  # [deals, rotations, sides]
    playing, holder = np.unique(line_up, return_inverse=True)
    seating = holder[member].reshape(-1, len(sides)).take(teams, axis=1)
    log: list[list[int]] = [[] for _ in seating] if writer else []
    payoffs = Collector(
        env,
        [policies[index] for index in playing],
        lambda serial, _: seating[serial],
        rng,
        deals=deals.repeat(len(sides)),
        log=log,
    ).finish()
    if writer:
        names = np.array(distinct_names(policies), object)[playing[seating]]
        writer.add(deals.repeat(len(sides)), names.tolist(), log, payoffs)
    by_side = payoffs @ (np.equal.outer(teams, sides) / np.bincount(teams))
    by_member = np.take_along_axis(by_side.reshape(member.shape), member.argsort(axis=2), axis=2)
    return by_member.mean(axis=1).T
