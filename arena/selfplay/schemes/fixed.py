"""Training against opponents that the user names."""

import numpy as np

from arena.games.presets.schemes import RESPONSE_LEARNER
from arena.selfplay.runners.matchmaker import Matchmaker
from arena.selfplay.runners.registry import own_runner
from arena.selfplay.schemes.scheme import Scheme


class FixedOpponents(Scheme):
    """The learner moves on one side each game. Each other side draws an opponent uniformly."""

    default_learner = RESPONSE_LEARNER

    def _start(self) -> None:
        context, opponents = self._context, self._opponents
        weights = np.full(len(opponents), 1 / len(opponents))
        matchmaker = Matchmaker.rotating(context.spec.opposing_teams, weights, 0.0)
        self._start_runner(own_runner, opponents, [matchmaker], self._seed)
