"""Small objects with a name and options, which are spelled like `stack(frames=4)`."""

import inspect
from typing import ClassVar, TypeVar

from arena.core.errors import ArenaError
from arena.core.literals import Bare, format_name, parse_name
from arena.core.registry import Registry
from arena.core.settings import Settings


class Part(Settings):
    """Its fields are its options."""

    needs: ClassVar[tuple[str, ...]] = ()
    """What it requires of a game or a learner. One that lacks any of these refuses the part."""


P = TypeVar("P", bound=Part)


def by_place(kind: type[Part]) -> list[str]:
    """The order of its options. Its own come before those that it inherits."""
    return sorted(kind.model_fields, key=lambda name: name not in inspect.get_annotations(kind))


def find_part(registry: Registry[type[P]], part: object) -> P:
    """From its spelling, in which options may go by their place: `stack(4)`. A part is kept."""
    if isinstance(part, Part):
        spelled(registry, part)
        return part  # type: ignore[return-value]
    if not isinstance(part, str):
        raise ArenaError(f"{part!r:.60} is neither a {registry.kind} nor the name of one.")
    kind = registry.get(part.partition("(")[0].strip())
    name, options = parse_name(part, by_place(kind))
    return kind.checked(options, f"{name} option")


def spelled(registry: Registry[type[P]], part: Part) -> Bare:
    """A part's canonical name, with every option, sorted."""
    for name in registry.names():
        if registry.get(name) is type(part):
            return Bare(format_name(name, part.model_dump(mode="json")))
    raise ArenaError(
        f"{type(part).__name__} is no registered {registry.kind}, so an agent could not remember "
        f"it. Give it a name first: arena.register('part', 'my_part', {type(part).__name__})."
    )
