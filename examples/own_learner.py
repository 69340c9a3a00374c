"""A learner written from scratch: a table of mean returns for Kuhn poker, as PSRO's oracle."""

import numpy as np

import arena


class Greedy(arena.Policy):
    """The best action by a table, which has a row for each observation read as binary digits."""

    def __init__(self, values, exploration=0.0):
        self.values, self.exploration = values, exploration

    def probabilities(self, obs, legal, player=None):
        best = np.where(legal, self.values[row_of(obs)], -np.inf).argmax(axis=1)
        uniform = legal / legal.sum(axis=1, keepdims=True)
        return self.exploration * uniform + (1 - self.exploration) * np.eye(legal.shape[1])[best]


class Tabular:
    class Config(arena.Settings):
        exploration: float = 0.2
        """The share of random actions."""

    def __init__(self, spec, config, seed, device):
        self.spec, self.config = spec, config
        self.values, self.visits = np.zeros((2, 2 ** spec.obs_shape[0], len(spec.actions)))
        self.explorer = Greedy(self.values, config.exploration)

    def learn(self, rows, progress=None):
        best = self.values[row_of(rows.next_obs)].max(axis=1)
        cell = row_of(rows.obs), rows.action
        errors = rows.reward + best * ~rows.terminated - self.values[cell]
        np.add.at(self.visits, cell, 1)
        np.add.at(self.values, cell, errors / self.visits[cell])
        return {}

    def snapshot(self):
        return Greedy(self.values.copy())

    def state(self):
        return {"values": self.values, "visits": self.visits}

    def restore(self, state):
        self.values[:], self.visits[:] = state["values"], state["visits"]


def row_of(obs):
    return obs @ 2 ** np.arange(obs.shape[1])


arena.register("learner", "tabular", Tabular)

if __name__ == "__main__":
    run = arena.train("kuhn", "tabular", selfplay="psro", settings={"selfplay.iterations": 12})
    print(f"NashConv: {arena.exploit('kuhn', run.path).nash_conv:.3f}")
