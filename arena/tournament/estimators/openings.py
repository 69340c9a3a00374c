"""Whether a tournament in a game without chance needs random openings, and how long they are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.core.errors import ArenaError, whole_number
from arena.core.step import IDLE
from arena.core.streams import PILOT_DEALS, stream
from arena.envs.env import Env, make
from arena.games.game import Game
from arena.tournament.entries import Entry
from arena.tournament.estimators.distinct_games import HashingEnv
from arena.tournament.estimators.probes import Playouts, has_chance, hides_moves, random_games

MAX_OPENING_MOVES = 1000
_ENOUGH_OPENINGS = 1000
_LARGEST_SHARE = 1 / 3  # of a random game. The rest is for the entrants to decide.
_RANDOM_GAMES, _RANDOM_MOVES = 32, 30
_TRIAL_GAMES, _TRIAL_MOVES = 8, 20


class Openings(NamedTuple):
    """How a game without chance is played."""

    moves: int
    """The random ones with which each deal starts."""
    repeats_count_once: bool
    """Whether a repeated game is one line of play among many that a rival could lead into.

    If there is no rival, or each seat moves only once, it is the entrant's whole result.
    """
    repeats: bool = False
    """Whether some line-up does repeat itself from the usual start."""


def choose_openings(
    game: Game, env: Env, line_ups: Sequence[Sequence[Entry]], asked: int | None
) -> Openings | None:
    """None in a game with chance. All line-ups get the same, so that their means compare."""
    spec = game.spec
    if asked is not None:
        asked = whole_number("opening_moves", asked, 0, MAX_OPENING_MOVES)
    chance = has_chance(game, env)
    if asked and (chance or spec.sides == 1):
        why = "has chance, which varies its games" if chance else "has no rival sides"
        raise ArenaError(f"{spec.name} {why}, so it takes no openings. Leave out opening_moves.")
    if chance or spec.sides == 1:
        return None if chance else Openings(0, False)
    with make(game, _TRIAL_GAMES) as trial:
        games = random_games(trial, _RANDOM_GAMES, max(_RANDOM_MOVES, 2 * spec.seats))
        several_turns = bool(games.lengths.max() > spec.seats)
        rivals = (members for members in line_ups if len(set(members)) > 1)
        repeats = several_turns and any(_repeats(trial, members) for members in rivals)
        if asked is not None:
            return Openings(_checked(asked, trial), several_turns, repeats)
    # Where moves are hidden, a strategy's value rests on its own mix of first moves.
    moves = _usual_moves(games) if repeats and not hides_moves(game) else 0
    return Openings(moves, several_turns, repeats)


def _usual_moves(games: Playouts) -> int:
    choices = games.choices.sum(axis=0) / np.maximum((games.player != IDLE).sum(axis=0), 1)
    too_few = np.cumprod(np.maximum(choices, 1)) < _ENOUGH_OPENINGS
    return min(int(too_few.sum()) + 1, int(games.lengths.mean() * _LARGEST_SHARE))


def _checked(moves: int, env: Env) -> int:
    if moves and np.median(random_games(env, _RANDOM_GAMES, moves + 1).lengths) <= moves:
        raise ArenaError(
            f"After {moves:,} random moves, most games of {env.spec.name} are over. Give fewer "
            "opening_moves."
        )
    return moves


def _repeats(env: Env, members: Sequence[Entry]) -> bool:
    """Whether half of a few games from the usual start are repeats."""
    tables, seating = HashingEnv(env), np.tile(env.spec.teams, (_TRIAL_GAMES, 1))
    deals = PILOT_DEALS - 1 - np.arange(_TRIAL_GAMES)
    collector = tables.collector(members, seating, deals, stream(0, "trial"))
    for _ in range(_TRIAL_MOVES):
        collector.step()
        if len(np.unique(tables.hashes)) > _TRIAL_GAMES // 2:
            return False
        if collector.games == _TRIAL_GAMES:
            break
    return True
