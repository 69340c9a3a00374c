"""A user's Gymnasium environment as a game; and one seat of a game as such an environment."""

import os
import pickle
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, Self

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from arena.agents.loading import Entrant, load
from arena.core.errors import ArenaError, notify, unknown, whole_number
from arena.core.policy import Policy, Turn
from arena.core.sampling import uniform_actions
from arena.envs.workers.packing import packed
from arena.games.adapters.gym.catalog import adapt
from arena.games.catalog import find_game
from arena.games.engines.single_player.game import SinglePlayerGame
from arena.games.game import Game
from arena.games.presets.gym import SECONDS_A_STEP
from arena.interop.one_table import OneTable

Illegal = Literal["random", "raise"]
_Outcome = tuple[np.ndarray, float, bool, bool, dict[str, Any]]


def from_gymnasium(make_env: Callable[[], gymnasium.Env[Any, Any]], name: str) -> Game:
    """A one-player game from a Gymnasium environment.

    Args:
        make_env: A function that makes a new environment each time.
        name: Of the game. Register the game under it to resume its runs.

    Example:
        >>> import gymnasium
        >>> game = arena.from_gymnasium(lambda: gymnasium.make("CartPole-v1"), "pole")
    """
    if not callable(make_env):
        raise ArenaError(
            "from_gymnasium needs a function that makes an environment, one for each table: "
            "lambda: MyEnv()."
        )
    return SinglePlayerGame(adapt(name, lambda _: make_env(), SECONDS_A_STEP, options={}), {})


def to_gymnasium(
    game: str | Game,
    opponent: Entrant | Sequence[Entrant] = "random",
    *,
    seat: int | None = None,
    illegal: Illegal = "random",
) -> "SeatEnv":
    """A Gymnasium environment for one seat of a game.

    Args:
        game: A name or a game object.
        opponent: An entrant, or a list from which each other seat draws one for each episode.
        seat: The agent's. By default each episode draws it.
        illegal: Gymnasium's agents know no masks. With `"random"`, an illegal action is replaced by
            a legal one, and reported. `"raise"` raises `IllegalAction`.

    Example:
        >>> obs, info = arena.to_gymnasium("leduc", "rule", seat=0).reset(seed=0)
        >>> info["action_mask"].tolist()
        [0, 1, 1]
    """
    found = find_game(game)
    entrants = [opponent] if isinstance(opponent, str | os.PathLike | Policy) else opponent
    if not entrants:
        raise ArenaError("The other seats need at least one opponent, such as 'random'.")
    if found.spec.seats == 1 and opponent != "random":
        raise ArenaError(f"{found.spec.name} has one seat, so there is none for an opponent.")
    if seat is not None:
        seat = whole_number("seat", seat, 0, found.spec.seats - 1)
    if illegal not in ("random", "raise"):
        raise unknown("choice for illegal", illegal, ["random", "raise"])
    opponents = [load(entrant, found) for entrant in entrants]
    remake = _EntryPoint(partial(SeatEnv, found, opponents, seat, illegal))
    env = remake()
    env.spec = EnvSpec("arena/Seat-v0", remake, nondeterministic=not found.spec.replayable)
    return env


class _EntryPoint:
    """The entry point of an `EnvSpec`, which wrappers copy and vector environments pickle."""

    def __init__(self, make_env: Callable[[], "SeatEnv"]) -> None:
        self._make_env = make_env

    def __call__(self, **_: Any) -> "SeatEnv":
        return self._make_env()

    def __deepcopy__(self, _: Any) -> Self:
        return self

    def __getstate__(self) -> bytes:
        return packed(self._make_env)

    def __setstate__(self, state: bytes) -> None:
        self._make_env = pickle.loads(state)


class SeatEnv(gymnasium.Env[np.ndarray, np.int64]):
    """The environment that `arena.to_gymnasium` gives. `action_masks()` has the legal actions."""

    def __init__(
        self, game: Game, opponents: Sequence[Policy], seat: int | None, illegal: Illegal
    ) -> None:
        self._table = OneTable(game)
        self.observation_space = self._table.observation_space
        self.action_space = gymnasium.spaces.Discrete(len(game.spec.actions))
        self._actors = [policy.actor(1, game.spec.seats) for policy in opponents]
        self._fixed_seat, self._illegal = seat, illegal
        self._seat, self._unpaid, self._ended_early = 0, 0.0, False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        rng, seats = self.np_random, self._table.spec.seats
        self._table.deal(rng)
        self._seat = int(rng.integers(seats)) if self._fixed_seat is None else self._fixed_seat
        self._seat_policy = rng.integers(len(self._actors), size=seats)
        self._fresh = np.ones(seats, bool)
        self._unpaid = self._let_others_play()
        # Dropping a game that ends before the seat's turn would bias its mean payoff.
        self._ended_early = self._table.over
        return self._table.obs(self._seat), self._info()

    def step(self, action: Any) -> _Outcome:
        table, replaced = self._table, False
        if self._ended_early:
            self._ended_early = False
        else:
            if self._illegal == "random" and action in self.action_space and not table.over:
                replaced = not table.mask(self._seat)[action]
            if replaced:
                notify("Illegal actions are replaced by random ones. See info['action_mask'].")
                action = uniform_actions(table.step.legal, self.np_random)[0]
            self._unpaid += float(table.play(action)[self._seat])
            self._unpaid += self._let_others_play()
        reward, self._unpaid = self._unpaid, 0.0
        ended, cut = table.ending(self._seat)
        return table.obs(self._seat), reward, ended, cut, self._info() | {"replaced": replaced}

    def action_masks(self) -> np.ndarray:
        """bool [actions]"""
        mask = self._table.mask(self._seat).astype(bool)
        return np.arange(len(mask)) == 0 if self._ended_early else mask

    def close(self) -> None:
        self._table.close()

    def __getstate__(self) -> dict[str, Any]:
        """A user's policy may be of a class that plain pickle cannot take."""
        return vars(self) | {"_actors": packed(self._actors)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _actors=pickle.loads(state["_actors"]))

    def _info(self) -> dict[str, Any]:
        return {"seat": self._seat, "action_mask": self.action_masks().astype(np.int8)}

    def _let_others_play(self) -> float:
        table, earned = self._table, 0.0
        while not table.over and table.player != self._seat:
            step, here = table.step, np.zeros(1, np.int64)
            first, self._fresh[step.player] = self._fresh[step.player], False
            turn = Turn(table.env, step.obs, step.legal, step.player, here, step.game, first)
            moves = self._actors[self._seat_policy[table.player]].act(turn, self.np_random)
            earned += float(table.play(moves.action[0])[self._seat])
        return earned
