"""One line-up's games, kept as sums that take the same room however many they are."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from arena.core.policy import Policy
from arena.core.streams import EVALUATION_DEALS
from arena.envs.collector import Collector
from arena.envs.env import Env
from arena.games.game import GameLog, PlayedGame

BATCHES = 200
"""Deal n counts in batch n % BATCHES. Matches share deals, so their errors add batch by batch.

With openings, the batch goes by the opening, so that playing one again adds no new sample.
"""
KEPT_DEALS = 10_000
MOST_DISTINCT = 10_000
"""A match counts its distinct games, and its openings, up to here."""
_GAMES_AT_ONCE = 2**16
_TIE = 1e-6
_NO_HASHES = np.zeros(0, np.int64)


class Outcomes(NamedTuple):
    """Of a list of games. The first three are [games, seats]."""

    paid: np.ndarray
    estimated: np.ndarray
    """The payoffs, as an estimator has corrected them."""
    rewards: np.ndarray | None = None
    """In a shaped game: a learner's."""
    games: np.ndarray = _NO_HASHES
    """In a game without chance, [games]: a hash of who sat where, and of the moves."""
    starts: np.ndarray = _NO_HASHES
    """Likewise: a hash of the opening; or, without openings, of who sat where."""
    opened: bool = False


PlayGames = Callable[[Sequence[Policy], np.ndarray, np.ndarray, np.random.Generator], Outcomes]
"""`play(policies, seating, deals, rng)`"""


class MatchStats(NamedTuple):
    """The sums over a match's deals. A *deal* is one game for each rotation of the members."""

    deals: np.ndarray
    """[batches]"""
    earned: np.ndarray
    """[batches, members]: the sum over deals of a member's mean payoff."""
    ahead: np.ndarray
    """[batches, 2, members, members]: the games in which one was paid more than the other, and
    the sum of those leads."""
    shaped: np.ndarray
    """[members]: the sum over deals of a member's mean shaped reward, where there is one."""
    first: np.ndarray
    """With one side: the first deals' payoffs, by which entrants are compared game by game."""
    games: np.ndarray = _NO_HASHES
    """In a game without chance: the distinct ones of `Outcomes.games`, and of its `starts`."""
    starts: np.ndarray = _NO_HASHES

    @property
    def only_repeats(self) -> bool:
        """Without openings: whether each seating had one game, and that was played again."""
        played = self.deals.sum() * len(self.shaped)
        return 0 < len(self.games) == len(self.starts) <= min(played / 2, MOST_DISTINCT - 1)

    @classmethod
    def empty(cls, members: int) -> Self:
        shapes = (BATCHES,), (BATCHES, members), (BATCHES, 2, members, members), (members,), (0,)
        return cls(*map(np.zeros, shapes))

    def plus(self, later: "MatchStats") -> "MatchStats":
        deals, earned, ahead, shaped = map(np.add, self[:4], later[:4])
        first = np.append(self.first, later.first)[:KEPT_DEALS]
        games = np.union1d(self.games, later.games)[:MOST_DISTINCT].copy()
        starts = np.union1d(self.starts, later.starts)[:MOST_DISTINCT].copy()
        return MatchStats(deals, earned, ahead, shaped, first, games, starts)


def playing(env: Env, history: GameLog | None = None) -> PlayGames:
    def play(
        policies: Sequence[Policy], seating: np.ndarray, deals: np.ndarray, rng: np.random.Generator
    ) -> Outcomes:
        log: list[list[int]] = [[] for _ in deals] if history else []
        collector = Collector(env, policies, lambda at, _: seating[at], rng, None, deals, log)
        paid = collector.finish()
        if history:
            names = np.array([policy.name for policy in policies], object)
            history(map(PlayedGame, deals, names[seating].tolist(), log, paid))
        return Outcomes(paid, paid, collector.rewards if env.spec.shaped else None)

    return play


def play_match(
    play: PlayGames,
    members: Sequence[Policy],
    teams: Sequence[int],
    deals: range,
    rng: np.random.Generator,
    duplicate: bool = True,
) -> MatchStats:
    """A member holds all the seats of a side, and earns their mean."""
    sides = len(members)
    policies = list({id(member): member for member in members}.values())
    holder = np.array([list(map(id, policies)).index(id(member)) for member in members])
    stats, step = MatchStats.empty(sides), max(1, _GAMES_AT_ONCE // sides)
    for start in deals[::step]:
        numbers = np.arange(start, min(start + step, deals.stop))
        member = rotations(len(numbers), sides, rng)
        seating = holder[member].reshape(-1, sides).take(teams, axis=1)
        dealt = numbers.repeat(sides) if duplicate else start * sides + np.arange(len(seating))
        played = play(policies, seating, EVALUATION_DEALS + dealt, rng)
        more = MatchStats.empty(sides)._replace(games=played.games, starts=played.starts)
        batch = (played.starts[::sides] if played.opened else numbers) % BATCHES
        paid, estimated, *shaped = (
            np.take_along_axis(by_side(each, teams).reshape(member.shape), member.argsort(2), 2)
            for each in (played.paid, played.estimated, played.rewards)
            if each is not None
        )
        np.add.at(more.deals, batch, 1)
        np.add.at(more.earned, batch, estimated.mean(axis=1))
        more.shaped[:] = sum(rewards.mean(axis=1).sum(axis=0) for rewards in shaped)
        np.add.at(more.ahead, batch, leads(paid).sum(axis=1))
        stats = stats.plus(more._replace(first=paid.ravel()) if sides == 1 else more)
    return stats


def rotations(deals: int, sides: int, rng: np.random.Generator) -> np.ndarray:
    """[deals, rotations, sides] of members. Who sits next to whom is drawn for each deal."""
    places = np.arange(sides)
    return rng.permuted(np.tile(places, (deals, 1)), axis=1)[:, (places[:, None] + places) % sides]


def leads(paid: np.ndarray) -> np.ndarray:
    """[..., members] becomes [..., 2, members, members]: whether each leads each, and by what."""
    gaps = paid[..., :, None] - paid[..., None, :]
    return np.stack([gaps > _TIE, gaps * (gaps > _TIE)], axis=-3)


def by_side(payoffs: np.ndarray, teams: Sequence[int]) -> np.ndarray:
    return payoffs @ (np.equal.outer(teams, range(max(teams) + 1)) / np.bincount(teams))
