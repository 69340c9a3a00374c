"""Demonstrations as the numbered states and actions of a world model."""

from functools import cached_property

import numpy as np

from arena.core.errors import ArenaError
from arena.core.sampling import normalise_rows
from arena.games.world_model import WorldModel
from arena.irl.demonstrations import Demonstrations


class TabularDemos:
    """It refuses a move that cannot happen in the model."""

    def __init__(self, model: WorldModel, demos: Demonstrations) -> None:
        self.model, self.games, self.time = model, len(demos), demos.time
        self._state, self._following = model.index(demos.obs), model.index(demos.next_obs)
        self.pair = self._state * model.actions + demos.action
        stray = model.transition(self.pair, self._following) < 0
        stray[demos.last[~demos.complete]] = False
        self.start = np.bincount(self._state[self.time == 0], minlength=model.states) / self.games
        """[states]: the share of the games that began there."""
        late, illegal = model.over[self._state], ~model.legal.take(self.pair)
        for move in np.flatnonzero(late | illegal | stray)[:1]:
            raise ArenaError(
                f"{demos.place(move)} of the demonstrations is impossible in {model.spec.name}: "
                f"{self._fault(move)}. Check the game's options, and the order of the states."
            )

    def counts(self, discount: float = 1.0) -> np.ndarray:
        """[states, actions]: how often a game has each pair. Move t counts `discount ** t`."""
        legal = self.model.legal
        counts = np.bincount(self.pair, discount**self.time, legal.size)
        return counts.reshape(legal.shape) / self.games

    @cached_property
    def step(self) -> np.ndarray:
        """[transitions]: each one's chance from its state, with the luck of these games taken out.

        The expert chooses as often as it was seen to, and the model says what follows. Outcomes
        in which the game goes on from a state that no demonstration shows are left out.
        """
        model, counts = self.model, self.counts()
        shown = counts.sum(axis=1) > 0
        possible = (shown | model.over)[model.transitions.indices]
        share = model.expected(possible).take(model.pair)
        policy = normalise_rows(counts, model.legal) * shown[:, None]
        return model.flow(policy) * possible / np.where(share, share, 1)

    def _fault(self, move: int) -> str:
        model, state = self.model, self._state[move]
        action = model.spec.numbered(int(self.pair[move] % model.actions))
        if model.over[state]:
            return f"the game is over in state {state}"
        if not model.legal.take(self.pair[move]):
            return f"the action {action} is illegal in state {state}"
        ways = ", ".join(map(str, model.transitions.indices[model.pair == self.pair[move]][:12]))
        leads = f"the action {action} leads from state {state} to {ways}"
        return f"{leads}, and never to {self._following[move]}"
