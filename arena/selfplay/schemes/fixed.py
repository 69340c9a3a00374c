"""Training against opponents that the user names."""

import numpy as np

from arena.games.presets.schemes import RESPONSE_LEARNER
from arena.selfplay.runners.matchmaker import Matchmaker
from arena.selfplay.runners.registry import make_runner
from arena.selfplay.schemes.scheme import Scheme


class FixedOpponents(Scheme):
    """The learner moves on one side each game. Each other side draws an opponent uniformly."""

    default_learner = RESPONSE_LEARNER

    def _start(self) -> None:
        count = len(self._opponents)
        matchmaker = Matchmaker.rotating(
            self._context.spec.opposing_teams, np.full(count, 1 / count), 0.0
        )
        self._runner = make_runner(
            self._context, [self._learner], [matchmaker], self._opponents, self._seed
        )
