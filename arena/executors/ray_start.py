"""Joining a Ray cluster, or starting one that keeps to this machine."""

import logging
import os
import secrets
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from arena.core.errors import ArenaError, described, needing_extra
from arena.core.system.executor import Executor
from arena.core.system.threads import cores

_SILENT = {"RAY_USAGE_STATS_ENABLED": "0"}
# Ray reads this as it is imported. Without it, it turns 127.0.0.1 into the network's address.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_TOKEN = secrets.token_hex(32)  # Ray reads one once in a process


def checked_address(address: str | None) -> str | None:
    """None for a Ray of our own."""
    named = os.environ.get("RAY_ADDRESS", "") if address == "auto" else address or ""
    if "://" in named:
        raise ArenaError(
            f"{named} is an address for Ray Client, which cannot stream a task's files. Run this "
            "on a machine of the cluster, with the head's address, such as 10.0.0.5:6379."
        )
    return None if address in ("", "local") else address  # with which Ray starts one unguarded


@contextmanager
def connected(jobs: int | None, address: str | None) -> Iterator[Executor]:
    """A Ray that the caller has started is used as it is, and left running."""
    with ExitStack() as stack:
        own = address is None and not ("ray" in sys.modules and sys.modules["ray"].is_initialized())
        guarded = _LOOPBACK | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": _TOKEN}
        guarded["RAY_worker_niceness"] = "0"  # at its own 15, any other busy process starves them
        stack.enter_context(patch.dict(os.environ, _SILENT | (guarded if own else {})))
        with needing_extra("ray", "The executor ray"):
            import ray
        if own:
            _start(ray, stack, jobs or cores())
        elif not ray.is_initialized():
            _init(ray, stack, f"Cannot join the Ray cluster at {address}", address=address)
        from arena.executors.ray_tasks import Cluster

        home = os.environ.get("HOME") if own else None
        yield Cluster(jobs or max(1, int(ray.cluster_resources().get("CPU", 1))), home)


def _start(ray: Any, stack: ExitStack, jobs: int) -> None:
    if ray._private.ray_constants.ENABLE_RAY_CLUSTER:
        raise ArenaError(
            "Ray was imported before arena could keep it to this machine. Open the executor "
            "first, or start Ray yourself."
        )
    # Ray asks cloud metadata services where it runs, unless its home folder has this file.
    home = stack.enter_context(tempfile.TemporaryDirectory(prefix="arena-ray-"))
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    with patch.dict(os.environ, HOME=home, USERPROFILE=home):
        _init(
            *(ray, stack, "Cannot start Ray"),
            address="local",
            _node_ip_address="127.0.0.1",
            num_cpus=jobs,
            resources={"TPU": 0},  # or it may ask a metadata service about them
            include_dashboard=False,
        )


def _init(ray: Any, stack: ExitStack, failure: str, **options: Any) -> None:
    stack.callback(ray.shutdown)
    handler = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
    except Exception as error:
        raise ArenaError(f"{failure}. {described(error)}.") from error
    if callable(handler) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)  # Ray has put its own in that place
