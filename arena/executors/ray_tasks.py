"""Tasks on Ray. Only `ray_start` may import this, because Ray reads its switches on import."""

import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from queue import Queue
from typing import Any

import ray

from arena.core.errors import ArenaError, described
from arena.core.storage.files import locked
from arena.core.system.executor import JobGroup, Task, shared_out
from arena.core.system.threads import share_cores
from arena.executors.backlog import Backlog
from arena.executors.folder_sync import Changes, FolderSync
from arena.executors.ray_group import RayGroup
from arena.executors.serialisation import pack_task, run_packed_task, unpack_result


class Cluster:
    def __init__(self, jobs: int, home: str | None) -> None:
        """`home` is the user's, where Ray was started with another."""
        self.jobs, self._home = jobs, home
        # Ray's own retry would start from the files as they were first sent.
        self._remote = ray.remote(max_retries=0)(_perform)
        # Only a GPU that is asked for here, and not in `options`, gets each task a new worker. One
        # that has started CUDA would keep its first task's GPU, and that GPU's memory.
        self._remote_on_gpu = ray.remote(max_retries=0, num_gpus=1)(_perform)

    def results(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        waiting = Backlog(len(tasks))
        busy: dict[Any, tuple[int, ExitStack]] = {}
        try:
            while waiting or busy:
                while waiting and len(busy) < self.jobs:
                    at = waiting.popleft()
                    try:
                        with ExitStack() as held:
                            stream = self._send(tasks[at], held)
                            busy[stream] = at, held.pop_all()
                    except ArenaError as error:
                        yield at, error
                for stream in ray.wait(list(busy))[0] if busy else ():
                    (at, held), again = busy[stream], False
                    try:
                        message = ray.get(next(stream))
                        if isinstance(message, dict):
                            FolderSync(tasks[at].folder or Path()).apply(message)
                            continue
                        result = unpack_result(message)
                    except ray.exceptions.RayError as error:
                        result = waiting.lost(at, f"failed with {described(error)}")
                        again = result is None
                    except ArenaError as error:
                        ray.cancel(stream, force=True)
                        result = error
                    del busy[stream]
                    held.close()
                    if not again:
                        yield at, result
        finally:
            for stream, (_, held) in busy.items():
                held.close()
                if ray.is_initialized():
                    ray.cancel(stream, force=True)

    def group(self, shards: int, timeout: float, gpu: bool) -> JobGroup:
        """No more jobs than the cluster has cores at present, since all must run at once."""
        jobs = min(self.jobs, max(1, int(ray.cluster_resources().get("CPU", 0))))
        return RayGroup(shared_out(shards, jobs), timeout, gpu and _gpus(), self._home)

    def _send(self, task: Task, held: ExitStack) -> Any:
        if task.gpu:
            _gpus()
        files = None
        if task.folder:
            held.enter_context(locked(task.folder, f"Another process is writing {task.folder}."))
            files = FolderSync(task.folder).changes()
        remote = self._remote_on_gpu if task.gpu else self._remote
        return remote.remote(pack_task(task), files, self._home)


def _gpus() -> int:
    if not (count := int(ray.cluster_resources().get("GPU", 0))):
        raise ArenaError("The Ray cluster has no GPU. Leave out the device.")
    return count


def _perform(sent: bytes, files: Changes | None, home: str | None) -> Iterator[Changes | bytes]:
    """Changes to the task's folder as they are kept, and last its result."""
    share_cores()
    if home:
        os.environ["HOME"] = home
    if files is None:
        yield run_packed_task(sent)
        return
    with tempfile.TemporaryDirectory(prefix="arena-run-") as folder:
        sync = FolderSync(Path(folder))
        sync.apply(files)
        messages: Queue[Any] = Queue(1)

        def keep() -> None:
            messages.put(sync.changes())

        def work() -> None:
            try:
                reply = run_packed_task(sent, Path(folder), keep)
                keep()
                messages.put(reply)
            except BaseException as error:
                messages.put(RuntimeError(described(error)))

        threading.Thread(target=work, daemon=True).start()
        while isinstance(message := messages.get(), dict):
            yield message
    if isinstance(message, Exception):
        raise message
    yield message
