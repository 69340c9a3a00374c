"""Each kind of long job, when it is killed, its disk fills up or its folder turns read-only."""

import os
import shutil
import subprocess
import sys

import mishaps
import pytest

# A mount of its own, and without root's right to write everywhere.
SMALL_DISK = [
    *("unshare", "--map-root-user", "--mount", "sh", "-c"),
    "mkdir -p disk && mount -t tmpfs -o size=32m none disk && "
    'exec setpriv --bounding-set -dac_override "$@"',
    "-",
]


@pytest.mark.long
@pytest.mark.parametrize("mishap", mishaps.MISHAPS)
@pytest.mark.parametrize("job", mishaps.JOBS)
def test_after_20_mishaps_at_random_moments_each_job_ends_as_if_unbroken(job, mishap):
    if not shutil.which("unshare") or subprocess.run([*SMALL_DISK, "true"]).returncode:
        pytest.skip("no small disk can be mounted here")
    command = [*SMALL_DISK, sys.executable, mishaps.__file__, job, mishap, "20"]
    single = os.environ | {"OMP_NUM_THREADS": "1"}  # a fork inherits no pool of threads
    done = subprocess.run(command, capture_output=True, text=True, env=single)
    assert done.returncode == 0, done.stderr[-3000:]
