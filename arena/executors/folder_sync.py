"""A folder's files as values, so that two machines need no shared disk."""

from pathlib import Path

from arena.core.storage.files import PARTIAL, remove, replacing

Changes = dict[str, bytes | None]
"""By relative path, oldest first. None stands for a file that is gone."""


class FolderSync:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen: dict[str, tuple[int, int, int]] = {}

    def changes(self) -> Changes:
        """Since the last call."""
        before, self._seen = self._seen, self._stamps()
        changed = sorted(
            (name for name in self._seen if self._seen[name] != before.get(name)),
            key=self._seen.__getitem__,
        )
        gone: Changes = dict.fromkeys(before.keys() - self._seen.keys())
        return gone | {name: (self._folder / name).read_bytes() for name in changed}

    def apply(self, changes: Changes) -> None:
        """In the order in which they were made, so that a crash leaves a state that once held."""
        for name, contents in changes.items():
            if contents is None:
                remove(self._folder / name)
            else:
                with replacing(self._folder / name) as draft:
                    draft.write_bytes(contents)
        self._seen = self._stamps()

    def _stamps(self) -> dict[str, tuple[int, int, int]]:
        files = (path for path in self._folder.rglob("*") if path.is_file())
        return {
            path.relative_to(self._folder).as_posix(): (stat.st_mtime_ns, stat.st_size, stat.st_ino)
            for path in files
            if path.name != ".lock" and path.parent.suffix != PARTIAL
            for stat in [path.stat()]
        }
