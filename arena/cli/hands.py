"""`arena replay`."""

from collections.abc import Sequence
from typing import Annotated

import typer

import arena
from arena.cli.options import Json, Plugins, load_plugins
from arena.cli.output import print_json, print_table


def replay(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="A .phh or .phhs file.")],
    as_json: Json = False,
    plugin: Plugins = None,
) -> None:
    """Play hold'em hand histories through the engine, and give the finishing stacks."""
    load_plugins(plugin)
    result = arena.replay(*files)
    if as_json:
        return print_json(result)
    rows = [
        (
            *(hand.file, repr(hand.hand)[1:-1], _listed(hand.finishing_stacks)),
            f"differs: the file has {_listed(hand.recorded_stacks or ())}" if hand.differs else "",
        )
        for hand in result.hands
    ]
    print_table([("file", "hand", "finishing stacks", ""), *rows], "<><<")
    recorded = sum(hand.recorded_stacks is not None for hand in result.hands)
    differing = sum(hand.differs for hand in result.hands)
    print(f"Hands: {len(rows):,}. With a result: {recorded:,}. Differing: {differing:,}.")


def _listed(stacks: Sequence[float | None]) -> str:
    return " ".join("?" if stack is None else str(stack) for stack in stacks)
