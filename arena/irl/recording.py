"""Recording demonstrations: an entrant's, and a person's."""

import os
from contextlib import nullcontext
from pathlib import Path
from threading import Lock

import numpy as np

from arena.agents.loading import Entrant, as_trained, load
from arena.core.errors import ArenaError, whole_number
from arena.core.policy import Policy
from arena.core.spec import GameSpec
from arena.core.storage.files import PathLike, cannot_write, check_new, reserved, user_path
from arena.core.system.threads import torch_threads
from arena.envs.env import Env, make
from arena.games.game import Game
from arena.irl.demonstrations import MAX_BYTES, Demonstrations
from arena.play.session import PlaySession
from arena.selfplay.output.folder import RunFolder

MAX_GAMES = 10**7


def record(
    game: str | Game,
    entrant: Entrant,
    games: int = 100,
    out: PathLike | None = None,
    *,
    seed: int = 0,
    workers: int = 0,
) -> Demonstrations:
    """Record the games of an entrant that plays every seat, as demonstrations.

    Args:
        game: A name or a game object.
        entrant: A policy, a run folder, an agent file, or a name such as `"rule"`.
        games: How many.
        out: A new file to save them in.
        seed: Of the deals and the entrant's choices.
        workers: Subprocesses that run the tables.

    Example:
        >>> len(arena.record("kuhn", "rule", games=10))
        10
    """
    games, path = whole_number("games", games, 1, MAX_GAMES), None if out is None else _target(out)
    if path:
        check_new(path)
    found = as_trained(game, [entrant])
    policy, spec = load(entrant, found), found.spec
    with reserved(path) if path else nullcontext():
        with (
            make(found, min(games, spec.tables), seed=seed, workers=workers) as env,
            torch_threads(spec.threads_for_agents),
        ):
            recorded = collect_demos(env, policy, np.arange(games))
        if path:
            recorded.save(path)
    return recorded


def collect_demos(env: Env, policy: Policy, deals: np.ndarray) -> Demonstrations:
    parts, size = [], 0
    for start in range(0, len(deals), env.tables):
        parts.append(_one_game_a_table(env, policy, deals[start : start + env.tables]))
        size += parts[-1].bytes
        if size / min(start + env.tables, len(deals)) * len(deals) > MAX_BYTES:
            raise ArenaError(
                f"{len(deals):,} games of {env.spec.name} would fill more than "
                f"{MAX_BYTES / 1e9:g} GB, which is the limit. Record fewer."
            )
    return Demonstrations.joined(parts)


class DemoRecorder:
    """Keeps a person's moves. Each finished game is added to the file at once."""

    def __init__(self, out: PathLike, spec: GameSpec) -> None:
        self.path, self.games = _target(out), 0
        self._writing = Lock()  # each browser plays on a thread of its own
        if os.path.lexists(self.path):
            Demonstrations.read(self.path).check_game(spec, self.path)
        else:
            check_new(self.path)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise cannot_write(self.path, error) from error
        if not os.access(self.path.parent, os.W_OK):
            raise cannot_write(self.path, PermissionError("its folder is read-only"))

    def __call__(self, session: PlaySession) -> None:
        record, table = session.record, session.table
        if not (own := [each for each in record.decisions if each.seat == record.seat]):
            return
        spec = table.spec
        game = Demonstrations(
            spec=spec,
            obs=np.array([decision.obs for decision in own]),
            legal=np.array([decision.legal for decision in own]),
            action=np.array([decision.action for decision in own], np.int64),
            length=np.array([len(own)], np.int64),
            game=np.zeros(1, np.int64),
            seat=np.array([record.seat], np.int64),
            score=table.payoffs[[record.seat]],
            scored=np.ones(1, bool),
            last_obs=_last_obs(table.env, 1),
            complete=np.array([spec.seats == 1]),
        )
        with self._writing:
            earlier = [Demonstrations.read(self.path)] if os.path.lexists(self.path) else []
            Demonstrations.joined([*earlier, game]).save(self.path)
            self.games += 1


def _target(out: PathLike) -> Path:
    path = user_path(out)
    if path.suffix.lower() not in ("", ".safetensors") or os.path.isdir(path):  # noqa: PTH112
        raise ArenaError(f"Cannot record into {path}. Name a file such as demos.safetensors.")
    run = RunFolder(path.parent)
    if path.name == run.demonstrations.name and os.path.lexists(run.checkpoint):
        raise ArenaError(
            f"{path} belongs to a run, which could not resume if it changed. Record into a copy."
        )
    return path


def _one_game_a_table(env: Env, policy: Policy, deals: np.ndarray) -> Demonstrations:
    """No table is dealt again, so each still shows how its game ended. `deals` ascend."""
    spec = env.spec
    by_seat, payoffs = env.run([policy] * spec.seats, deals)
    rows = {
        name: np.concatenate([getattr(each, name) for each in by_seat])
        for name in ("obs", "action", "game", "seat")
    } | {"legal": np.concatenate([each.choices for each in by_seat])}
    episode = np.searchsorted(deals, rows.pop("game")) * spec.seats + rows.pop("seat")
    episodes, length = np.unique(episode, return_counts=True)
    (game, seat), order = np.divmod(episodes, spec.seats), np.argsort(episode, kind="stable")
    return Demonstrations(
        spec=spec,
        **{name: column[order] for name, column in rows.items()},
        length=length,
        game=game,
        seat=seat,
        score=payoffs[game, seat],
        scored=np.ones(len(game), bool),
        last_obs=_last_obs(env, len(game)),
        complete=np.full(len(game), spec.seats == 1),
    )


def _last_obs(env: Env, episodes: int) -> np.ndarray:
    if env.spec.seats == 1:
        return env.observe_all(np.arange(episodes))[:, 0]
    return np.zeros((episodes, *env.spec.obs_shape), env.spec.obs_dtype)
