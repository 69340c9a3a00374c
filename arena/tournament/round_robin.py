"""Every line-up of the entrants, on the same deals, with the seats rotated."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from arena.agents.entrants import Entrant, load
from arena.core.errors import ArenaError, whole_number
from arena.core.policy import Policy
from arena.core.streams import EVALUATION_DEALS, stream
from arena.envs.collector import Collector
from arena.envs.env import Env, make
from arena.games.catalog import find_game
from arena.games.game import Game

MAX_GAMES = 10**10
MAX_LINE_UPS = 10_000
_DEALS_AT_ONCE = 2**16


@dataclass(frozen=True)
class Standing:
    """An entrant's mean payoff per game, and its 95% interval."""

    name: str
    mean: float
    low: float
    high: float
    games: int
    """The games that it took part in."""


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
    games: int = 100_000,
    seed: int = 0,
    workers: int = 0,
) -> Tournament:
    """A round robin of `games` a line-up, rounded up to whole rotations."""
    found = find_game(game)
    if isinstance(entrants, str) or not isinstance(entrants, Sequence) or not entrants:
        raise ArenaError("A tournament needs a list of entrants, such as ['rule', 'random'].")
    policies = [load(entrant, found) for entrant in entrants]
    deals = math.ceil(whole_number("games", games, 1, MAX_GAMES) / found.spec.seats)
    standings = round_robin(found, policies, deals, seed, workers)
    standings.sort(key=lambda standing: -standing.mean)
    return Tournament(found.spec.name, found.spec.payoff_unit, deals, standings)


def round_robin(
    game: Game, policies: Sequence[Policy], deals: int, seed: int, workers: int
) -> list[Standing]:
    """In the order of `policies`. All that an entrant earns on one deal is one sample."""
    spec, rng = game.spec, stream(seed, "tournament")
    line_ups = _line_ups(len(policies), spec.seats)
    places = np.bincount(line_ups.ravel())
    total, squares = np.zeros((2, len(policies)))
    with make(game, min(spec.tables, deals * spec.seats), seed, workers) as env:
        for start in range(0, deals, _DEALS_AT_ONCE):
            numbers = EVALUATION_DEALS + np.arange(start, min(start + _DEALS_AT_ONCE, deals))
            earned = np.zeros((len(policies), len(numbers)))
            for line_up in line_ups:
                np.add.at(earned, line_up, _rotate(env, policies, line_up, numbers, rng))
            earned /= places[:, None]
            total += earned.sum(axis=1)
            squares += np.square(earned).sum(axis=1)

    mean = total / deals
    low, high = np.broadcast_to(spec.payoff_range, (len(policies), 2)).T.astype(float)
    if deals > 1:
        variance = np.maximum(squares - deals * mean**2, 0) / (deals - 1)
        margin = stdtrit(deals - 1, 0.975) * np.sqrt(variance / deals)
        low, high = np.maximum(mean - margin, low), np.minimum(mean + margin, high)
    played = [deals * spec.seats * (line_ups == at).any(axis=1).sum() for at in range(len(mean))]
    columns = (np.asarray(column).tolist() for column in (mean, low, high, played))
    return list(map(Standing, distinct_names(policies), *columns))


def distinct_names(policies: Sequence[Policy]) -> list[str]:
    """The policies' names. The second `dqn` becomes `dqn #2`."""
    seen: Counter[str] = Counter()
    names = []
    for policy in policies:
        seen[policy.name] += 1
        names.append(policy.name + (f" #{seen[policy.name]}" if seen[policy.name] > 1 else ""))
    return names


def _line_ups(entrants: int, seats: int) -> np.ndarray:
    """[line-ups, seats]. Too few entrants fill the table in turn, so that each sits as often."""
    if entrants < seats:
        shifts = 1 if seats % entrants == 0 else entrants
        return (np.arange(shifts)[:, None] + np.arange(seats)) % entrants
    if math.comb(entrants, seats) > MAX_LINE_UPS:
        raise ArenaError(
            f"{entrants} entrants at {seats} seats make more than {MAX_LINE_UPS:,} line-ups, "
            "which is the limit. Enter fewer."
        )
    return np.array(list(combinations(range(entrants), seats)))


def _rotate(
    env: Env,
    policies: Sequence[Policy],
    line_up: np.ndarray,
    deals: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """[seats, deals]: each member's mean payoff over a deal's rotations.

    Who sits next to whom is drawn for each deal, because rotating leaves that unchanged.
    """
    seats = np.arange(len(line_up))
    order = rng.permuted(np.tile(seats, (len(deals), 1)), axis=1)
    member = order[:, (seats[:, None] + seats) % len(seats)]  # [deals, rotations, seats]
    playing, holder = np.unique(line_up, return_inverse=True)
    seating = holder[member].reshape(-1, len(seats))
    payoffs = Collector(
        env,
        [policies[index] for index in playing],
        lambda serial, _: seating[serial],
        rng,
        deals=deals.repeat(len(seats)),
    ).finish()
    by_member = np.take_along_axis(payoffs.reshape(member.shape), member.argsort(axis=2), axis=2)
    return by_member.mean(axis=1).T
