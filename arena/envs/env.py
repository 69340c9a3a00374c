"""Many tables of one game, played in step."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from arena.core.code.kernels import kernel
from arena.core.errors import ArenaError, IllegalAction, whole_number
from arena.core.policy import Policy, check_seatable, rescale_actions
from arena.core.ragged import Ragged, actions_in, as_mask, column_of, narrowed, whole_numbers
from arena.core.sampling import uniform_actions
from arena.core.spec import GameSpec
from arena.core.step import IDLE, Step
from arena.core.streams import jumped, stream
from arena.envs.collector import Collector
from arena.envs.recorder import Recorder
from arena.envs.trajectories import Trajectories
from arena.envs.workers import MAX_WORKERS, TIMEOUT
from arena.games.catalog import find_game
from arena.games.engines.compiled.tables import CompiledTables
from arena.games.game import Game, Tables, model_of
from arena.games.model import Model

MAX_TABLES = 2**20


def make(
    game: str | Game,
    tables: int | None = None,
    *,
    seed: int = 0,
    workers: int = 0,
    worker_timeout: float = TIMEOUT,
) -> "Env":
    """Open many tables of a game.

    Args:
        game: A name with any options, such as `"leduc(players=3)"`, or a game object.
        tables: How many. By default the game's own number, and at most 1,048,576.
        seed: With a game's number, it fixes that game's cards.
        workers: Subprocesses that share out the tables, up to 256. With 0 there are none.
        worker_timeout: A worker that takes more seconds over a step counts as hung.

    Example:
        >>> env = arena.make("leduc", tables=4096)
        >>> env.reset().obs.shape
        (4096, 30)
    """
    found = find_game(game)
    count = whole_number("tables", found.spec.tables if tables is None else tables, 1, MAX_TABLES)
    rng = stream(seed, "actions")
    return Env(found, open_tables(found, count, seed, workers, worker_timeout), count, rng)


def open_tables(game: Game, count: int, seed: int, workers: int, timeout: float) -> Tables:
    if not whole_number("workers", workers, 0, MAX_WORKERS):
        return game.open(count, seed)
    from arena.envs.workers.tables import WorkerTables  # multiprocess is slow to import

    return WorkerTables(game, count, seed, int(workers), timeout)


class Env:
    """Many tables of one game, which all make a move in each step. `arena.make` opens them.

    A game's cards depend on the seed and the game's number alone, so any deal can be replayed.
    Fresh games are numbered so that table `t` plays `t`, `t + tables`, `t + 2 * tables`, ...

    Attributes:
        spec: The game's `GameSpec`.
        tables: Their number.

    Example:
        >>> with arena.make("leduc", tables=8) as env:
        ...     step = env.reset()
        ...     step = env.step(env.sample_actions())
    """

    packed: Step
    """The latest step as learners take it: one array of observations, and a mask or slots."""

    def __init__(self, game: Game, engine: Tables, tables: int, rng: np.random.Generator) -> None:
        self.spec, self.tables = game.spec, tables
        self._game = game
        self._model: Model | None = None
        self._engine, self._rng = engine, rng
        self._fresh = np.arange(self.tables)  # each table's next unplayed game number
        self._stride = self.tables
        self._listed: np.ndarray | None = None  # the deals asked for, then IDLE
        self._cursor = np.arange(self.tables)  # where in that list each table goes on
        self._shown: tuple[np.ndarray, np.ndarray] | None = None  # legal and player

    def reset(self, deals: ArrayLike | None = None) -> Step:
        """Start fresh games, which never run out; or exactly the listed ones.

        Args:
            deals: Game numbers. Table `t` plays `deals[t]`, `deals[t + tables]` and so on, and is
                then idle: its player is -1 and its action is ignored.

        Example:
            >>> arena.make("leduc", tables=2).reset([7]).game.tolist()
            [7, -1]
        """
        self._listed = None if deals is None else np.append(_game_numbers(deals), IDLE)
        self._cursor = np.arange(self.tables)
        step = self._engine.deal(self._following())
        self._move_on(True)
        return self._show(step)

    def step(self, actions: ArrayLike, amounts: ArrayLike | None = None) -> Step:
        """Play one action at each table. If any is illegal, it raises and no table changes.

        Args:
            actions: A number for each table. Continuous ones are `[tables, numbers]`.
            amounts: In hold'em: a table with an amount other than 0 raises to exactly that instead.

        Example:
            >>> env = arena.make("nolimit-holdem", tables=2)
            >>> step = env.reset()
            >>> step = env.step([1, 1], amounts=[0, 7])
        """
        step = self._engine.step(self._checked(actions, amounts), self._following())
        self._move_on(step.terminated | step.truncated)
        return self._show(step)

    def amounts(self) -> np.ndarray:
        """[tables, 2]: the least and the most that each seat to act may raise to, or zeros."""
        self._current()
        if not self.spec.sized:
            raise ArenaError(f"The moves of {self.spec.name} have no sizes, and take no amounts.")
        return cast(CompiledTables, self._engine).amounts(np.arange(self.tables))

    def sample_actions(self) -> np.ndarray:
        """An action for each table, uniform over the legal ones, or within the bounds."""
        return random_actions(self.spec, self._current()[0], self._rng)

    def run(
        self, policies: Sequence[Policy], deals: ArrayLike | None = None
    ) -> tuple[list[Trajectories], np.ndarray]:
        """Play whole games. Gives each seat's trajectories, and the payoffs `[games, seats]`.

        Games that were in play are dropped.

        Args:
            policies: One for each seat.
            deals: The numbers of the games. By default each table plays a fresh one.

        Example:
            >>> env = arena.make("leduc", tables=100)
            >>> rows, payoffs = env.run([arena.load("rule", "leduc"), arena.load("random")])
            >>> payoffs.shape
            (100, 2)
        """
        seats = self.spec.seats
        if not isinstance(policies, Sequence) or len(policies) != seats:
            raise ArenaError(f"{self.spec.name} needs a list of {seats} policies, one a seat.")
        seated = [check_seatable(policy, self.spec) for policy in policies]
        if deals is None:
            deals, self._fresh = self._fresh, self._fresh + self._stride
        recorders = {seat: Recorder(self.spec, self.tables) for seat in range(seats)}
        payoffs = Collector(
            self, seated, lambda *_: np.arange(seats), self._rng, recorders, _game_numbers(deals)
        ).finish()
        self._shown = None
        return [recorder.take() for recorder in recorders.values()], payoffs

    def view(self, table: int, seat: int) -> dict[str, Any]:
        """What a seat may know about its table, in the game's own terms.

        Args:
            table: Counted from 0.
            seat: Counted from 0.

        Example:
            >>> env = arena.make("nolimit-holdem", tables=1)
            >>> step = env.reset()
            >>> len(env.view(0, 0)["cards"])
            2
        """
        seat = whole_number("seat", seat, 0, self.spec.seats - 1)
        return self._engine.view(self._in_play(table), seat)

    def ending(self, table: int, seat: int) -> dict[str, Any]:
        """At an idle table, that seat's view of the game that was last played there."""
        return self._engine.view(table, seat)

    def stand_for(self, first: int, tables: int) -> None:
        """Before any game: play the games of the tables from `first` on, among so many in all."""
        self._fresh, self._stride = first + self._fresh, tables
        self._rng = jumped(self._rng, first)

    def arrange(self, fields: Mapping[str, Any]) -> Step:
        """In a compiled game without workers: set these fields of the tables."""
        return self._show(cast(CompiledTables, self._engine).arrange(fields))

    def observe(self, table: int) -> np.ndarray:
        """[seats, *obs_shape]: what each seat observes, whether or not it is to act."""
        return self.spec.unpack(self.observe_all(np.array([self._in_play(table)]))[0])

    def observe_all(self, tables: np.ndarray) -> np.ndarray:
        return self._engine.observe(tables)

    def native(self, tables: np.ndarray) -> list[Any]:
        return self._engine.native(tables)

    def model(self) -> Model:
        """The game's states as arrays, which can be copied, played on and shown."""
        self._model = self._model or model_of(self._game)
        return self._model

    def sample_states(self, tables: np.ndarray, count: int, seeds: np.ndarray | None) -> np.ndarray:
        seeds = self._rng.integers(2**63, size=len(tables)) if seeds is None else seeds
        return self.model().sample(self.model().states_at(self._engine, tables), count, seeds)

    def __repr__(self) -> str:
        return f"<Env: {self.tables:,} tables of {self.spec.name}>"

    def __getstate__(self) -> dict[str, Any]:
        """A model holds compiled loops, which a copy makes for itself."""
        return vars(self) | {"_model": None}

    def state(self) -> dict[str, Any]:
        """What `restore` needs to take up an endless run of fresh games."""
        rng = self._rng.bit_generator.state
        return {"engine": self._engine.state(), "fresh": self._fresh, "rng": rng}

    def restore(self, state: dict[str, Any]) -> Step | None:
        """The step at which `state` was saved, or None if its games cannot be taken up."""
        self._fresh, self._listed = state["fresh"], None
        self._rng.bit_generator.state = state["rng"]
        step = self._engine.restore(state["engine"])
        return step and self._show(step)

    def close(self) -> None:
        """Free the tables, and end the workers."""
        self._engine.close()
        self._shown = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _following(self) -> np.ndarray:
        if self._listed is None:
            return self._fresh
        return self._listed.take(self._cursor, mode="clip")

    def _move_on(self, dealt: np.ndarray | bool) -> None:
        if self._listed is None:
            self._fresh = self._fresh + dealt * self._stride
        else:
            self._cursor += dealt * self.tables

    def _show(self, step: Step) -> Step:
        self.packed, spec = step, self.spec
        if spec.listed:
            self._shown = narrowed(step.legal), step.player.copy()
            step = replace(step, legal=cast(Any, Ragged.of(step.legal)), final_legal=None)
        else:  # the caller may change the step's own
            self._shown = step.legal.copy(), step.player.copy()
        if not (spec.obs_fields or spec.continuous):
            return step
        legal: Any = None if spec.continuous else step.legal
        final_obs = None if step.final_obs is None else spec.unpack(step.final_obs)
        final_legal = None if spec.continuous else step.final_legal
        obs = spec.unpack(step.obs)
        return replace(step, obs=obs, legal=legal, final_obs=final_obs, final_legal=final_legal)

    def _current(self) -> tuple[np.ndarray, np.ndarray]:
        if self._shown is None:
            raise ArenaError("No game is in play. Call env.reset() first.")
        return self._shown

    def _in_play(self, table: int) -> int:
        table = whole_number("table", table, 0, self.tables - 1)
        if self._current()[1][table] == IDLE:
            raise ArenaError(f"Table {table} is idle: it has played all of its deals.")
        return table

    def _one_per_table(self, given: ArrayLike, what: str) -> np.ndarray:
        numbers = whole_numbers(given)
        if numbers is None or len(numbers) != self.tables:
            raise ArenaError(
                f"step needs {self.tables} whole numbers, {what} for each table, not "
                f"{reprlib.repr(given)}."
            )
        return numbers

    def _checked_amounts(self, amounts: ArrayLike) -> np.ndarray:
        (least, most), player = self.amounts().T, self._current()[1]
        named = self._one_per_table(amounts, "an amount or 0") * (player != IDLE)
        for table in np.flatnonzero((named != 0) & ((named < least) | (named > most)))[:1]:
            allowed = f"raise to {least[table]:,} up to {most[table]:,}"
            raise IllegalAction(
                f"The amount {named[table]:,} is illegal at table {table}, where seat "
                f"{player[table]} may {allowed if most[table] else 'not raise'}."
            )
        return named

    def _checked_continuous(self, actions: ArrayLike, playing: np.ndarray) -> np.ndarray:
        shape = self.tables, len(self.spec.actions)
        try:
            chosen = np.array(actions, np.float32).reshape(shape)
        except (ValueError, TypeError):
            raise ArenaError(
                f"step needs numbers of shape {shape}, an action for each table, not "
                f"{reprlib.repr(actions)}."
            ) from None
        low, high = np.array(self.spec.action_bounds, np.float32).T
        for table in np.flatnonzero(playing & ~((low <= chosen) & (chosen <= high)).all(1))[:1]:
            raise IllegalAction(
                f"Action {chosen[table].tolist()} is illegal at table {table}: it must lie "
                f"between {low.tolist()} and {high.tolist()}."
            )
        return chosen

    def _checked(self, actions: ArrayLike, amounts: ArrayLike | None) -> np.ndarray:
        legal, player = self._current()
        if self.spec.continuous and amounts is None:
            return self._checked_continuous(actions, player != IDLE)
        chosen = self._one_per_table(actions, "an action")
        if amounts is not None:
            named = self._checked_amounts(amounts)
            chosen = np.where(named, len(self.spec.actions) + named, chosen)
            player = np.where(named, IDLE, player)  # these tables are checked
        column = column_of(legal, chosen)
        if self.spec.listed:
            column[legal[np.arange(len(legal)), column] != chosen + 1] = -1
        table = _first_illegal(as_mask(legal), player, column)
        if table >= 0:
            allowed = ", ".join(map(self.spec.numbered, actions_in(legal[table]).tolist()))
            raise IllegalAction(
                f"Action {self.spec.numbered(int(chosen[table]))} is illegal at table {table}, "
                f"where seat {player[table]} may play: {allowed or 'nothing'}."
            )
        return chosen


def random_actions(spec: GameSpec, legal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if spec.continuous:
        return rescale_actions(spec, rng.uniform(-1, 1, legal.shape))
    return uniform_actions(legal, rng)


def _game_numbers(deals: ArrayLike) -> np.ndarray:
    numbers = whole_numbers(deals)
    if numbers is None or (numbers < 0).any():
        raise ArenaError("deals must be a list of game numbers, each from 0 to 2**63 - 1.")
    return numbers


@kernel
def _first_illegal(legal: np.ndarray, player: np.ndarray, actions: np.ndarray) -> int:
    for table, action in enumerate(actions):
        if player[table] != IDLE and not (0 <= action < legal.shape[1] and legal[table, action]):
            return table
    return -1
