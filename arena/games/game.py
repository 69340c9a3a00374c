"""What every game offers, however its rules are written; and the hooks that only some have."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np

from arena.core.policy import Policy
from arena.core.spec import GameSpec
from arena.core.step import Step
from arena.core.storage.files import PathLike
from arena.games.model import Model, NotSearchable
from arena.games.tree import ExactTree, Tree

NAMED_IF_SET = "named if set"
"""Annotates an option that a game's name leaves out at its default. So a name that is stored
stays the same when the game gains that option."""
EXPLOITERS = {"lbr": "arena.poker.local_best_response:LocalBestResponse"}
"""By method: each `Exploiter` that some game offers."""


class Tables(Protocol):
    """A batch of tables. A game's chance depends on the seed and its number, and nothing else."""

    def deal(self, games: np.ndarray) -> Step:
        """Start these game numbers, one a table. `IDLE` leaves a table empty."""

    def step(self, actions: np.ndarray, following: np.ndarray) -> Step:
        """Play legal `actions`. A table whose game ends goes on to its `following` number."""

    def view(self, table: int, seat: int) -> dict[str, Any]:
        """What that seat may know, in the game's own terms."""

    def observe(self, tables: np.ndarray) -> np.ndarray:
        """[tables, seats, *obs_shape]: what each seat observes."""

    def native(self, tables: np.ndarray) -> list[Any]:
        """These tables as their own library holds them."""

    def state(self) -> dict[str, Any]:
        """A `layout`, and arrays with a row for each table, whose rows may be padded with zeros."""

    def restore(self, state: dict[str, Any]) -> Step | None:
        """Take up saved games, or answer None if that cannot be done."""

    def close(self) -> None: ...


@runtime_checkable
class Game(Protocol):
    """A game object, such as a `CompiledGame`. It works wherever a game's name does."""

    spec: GameSpec

    def open(self, tables: int, seed: int) -> Tables: ...

    def bots(self) -> Mapping[str, Policy]:
        """The game's own opponents, by name."""

    def tree(self) -> Tree:
        """Every way that a game can go. Raises `NoTree` where that cannot be listed."""


@runtime_checkable
class Searchable(Protocol):
    def model(self) -> Model: ...


class GameHooks(NamedTuple):
    """What is special to a game, which keeps this as its attribute `hooks`.

    The classes are in higher layers, so each is named by a `module:Class` path. It is imported
    when it is needed, and a game that is sent to a worker takes only the path.
    """

    ui: str = ""
    """A `GameUI(game)`. Without one, people see the game's `view` as text."""
    luck: str = ""
    """A `Luck(game)`, for AIVAT. Without one, the game's deals are listed."""
    history_writer: str = ""
    """A `HistoryWriter(game, seed)`."""
    exploiters: tuple[str, ...] = ()
    """Keys of `EXPLOITERS`."""
    resolver: str = ""
    """A function that gives the entrant `resolve`, from its name, the game, and a loader."""
    ismcts: str = ""
    """Likewise for the entrant `ismcts`."""
    dominated_moves: str = ""
    """A function of the game, an agent, a number of games and a seed. For each move that is always
    wrong, it gives a name, the chances to make it, and how often it was made."""
    tree: str = ""
    """A function that gives a compiled game's `Tree`, where its deals are too many to list."""
    best_responses: str = ""
    """A class of the game, a number of threads and whether to show progress. Its method
    `best_responses` is as that of a tree, but takes a policy."""
    hides_moves: bool | None = None
    """Whether a seat may have to act without knowing an earlier move. None leaves it to a probe."""


NO_HOOKS = GameHooks()


class GameExtras:
    """What arena's own game classes have beyond `Game`. These are the values of a game without."""

    gains_from_workers = False
    """Whether its steps take long enough to be worth other processes."""
    takes_parts = False
    """Whether it is a `SinglePlayerGame`, whose class is slow to import."""
    renders = False
    """Whether it has an `engine`, and `rendering()` gives the same game with pictures."""
    engine: Any = None
    """The `Engine` of a `SinglePlayerGame`."""
    observation_space: Any = None
    """Of a `SinglePlayerGame`: Gymnasium's, before it is flattened."""
    world_model: Any = None
    """A `WorldModel`. As a property it may raise `NoModel`, to say why there is none."""
    has_model = False
    """Whether it offers a `model`. It is known without making one."""
    streams_tree = False
    """Whether `streamed_tree` may serve where it has too many histories for a `tree`."""

    def streamed_tree(self, threads: int, progress: bool) -> ExactTree:
        """Raises `NoTree` where even its information states are out of reach."""
        raise NotImplementedError


def model_of(game: Game) -> Model:
    """For search. Raises `NotSearchable`, to say what the game lacks."""
    if isinstance(game, Searchable):
        return game.model()
    raise NotSearchable.because(
        game.spec,
        "it lacks a model that copies its states. Compiled games and OpenSpiel's have one",
    )


def extras_of(game: Game) -> GameExtras:
    """A user's own class needs no base."""
    return game if isinstance(game, GameExtras) else GameExtras()


def hooks_of(game: Game) -> GameHooks:
    """Hooks are no part of `Game`, so a user's own class needs none."""
    hooks = getattr(game, "hooks", None)
    return hooks if isinstance(hooks, GameHooks) else NO_HOOKS


class Exploiter(Protocol):
    """It needs no training: it plays against an agent whose probabilities it can ask for."""

    title: ClassVar[str]
    """As results name it."""
    needs: ClassVar[str]
    """The games that offer it, in words."""
    test_games: ClassVar[int]
    """How many measure it by default."""
    Options: ClassVar[Any]
    """A subclass of `Settings`, for what may follow its name in brackets."""

    def __init__(self, game: Any, agent: Policy, seed: int, options: Any) -> None: ...

    def play(self, seat: int, deals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """[deals]: its payoffs in this seat."""


def exploiter_class(method: str) -> type[Exploiter]:
    return resolve_name(EXPLOITERS[method.partition("(")[0].strip()])


class PlayedGame(NamedTuple):
    deal: int
    players: Sequence[str]
    """The name in each seat."""
    actions: Sequence[int]
    payoffs: Sequence[float]
    hidden: Container[int] = ()
    """The seats whose cards are written as unknown."""


GameLog = Callable[[Iterable[PlayedGame]], None]
"""Adds these games to a file."""


class HistoryWriter(Protocol):
    """Writes played games in the format that is usual for their game."""

    def texts(self, games: Mapping[int, PlayedGame], listed: bool) -> Iterator[str]:
        """For each game, by its number: a part of one file if `listed`, and else a whole file."""

    def file_name(self, number: int | None) -> str:
        """For a download of the game with this number, or of a list of games."""

    def open(self, file: PathLike, count: int) -> AbstractContextManager[GameLog]:
        """The file appears when all of its `count` games are written."""


def history_writer(game: Game, seed: int) -> HistoryWriter | None:
    path = hooks_of(game).history_writer
    return resolve_name(path)(game, seed) if path else None
