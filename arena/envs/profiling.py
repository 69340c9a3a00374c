"""The profile of a game that was not measured when it was made."""

import copy
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from arena.core.errors import GameFailed
from arena.core.ragged import actions_in
from arena.core.spec import GameSpec
from arena.core.step import IDLE, Step
from arena.core.streams import PILOT_DEALS
from arena.core.system.generators import seeded_globals
from arena.envs.env import open_tables
from arena.envs.workers import TIMEOUT
from arena.games.engines.compiled.game import CompiledGame
from arena.games.game import Game, Tables, extras_of
from arena.games.presets import engines as presets
from arena.games.profile import GameProfile, profile_game
from arena.games.registry import GAMES

_PYTHON_TABLES = 32
_BUILT_IN: dict[str, GameProfile] = {}


def profiled_spec(
    game: Game, learner: str | None = None, workers: int | None = 0, timeout: float = TIMEOUT
) -> GameSpec:
    """The game's, with a profile, unless arena's presets hold all that this learner needs.

    A game that fails gets none, since training will tell better why.
    """
    spec = game.spec
    if spec.profile or spec.continuous or spec.shaped or extras_of(game).takes_parts:
        return spec
    if _is_built_in(game):
        if spec.tuned.get(learner or spec.learner, {}).keys() - {"games"}:
            return spec
        _BUILT_IN[spec.name] = _BUILT_IN.get(spec.name) or _measured(game)
        return replace(spec, profile=_BUILT_IN[spec.name])
    with suppress(GameFailed):
        profile = _measured(game, min(1, workers or 0), timeout)
        speed = presets.guessed_speed(spec, profile, isinstance(game, CompiledGame))
        return replace(spec, profile=profile, **speed)
    return spec


def measured_once(game: Game) -> Game:
    """For many plans in a row: a user's game takes its profile along."""
    spec = game.spec if _is_built_in(game) else profiled_spec(game)
    if spec is not game.spec:
        game = copy.copy(game)
        game.spec = spec
    return game


def _is_built_in(game: Game) -> bool:
    is_ours = isinstance(game, CompiledGame) and game.built_in
    return is_ours and GAMES.is_built_in(game.spec.name.partition("(")[0])


def _measured(game: Game, workers: int = 0, timeout: float = TIMEOUT) -> GameProfile:
    spec, is_compiled = game.spec, isinstance(game, CompiledGame)
    count = 1 if is_compiled else min(spec.tables, _PYTHON_TABLES) or 1
    with seeded_globals(0), closing(open_tables(game, count, 0, workers, timeout)) as tables:
        moves = presets.MEASURED_MOVES[is_compiled]
        profile = profile_game(_InTurn(tables, count), spec.seats, moves, spec.payoff_range)
    return profile._replace(is_compiled=is_compiled)


class _InTurn:
    """One game at a time, each at the next table: as in training, none plays many in a row."""

    def __init__(self, tables: Tables, count: int) -> None:
        self._tables, self._idle, self._at = tables, np.full(count, IDLE), 0
        self.player, self.truncated = 0, False

    def deal(self, seed: int) -> None:
        games, self._at = self._idle.copy(), (self._at + 1) % len(self._idle)
        games[self._at] = PILOT_DEALS + seed
        self._show(self._tables.deal(games))

    def act(self, action: int) -> np.ndarray:
        self._show(self._tables.step(np.full_like(self._idle, action), self._idle))
        return self._step.rewards[self._at]

    def observe(self, seat: int) -> np.ndarray:
        return self._step.obs[self._at]

    def legal(self) -> list[int]:
        return actions_in(self._step.legal[self._at]).tolist()

    def truncated_seats(self) -> Any:
        return ()

    def _show(self, step: Step) -> None:
        self._step, self.player = step, int(step.player[self._at])
        self.truncated = bool(step.cut_off[self._at])
