"""The run folder. The config and the checkpoint define a run; the rest is written from them."""

import itertools
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from arena.agents.policies.agent_file import FILE_NAME, SNAPSHOTS
from arena.core.errors import ArenaError
from arena.core.storage.archive import Format
from arena.core.storage.files import (
    PathLike,
    check_folder,
    discard_drafts,
    locked,
    remove,
    user_path,
    write_text,
    writing,
)
from arena.selfplay.config import FINGERPRINTS, RunConfig, upgraded

CONFIG = Format("arena run config", 2)
CHECKPOINT = Format("arena checkpoint", 2, sealed=True)
_RUNS = Path("runs")


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = user_path(path)
        self.config = self.path / "config.json"
        self.checkpoint = self.path / "checkpoint.safetensors"
        self.agent = self.path / FILE_NAME
        self.best = self.path / "best.safetensors"
        self.metrics = self.path / "metrics.csv"
        self.curves = self.path / "curves.png"
        self.recipe = self.path / "recipe.json"
        self.result = self.path / "result.json"
        self.tensorboard = self.path / "tensorboard"
        self.demonstrations = self.path / "demonstrations.safetensors"
        self.reward = self.path / "reward.safetensors"
        self.reward_picture = self.path / "reward.png"
        self.policy_picture = self.path / "policy.png"
        self._snapshots = self.path / SNAPSHOTS
        self._opponents = self.path / "opponents"
        self._psro = self.path / "psro"
        self._starting = self.path / ".starting"

    @classmethod
    def unused(cls, game: str) -> Self:
        """Make `runs/leduc`, or else `runs/leduc-2`, and so on. No two callers get the same."""
        stem = "".join(c if c.isalnum() else "-" for c in game.partition("(")[0])
        path, counts = _RUNS / stem, itertools.count(2)
        with writing(path):
            _RUNS.mkdir(exist_ok=True)
            while True:
                with suppress(FileExistsError):
                    path.mkdir()
                    return cls(path)
                path = _RUNS / f"{stem}-{next(counts)}"

    @classmethod
    def check_out(cls, out: PathLike | None, imitates: bool = False) -> None:
        """Before the work, of the folder that a user asks for."""
        check_folder(_RUNS) if out is None else cls(out).check_free(imitates)

    def snapshot(self, games: int) -> Path:
        return self._snapshots / f"{games:012}.safetensors"

    def scheme_table(self, name: str) -> Path:
        return self._psro / f"{name}.csv"

    def opponent(self, index: int) -> Path:
        return self._opponents / f"{index}.safetensors"

    def check_free(self, imitates: bool = False) -> None:
        """Refuse a folder in which a new run would overwrite anything."""
        if os.path.lexists(self.config):
            raise ArenaError(
                f"{self.path} already holds a run. Go on with `arena resume {self.path}`, or "
                "train into another folder."
            )
        check_folder(self.path)
        if self._starting.exists():
            return
        outputs = [self.checkpoint, self.agent, self.best, self.metrics, self.curves, self.result]
        outputs += [self.tensorboard, self._snapshots, self._opponents, self._psro]
        if imitates:
            outputs += [self.demonstrations, self.reward, self.reward_picture, self.policy_picture]
        for path in outputs:
            if os.path.lexists(path):
                raise ArenaError(
                    f"{path} is in the way, and without its config.json there is no run to "
                    "resume. Train into another folder."
                )

    def locked(self) -> AbstractContextManager[None]:
        """Make the folder, and keep other processes from training in it."""
        busy = f"Another process is training in {self.path}. Wait for it, or stop it."
        return locked(self.path, busy)

    @contextmanager
    def starting(self, config: RunConfig) -> Iterator[None]:
        """Write the config after what it needs. Until then, another start may take the folder."""
        self.check_free(bool(config.irl))
        remove(self.checkpoint)
        write_text(self._starting, "")
        yield
        self.write_config(config)
        remove(self._starting)

    def write_config(self, config: RunConfig) -> None:
        empty = {key for key in FINGERPRINTS if not getattr(config, key)}
        CONFIG.write_json(self.config, config.model_dump(mode="json", exclude=empty))

    def read_config(self) -> RunConfig:
        if not os.path.lexists(self.config):
            raise ArenaError(
                f"{self.path} holds no run: it has no {self.config.name}. Name the folder of an "
                "`arena train`."
            )
        contents = CONFIG.read_json(self.config)
        with CONFIG.parsing(self.config):
            config = RunConfig.checked(contents, "entry")
        return config.model_copy(update={"settings": upgraded(config.settings)})

    def read_checkpoint(self) -> dict[str, Any] | None:
        """None for a run that stopped before its first one."""
        if self.checkpoint.exists():
            return CHECKPOINT.read(self.checkpoint)
        if self.agent.exists():
            raise ArenaError(
                f"{self.checkpoint} is missing, and starting again would overwrite the agent. "
                "Put the checkpoint back, or train into another folder."
            )
        return None

    def trim(self, games: int) -> None:
        """Remove what a killed process wrote after its last checkpoint."""
        remove(self._starting)
        discard_drafts(self.path, "**/.*")
        for path in self._snapshots.glob("[0-9]" * 12 + "*.safetensors"):
            if path.stem.isdecimal() and int(path.stem) > games:
                remove(path)
