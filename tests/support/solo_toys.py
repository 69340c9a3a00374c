"""Tiny Gymnasium environments whose values are known."""

import gymnasium
import numpy as np
from gymnasium import spaces

import arena


class Toy(gymnasium.Env):
    """Three steps, then a time limit or a real ending. It shows one state, and pays 1 a step."""

    observation_space = spaces.Discrete(1)
    action_space = spaces.Discrete(2)
    length = 3

    def __init__(self, ends=False, **attributes):
        self.ends = ends
        vars(self).update(attributes)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.luck, self.played = 0, int(self.np_random.integers(1, 250)), []
        return self.obs(), self.info()

    def step(self, action):
        assert self.action_space.contains(action), action
        self.played.append(action)
        reward = self.reward(action)
        self.time += 1
        over = self.time == self.length
        return self.obs(), reward, over and self.ends, over and not self.ends, self.info()

    def obs(self):
        return 0

    def info(self):
        return {}

    def reward(self, action):
        return 1.0


class Counter(Toy):
    """It shows a number that is its game's own, and the time."""

    observation_space = spaces.Box(0, 250, (2,), np.float32)

    def obs(self):
        return np.array([self.luck, self.time], np.float32)

    def info(self):
        return {"coins": self.time**2, "lives": 3 - self.time}

    def reward(self, action):
        return 10.0 * action


class Aim(Toy):
    """One shot at a target. The best action is 3 + target; the second number counts for nothing."""

    observation_space = spaces.Box(-1, 1, (2,), np.float32)
    action_space = spaces.Box(np.float32([1, -0.1]), np.float32([5, 0.1]))
    length = 1

    def obs(self):
        return np.array([self.luck / 125 - 1, 1], np.float32)

    def reward(self, action):
        return -(float(action[0] - 3 - self.obs()[0]) ** 2)


class Lamp(Toy):
    """A lamp is on the left or the right. Name its side; or the other, if the sign is negative."""

    observation_space = spaces.Dict(
        screen=spaces.Box(0, 255, (20, 20, 3), np.uint8), sign=spaces.Box(-1, 1, (1,), np.float32)
    )

    def obs(self):
        self.side, self.sign = (self.luck >> self.time) % 2, (self.luck >> self.time + 3) % 2
        screen = np.zeros((20, 20, 3), np.uint8)
        screen[self.luck % 14 :][:6, 12 * self.side :][:, :6] = 200, 100, 50
        return {"screen": screen, "sign": np.float32([1 - 2 * self.sign])}

    def reward(self, action):
        return float(action == self.side ^ self.sign)


def game(kind=Toy, *arguments, name="toy", **attributes):
    """Registered, so that its runs resume."""
    made = arena.from_gymnasium(lambda: kind(*arguments, **attributes), name)
    arena.register("game", name, made)
    return made


def engine(env):
    """Of the first table."""
    return env.native(np.array([0]))[0].unwrapped


def critic_value(ddpg, inputs):
    """Of the action in the middle of the bounds."""
    import torch  # which the games here do not need

    return ddpg._critics[0].predict(inputs, extra_inputs=torch.zeros(len(inputs), 1))
