"""All that defines a run, with every default filled in. It is what `config.json` holds."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field

from arena.agents.learners import LEARNERS, Learner, configure, name_of
from arena.agents.solvers import Solver
from arena.core.errors import ArenaError, unknown
from arena.core.literals import round_count
from arena.core.settings import Settings, section
from arena.core.spec import GameSpec
from arena.core.version import __version__
from arena.envs.env import MAX_TABLES, Env, make
from arena.envs.workers.tables import MAX_TIMEOUT, TIMEOUT, default_workers
from arena.games.catalog import LIBRARIES
from arena.games.game import Game
from arena.selfplay.budget import Budget
from arena.selfplay.league import League
from arena.selfplay.psro import PSRO, PSROSettings
from arena.selfplay.responses import response_games
from arena.selfplay.schemes import FixedOpponents, Mirror, Scheme

SCHEMES: dict[str, type[Scheme]] = {"mirror": Mirror, "league": League, "psro": PSRO}
_DEFAULT_GAMES = 1_000_000
_DEFAULT_SECONDS = 120
_DEFAULT_ITERATIONS, _SOLVED_ITERATIONS = 30, 200
_MIN_UPDATES = 256
_GAMES_A_TABLE = 64  # for a learner whose updates follow its decisions, not its lessons
_MIN_TABLES = 16
_BATCH_TABLES = 2048
_RESPONSE_GAMES_A_TABLE = 24
_EVALUATION_SHARE = 0.05  # of a run's time, for each baseline
_EVALUATION_GAMES = 8, 10_000
_ADJUSTABLE = [
    f"train.{name}"
    for name in (
        "threads",
        "evaluations",
        "evaluation_games",
        "snapshots",
        "checkpoint_seconds",
        "worker_timeout",
    )
] + ["selfplay.iterations"]


class TrainSettings(Settings):
    tables: Annotated[int, Field(ge=0, le=MAX_TABLES)] = 0
    """Tables in play. 0 is the game's own number, or fewer under a small budget."""
    rollout: Annotated[int, Field(ge=1, le=100_000)] = 1
    """Moves at each table between two lessons for the learner."""
    threads: Annotated[int, Field(ge=0, le=1024)] = 0
    """Torch's CPU threads. 0 is torch's own choice; small networks are fastest on one."""
    evaluations: Annotated[int, Field(ge=1, le=100_000)] = 20
    """Evaluations over the budget, each a row of metrics.csv."""
    evaluation_games: Annotated[int, Field(ge=0, le=10**9)] = 0
    """Games against each baseline in an evaluation. 0 is 10,000, or fewer for a slow game."""
    snapshots: Annotated[int, Field(ge=0, le=100_000)] = 10
    """Copies of the agent that are kept over the budget."""
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 30
    """The time between two checkpoints."""
    worker_timeout: Annotated[float, Field(gt=0, le=MAX_TIMEOUT)] = TIMEOUT
    """The seconds that a worker may take over one step before it counts as hung."""


class Opponent(Settings):
    name: str
    source: Literal["copied", "built in", "registered"]


class RunConfig(Settings):
    game: str
    agent: str
    selfplay: str | None
    opponents: tuple[Opponent, ...]
    budget: Budget
    seed: int
    device: str
    workers: int | None
    """None leaves it to the game, the budget and the machine."""
    settings: dict[str, Any]
    """By dotted key."""
    versions: dict[str, str]
    """A resumed run is exact where these are the same."""

    @property
    def train(self) -> TrainSettings:
        return TrainSettings.checked(section(self.settings, "train"), "setting", "train.")

    def open_tables(self, game: Game, tables: int) -> Env:
        workers = self.workers
        if workers is None:
            workers = default_workers(game, tables, self.budget.rough_seconds(game.spec))
        return make(game, tables, self.seed, workers, worker_timeout=self.train.worker_timeout)

    def defining(self) -> dict[str, Any]:
        """What cannot change once there is a checkpoint."""
        fixed = self.model_dump(mode="json", include={"agent", "selfplay", "opponents", "seed"})
        return fixed | {key: self.settings[key] for key in self.settings if key not in _ADJUSTABLE}


def find_scheme(selfplay: str | None, opponents: Sequence[object]) -> type[Scheme]:
    if selfplay is not None and selfplay not in SCHEMES:
        raise unknown("self-play scheme", selfplay, SCHEMES)
    if opponents and selfplay:
        raise ArenaError("Train by self-play or against fixed opponents, not both.")
    return FixedOpponents if opponents else SCHEMES[selfplay or "mirror"]


def scheme_settings(
    scheme: type[Scheme], spec: GameSpec, agent: str | Learner, settings: Mapping[str, Any]
) -> Any:
    if not isinstance(settings, Mapping):
        raise ArenaError("settings must be a dict, such as {'agent.hidden': [64, 64]}.")
    given = section(settings, "selfplay")
    if given and not scheme.Config.model_fields:
        raise ArenaError(f"selfplay.{next(iter(given))} needs --selfplay league or psro.")
    config = scheme.Config.checked(given, "setting", "selfplay.")
    if scheme is PSRO and not config.games:
        return config.model_copy(update={"games": response_games(spec, agent)})
    return config


def default_budget(spec: GameSpec, learner: Learner, scheme: Any) -> Budget:
    if isinstance(scheme, PSROSettings):
        responses = scheme.parents * (1 if scheme.symmetric else spec.seats)
        usual = _SOLVED_ITERATIONS if isinstance(learner, Solver) else _DEFAULT_ITERATIONS
        return Budget("games", (scheme.iterations or usual) * responses * scheme.games)
    usual = min(_DEFAULT_GAMES, max(1, round_count(_DEFAULT_SECONDS * spec.games_a_second)))
    usual = getattr(learner, "usual_games", usual)
    return Budget("games", spec.tuned.get(name_of(learner), {}).get("games", usual))


def build_learner(
    agent: str | Learner,
    spec: GameSpec,
    settings: Mapping[str, Any],
    seed: int,
    device: str,
    scheme: type[Settings] = Settings,
    response: int | None = None,
) -> Learner:
    """`response` is the number of games, where the learner serves as an oracle."""
    if isinstance(agent, str):
        _check_keys(settings, agent=LEARNERS.get(agent).Config, selfplay=scheme)
        config = configure(agent, spec, section(settings, "agent"), "agent.", response)
        return LEARNERS.get(agent)(spec, config, seed, device)
    _check_keys(settings, agent=agent.Config, selfplay=scheme)
    if section(settings, "agent") or device != "cpu":
        raise ArenaError(
            "A learner object already has its settings and its device. Give them to "
            "arena.learner(...), or pass the learner's name."
        )
    spec.check_fits(agent.spec, "This learner")
    return agent


def _check_keys(settings: Mapping[str, Any], **sections: type[Settings]) -> None:
    sections["train"] = TrainSettings
    known = [f"{name}.{key}" for name in sections for key in sections[name].model_fields]
    for key in settings:
        if key not in known:
            # Who leaves out the section should be shown the same name within it.
            exact = [name for name in known if name.partition(".")[2] == key]
            raise unknown("setting", key, exact or known)


def train_settings(
    spec: GameSpec,
    learner: Learner,
    budget: Budget,
    settings: Mapping[str, Any],
    response: int | None = None,
) -> TrainSettings:
    """`response` is the number of games, where the learner serves as an oracle."""
    tuned = spec.tuned.get(name_of(learner), {})
    train = TrainSettings.checked(section({**tuned, **settings}, "train"), "setting", "train.")
    most_tables = tuned.get("train.tables") or spec.tables
    asked = train.tables if "train.tables" in settings else 0
    return train.model_copy(
        update={
            "tables": asked or min(most_tables, _tables_for(spec, learner, budget, response)),
            "evaluation_games": evaluation_games(spec, budget, train),
            "threads": train.threads or torch.get_num_threads(),
        }
    )


def evaluation_games(spec: GameSpec, budget: Budget, train: TrainSettings) -> int:
    seconds = max(0.1, _EVALUATION_SHARE * budget.rough_seconds(spec) / train.evaluations)
    affordable = np.clip(round_count(seconds * spec.games_a_second), *_EVALUATION_GAMES)
    return train.evaluation_games or int(affordable)


def _tables_for(spec: GameSpec, learner: Learner, budget: Budget, response: int | None) -> int:
    """A larger budget goes half into more lessons, and half into larger, steadier ones."""
    if not hasattr(learner, "learn"):  # its lessons do not depend on the tables
        return _BATCH_TABLES
    if response is not None:
        return max(_MIN_TABLES, min(_BATCH_TABLES, response // _RESPONSE_GAMES_A_TABLE))
    games = budget.rough_games(spec)
    each = _GAMES_A_TABLE if name_of(learner) == "dqn" else _MIN_UPDATES
    return max(_MIN_TABLES, int(min(2 * games**0.5, games / each)))


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def dotted(**sections: Settings) -> dict[str, Any]:
    return {
        f"{name}.{key}": value
        for name, settings in sections.items()
        for key, value in settings.model_dump(mode="json").items()
    }


def current_versions(game: str) -> dict[str, str]:
    adapted = (package for prefix, package in LIBRARIES.items() if game.startswith(f"{prefix}:"))
    versions = {name: version(name) for name in ("torch", "numpy", "numba", *adapted)}
    return {"arena": __version__, **versions, "machine": platform.machine()}
