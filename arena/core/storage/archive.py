"""Nested dicts of arrays and plain values, as one versioned safetensors file.

The arrays are the file's tensors. All else is one JSON document in its metadata, under `arena`.
The `checksum` of both is there too.
"""

import hashlib
import json
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from arena.core.errors import ArenaError, GameFailed, Unregistered
from arena.core.storage.files import MAX_LOG_BYTES, cannot_read, read_text, replacing, write_text

_TENSOR = "$tensor"
_MISFITS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RuntimeError)


@dataclass(frozen=True)
class Format:
    """One kind of stored file, at the version that this release writes."""

    name: str
    version: int
    sealed: bool = False
    """Whether it must have a checksum. Of 0.1.0's files only checkpoints do, and a JSON file that
    people may edit gets none."""

    def stamp(self, contents: dict[str, Any]) -> dict[str, Any]:
        return {"format": self.name, "version": self.version, **contents}

    def unstamp(self, document: Any, path: Path) -> dict[str, Any]:
        """The contents of a document of this format, if this release can read its version."""
        kind = str(document.get("format")) if isinstance(document, dict) else ""
        if kind != self.name:
            instead = f", but an {kind:.40} file" if kind.startswith("arena ") else ""
            raise ArenaError(f"{path} is not an {self.name} file{instead}. Check the path.")
        version = document.get("version")
        if not isinstance(version, int) or version < 1:
            raise ArenaError(f"{path} is damaged: its format version is {version!r:.40}.")
        if version > self.version:
            raise ArenaError(
                f"{path} has format version {version!r}, and this arena reads up to "
                f"{self.version}. Upgrade arena to open it."
            )
        return {key: value for key, value in document.items() if key not in ("format", "version")}

    def write(self, path: Path, contents: dict[str, Any]) -> None:
        tensors: dict[str, np.ndarray] = {}
        document = json.dumps(_without_arrays(self.stamp(contents), "", tensors))
        metadata = {"arena": document, "checksum": _checksum(document, tensors)}
        with replacing(path) as draft:
            try:
                save_file(tensors, draft, metadata=metadata)
            except SafetensorError as error:
                raise OSError(str(error)) from error
            _order_metadata(draft, metadata)

    def read(self, path: Path) -> dict[str, Any]:
        with self._opened(path) as file:
            metadata = file.metadata() or {}
            text = metadata.get("arena", "null")
            document, tensors = _with_arrays(text, file, Path(path).stat().st_size)
        contents = self.unstamp(document, path)
        self._verify(path, metadata.get("checksum"), text, tensors)
        return contents

    def read_metadata(self, path: Path) -> dict[str, Any]:
        """It reads none of the arrays, so it cannot compare the checksum."""
        with self._opened(path) as file:
            document = json.loads(file.metadata()["arena"])
        return self.unstamp(document, path)

    def write_json(self, path: Path, contents: dict[str, Any]) -> None:
        """For contents without arrays."""
        seal = {"checksum": _checksum(json.dumps(contents), {})} if self.sealed else {}
        write_text(path, json.dumps(self.stamp(seal | contents), indent=2) + "\n")

    def read_json(self, path: Path) -> dict[str, Any]:
        text = read_text(path, MAX_LOG_BYTES)
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            remedy = "Put back a sound copy" if self.sealed else "Mend it there"
            raise ArenaError(f"{path} is not valid JSON: {error}. {remedy}.") from error
        contents = self.unstamp(document, path)
        if self.sealed:
            checksum = contents.pop("checksum", None)
            self._verify(path, checksum, json.dumps(contents), {})
        return contents

    @contextmanager
    def _opened(self, path: Path) -> Iterator[Any]:
        try:
            with safe_open(path, "numpy") as file:
                yield file
        except OSError as error:
            raise cannot_read(path, error) from error
        except (SafetensorError, *_MISFITS) as error:
            raise ArenaError(
                f"{path} is cut short, damaged, or not an {self.name} file ({error}). "
                "Check the path, or copy the file again."
            ) from error

    def _verify(
        self, path: Path, checksum: str | None, text: str, tensors: dict[str, np.ndarray]
    ) -> None:
        with self.parsing(path):
            if (checksum or self.sealed) and checksum != _checksum(text, tensors):
                raise ValueError("its contents do not match its checksum")

    @contextmanager
    def parsing(self, path: Path) -> Iterator[None]:
        """Blame the file for what goes wrong as its contents are taken apart."""
        try:
            yield
        except (GameFailed, Unregistered):
            raise
        except _MISFITS as error:
            reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise ArenaError(
                f"{path} is a damaged {self.name} file: {' '.join(reason.split()).rstrip('.'):.300}"
                ". Put back a sound copy."
            ) from error


def all_finite(node: Any) -> bool:
    """Whether no array in a nest of dicts and lists holds NaN or an infinity."""
    if isinstance(node, dict | list | tuple):
        return all(map(all_finite, node.values() if isinstance(node, dict) else node))
    if isinstance(node, np.ndarray) and node.dtype.kind == "f":
        return bool(np.isfinite(node).all())
    return True


def digest(node: Any) -> str:
    """The SHA-256 of a nest of arrays and plain values."""
    tensors: dict[str, np.ndarray] = {}
    hashed = hashlib.sha256(json.dumps(_without_arrays(node, "", tensors), sort_keys=True).encode())
    for piece in _pieces(tensors):
        hashed.update(piece)
    return hashed.hexdigest()


def _order_metadata(path: Path, metadata: dict[str, str]) -> None:
    """safetensors writes its keys in a random order, and equal contents must give equal files."""
    with path.open("rb+") as file:
        size, start = int.from_bytes(file.read(8), "little"), file.tell()
        header = json.loads(file.read(size)) | {"__metadata__": metadata}
        file.seek(start)
        file.write(json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode())


def _checksum(document: str, tensors: dict[str, np.ndarray]) -> str:
    crc = zlib.crc32(document.encode())
    for piece in _pieces(tensors):
        crc = zlib.crc32(piece, crc)
    return f"{crc:08x}"


def _pieces(tensors: dict[str, np.ndarray]) -> Iterator[bytes | memoryview]:
    """All that there is to them, without a copy."""
    for _, tensor in sorted(tensors.items()):
        yield f"{tensor.dtype}{tensor.shape}".encode()
        yield tensor.data


def _with_arrays(text: str, file: Any, size: int) -> tuple[Any, dict[str, np.ndarray]]:
    """A document, and its tensors. They cannot make much more of an open file than its `size`."""
    room, tensors = 2 * size, {}

    def resolved(node: dict[str, Any]) -> Any:
        nonlocal room
        if _TENSOR not in node:
            return node
        tensor = tensors[node[_TENSOR]] = file.get_tensor(node[_TENSOR])
        if tensor.dtype.kind not in "biuf":
            raise ValueError(f"it holds numbers of the type {tensor.dtype}")
        room -= tensor.nbytes or math.prod(takewhile(bool, tensor.shape))  # empty rows count too
        if room < 0:
            raise ValueError("it refers to more data than it holds")
        return tensor

    return json.loads(text, object_hook=resolved), tensors


def _without_arrays(node: Any, path: str, tensors: dict[str, np.ndarray]) -> Any:
    """`node` with each array moved to `tensors`, and a reference left in its place."""
    if isinstance(node, np.ndarray):
        name = path.removesuffix("/")
        tensors[name] = np.require(node, node.dtype.name, "C")  # as it will be read back
        return {_TENSOR: name}
    if isinstance(node, dict):
        return {key: _without_arrays(node[key], f"{path}{key}/", tensors) for key in node}
    if isinstance(node, list | tuple):
        return [_without_arrays(item, f"{path}{at}/", tensors) for at, item in enumerate(node)]
    return node.item() if isinstance(node, np.generic) else node
