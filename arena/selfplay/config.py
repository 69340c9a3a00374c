"""All that defines a run, with every default filled in. It is what `config.json` holds."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from arena.core.errors import ArenaError
from arena.core.settings import Settings, section
from arena.envs.env import MAX_TABLES
from arena.envs.workers import MAX_TIMEOUT, TIMEOUT
from arena.selfplay.budget import MAX_COUNT, Budget

FINGERPRINTS = {
    "game_fingerprint": "the game",
    "agent_fingerprint": "the learner",
    "opponent_fingerprint": "an opponent",
}
"""The fields of a `RunConfig` that hold a hash of the user's code, and whose code that is."""
MAX_SHARDS = 256
_ADJUSTABLE = (
    *("train.threads", "train.evaluations", "train.evaluation_games", "train.snapshots"),
    *("train.checkpoint_seconds", "train.worker_timeout", "train.tensorboard"),
    *("selfplay.iterations", "irl.iterations", "train.exploitability"),
)


class TrainSettings(Settings):
    tables: Annotated[int, Field(ge=0, le=MAX_TABLES)] = 0
    """Tables in play. 0 is the game's own number, or fewer under a small budget."""
    rollout: Annotated[int, Field(ge=1, le=100_000)] = 1
    """Moves at each table between two updates of the learner."""
    shards: Annotated[int, Field(ge=0, le=MAX_SHARDS)] = 0
    """Parts of the run that can each have a core. 0 leaves it to the game and the budget."""
    curiosity: Annotated[float, Field(ge=0)] = 0
    """The learner also earns about this much a move: more where it has seldom been."""
    threads: Annotated[int, Field(ge=0, le=1024)] = 0
    """Torch's CPU threads. 0 is torch's own choice. A built-in learner with shards gets 1."""
    evaluations: Annotated[int, Field(ge=1, le=100_000)] = 20
    """Evaluations over the budget, each a row of metrics.csv."""
    evaluation_games: Annotated[int, Field(ge=0, le=10**9)] = 0
    """Games against each baseline in an evaluation. 0 is 10,000, or fewer for a slow game."""
    exploitability: bool = False
    """Add the exact figure to each evaluation in a large game too, where that may take minutes."""
    snapshots: Annotated[int, Field(ge=0, le=100_000)] = 10
    """Copies of the agent that are kept over the budget."""
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 30
    """The time between two checkpoints."""
    worker_timeout: Annotated[float, Field(gt=0, le=MAX_TIMEOUT)] = TIMEOUT
    """A worker that takes more seconds over a step counts as hung, or a job over an iteration."""
    tensorboard: bool = False
    """Also log each evaluation in the folder tensorboard. It needs that extra."""


class Opponent(Settings):
    name: str
    source: Literal["copied", "built in", "registered"]


class RunConfig(Settings):
    game: str
    agent: str
    selfplay: str | None
    opponents: tuple[Opponent, ...]
    irl: str | None = None
    """The method, in a run that learns from demonstrations."""
    demonstrations: str | None = None
    """Their digest."""
    budget: Budget
    seed: int
    device: str
    workers: int | None
    """None leaves it to the game, the budget and the machine."""
    settings: dict[str, Any]
    """By dotted key."""
    versions: dict[str, str]
    """A resumed run is exact where these are the same."""
    game_fingerprint: str = ""
    """A hash of the user's own code and files behind the game. Empty if there are none, and in a
    run of 0.1.0. A run that went on after an edit has each hash, joined by `+`."""
    agent_fingerprint: str = ""
    """Likewise of the learner, with the modules and parts that its settings name."""
    opponent_fingerprint: str = ""
    """Likewise of the opponents' code."""

    def read_train_settings(self) -> TrainSettings:
        """Checked again, because a user may have edited the file."""
        return TrainSettings.checked(section(self.settings, "train"), "setting", "train.")

    @property
    def budget_text(self) -> str:
        iterations = self.settings.get("irl.iterations") or self.settings.get("selfplay.iterations")
        ends = iterations and self.budget.amount == MAX_COUNT
        return f"{iterations:,} iterations" if ends else str(self.budget)

    def defining(self) -> dict[str, Any]:
        """What cannot change once there is a checkpoint."""
        keys = {"agent", "selfplay", "opponents", "seed", "irl", "demonstrations"}
        fixed = self.model_dump(mode="json", include=keys, exclude_defaults=True)
        return fixed | {key: self.settings[key] for key in self.settings if key not in _ADJUSTABLE}


def upgraded(settings: Mapping[str, Any]) -> dict[str, Any]:
    """From those of a stored run. One of release 0.1.0 has one shard, and no `train.overlap`."""
    kept = {key: settings[key] for key in settings if key != "train.overlap"}
    return kept | {"train.shards": settings.get("train.shards") or 1}


def checked_settings(settings: object) -> Mapping[str, Any]:
    if not isinstance(settings, Mapping | None):
        raise ArenaError("settings must be a dict, such as {'agent.hidden': [64, 64]}.")
    return settings or {}


def dotted(**sections: Settings) -> dict[str, Any]:
    return {
        f"{name}.{key}": value
        for name, settings in sections.items()
        for key, value in settings.model_dump(mode="json").items()
    }
