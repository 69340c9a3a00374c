"""A game that pays a reward function, and keeps its own reward as the score."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from arena.core.errors import ArenaError
from arena.core.literals import Bare, format_name, parse_name
from arena.core.parts import find_part, spelled
from arena.core.policy import Policy
from arena.core.step import IDLE, Step
from arena.games.engines.single_player.parts import SLOTS
from arena.games.engines.single_player.rewards import Learned
from arena.games.game import Game, GameExtras, extras_of
from arena.games.learned_rewards.function import RewardFunction, load_reward
from arena.games.tree import NoTree, Tree
from arena.games.world_model import WorldModel


class LearnedRewardGame(GameExtras):
    """It works on whole batches, outside all other parts, so a compiled game stays compiled."""

    def __init__(self, reward: RewardFunction) -> None:
        # A game that names a file must pay what is in it, or its run would resume on another.
        self.reward, base = copy.copy(reward) if reward.file else reward, reward.game.spec
        name, options = parse_name(base.name)
        options |= {slot: list(map(Bare, options[slot])) for slot in SLOTS if slot in options}
        part = Learned(path=str(reward.file or ""), digest=reward.digest())
        name = format_name(name, options | {"reward": [spelled(SLOTS["reward"], part)]})
        self.spec = replace(base, name=name, shaped=True)
        extras = extras_of(reward.game)
        self.gains_from_workers, self.renders = extras.gains_from_workers, extras.renders
        self.engine, self.observation_space = extras.engine, extras.observation_space
        self._played: Any = reward.game

    @property
    def world_model(self) -> WorldModel | None:
        if extras_of(self._played).world_model is None:
            return None
        return replace(self.reward.world(), spec=self.spec)

    def rendering(self) -> Game:
        """As on the base game, if that `renders`."""
        twin = copy.copy(self)
        twin._played = self._played.rendering()
        return twin

    def open(self, tables: int, seed: int) -> Any:
        return _LearnedRewardTables(self._played.open(tables, seed), self.reward)

    def bots(self) -> Mapping[str, Policy]:
        return self.reward.game.bots()

    def tree(self) -> Tree:
        raise NoTree.because("a learned reward is not listed by ending")


def rewarded(game: Game, reward: Any) -> LearnedRewardGame:
    """`reward` is a function, or the part `learned` or its spelling; alone or as a list of one."""
    only, *more = reward if isinstance(reward, list | tuple) else [reward]
    if more:
        raise ArenaError(Learned.ALONE)
    game = game.reward.game if isinstance(game, LearnedRewardGame) else game
    if isinstance(only, RewardFunction):
        if only.game.spec == game.spec:
            return LearnedRewardGame(only)
        raise ArenaError(
            f"This reward is for {only.game.spec.name}, not {game.spec.name}. Save it, and use "
            "arena.load_reward(path, game) to move it."
        )
    part: Any = find_part(SLOTS["reward"], only)
    if not part.path:
        raise ArenaError(
            "This learned reward has no file. Save it, and name that: reward=learned('runs/irl')."
        )
    function = load_reward(part.path, game)
    if part.digest not in ("", function.digest()):
        raise ArenaError(
            f"{function.file} has changed since this game was named. Put the earlier file back, "
            "or leave out the digest to use the new reward."
        )
    return LearnedRewardGame(function)


class _LearnedRewardTables:
    def __init__(self, tables: Any, reward: RewardFunction) -> None:
        self._tables, self._reward = tables, reward
        self._endings: list[tuple[np.ndarray, np.ndarray]] = []
        tables.before_deal = lambda over: self._endings.append((over, tables.observe(over)[:, 0]))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tables, name)

    def deal(self, games: np.ndarray) -> Step:
        return self._remember(self._tables.deal(games))

    def restore(self, state: dict[str, Any]) -> Step | None:
        step = self._tables.restore(state)
        return step and self._remember(step)

    def step(self, actions: np.ndarray, following: np.ndarray) -> Step:
        step = self._tables.step(actions, following)
        after, rewards = step.obs.copy(), np.zeros_like(step.rewards)
        while self._endings:
            over, obs = self._endings.pop()
            after[over] = obs
        playing = self._playing
        rewards[playing, 0] = self._reward(self._obs[playing], actions[playing], after[playing])
        scores = step.rewards if step.scores is None else step.scores
        return self._remember(replace(step, rewards=rewards, scores=scores))

    def _remember(self, step: Step) -> Step:
        self._obs, self._playing = step.obs.copy(), np.flatnonzero(step.player != IDLE)
        return step if step.scores is not None else replace(step, scores=step.rewards.copy())
