"""A game's information states, whose histories are walked again for each best response."""

import math
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.core.code.kernels import JIT
from arena.core.errors import GameFailed
from arena.core.system.memory import free_memory
from arena.core.system.progress import counting
from arena.core.system.threads import Threads
from arena.games.engines.compiled.batched_rules import BatchedRules
from arena.games.engines.compiled.streaming import walk
from arena.games.engines.compiled.streaming.sizes import check_own_history, count_states
from arena.games.engines.compiled.streaming.states import StateTable
from arena.games.engines.compiled.streaming.walk import Pass, Walker
from arena.games.tree import EMPTY, ExactTree, NoTree

MAX_STEPS, MAX_BYTES = 20_000_000_000, 12_000_000_000
"""Of one pass over the histories; and of the memory for the information states."""
_STEPS_A_SECOND = 10_000_000  # of a core, for an estimate
_SAMPLED_STEPS, _MOST_SAMPLES = 2_000_000, 10_000
_STEPS_A_ROUND = 5_000_000  # between two looks at the progress, and at Ctrl-C
_TRUSTED_STEPS = 50_000_000  # after which a walk's own pace can show that it is too long
_THREADS_BYTES, _NODE_BYTES = 10**9, 100
_SUBTREES = 4096  # at least, so that the threads' loads even out
_SHOWN_AT_ONCE = 2**16
_EXACT_BITS = 50  # of a sum of whole numbers in a float


class _Observations:
    """Indexed like an array of them. They are made from the tables when they are needed."""

    def __init__(self, game: BatchedRules, tables: np.ndarray) -> None:
        self._game, self._tables = game, tables

    def __getitem__(self, rows: Any) -> np.ndarray:
        return self._game.show(self._tables[rows])[0]


class _Walks:
    """Passes over one game's histories."""

    def __init__(self, game: BatchedRules, threads: int, progress: bool) -> None:
        self.game, self._threads, self._progress = game, threads if JIT else 1, progress
        self._split, self._subtrees, self._guess = 0, 0, 0.0

    def guess_steps(self) -> None:
        walker, shared = Walker(self.game), self._empty_pass(walk.SAMPLING, 2**62)
        guesses: list[float] = []
        steps = 0
        while steps < _SAMPLED_STEPS and len(guesses) < _MOST_SAMPLES:
            walker.start()
            while self._is_paused(walker, walker.walk(shared, _SAMPLED_STEPS, seed=steps << 20)):
                if walker.tally.weighted_steps > MAX_STEPS * (len(guesses) + 1):
                    break
            steps += walker.tally.steps
            guesses.append(walker.tally.weighted_steps)
        self._guess = float(np.mean(guesses))
        self._check_steps(self._guess)

    def choose_split(self) -> None:
        walker = Walker(self.game)
        for split in range(self.game.move_limit):
            walker.start()
            while self._is_paused(
                walker, walker.walk(self._empty_pass(walk.COUNTING, split), _STEPS_A_ROUND)
            ):
                pass
            if walker.tally.met > self._subtrees:
                self._split, self._subtrees = split, walker.tally.met
            if not 0 < walker.tally.met < _SUBTREES:
                return

    def run(self, what: str, purpose: int, states: StateTable, *valuing: Any) -> np.ndarray | None:
        """Each thread's tally, or None if the states need more room."""
        shared = Pass(purpose, self._split, np.zeros(1, np.int64), states, *valuing)
        top_bytes = self._subtrees * (self.game.blank.itemsize + _NODE_BYTES)  # in each thread
        count = min(self._threads, max(1, _THREADS_BYTES // max(1, top_bytes)))
        walkers, shown = [Walker(self.game) for _ in range(count)], 0
        for walker in walkers:
            walker.start()
        with (
            closing(Threads(count)) as threads,
            counting(what, self._subtrees, self._progress, "subtrees") as advance,
        ):
            while any(walker.tally.nodes for walker in walkers):
                ends = threads.map(
                    lambda walker: walker.walk(shared, _STEPS_A_ROUND, walker is walkers[0]),
                    walkers,
                )
                if walk.NO_ROOM in ends:
                    return None
                for walker, end in zip(walkers, ends, strict=True):
                    self._is_paused(walker, end)
                advance((taken := min(int(shared.tickets[0]), self._subtrees)) - shown)
                shown, steps = taken, sum(walker.tally.steps for walker in walkers)
                # A sample misses the few long lines of a game whose others all end soon.
                if purpose == walk.LISTING and steps > max(2 * self._guess, _TRUSTED_STEPS):
                    self._check_steps(steps * self._subtrees / max(1, taken))
        return np.array([walker.tally for walker in walkers])

    def _check_steps(self, steps: float) -> None:
        if steps > MAX_STEPS:
            hours = _roughly(steps / _STEPS_A_SECOND / 3600)
            raise NoTree.because(
                f"a walk over {self.game.spec.name} takes about {_roughly(steps)} steps or more, "
                f"which is {hours} hours on a core, and the limit is {MAX_STEPS:,} steps"
            )

    def _empty_pass(self, purpose: int, split: int) -> Pass:
        return Pass(purpose, split, np.zeros(1, np.int64), StateTable.of(0, 0))

    def _is_paused(self, walker: Walker, end: int) -> bool:
        name = self.game.spec.name
        if end == walk.TOO_WIDE:
            outcomes = _roughly(walker.tally.outcomes)
            raise NoTree.because(f"{name} branches {outcomes} ways or more at one point")
        if end == walk.TOO_LONG:
            raise NoTree.because(f"{name} has an own_history, and comes near its move_limit")
        return end == walk.PAUSED


@dataclass(frozen=True)
class StreamedTree(ExactTree):
    walks: _Walks
    table: StateTable
    largest_payoff: float

    def best_responses(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scale = 2.0 ** (_EXACT_BITS - math.frexp(self.largest_payoff)[1])
        earned, given = np.zeros(self.legal.size + 1), np.ascontiguousarray(probabilities, float)
        tallies = self.walks.run("Best responses", walk.VALUING, self.table, given, earned, scale)
        if tallies is None or self.table.found[0] != len(self.parent):
            raise GameFailed(f"The rules of {self.spec.name} gave two results for the same moves.")
        best = np.zeros(2)
        for seat in range(2):
            earned[EMPTY] = tallies["unmoved"][:, seat].sum()
            best[seat] = self.best_values(seat, earned)[1]
        return tallies["values"].sum(axis=0) / scale, best / scale


def streamed_tree(game: BatchedRules, threads: int, progress: bool) -> StreamedTree:
    """An information state is all that a seat has observed and done, as in `enumerate_tree`."""
    walks, name, size = _Walks(game, threads, progress), game.spec.name, game.blank.itemsize
    if game.own_history:
        check_own_history(game)
    walks.guess_steps()
    state_bytes = size + 60 + 26 * len(game.spec.actions)  # with three floats for each sequence
    room = min(MAX_BYTES, free_memory())
    most = room // state_bytes
    states, tallies = sum(count_states(game, seat, 1000 * most) for seat in range(2)), None
    while tallies is None:
        if states > most:
            raise NoTree.because(
                f"{name} has about {_roughly(states)} information states or more, which need "
                f"{_roughly(states * state_bytes / 1e9)} GB, and the limit here is {room / 1e9:.1f}"
            )
        walks.choose_split()
        table = StateTable.of(min(int(2 * states) + 1024, most), size)
        tallies = walks.run("Listing information states", walk.LISTING, table)
        states = int(table.found[0])
    if not math.isfinite(largest := float(tallies["largest_payoff"].max())):
        raise GameFailed(f"{name} failed. It pays a number that is not finite.")
    tables = table.tables[: table.found[0]].view(game.blank.dtype)[:, 0]
    parts = np.array_split(tables, len(tables) // _SHOWN_AT_ONCE + 1)
    legal = np.concatenate([game.show(part, observe=False)[1] for part in parts])
    obs: Any = _Observations(game, tables)
    columns = obs, legal, tables["player"].astype(np.int64), table.parent[: len(tables)]
    return StreamedTree(*columns, walks, table, largest, spec=game.spec)


def _roughly(number: float) -> str:
    return (
        f"{float(f'{number:.2g}'):,g}"
        if number < 1e6
        else f"{number:.1e}".replace("e+0", "e").replace("e+", "e")
    )
