"""Starting a run, and going on with one."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.agents.agent_file import StoredPolicy
from arena.agents.entrants import POLICIES, Entrant, is_built_in, load
from arena.agents.learners import Learner, name_of
from arena.core.errors import ArenaError, notify, whole_number
from arena.core.policy import Policy, slowed_by
from arena.core.spec import GameSpec
from arena.core.streams import MAX_SEED
from arena.envs.workers.tables import MAX_WORKERS
from arena.games.catalog import current_versions, find_game
from arena.games.game import Game
from arena.selfplay import loop
from arena.selfplay.budget import MAX_COUNT, Budget
from arena.selfplay.choices import build_learner, find_scheme, given_settings, scheme_settings
from arena.selfplay.config import Opponent, RunConfig, dotted
from arena.selfplay.folder import CHECKPOINT, RunFolder
from arena.selfplay.ground import Ground
from arena.selfplay.metrics import Row
from arena.selfplay.sizing import default_budget, train_settings
from arena.selfplay.training import Training


@dataclass(frozen=True)
class Run:
    policy: Policy
    """The trained agent, as saved in the folder."""
    path: Path
    metrics: list[Row]
    """The rows of `metrics.csv`."""


def train(
    game: str | Game,
    agent: str | Learner | None = None,
    *,
    selfplay: str | None = None,
    opponent: Entrant | Sequence[Entrant] = (),
    games: int | None = None,
    steps: int | None = None,
    time: str | float | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "cpu",
    workers: int | None = None,
    progress: bool = True,
) -> Run:
    """Train by self-play, or against `opponent`, in a new run folder."""
    found = find_game(game)
    spec, settings = found.spec, given_settings(settings)
    folder = RunFolder.unused(spec.name) if out is None else RunFolder(out)
    folder.check_free()
    seed = whole_number("seed", seed, 0, MAX_SEED)
    entrants = [opponent] if isinstance(opponent, str | os.PathLike | Policy) else opponent
    opponents = [load(entrant, found) for entrant in entrants or ()]
    spec = slowed_by(opponents, spec)
    scheme = find_scheme(selfplay, opponents)
    if agent is None:
        agent = scheme.learner or spec.learner
    name, budget = name_of(agent), Budget.given(games, steps, time)
    rules, response, usual, ends, stretch = scheme.outline(
        scheme_settings(scheme, settings), spec, agent, budget
    )
    learner = build_learner(agent, found.spec, settings, seed, device, scheme.Config, response)
    expected = budget or (Budget("games", usual) if usual else default_budget(spec, learner))
    train = train_settings(spec, learner, expected, settings, response, stretch)
    budget = budget or (Budget("games", MAX_COUNT) if ends else expected)
    config = RunConfig(
        game=spec.name,
        agent=name,
        selfplay=selfplay or (None if opponents else "mirror"),
        opponents=tuple(_listed(policy, found) for policy in opponents),
        budget=budget,
        seed=seed,
        device=str(device),
        workers=_checked_workers(workers),
        settings=dotted(agent=learner.config, selfplay=rules, train=train),
        versions=current_versions(spec.name),
    )
    with _opened(config, found, learner, opponents, device) as training, folder.locked():
        with folder.starting(config):
            for index, policy in enumerate(opponents):
                if isinstance(policy, StoredPolicy):
                    policy.save(folder.opponent(index))
            if learner is agent:  # it may have learned already, so its seed cannot rebuild it
                loop.write_checkpoint(training, folder)
        return _finish(training, folder, progress)


def resume(
    path: str | os.PathLike[str],
    *,
    games: int | None = None,
    steps: int | None = None,
    time: str | float | None = None,
    device: str | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> Run:
    """Go on from the last checkpoint: to the end of the run's budget, or for so much more."""
    folder, more = RunFolder(path), Budget.given(games, steps, time)
    folder.read_config()  # before locking, which would make the folder
    with folder.locked():
        config = stored = folder.read_config()
        if workers is not None:
            config = config.model_copy(update={"workers": _checked_workers(workers)})
        game = find_game(config.game)
        learner = build_learner(
            config.agent,
            game.spec,
            config.settings,
            config.seed,
            device or config.device,
            find_scheme(config.selfplay, config.opponents).Config,
        )
        opponents = [_opponent(folder, game, *listed) for listed in enumerate(config.opponents)]
        with _opened(config, game, learner, opponents, device or config.device) as training:
            _restore(training, folder)
            if (config.versions, config.device) != (
                current_versions(config.game),
                device or config.device,
            ):
                notify(
                    "This run began on other versions or another device, so it may not end bit "
                    "for bit like one that never stopped."
                )
            if more:
                if training.progress < 1:
                    notify(
                        f"The run had spent {training.progress:.0%} of its budget of "
                        f"{config.budget}. It now ends after {more} more."
                    )
                budget = Budget(more.unit, getattr(training, more.unit) + more.amount)
                training.scheme.extend()
                settings = config.settings | dotted(selfplay=training.scheme.config)
                training.config = config.model_copy(update={"budget": budget, "settings": settings})
            if training.config != stored:
                folder.write_config(training.config)
            folder.trim(training.games)
            return _finish(training, folder, progress)


@contextmanager
def _opened(
    config: RunConfig, game: Game, learner: Learner, opponents: Sequence[Policy], device: str
) -> Iterator[Training]:
    with config.open_tables(game, config.train.tables) as env:
        ground = Ground(game, config.train.rollout, device, env, config.train.curiosity)
        with closing(Training(config, ground, learner, opponents)) as training:
            yield training


def _checked_workers(workers: int | None) -> int | None:
    return None if workers is None else whole_number("workers", workers, 0, MAX_WORKERS)


def _restore(training: Training, folder: RunFolder) -> None:
    if state := folder.read_checkpoint():
        with CHECKPOINT.parsing(folder.checkpoint):
            trained_on, fixed = GameSpec.from_stored(state["game"]), dict(state["config"])
        training.spec.check_fits(trained_on, f"The run {folder.path}")
        now = training.config.defining()
        for key in fixed | now:
            if now.get(key) != fixed.get(key):
                raise ArenaError(
                    f"{folder.config} was changed: {key} is {now.get(key)!r}, and the run began "
                    f"with {fixed.get(key)!r}. Change it back, or train a new run."
                )
        with CHECKPOINT.parsing(folder.checkpoint):
            training.restore(state)


def _finish(training: Training, folder: RunFolder, progress: bool) -> Run:
    loop.run(training, folder, progress)
    if remark := training.scheme.remark():
        notify(remark)
    policy = training.agent()
    policy.name = str(folder.path)
    return Run(policy, folder.path, training.metrics)


def _listed(policy: Policy, game: Game) -> Opponent:
    if isinstance(policy, StoredPolicy):
        return Opponent(name=policy.name, source="copied")
    return Opponent(
        name=policy.name, source="built in" if is_built_in(policy, game) else "registered"
    )


def _opponent(folder: RunFolder, game: Game, index: int, opponent: Opponent) -> Policy:
    if opponent.source == "registered" and opponent.name not in POLICIES.names():
        raise ArenaError(
            f"This run's opponent {opponent.name!r} is Python code, which a run folder cannot "
            f"hold. Supply it with arena.register('policy', {opponent.name!r}, ...) or --plugin."
        )
    policy = load(folder.opponent(index) if opponent.source == "copied" else opponent.name, game)
    policy.name = opponent.name
    return policy
