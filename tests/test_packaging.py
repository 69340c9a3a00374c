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
        "play",
        "play/web/page",
        "play/web/page/games",
        "experiments/comparison",
    ):
        files = (
            {f.name for f in (root / "arena" / folder).iterdir()} for root in (ROOT, Path("site"))
        )
        assert next(files) ^ next(files) <= {"__pycache__"}
    assert json.loads(printed)["nash_conv"] == pytest.approx(11 / 12)


@pytest.mark.long
def test_it_runs_where_neither_its_folder_nor_the_home_can_be_written(tmp_path, python):
    """Root may write anywhere, so files stand in the way of both caches."""
    shutil.copytree(ROOT / "arena", "site/arena", ignore=shutil.ignore_patterns("__pycache__"))
    for package in Path("site").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    Path("home").touch()
    places = {"PYTHONPATH": "site", "HOME": "home", "XDG_CACHE_HOME": "home"}
    env = os.environ | {name: str(tmp_path / place) for name, place in places.items()}
    printed = python("-m", "arena", "exploit", "kuhn", "random", "--json", env=env)
    assert json.loads(printed)["nash_conv"] == pytest.approx(11 / 12)
    assert not list(tmp_path.rglob("*.nbi"))
