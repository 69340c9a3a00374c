"""Looking into what a run stored."""

import csv
import json
import re
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import load_file, save_file

VARYING = re.compile("second|memory")


def tensors(path):
    return {name: tensor.tobytes() for name, tensor in load_file(path).items()}


def outcome(folder):
    """All of a run that does not depend on the clock."""
    folder = Path(folder)
    with (folder / "metrics.csv").open() as file:
        rows = [
            {k: v for k, v in row.items() if not VARYING.search(k)} for row in csv.DictReader(file)
        ]
    files = sorted(folder.rglob("*.safetensors"))
    return rows, {str(path.relative_to(folder)): tensors(path) for path in files}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def rewrite(path, change):
    """Let `change(document, tensors)` edit a stored file. It is left without a checksum."""
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    document = json.loads(metadata["arena"])
    arrays = load_file(path)
    change(document, arrays)
    save_file(arrays, path, metadata={"arena": json.dumps(document)})
