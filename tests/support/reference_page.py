"""Running this file writes docs/reference.md from the docstrings of the public names."""

import ast
import dataclasses
import inspect
import re
import textwrap
from itertools import pairwise
from pathlib import Path

import surface

import arena

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
HEAD = """# Reference

<!-- Made from the docstrings by tests/support/reference_page.py -->

This is what `help()` shows for each public name. [Python API](api.md) is the overview. The
examples need `import arena`, and some also `import numpy as np` or `import torch`. The fields of a
result are the [JSON keys](cli.md) of its command.
"""
VALUES = {
    "OVER": "The value of `player` once a game has ended: -1.",
    "Entrant": "The type of whatever names a player: a `Policy`, a name, or a path.",
}
SECTION = re.compile(r"^(Args|Attributes|Example):\n", re.M)


def public():
    """By name: each function and class, with those of `arena.cards`."""
    things = {f"arena.{name}": getattr(arena, name) for name in arena.__all__}
    things |= {f"arena.cards.{name}": getattr(arena.cards, name) for name in arena.cards.__all__}
    return dict(sorted(things.items(), key=lambda item: (item[0].lower(), item[0])))


def is_made_by_users(thing):
    return inspect.isfunction(thing) or "Args" in sections(thing)


def members(kind):
    """Its public methods and properties, by name."""
    names = (
        name
        for path, listed in surface.MEMBERS.items()
        if surface.find(path) in (kind.__mro__ if path.endswith("GamePart") else [kind])
        for name in listed.split()
    )
    found = {name: inspect.getattr_static(kind, name, None) for name in names if name[0] != "_"}
    return {
        name: getattr(kind, name)
        for name, each in found.items()
        if hasattr(each, "__get__") and not inspect.ismemberdescriptor(each)
    }


def sections(thing):
    """The parts of its docstring. The first has the name ""."""
    first, *rest = SECTION.split(inspect.cleandoc(thing.__doc__ or ""))
    parts = (textwrap.dedent(text).strip("\n") for text in rest[1::2])
    return {"": first.strip()} | dict(zip(rest[::2], parts, strict=True))


def described(section):
    """The text for each name in a section of arguments or attributes."""
    entries = re.findall(r"(?m)^(\w+): (.*(?:\n +.*)*)", section)
    return {name: " ".join(text.split()) for name, text in entries}


def parameters(name, function):
    private = ["self", *surface.PRIVATE_ARGUMENTS.get(name.removeprefix("arena."), "").split()]
    given = inspect.signature(function).parameters.values()
    return [each.replace(annotation=each.empty) for each in given if each.name not in private]


def fields(kind):
    """Of a dataclass that users only read: the text under each field, if any."""
    if not dataclasses.is_dataclass(kind) or is_made_by_users(kind):
        return {}
    body = ast.parse(inspect.getsource(kind)).body[0].body
    listed = next(
        (names for path, names in surface.MEMBERS.items() if surface.find(path) is kind), ""
    )
    is_result = kind in surface.result_classes()
    texts = {}
    for node, after in pairwise([*body, None]):
        if isinstance(node, ast.AnnAssign) and (is_result or node.target.id in listed.split()):
            text = after.value.value if isinstance(after, ast.Expr) else ""
            texts[node.target.id] = " ".join(text.split())
    return texts


def entry(name, thing, level):
    parts, call = sections(thing), ""
    if is_made_by_users(thing) or inspect.ismethod(thing):
        shown = str(inspect.Signature(parameters(name, thing)))
        call = "`" + name.rpartition(".")[2] + re.sub(r"<factory>", "...", shown) + "`"
    lines = [f"{'#' * level} {name}", call, parts[""]]
    named = described(parts.get("Args", "")) | described(parts.get("Attributes", ""))
    named |= (texts := fields(thing)) and {key: texts[key] for key in texts if texts[key]}
    lines.append("\n".join(f"- `{key}`: {text}" for key, text in named.items()))
    if plain := [f"`{key}`" for key in texts if not texts[key]]:
        lines.append(f"{'Further fields' if named else 'Fields'}: {', '.join(plain)}.")
    if "Example" in parts:
        lines.append(f"```pycon\n{parts['Example']}\n```")
    return "\n\n".join(filter(None, lines))


def page():
    entries = [HEAD.strip()]
    for name, thing in public().items():
        if name.removeprefix("arena.") in VALUES:
            entries.append(f"## {name}\n\n{VALUES[name.removeprefix('arena.')]}")
            continue
        entries.append(entry(name, thing, 2))
        if thing is arena.learners:
            entries.append(", ".join(f"`{each}`" for each in thing.__all__))
        for key, member in members(thing).items() if inspect.isclass(thing) else ():
            if member.__doc__:
                entries.append(entry(f"{thing.__name__}.{key}", member, 3))
    return "\n\n".join(entries) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
