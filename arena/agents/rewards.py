"""The unit and the zero point in which a learner sees rewards."""

import numpy as np

from arena.core.settings import Positive, Settings, Share
from arena.envs.trajectories import Trajectories


class RewardSettings(Settings):
    discount: Share = 1.0
    """For each further decision of the same seat."""
    reward_scale: Positive = 1.0
    """Multiplies rewards. Payoffs of a few units are the easiest to learn."""
    reward_offset: float = 0.0
    """Is taken from a seat's last reward in each game, before that scaling."""

    def rewards(self, rows: Trajectories) -> np.ndarray:
        """In double precision, so that the same game in another unit rounds to the same numbers."""
        rewards = rows.reward.astype(np.float64)
        if self.reward_offset:
            rewards -= self.reward_offset * rows.terminated
        return (rewards * self.reward_scale).astype(np.float32)
