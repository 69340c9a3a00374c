"""`arena games` and `arena agents`."""

import inspect
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from arena.cli.options import Plugins, load_plugins
from arena.cli.output import print_table

if TYPE_CHECKING:
    from arena.core.settings import Settings


def games(plugin: Plugins = None) -> None:
    """List the games, with their options and defaults."""
    from arena.games.catalog import GAMES, find_game, options_of

    load_plugins(plugin)
    for name in GAMES.names():
        options = options_of(name)
        _print_entry(name, GAMES.get(name), options, "")
        if not any(field.is_required() for field in options.model_fields.values()):
            game = find_game(name)
            print(f"  Actions: {', '.join(game.spec.actions)}.")
            print(f"  Entrants: {', '.join(['random', *game.bots()])}.")
            print(f"  Default learner: {game.spec.learner}.")
            for learner, tuned in game.spec.tuned.items():
                print(f"  Defaults for {learner}: {_assignments(tuned)}")
        print()


def agents(plugin: Plugins = None) -> None:
    """List the learners, with their settings and defaults."""
    from arena.agents.learners import LEARNERS
    from arena.selfplay.config import TrainSettings

    load_plugins(plugin)
    for name in LEARNERS.names():
        _print_entry(name, LEARNERS.get(name), LEARNERS.get(name).Config, "agent.")
        print()
    _print_entry("Every run", None, TrainSettings, "train.")
    print("\nChange one with --set key=value. `arena games` shows each game's own defaults.")


def _print_entry(name: str, thing: Any, settings: "type[Settings]", prefix: str) -> None:
    summary = inspect.cleandoc(thing.__doc__ or "").partition("\n")[0] if thing else ""
    print(f"{name}: {summary}".rstrip())
    rows = (
        (
            prefix + key if field.is_required() else _assignments({prefix + key: field.default}),
            field.description or "",
        )
        for key, field in settings.model_fields.items()
    )
    print_table(rows, "<<", indent="  ")


def _assignments(values: Mapping[str, Any]) -> str:
    """As they would be typed."""
    spelled = (json.dumps(value, separators=(",", ":"), default=str) for value in values.values())
    return " ".join(
        f"{key}={text}".replace('"', "") for key, text in zip(values, spelled, strict=True)
    )
