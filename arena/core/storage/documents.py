"""JSON and YAML as plain values, within limits. Nothing in a file is built or run."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

import yaml

from arena.core.errors import ArenaError
from arena.core.literals import MAX_LENGTH
from arena.core.storage.files import MAX_BYTES, read_text

MAX_DEPTH = 16
_SAFE: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG = "tag:yaml.org,2002:"
_TOO_LONG = 10**MAX_LENGTH
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep, which is the limit"


def read_document(path: Path) -> Any:
    """YAML's values stay text, but for null: its own rules take 010 for 8, and no for false."""
    text, kind = read_text(path), "JSON" if path.suffix.lower() == ".json" else "YAML"
    try:
        if kind == "YAML":
            _check_expansion(yaml.parse(text, _Loader))
            document = yaml.load(text, _Loader)
        else:
            document = json.loads(text, object_pairs_hook=_without_repeats)
        _check_plain(document, 0)
    except RecursionError:
        raise ArenaError(f"Cannot read {path} as {kind}: {_TOO_DEEP}.") from None
    except (ValueError, TypeError, LookupError, AttributeError, yaml.YAMLError) as error:
        reason = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise ArenaError(f"Cannot read {path} as {kind}: {reason:.400}.") from None
    return document


class _Loader(_SAFE):
    yaml_implicit_resolvers: ClassVar = {
        start: [each for each in rules if each[0] in (f"{_TAG}null", f"{_TAG}merge")]
        for start, rules in _SAFE.yaml_implicit_resolvers.items()
    }

    def flatten_mapping(self, node: Any) -> None:
        if not hasattr(node, "checked"):  # a merge later adds keys, which the node's own replace
            own = [(key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
            _without_repeats(own, f" in what starts at line {node.start_mark.line + 1}")
            node.checked = True
        super().flatten_mapping(node)


def _without_repeats(pairs: list[tuple[str, Any]], place: str = "") -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {key!r:.60} is given twice{place}")
        mapping[key] = value
    return mapping


def _check_expansion(events: Iterable[Any]) -> None:
    """Before anything is built: the depth, and the length with every alias written out."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = 0
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = size = len(event.value) + 1
            total += size
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                raise ValueError(f"the alias *{event.anchor} names nothing that ends before it")
            total += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if len(opened) > MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        if total > MAX_BYTES:
            raise ValueError(f"its aliases expand past the limit of {MAX_BYTES // 10**6} MB")


def _check_plain(node: Any, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(_TOO_DEEP)
    if isinstance(node, dict | list):
        for each in (*node, *node.values()) if isinstance(node, dict) else node:
            _check_plain(each, depth + 1)
    elif isinstance(node, str):
        node.encode()  # JSON can spell half a character
    elif isinstance(node, int) and abs(node) >= _TOO_LONG:
        raise ValueError(f"it holds a number of more than {MAX_LENGTH:,} digits")
    elif not isinstance(node, int | float | None):
        raise ValueError(f"it holds a {type(node).__name__}, where text or a number belongs")
