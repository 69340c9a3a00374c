"""What a short spell of random play shows of a game.

No clock is read, so a game has the same profile, and so the same defaults, on every machine.
"""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from arena.core.step import OVER

_MOST_GAMES = 200
_DEALS = 8  # that get the same moves, and each twice as many as the one before


class GameProfile(NamedTuple):
    moves: float
    """In a typical game, of all seats."""
    unit: float = 1.0
    """The standard deviation of what a seat has yet to earn."""
    offset: float = 0.0
    """What a seat gets for the last move of a game, on average."""
    has_rivals: bool = True
    """Whether the seats' payoffs differ, and always have the same sum."""
    has_chance: bool = True
    hides_moves: bool = False
    """Whether a seat must answer a move that it has not seen, as when both move at once."""
    truncates: bool = False
    replayable: bool = True
    payoffs_vary: bool = True
    lengths_vary: bool = True
    """Whether one game was half as long again as another."""
    repeats: bool = False
    """Whether a seat had the same choice twice in one game, so that the seats may stall."""
    is_compiled: bool = False
    """Then a learner can try several moves in one situation."""

    @property
    def hides_something(self) -> bool:
        """Chance may be a hidden card, and only the spec can say that it is not."""
        return self.has_chance or self.hides_moves

    def __str__(self) -> str:
        traits = {"hidden moves": self.hides_moves, "chance": self.has_chance}
        traits["games that are cut off"] = self.truncates
        payoffs = f"payoffs of about {self.offset + 0.0:.2g} ± {self.unit:.2g}"
        return ", ".join([f"{self.moves:,.0f} moves a game", *filter(traits.get, traits), payoffs])


class OneTable(Protocol):
    """As a `PythonTable` has them."""

    player: int
    truncated: bool

    def deal(self, seed: int) -> None: ...

    def act(self, action: int) -> Any: ...

    def observe(self, seat: int) -> Any: ...

    def legal(self) -> Any: ...

    def truncated_seats(self) -> Any: ...


def profile_game(table: OneTable, seats: int, moves: int, range_: Sequence[float]) -> GameProfile:
    """Play about so many moves. `range_` is the game's bounds on a payoff."""
    games: list[_Playout] = []
    while (left := moves - sum(map(_length, games))) > 0 and len(games) < _MOST_GAMES:
        games.append(_play(table, seats, len(games), len(games), left if games else 2 * moves))
    whole, first = [game for game in games if game.over] or games, games[0]
    opening = min(_length(first), moves // 4)
    replayable = _play(table, seats, 0, 0, opening).shown == first.shown[:opening]
    dealt_again = (
        _play(table, seats, 1 + at, 0, 2 + (opening >> _DEALS - at)) for at in range(_DEALS)
    )
    offset = float(np.mean([game.rewards[-1] for game in whole])) if whole[0].over else 0.0
    unit = float(np.concatenate([game.rewards[::-1].cumsum(axis=0) for game in whole]).std())
    payoffs = np.array([game.rewards.sum(axis=0) for game in whole])
    lengths, payoffs_vary = list(map(_length, whole)), unit > 1e-6 * abs(offset)
    return GameProfile(
        moves=float(np.mean(lengths)),
        unit=unit if payoffs_vary else abs(offset) or _size_of(range_),
        offset=offset if abs(offset) > 1e-6 * unit else 0.0,
        has_rivals=bool(np.ptp(payoffs.sum(axis=1)) < 1e-3 * np.ptp(payoffs, axis=1).max()),
        has_chance=not replayable or any(_differ(game, first) for game in dealt_again),
        hides_moves=replayable and _hides_moves(table, seats, first),
        truncates=any(game.truncated for game in whole) or not whole[0].over,
        replayable=replayable,
        payoffs_vary=payoffs_vary,
        lengths_vary=len(whole) < 4 or max(lengths) > 1.5 * min(lengths),
        repeats=any(map(_repeats, games)),
    )


class _Playout(NamedTuple):
    shown: list[tuple[int, int]]
    """For each decision: the seat, and a hash of its observation and legal actions."""
    choices: list[int]
    rewards: np.ndarray
    """[decisions, seats]"""
    over: bool
    truncated: bool


def _length(game: _Playout) -> int:
    return len(game.shown)


def _repeats(game: _Playout) -> bool:
    choices = [shown for shown, count in zip(game.shown, game.choices, strict=True) if count > 1]
    return len(set(choices)) < len(choices)


def _play(
    table: OneTable, seats: int, deal: int, seed: int, limit: int, changed: int = -1
) -> _Playout:
    """The `seed` picks the moves. The one with the number `changed` is the next legal one."""
    rng, choices, rewards = random.Random(seed), [], []
    shown: list[tuple[int, int]] = []
    table.deal(random.Random(f"deal {deal}").getrandbits(32))
    while table.player != OVER and len(shown) < limit:
        legal, obs = sorted(table.legal()), np.asarray(table.observe(table.player))
        pick = int(rng.random() * len(legal)) + (len(shown) == changed)
        shown.append((table.player, hash((obs.tobytes(), *legal))))
        choices.append(len(legal))
        earned = table.act(legal[pick % len(legal)])
        rewards.append(np.zeros(seats) + (0 if earned is None else np.asarray(earned, float)))
    over = table.player == OVER
    truncated = over and bool(table.truncated or table.truncated_seats())
    return _Playout(shown, choices, np.array(rewards).reshape(-1, seats), over, truncated)


def _differ(game: _Playout, other: _Playout) -> bool:
    """As far as the first goes."""
    count = _length(game)
    return game.shown != other.shown[:count] or not np.array_equal(
        game.rewards, other.rewards[:count]
    )


def _hides_moves(table: OneTable, seats: int, game: _Playout) -> bool:
    """Whether the first choice of a game makes no difference to what the next seat is shown."""
    choice = next((at for at, count in enumerate(game.choices) if count > 1), _length(game))
    replies = (
        at for at in range(choice, _length(game)) if game.shown[at][0] != game.shown[choice][0]
    )
    reply = next(replies, None)
    if reply is None:
        return False
    return _play(table, seats, 0, 0, reply + 1, choice).shown[reply:] == [game.shown[reply]]


def _size_of(range_: Sequence[float]) -> float:
    """For a game in which random play always earns the same."""
    half = (range_[1] - range_[0]) / 2
    return half if 0 < half < 1e30 else 1.0
