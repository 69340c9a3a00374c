"""Quick guesses at a game's size, by following a sample of its branches (Knuth 1975)."""

import numpy as np

from arena.core.distinct import as_bytes, distinct
from arena.core.errors import ArenaError
from arena.core.sampling import uniform_actions
from arena.core.step import OVER
from arena.core.streams import stream
from arena.games.engines.compiled.batched_rules import BatchedRules
from arena.games.engines.compiled.chance import CHANCE
from arena.games.engines.compiled.loops import PROGRESS

_SAMPLE_BYTES, _MOST_TABLES, _TABLES_A_SEQUENCE = 2**26, 2**16, 64
_CHECKED_GAMES = 2048


def count_states(game: BatchedRules, seat: int, enough: float) -> float:
    """A seat's information states, or any number above `enough`. It misses the rarest ones.

    A sample of the seat's sequences stands for all of their length. For each, random games show
    which observations can follow.
    """
    spec, rng = game.spec, stream(seat, "sizes")
    row_bytes = game.blank.itemsize + np.zeros(spec.obs_shape, spec.obs_dtype).nbytes
    size = int(np.clip(_SAMPLE_BYTES // row_bytes, 4 * _TABLES_A_SEQUENCE, _MOST_TABLES))
    tables, moves = _dealt(game, size), np.zeros(size, np.int64)
    sequence, weight, total = np.zeros(size, np.int64), 1.0, 0.0
    while total <= enough:
        while len(rows := np.flatnonzero(tables["player"] == 1 - seat)):
            actions = uniform_actions(game.show(tables[rows], observe=False)[1], rng)
            tables[rows], moves[rows] = _after(game, tables[rows], actions, moves[rows], rng)[:2]
        if not len(rows := np.flatnonzero(tables["player"] == seat)):
            break
        obs, legal, _ = game.show(tables[rows])
        first, state = distinct(np.hstack([as_bytes(obs), as_bytes(sequence[rows])]), legal)
        pairs = rng.permutation(np.argwhere(legal[first]))
        kept = pairs[: size // _TABLES_A_SEQUENCE]
        total, weight = total + weight * len(first), weight * len(pairs) / max(1, len(kept))
        sequence, counts = np.arange(size) % len(kept), np.bincount(state)
        own, actions = kept[sequence].T
        drawn = rows[state.argsort()[counts.cumsum()[own] - 1 - rng.integers(counts[own])]]
        tables, moves, _ = _after(game, tables[drawn], actions, moves[drawn], rng)
    return total


def check_own_history(game: BatchedRules) -> None:
    """In random games: the deal leaves the field empty, and a seat uses only its own row."""
    field, rng = game.own_history, stream(0, "own history")
    tables, moves = _dealt(game, _CHECKED_GAMES), np.zeros(_CHECKED_GAMES, np.int64)
    is_sound = not tables[field].any()
    while is_sound and len(rows := np.flatnonzero(tables["player"] != OVER)):
        tables, moves = tables[rows], moves[rows]
        blind, rival = tables.copy(), (np.arange(len(rows)), 1 - tables["player"])
        blind[field][rival], shown, seed = 0, game.show(tables), int(rng.integers(2**32))
        is_sound = all(map(np.array_equal, shown, game.show(blind)))
        actions, kept = uniform_actions(shown[1], rng), tables[field][rival]
        blind, _, paid = _after(game, blind, actions, moves, stream(seed, "chance"))
        tables, moves, rewards = _after(game, tables, actions, moves, stream(seed, "chance"))
        is_sound &= not blind[field][rival].any() and np.array_equal(paid, rewards)
        blind[field][rival] = kept
        is_sound &= np.array_equal(blind, tables)
    if not is_sound:
        raise ArenaError(
            f"In {game.spec.name}, the field {field!r} is no own_history: the deal must leave it "
            "at zero, and a seat's moves and observations may use only that seat's row."
        )


def _dealt(game: BatchedRules, count: int) -> np.ndarray:
    tables, games = game.blank.repeat(count), np.arange(count)
    progress, chances = np.zeros(count, PROGRESS), np.zeros(1, CHANCE)
    game.loops.deal(tables, progress, chances, game.blank, np.uint64(0), games, games)
    return tables


def _after(
    game: BatchedRules,
    tables: np.ndarray,
    actions: np.ndarray,
    moves: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same tables after a move each, their numbers of moves, and the rewards."""
    progress, rewards = np.zeros(len(tables), PROGRESS), np.zeros((len(tables), 2), np.float32)
    progress["stream"], progress["moves"] = rng.integers(2**63, size=len(tables)), moves
    (ended, cut_off), chances = np.zeros((2, len(tables)), bool), np.zeros(1, CHANCE)
    moved = np.ascontiguousarray(actions)
    game.loops.act(tables, progress, chances, game.move_limit, moved, rewards, ended, cut_off)
    tables["player"][cut_off] = OVER
    return tables, progress["moves"], rewards
