"""Plain self-play."""

from typing import Any

import numpy as np

from arena.agents.learner import Learner
from arena.core.errors import ArenaError
from arena.selfplay.context import TrainContext
from arena.selfplay.runners.matchmaker import Matchmaker
from arena.selfplay.runners.registry import own_runner, prepare
from arena.selfplay.schemes.scheme import Scheme


class Mirror(Scheme):
    """The learner plays every seat."""

    @classmethod
    def check(cls, context: TrainContext, learner: Learner, config: Any) -> None:
        prepare(context, learner)
        if learner.needs_opponents and context.spec.seats > 1:
            raise ArenaError(
                "A best response needs opponents that stand still. Name them with --opponent, "
                "use --selfplay psro, or choose another learner."
            )

    def _start(self) -> None:
        matchmaker = Matchmaker.rotating(self._context.spec.opposing_teams, np.zeros(0), 1.0)
        self._start_runner(own_runner, [], [matchmaker], self._seed)
