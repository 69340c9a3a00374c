"""Values as people type them: in a game's name, or after `--set`. Nothing is evaluated."""

import ast
from collections.abc import Iterable, Mapping
from typing import Any

from arena.core.errors import ArenaError

MAX_LENGTH = 1000
_WORDS = {"true": True, "false": False, "none": None, "null": None}


def parse_name(text: str) -> tuple[str, dict[str, Any]]:
    """`leduc(players=3)` as `("leduc", {"players": 3})`."""
    name, bracket, rest = bounded(text).partition("(")
    if not bracket:
        return name, {}
    try:
        call = ast.parse(f"name({rest}", mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.args:
            raise ValueError
        options = {option.arg: _literal(option.value) for option in call.keywords if option.arg}
        if len(options) < len(call.keywords):
            raise ValueError
    except (SyntaxError, ValueError, TypeError, RecursionError):
        raise ArenaError(
            f"Cannot read the options in {text!r}. Write each once, as in 'leduc(players=3)'."
        ) from None
    return name.strip(), options


def format_name(name: str, options: Mapping[str, Any]) -> str:
    """The canonical spelling, which `parse_name` reads back."""
    listed = ",".join(f"{key}={_spelled(options[key])}" for key in sorted(options))
    return f"{name}({listed})" if options else name


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`key=value` pairs as a dict. A value that is no number, list or truth value is text."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in bounded(assignment).partition("="))
        if not (key and equals and value):
            raise ArenaError(
                f"Cannot read the setting {assignment!r}. Write key=value, as in "
                "agent.hidden=[64,64]."
            )
        try:
            values[key] = _literal(ast.parse(value, mode="eval").body)
        except (SyntaxError, ValueError, TypeError, RecursionError):
            values[key] = value
    return values


def bounded(text: str) -> str:
    """Without spaces around it, unless it is too long."""
    if len(text) > MAX_LENGTH:
        raise ArenaError(f"{text[:40]!r}... is longer than the limit of {MAX_LENGTH} characters.")
    return text.strip()


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return _WORDS.get(node.id.lower(), node.id)
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(element) for element in node.elts]
    return ast.literal_eval(node)


def _spelled(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_spelled, value))}]"
    return repr(value)


def round_count(count: float) -> int:
    """To one significant digit, for a default that people will read."""
    return round(float(f"{count:.1g}"))
