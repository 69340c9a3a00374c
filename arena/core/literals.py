"""Values as people type them: in a game's name, or after `--set`. Nothing is evaluated."""

import ast
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from arena.core.errors import ArenaError

MAX_LENGTH = 1000
_WORDS = {"true": True, "false": False, "none": None, "null": None}
# Python's parser reports text that nests too deeply as a lack of memory.
_UNREADABLE = (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError)


class Bare(str):
    """A string whose repr has no quotes, for a part inside a game's name."""

    def __repr__(self) -> str:
        return str(self)


def parse_name(text: str, by_place: Sequence[str] = ()) -> tuple[str, dict[str, Any]]:
    """`leduc(players=3)` as `("leduc", {"players": 3})`. The keys `by_place` may be left out."""
    name, bracket, rest = bounded(text).partition("(")
    if not bracket:
        return name, {}
    try:
        call = ast.parse(f"name({rest}", mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise ValueError
        options = dict(zip(by_place, map(_literal, call.args), strict=False))
        options |= {option.arg: _literal(option.value) for option in call.keywords if option.arg}
        if len(options) < len(call.args) + len(call.keywords):
            raise ValueError
    except _UNREADABLE:
        raise ArenaError(
            f"Cannot read the options in {text!r}. Write each once, as in leduc(players=3), and "
            "put quotes around a value that is no number or plain word, as in map_name='8x8'."
        ) from None
    return name.strip(), options


def format_name(name: str, options: Mapping[str, Any]) -> str:
    """The canonical spelling, which `parse_name` reads back."""
    listed = ",".join(f"{key}={_spelled(options[key])}" for key in sorted(options))
    return f"{name}({listed})" if options else name


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`key=value` pairs as a dict."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in bounded(assignment).partition("="))
        if not (key and equals and value):
            raise ArenaError(
                f"Cannot read the setting {assignment!r}. Write key=value, as in "
                "agent.hidden=[64,64]."
            )
        values[key] = parse_value(value)
    return values


def parse_value(text: str) -> Any:
    """A value that is no number, list or truth value is text."""
    try:
        return _literal(ast.parse(text, mode="eval").body)
    except _UNREADABLE:
        return text


def bounded(text: str) -> str:
    """The text, stripped. One that is over the limit is refused."""
    if len(text) > MAX_LENGTH:
        raise ArenaError(f"{text[:40]!r}... is longer than the limit of {MAX_LENGTH} characters.")
    return text.strip()


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return _WORDS.get(node.id.lower(), node.id)
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(element) for element in node.elts]
    if isinstance(node, ast.Dict) and all(node.keys):
        pairs = zip(filter(None, node.keys), node.values, strict=True)
        return {_literal(key): _literal(value) for key, value in pairs}
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):  # a part, read by its user
        return ast.unparse(node)
    return ast.literal_eval(node)


def _spelled(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_spelled, value))}]"
    if isinstance(value, dict):
        pairs = sorted(f"{key!r}:{_spelled(each)}" for key, each in value.items())
        return f"{{{','.join(pairs)}}}"
    return repr(value)


def round_count(count: float) -> int:
    """To one significant digit, for a default that people will read."""
    return round(float(f"{count:.1g}"))


def assignments(values: Mapping[str, Any]) -> str:
    """As they would be typed."""
    return " ".join(f"{key}={as_typed(value)}" for key, value in values.items())


def as_typed(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=str).replace('"', "") or "''"
