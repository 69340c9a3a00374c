"""A game made from a class for one table."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, Self

from arena.core.errors import ArenaError, whole_number
from arena.core.policy import Policy, check_seatable
from arena.core.spec import GameSpec
from arena.games.engines.python.table import PythonTable
from arena.games.engines.python.tables import PythonTables
from arena.games.game import NO_HOOKS, GameExtras, GameHooks
from arena.games.presets import engines as presets
from arena.games.tree import NoTree, Tree

MOVE_LIMIT = 100_000


class PythonGame(GameExtras):
    """A game in ordinary Python. It is far slower than a compiled one, but may use any library.

    Args:
        spec: The game's `GameSpec`.
        table: A subclass of `PythonTable`, or a function that makes an instance of one.
        bots: Policies, by name.
        move_limit: A game is truncated after so many moves.

    Example:
        >>> class Coin(arena.PythonTable):
        ...     def deal(self, seed):
        ...         self.player, self.coin = 0, seed % 2
        ...
        ...     def act(self, action):
        ...         self.player = arena.OVER
        ...         return [float(action == self.coin)]
        ...
        ...     def observe(self, seat):
        ...         return [self.coin]
        ...
        ...     def legal(self):
        ...         return [0, 1]
        >>> spec = arena.GameSpec(
        ...     name="coin", seats=1, actions=2, obs_shape=(1,), payoff_range=(0, 1), zero_sum=False
        ... )
        >>> arena.check_game(arena.PythonGame(spec, Coin))
    """

    batch = PythonTables
    gains_from_workers = True

    def __init__(
        self,
        spec: GameSpec,
        table: Callable[[], PythonTable],
        *,
        bots: Mapping[str, Policy] | None = None,
        move_limit: int = MOVE_LIMIT,
        hooks: GameHooks = NO_HOOKS,
    ) -> None:
        if not callable(table):
            raise ArenaError(f"{spec.name} needs a class or a function that makes a table.")
        if spec.listed:
            raise ArenaError(
                f"Only a compiled game lists its actions. Give {spec.name} no most_legal."
            )
        self.spec = presets.with_sizes(spec, presets.PYTHON)
        self.make_table, self.hooks = table, hooks
        self._bots = {name: check_seatable(bot, None) for name, bot in (bots or {}).items()}
        self.move_limit = whole_number("move_limit", move_limit, 1, 2**62)

    def open(self, tables: int, seed: int) -> PythonTables:
        return self.batch(self.spec, self.make_table, self.move_limit, tables, seed)

    def bots(self) -> Mapping[str, Policy]:
        bots = {name: copy.copy(bot) for name, bot in self._bots.items()}
        for name, bot in bots.items():
            bot.name = name
        return bots

    def tree(self) -> Tree:
        raise NoTree.because(f"the chance outcomes of {self.spec.name} cannot be listed")

    def __getstate__(self) -> dict[str, Any]:
        """Bots play in the main process, so a worker gets none."""
        return vars(self) | {"_bots": {}}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin
