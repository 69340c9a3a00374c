"""Reading and writing a list of runs as JSON, YAML or CSV."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from arena.core.errors import ArenaError, notify, unknown
from arena.core.storage.documents import read_document
from arena.core.storage.files import PathLike, user_path, write_text
from arena.core.storage.sheets import sheet
from arena.experiments.batch_files import urnai
from arena.experiments.batch_files.keys import KINDS, SECTIONS, is_key, key_of
from arena.experiments.batch_files.sheets import read_sheet
from arena.experiments.batch_files.values import as_cell, as_written, decimal_marks, value_of

MAX_RUNS = 100_000
DOCUMENTS = (".json", ".yaml", ".yml")
_SHEETS = (".csv", ".tsv", ".txt")
_MISTAKES_SHOWN = 10


@dataclass
class Recipe:
    """One entry of a file."""

    place: str
    """Such as `runs.csv, row 3`."""
    values: dict[str, Any] = field(default_factory=dict)
    noun: str = "key"
    sources: dict[str, str] = field(default_factory=dict)
    """In a run of URNAI's: what the file calls each key, and each `game.OPTION`."""

    def mistake(self, key: str, cause: object) -> ArenaError:
        if key == "game":
            options = (f"game.{word}" for word in re.findall(r"(?<![=\w])\w+\b(?!=)", str(cause)))
            key = next((each for each in options if each in self.sources), key)
        key = self.sources.get(key, key)
        return ArenaError(f"{self.place}, {self.noun} {key:.60}: {cause}")

    def fill(self, given: Mapping[str, Any], marks: set[str]) -> "Recipe":
        for key, value in flattened(given):
            try:
                if not is_key(key):
                    hint = "A setting starts with its section, as in agent.hidden."
                    raise unknown(self.noun, key, KINDS, hint)
                if key in self.values:
                    raise ArenaError("It is given twice. Remove one.")
                if (read := value_of(key, value, marks)) is not None:
                    self.values[key] = read
            except ArenaError as error:
                raise self.mistake(key, error) from None
        return self


class ErrorCollector:
    """Catches each `ArenaError` in its `with` blocks, so that `refuse` can name them together."""

    def __init__(self) -> None:
        self._found: list[str] = []

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if isinstance(error, ArenaError):
            self._found.append(str(error))
            if len(self._found) == _MISTAKES_SHOWN:
                self._found.append("There may be more.")
                self.refuse()
        return isinstance(error, ArenaError)

    def refuse(self) -> None:
        if self._found:
            raise ArenaError("\n".join(self._found)) from None


def flattened(given: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """`train: {tables: 8}` and `settings: {train.tables: 8}` are both `train.tables`."""
    for typed, value in given.items():
        key = key_of(str(typed))
        if isinstance(value, dict) and key in ("set", "settings"):
            yield from flattened(value)
        elif isinstance(value, dict) and key in SECTIONS:
            yield from ((f"{key}.{key_of(str(name))}", value[name]) for name in value)
        else:
            yield key, value


def read_batch(
    source: PathLike | Sequence[Mapping[str, Any]], allow_urnai: bool = False
) -> list[Recipe]:
    """With `allow_urnai`, URNAI's runs are translated."""
    is_file = isinstance(source, str | os.PathLike)
    path = user_path(source) if is_file else Path("The batch")  # type: ignore[arg-type]
    entries: list[tuple[Recipe, Any]]
    if is_file and checked_suffix(path) in _SHEETS:
        entries, marks = _of_sheet(path)
    else:
        entries, marks = _of_document(path, read_document(path) if is_file else source), {"."}
    if not 0 < len(entries) <= MAX_RUNS:
        raise ArenaError(f"{path} lists {len(entries):,} runs. It takes from 1 to {MAX_RUNS:,}.")
    mistakes = ErrorCollector()
    for recipe, given in entries:
        with mistakes:
            if not isinstance(given, Mapping):
                raise ArenaError(f"{recipe.place}: {given!r:.60} is no run with keys such as game.")
            if urnai.is_urnai_run(given):
                if not allow_urnai:
                    raise ArenaError(f"{recipe.place} is URNAI's. Translate it: `arena convert`.")
                given = _translated(recipe, given, marks)
            recipe.fill(given, marks)
    mistakes.refuse()
    return [recipe for recipe, _ in entries]


def _translated(recipe: Recipe, given: Mapping[str, Any], marks: set[str]) -> dict[str, Any]:
    translation = urnai.Translation(given, marks, recipe.mistake)
    if translation.lost:
        notify(f"{recipe.place} has no counterpart for: {'; '.join(translation.lost)}.")
    recipe.sources = translation.sources
    return translation.run


def write_batch(path: Path, runs: Sequence[Mapping[str, Any]]) -> None:
    suffix = checked_suffix(path)
    if suffix in DOCUMENTS:
        listed = [{key: as_written(key, run[key]) for key in run} for run in runs]
        if suffix == ".json":
            text = json.dumps(listed, indent=2, ensure_ascii=False) + "\n"
        else:
            text = yaml.safe_dump(listed, sort_keys=False, allow_unicode=True)
    else:
        used = dict.fromkeys(["game", *(key for run in runs for key in run)])
        columns = list({key: None for key in KINDS if key in used} | used)
        cells = ({key: as_cell(key, run[key]) for key in run} for run in runs)
        # Excel takes a file for UTF-8 only with this mark.
        text = sheet(columns, cells, "," if suffix == ".csv" else "\t")
        text = text if text.isascii() else f"\ufeff{text}"
    write_text(path, text)


def checked_suffix(path: Path) -> str:
    if path.suffix.lower() not in (*DOCUMENTS, *_SHEETS):
        raise ArenaError(
            f"{path} is no batch file by its name, which ends in .json, .yaml or .csv. From a "
            "spreadsheet, save it as CSV."
        )
    return path.suffix.lower()


def _of_sheet(path: Path) -> tuple[list[tuple[Recipe, Any]], set[str]]:
    delimiter, rows = read_sheet(path)
    entries = [(Recipe(f"{path}, row {at}", noun="column"), row) for at, row in rows.items()]
    marks = decimal_marks((key_of(key), row[key]) for _, row in entries for key in row)
    return entries, marks or {";": {","}, ",": {"."}}.get(delimiter, set())


def _of_document(path: Path, document: Any) -> list[tuple[Recipe, Any]]:
    if isinstance(document, Mapping):
        keys = [key_of(str(key)) for key in document]
        if "space" in keys:
            raise ArenaError(f"{path} describes a search. Start it with `arena search`.")
        document = next(iter(document.values())) if keys == ["runs"] else [document]
    if not isinstance(document, list | tuple | None):
        raise ArenaError(f"{path} is no list of runs, such as [{{game: NAME, games: 100000}}].")
    return [(Recipe(f"{path}, run {at}"), run) for at, run in enumerate(document or (), 1)]
