"""Putting parts, or a learned reward, around a game that is already made."""

from typing import Any

from arena.core.errors import ArenaError
from arena.games.catalog import find_game
from arena.games.engines.single_player.game import SinglePlayerGame, is_learned
from arena.games.game import Game
from arena.games.learned_rewards.rewarded import LearnedRewardGame, rewarded


def with_parts(
    game: str | Game, *, state: Any = None, actions: Any = None, reward: Any = None
) -> Game:
    """A one-player game with other parts. Each may be a part, its spelling, or a list of those.

    Args:
        game: A name or a game object.
        state: State builders, in place of the game's own.
        actions: Action wrappers, likewise.
        reward: Reward builders, or a `RewardFunction`.

    Example:
        >>> game = arena.with_parts("gym:CartPole-v1", reward="scaled(0.1)")
    """
    found, named = find_game(game), {"state": state, "actions": actions, "reward": reward}
    if is_learned(reward):
        changed = state is not None or actions is not None
        return rewarded(
            with_parts(found, state=state, actions=actions) if changed else found, reward
        )
    if isinstance(found, LearnedRewardGame):
        raise ArenaError(
            f"{found.spec.name} pays a learned reward, which goes around all other parts. Give "
            "those to the plain game, and the reward with them."
        )
    if not isinstance(found, SinglePlayerGame):
        raise ArenaError(f"{found.spec.name} takes no parts. They are for games such as gym:ID.")
    given = {slot: parts for slot, parts in named.items() if parts is not None}
    return SinglePlayerGame(found.engine, {**found.given, **given})
