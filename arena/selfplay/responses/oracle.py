"""A response to a mix of opponents, on request."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arena.agents.learner import Learner
from arena.agents.loading import Entrant, load, load_each
from arena.agents.registry import kind_of, name_of, preset_name
from arena.core.errors import ArenaError, whole_number
from arena.core.policy import Policy
from arena.core.settings import section
from arena.core.streams import MAX_SEED, subseed
from arena.envs.profiling import profiled_spec
from arena.envs.workers.tables import checked_workers
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.games.presets.defaults import with_defaults
from arena.games.presets.schemes import RESPONSE_LEARNER
from arena.selfplay.budget import Budget
from arena.selfplay.config import checked_settings
from arena.selfplay.context import TrainContext
from arena.selfplay.plan import build_learner, resolve_train_settings
from arena.selfplay.runners.matchmaker import Matchmaker
from arena.selfplay.runners.registry import prepare
from arena.selfplay.runners.responses import (
    ResponseJob,
    ResponseSettings,
    default_response_games,
    train_responses,
    warn_of_unused,
)

_TRAIN_SETTINGS_USED = ("tables", "rollout", "threads", "worker_timeout")


class Oracle:
    """Trains a new response for one seat each time that it is asked.

    Args:
        game: A name or a game object.
        agent: A learner's name, or a learner object.
        games: For each response. By default a few seconds' worth.
        sigma: Each weight of a parent is multiplied by `1 + sigma * N(0, 1)`.
        self_play_proportion: The chance that the learner takes another seat too, in a game.
        seed: Of the deals, the first weights and every random choice.
        settings: `agent.*` keys, and `train.tables`, `train.rollout`, `train.threads` and
            `train.worker_timeout`.
        device: For the networks: `"cpu"`, `"cuda"`, `"cuda:N"` or `"mps"`.
        workers: Subprocesses that run the tables.

    Example:
        >>> oracle = arena.Oracle("kuhn", "dqn", games=2000)
        >>> response = oracle.respond(0, ["rule", "random"], weights=[0.7, 0.3])
    """

    def __init__(
        self,
        game: str | Game,
        agent: str | Learner = RESPONSE_LEARNER,
        *,
        games: int | None = None,
        sigma: float = 0.0,
        self_play_proportion: float = 0.0,
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
        device: str = "cpu",
        workers: int = 0,
    ) -> None:
        self._game = find_game(game)
        name_of(agent)  # refuses what is no learner
        settings = checked_settings(settings)
        spec = profiled_spec(self._game, preset_name(agent), checked_workers(workers))
        games = default_response_games(spec, kind_of(agent)) if games is None else games
        self._config = ResponseSettings.checked(
            {"games": games, "sigma": sigma, "self_play_proportion": self_play_proportion},
            "oracle setting",
        )
        spec = with_defaults(spec, self._config.games)
        self._learner = build_learner(
            agent, spec, settings, seed, device, response=self._config.games
        )
        for key in section(settings, "train"):
            if key not in _TRAIN_SETTINGS_USED:
                reason = "has one shard" if key == "shards" else "keeps no run folder"
                raise ArenaError(f"An oracle {reason}. Leave out train.{key}.")
        train = resolve_train_settings(
            spec, self._learner, Budget("games", 1), settings, self._config.games
        )
        self._seed = whole_number("seed", seed, 0, MAX_SEED)
        self._responses = 0
        self._context = TrainContext(
            self._game, train, device, workers=checked_workers(workers) or 0
        )
        prepare(self._context, self._learner)
        warn_of_unused(self._config, self._learner)

    def respond(
        self,
        seat: int,
        opponents: Sequence[Entrant],
        weights: Sequence[float] | None = None,
        parent: Entrant | None = None,
    ) -> Policy:
        """Train a new policy, and return it.

        Args:
            seat: That it plays.
            opponents: Entrants. In each game, every other seat draws one.
            weights: Of that draw. By default all are alike.
            parent: A policy of the same learner and architecture, to start from.
        """
        game, config = self._game, self._config
        seat = whole_number("seat", seat, 0, game.spec.seats - 1)
        policies = load_each(opponents, game)
        start = None if parent is None else load(parent, game)
        # A solver's response is exact, so it may ignore the parent.
        if start and not (self._learner.can_warm_start or self._learner.runner == "tree"):
            raise ArenaError(f"{name_of(self._learner)} cannot start from a parent. Leave it out.")
        rows = np.tile(_shares(weights, len(policies)), (game.spec.seats, 1))
        matchmaker = Matchmaker(
            tuple(range(game.spec.seats)), (seat,), rows, config.self_play_proportion
        )
        self._context.seed = seed = subseed(self._seed, f"oracle {self._responses}")
        self._responses += 1
        job = ResponseJob([start], [matchmaker], config, seed)
        runner, _ = self._context.call(train_responses, self._learner, policies, job)
        return runner.learners[0].snapshot()


def _shares(weights: Any, count: int) -> np.ndarray:
    if not count:
        raise ArenaError("A response needs at least one opponent.")
    try:
        shares = np.ones(count) if weights is None else np.array(weights, float)
    except (TypeError, ValueError):
        shares = np.zeros(0)
    if shares.shape != (count,) or not ((shares >= 0).all() and 0 < shares.sum() < np.inf):
        raise ArenaError(
            f"weights must be {count} numbers, one for each opponent, none negative and not all "
            f"0; not {weights!r:.80}."
        )
    return shares / shares.sum()
