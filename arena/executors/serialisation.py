"""A task on its way to a worker, and its result on the way back."""

import pickle
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from arena.core.errors import ArenaError, Notice, described, notify
from arena.core.registry import REGISTERED
from arena.core.system.executor import Task
from arena.core.system.threads import torch_threads, usual_threads
from arena.core.version import __version__
from arena.envs.workers.packing import packed


def pack_task(task: Task, first: bool = True) -> bytes:
    """With torch's threads, which can change a result. The `first` for a process also brings all
    that the user has registered.
    """
    threads = usual_threads() if "torch" in sys.modules else 0
    try:
        return packed((__version__, threads, packed((dict(REGISTERED) if first else {}, task))))
    except Exception as error:
        raise ArenaError(
            f"This work cannot be sent to another process. {described(error)}. Make what cannot "
            "be copied where it is used, or work in this process, with --jobs 0."
        ) from error


def run_packed_task(
    sent: bytes, folder: Path | None = None, keep: Callable[[], None] = lambda: None
) -> bytes:
    """In the worker. Gives the packed result, with the notices that the task raised."""
    version, threads, contents = pickle.loads(sent)
    with warnings.catch_warnings(record=True) as caught:
        try:
            if version != __version__:
                raise ArenaError(f"it has arena {__version__}, and this machine {version}")
            registered, task = pickle.loads(contents)
        except Exception as error:
            result = ArenaError(
                f"A worker cannot open its task. {described(error)}. Install the same packages "
                "on every machine, or work in this process, with --jobs 0."
            )
        else:
            REGISTERED.update({kind: names for kind, names in registered.items() if names})
            with torch_threads(threads):
                result = task.perform(folder, keep)
            if folder and isinstance(result, ArenaError):
                result = type(result)(str(result).replace(str(folder), str(task.folder)))
    return packed((result, [str(each.message) for each in caught if each.category is Notice]))


def unpack_result(reply: bytes, noticed: set[str] | None = None) -> Any:
    """A notice that is among those `noticed` is not given again."""
    result, notices = pickle.loads(reply)
    noticed = set() if noticed is None else noticed
    for notice in notices:
        if notice not in noticed:
            noticed.add(notice)
            notify(notice)
    return result
