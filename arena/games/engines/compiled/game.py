"""A game made from plain functions for one table."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from arena.core.batches import as_asked, as_batch
from arena.core.code.bytecode import is_arenas
from arena.core.errors import ArenaError, unknown, whole_number
from arena.core.policy import Actor, Policy
from arena.core.ragged import as_mask
from arena.core.spec import GameSpec
from arena.games.engines.compiled.batched_rules import CACHED_LOOPS, BatchedRules
from arena.games.engines.compiled.checks import TRIAL_TABLES, note_lost_values
from arena.games.engines.compiled.enumeration import enumerate_tree
from arena.games.engines.compiled.loops import compile_bot
from arena.games.engines.compiled.model import CompiledModel
from arena.games.engines.compiled.rules import Bot, Rules, Table, check_signature
from arena.games.engines.compiled.tables import CompiledTables
from arena.games.game import NO_HOOKS, GameExtras, GameHooks
from arena.games.presets import engines as presets
from arena.games.presets.search import with_search
from arena.games.tree import ExactTree, NoTree, Tree

_LEFT_OUT = ("amounts", None), ("resample", None), ("retrace", None)


class CompiledGame(BatchedRules, GameExtras):
    """A game from plain functions for one table, which numba compiles with all that they call.

    Every array that a function is to fill arrives zeroed.

    Args:
        spec: The game's `GameSpec`.
        table: The NumPy structured dtype of one table. It needs a signed integer field `player`,
            the seat to act. Use `np.int8` for arrays of flags.
        deal: `deal(table, chance)` starts a game on a table of zeros. It must leave a move to make.
        act: `act(table, action, chance, rewards)` plays a legal action and pays the seats.
            `table.player = arena.OVER` ends the game.
        observe: `observe(table, seat, obs)` writes what that seat may know.
        legal: `legal(table, mask)` marks the actions open to the seat to act.
        amounts: Where moves have sizes, `amounts(table)` gives the least and the most that the seat
            may name, or zeros. `act` then gets `len(spec.actions) + amount` for an exact one.
        resample: For search with hidden cards, `resample(table, seat, chance)` deals again all that
            the seat to act does not know.
        retrace: For a search that learns from the other seats' moves, `retrace(table, start,
            moves)` sets the blank table `start` up as `table` once was, writes the moves made
            since, and gives their number. No move may draw, and a game has at most 1,024.
        start: Fields that each deal starts with, by name. That is how options reach the rules.
        bots: By name, `bot(blank, obs, legal, weights)` weights the actions. `blank` is a table
            before the deal.
        view: `view(table, seat)` is ordinary Python, and gives a dict of what that seat may know.
            `arena play` shows it, and names the legal moves by its key `legal_names`, if any.
        move_limit: A game is truncated after so many moves.
        has_tree: False saves the second that it takes to find a game too large for exact figures.
        own_history: A field with a row for each seat, which only that seat's moves and observations
            use. A best response then merges the histories that differ in nothing else.

    Example:
        >>> def deal(table, chance):
        ...     table.coin = arena.draw(chance, 2)
        >>> def act(table, action, chance, rewards):
        ...     rewards[0], table.player = action == table.coin, arena.OVER
        >>> def observe(table, seat, obs):
        ...     obs[table.coin] = 1
        >>> def legal(table, mask):
        ...     mask[:] = True
        >>> spec = arena.GameSpec(
        ...     name="coin", seats=1, actions=2, obs_shape=(2,), payoff_range=(0, 1), zero_sum=False
        ... )
        >>> table = np.dtype([("player", np.int8), ("coin", np.int8)])
        >>> game = arena.CompiledGame(spec, table, deal=deal, act=act, observe=observe, legal=legal)
    """

    def __init__(
        self,
        spec: GameSpec,
        table: np.dtype,
        *,
        deal: Callable[..., None],
        act: Callable[..., None],
        observe: Callable[..., None],
        legal: Callable[..., int | None],
        amounts: Callable[[Table], tuple[int, int]] | None = None,
        resample: Callable[..., None] | None = None,
        retrace: Callable[..., int] | None = None,
        start: Mapping[str, Any] | None = None,
        bots: Mapping[str, Bot] | None = None,
        view: Callable[[Table, int], dict[str, Any]] | None = None,
        move_limit: int = 10_000,
        has_tree: bool = True,
        own_history: str | None = None,
        hooks: GameHooks = NO_HOOKS,
    ) -> None:
        table = np.dtype(table)
        fields = table.names or ()
        if "player" not in fields or table["player"].kind != "i":
            raise ArenaError(f"The table of {spec.name} needs a signed integer field 'player'.")
        for field in fields:
            if table[field].shape and table[field].base.kind == "b":
                raise ArenaError(f"Numba has no bool arrays in a table. Make {field!r} np.int8.")
        if own_history is not None and own_history not in fields:
            raise unknown("table field", own_history, fields)
        if own_history and table[own_history].shape[:1] != (spec.seats,):
            raise ArenaError(f"As the own_history, {own_history!r} needs a row for each seat.")
        spec = presets.with_sizes(with_search(spec), presets.COMPILED)
        self.spec = replace(spec, sized=amounts is not None)
        if spec.listed and (amounts or spec.move_features is None):
            raise ArenaError(
                f"{spec.name} lists its actions, so it needs move_features and no amounts."
            )
        self.view, self.hooks, self._has_tree = view, hooks, has_tree
        self.own_history = own_history
        self.move_limit = whole_number("move_limit", move_limit, 1, 2**62)
        self.blank = np.zeros(1, table)
        for field, value in (start or {}).items():
            if field not in fields:
                raise unknown("table field", field, fields)
            self.blank[field] = value
        self._rules = Rules(deal, act, observe, legal, amounts, resample, retrace)
        self._bots = dict(bots or {})
        functions = [*self._rules._asdict().items(), *(("bot", bot) for bot in self._bots.values())]
        functions = [each for each in functions if each not in _LEFT_OUT]
        for kind, function in functions:
            check_signature(kind, function)
        self.built_in = all(is_arenas(function) for _, function in functions)

    def _reload_rules(self) -> None:
        """As Python would, the rules read the constants and helpers that are there now."""
        if not self.built_in:
            for name in CACHED_LOOPS:
                vars(self).pop(name, None)

    def open(self, tables: int, seed: int) -> CompiledTables:
        self._reload_rules()
        if not self.built_in:
            note_lost_values(self.spec, self._rules, CompiledTables(self, TRIAL_TABLES, 0))
        return CompiledTables(self, tables, seed)

    @property
    def has_model(self) -> bool:  # type: ignore[override]
        return self.spec.perfect_information or self._rules.resample is not None

    def model(self) -> CompiledModel:
        (model := self.true_model()).check_searchable()
        return model

    def true_model(self) -> CompiledModel:
        """For a learner that deals its own games, and so needs no `resample`."""
        self._reload_rules()
        return CompiledModel(self, self._rules)

    def bots(self) -> dict[str, Policy]:
        return {name: CompiledBot(name, self, bot) for name, bot in self._bots.items()}

    def tree(self) -> Tree:
        if self.hooks.tree:
            return replace(resolve_name(self.hooks.tree)(self), model=self.model)
        if not self._has_tree:
            raise NoTree.too_large(self.spec.name)
        if self.spec.listed:
            raise NoTree.because(f"{self.spec.name} lists its actions")
        self._reload_rules()
        return replace(enumerate_tree(self), model=self.model)

    @property
    def streams_tree(self) -> bool:  # type: ignore[override]
        fits = self.spec.seats == 2 and not self.spec.listed
        return fits and bool(self._has_tree or self.own_history)

    def streamed_tree(self, threads: int, progress: bool) -> ExactTree:
        from arena.games.engines.compiled.streaming.tree import streamed_tree  # seldom needed

        self._reload_rules()
        return streamed_tree(self, threads, progress)


class CompiledBot(Policy):
    """A bot sees the observation alone, so it cannot use a hidden card."""

    spec: GameSpec
    has_plain_actor = True

    def __init__(self, name: str, game: CompiledGame, bot: Bot) -> None:
        self.name, self.spec = name, game.spec
        self.recipe = name if is_arenas(bot) else None
        self._game, self._bot = game, bot

    def definition(self) -> Any:
        return super().definition() or (self._bot, self._game.blank)

    def actor(self, tables: int, seats: int) -> Actor:
        if not self.recipe:  # it may have been edited, and now play in another copy of its game
            self._game.bot_loops.pop(self._bot, None)
        return super().actor(tables, seats)

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        seen, allowed = as_batch(self.spec, obs, legal)
        blank, loops, weights = self._game.blank, self._game.bot_loops, np.zeros(allowed.shape)
        if (weigh := loops.get(self._bot)) is None:
            weigh = loops[self._bot] = compile_bot(self._bot, blank.dtype, self.spec.listed)
        weigh(blank, seen.astype(self.spec.obs_dtype, copy=False), allowed, weights)
        weights *= as_mask(allowed)
        totals = weights.sum(axis=1, keepdims=True)
        return as_asked(np.divide(weights, totals, out=weights, where=totals > 0), allowed, legal)
