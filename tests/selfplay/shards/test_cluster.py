import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from stored import outcome

import arena

ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "--mount",
    "--pid",
    "--mount-proc",
    "--kill-child",
]
SETTINGS = {"train.shards": 3, "train.tables": 96, "train.checkpoint_seconds": 0.5}


@pytest.mark.long
def test_a_run_on_three_machines_outlives_one_and_ends_as_it_does_here():
    cable = "ip link add one type veth peer name other && ip link add switch type bridge"
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "sh", "-c", cable]).returncode:
        pytest.skip("no network namespaces can be made here, and Ray is not started outside one")
    script = Path(__file__).parents[2] / "support" / "cluster.py"
    words = ["train", "leduc", "--opponent", "pretrained", "--games", "4000", "--out", "run"]
    words += [f"--set={key}={value}" for key, value in SETTINGS.items()]
    command = [*ISOLATED, sys.executable, script, *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0 and "goes on from its last checkpoint" in done.stderr, done.stderr
    here = arena.train("leduc", opponent="pretrained", games=4000, settings=SETTINGS, jobs=1)
    assert outcome("run") == outcome(here.path)
