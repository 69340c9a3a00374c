import json
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_a_wheel_installs_and_runs_outside_the_checkout(tmp_path, python):
    shutil.copytree(ROOT / "arena", "source/arena", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "source")
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", "source")
    python("-m", "pip", "install", "--no-deps", "--target", "site", *Path("dist").iterdir())
    installed = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = python("-c", "import arena; print(arena.__file__)", env=installed)
    assert Path(where.strip()).is_relative_to(tmp_path / "site")
    printed = python("site/bin/arena", "exploit", "kuhn", "random", "--json", env=installed)
    for folder in (
        "agents/pretrained",
        "play/web/page",
        "play/web/page/games",
        "experiments/comparison",
    ):
        files = (
            {f.name for f in (root / "arena" / folder).iterdir()} for root in (ROOT, Path("site"))
        )
        assert next(files) ^ next(files) <= {"__pycache__"}
    assert json.loads(printed)["nash_conv"] == pytest.approx(11 / 12)
