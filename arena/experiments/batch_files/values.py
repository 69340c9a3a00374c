"""From what people type in a cell to its value, and back."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from arena.core.errors import ArenaError
from arena.core.literals import bounded, parse_value
from arena.experiments.batch_files.keys import KINDS, kind_of

MAX_SEEDS = 1000
_LONGEST_SEEDS = 24 * MAX_SEEDS
_PLAIN = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d+)?", re.I | re.A)
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+(e[-+]?\d+)?", re.I | re.A)
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}", re.A)  # a decimal, or thousands
_GROUPED = re.compile(
    r"([-+]?[1-9]\d{0,2}([.,' \xa0\u202f\u2019])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", re.A
)
# The minus sign, and the full-width forms that East Asian keyboards type.
_AS_ASCII = {0x2212: "-"} | {0xFEE0 + code: chr(code) for code in range(33, 127)}
_WORDS = {"yes": True, "on": True, "no": False, "off": False}


def decimal_marks(cells: Iterable[tuple[str, str]]) -> set[str]:
    """Those that some number in these cells, each with its key, is sure to use."""
    return {
        match[1]
        for key, cell in cells
        if (match := _DECIMAL.fullmatch(cell.strip())) and not _EITHER.fullmatch(cell.strip())
        if KINDS.get(key) is not str and (match[1] == "." or kind_of(key) is not list)
    }


def value_of(key: str, given: Any, marks: set[str]) -> Any:
    """None for a blank. `marks` are the file's decimal marks."""
    text = None
    if isinstance(given, str):
        is_seeds = key == "seeds" and len(given) <= _LONGEST_SEEDS
        text = given.strip() if is_seeds else bounded(given)
    if given is None or text == "":
        return None
    if KINDS.get(key) is str:
        if isinstance(given, dict | list):
            raise ArenaError(f"It takes one name, not {given!r:.60}. Give each run its own entry.")
        return text or json.dumps(given)
    if key == "opponent":
        return _opponents(text or given) or None
    if isinstance(given, list):
        return [value_of(key if key != "seeds" else "seed", each, {"."}) for each in given]
    if text is None:
        if isinstance(given, dict):
            return {name: value_of(key, given[name], {"."}) for name in given}
        return int(given) if KINDS.get(key) is int and _is_whole(given) else given
    if key == "seeds":
        return _seeds(text)
    if key == "time" and (clock := re.fullmatch(r"(\d+):(\d\d):(\d\d)", text)):
        return "{}h{}m{}s".format(*clock.groups())
    if re.fullmatch(r"\[?\d+([,; ]+\d+)+\]?", text) and key != "seed" and kind_of(key) is list:
        return list(map(int, _items(text)))
    if (number := _number(key, text, marks)) is not None:
        return number
    if key == "time":
        return re.sub(r"\d+[.,]\d+", lambda part: str(_number(key, part[0], marks)), text)
    if text.lower() in _WORDS and kind_of(key) is bool:
        return _WORDS[text.lower()]
    value = parse_value(text)
    is_unquoted = isinstance(value, str) and text[0] not in "'\""
    return text if is_unquoted or not _is_plain(value) else value


def as_written(key: str, value: Any) -> Any:
    """For a document. Text that would be read as something else gets quotes."""
    if key in KINDS:
        return value
    if isinstance(value, list):
        return [as_written(key, each) for each in value]
    if isinstance(value, dict):
        return {name: as_written(key, value[name]) for name in value}
    if isinstance(value, str):
        with suppress(ArenaError):
            if value_of(key, value, {"."}) == value:
                return value
        return json.dumps(value, ensure_ascii=False)
    return value


def as_cell(key: str, value: Any) -> Any:
    if key == "opponent" and len(value) == 1 and re.fullmatch(r"[\w./-]+", value[0]):
        return value[0]
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return as_written(key, value)


def _number(key: str, text: str, marks: set[str]) -> float | None:
    text = text.translate(_AS_ASCII)
    if text.endswith("%"):
        share = _number(key, text[:-1].strip(), marks) if text.count("%") == 1 else None
        return None if share is None else float(f"{float(str(share)) / 100:.15g}")
    if either := _EITHER.fullmatch(text):
        mark, whole = either[1], kind_of(key) is int
        if mark in marks if whole else marks != {mark}:
            large, small = text.replace(mark, ""), float(text.replace(mark, "."))
            raise ArenaError(
                f"{text!r} could be {large} or {small:g}. Write {large} or {small:g}e0."
            )
        text = text.replace(mark, "" if whole else ".")
    elif grouped := _GROUPED.fullmatch(text):
        text = grouped[1].replace(grouped[2], "") + (f".{grouped[3]}" if grouped[3] else "")
    elif _DECIMAL.fullmatch(text):
        text = text.replace(",", ".")
    if not _PLAIN.fullmatch(text):
        return None
    text = text.replace("_", "")
    if text.lstrip("+-").isdecimal():
        return int(text)
    return int(float(text)) if _is_whole(float(text)) and kind_of(key) is int else float(text)


def _seeds(text: str) -> Any:
    if span := re.fullmatch(r"(\d{1,99}) *(?:-|\u2013|\.\.) *(\d{1,99})", text):
        first, last = map(int, span.groups())
        return list(range(first, min(last, first + MAX_SEEDS) + 1))  # one too many is refused
    listed = [value_of("seed", each, {"."}) for each in _items(text)]
    return listed[0] if len(listed) == 1 and not text.startswith("[") else listed


def _items(text: str) -> list[str]:
    """Of a list of whole numbers, which a spreadsheet may have made of one: `1,024` or `3,0`."""
    items = re.findall(r"[^][,;\s]+", text)
    if re.fullmatch(r"\d+,0", text) or any(re.match(r"0\d", item) for item in items[1:]):
        raise ArenaError(
            f"{text!r:.60} could be one number or several. Write a number without separators, or a "
            "list such as [3, 0]."
        )
    return items


def _opponents(given: Any) -> list[str]:
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            given = json.loads(given) if given.startswith("[") else given
    if isinstance(given, str):
        inner = given.removeprefix("[").removesuffix("]")
        apart = ",;" if "/" in inner or os.path.lexists(inner) else r",;\s"
        names = re.findall(rf"(?:\([^()]*\)|[^{apart}])+", inner)
        return [name.strip(" '\"") for name in names if name.strip()]
    listed = given if isinstance(given, list) else [given]
    return [name for each in listed if (name := value_of("name", each, set()))]


def _is_whole(number: Any) -> bool:
    return isinstance(number, float) and number.is_integer()


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(name, str) and _is_plain(value[name]) for name in value)
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)
