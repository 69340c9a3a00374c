"""What the lobby offers: games with their options, and opponents."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

from arena.agents.loading import built_in_names
from arena.agents.policies.agent_file import AGENT, FILE_NAME
from arena.core.errors import ArenaError
from arena.core.literals import as_typed, format_name, parse_name, parse_value
from arena.core.registry import summary_of
from arena.core.spec import GameSpec
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.games.registry import GAMES, library, options_of
from arena.games.twins import twin_of
from arena.play.ui.base import check_legible

_LEGIBLE_LIBRARIES = ("openspiel", "rlcard")
"""Those whose games describe themselves in words."""
_RUN_FOLDERS = ("*", "runs/*", "runs/*/*", "runs/*/*/*")  # a batch's runs lie three deep
_MOST_RUNS = 200


class OwnRun(NamedTuple):
    folder: str
    spec: GameSpec


def games() -> dict[str, str]:
    """The registered ones, each with a line about it."""
    return {name: summary_of(GAMES.get(name)) for name in GAMES.names()}


@cache
def outside_games() -> list[str]:
    return [
        f"{prefix}:{name}"
        for prefix in _LEGIBLE_LIBRARIES
        for name, summary in library(prefix).listing().items()
        if not summary.startswith(("refused", "needs"))
    ]


def options(name: str) -> list[dict[str, Any]]:
    """Of a registered game: each one's `default` as it is typed, and any `choices`."""
    listed = []
    for key, field in options_of(name).model_fields.items() if name in GAMES.names() else ():
        kind = field.annotation
        choices = get_args(kind) if get_origin(kind) is Literal else (False, True) * (kind is bool)
        listed.append(
            {
                "name": key,
                "default": "" if field.is_required() else as_typed(field.default),
                "choices": list(map(as_typed, choices)),
                "description": field.description or "",
            }
        )
    return listed


def chosen_game(name: str, typed: dict[str, str]) -> Game:
    """From a page, which must not make the server read a file or import a module."""
    values = {key: parse_value(text.strip()) for key, text in typed.items() if text.strip()}
    if name not in GAMES.names() and name not in outside_games():
        if not values and any(game_of(run) == (name, {}) for run in own_runs()):
            return find_game(name)
        raise ArenaError(f"The lobby has no game {name!r:.60}.")
    known = {option["name"] for option in options(name)}
    for key, value in values.items():
        is_number = name not in GAMES.names() and isinstance(value, int | float)
        if not (key in known or (is_number and key.isidentifier())):
            raise ArenaError(
                f"The lobby cannot set {key!r:.40} to {value!r:.40}. In another library's game it "
                "takes numbers, true and false. `arena play GAME --web` takes any option."
            )
    game = find_game(format_name(name, values))
    check_legible(game.spec)
    return game


def own_runs() -> list[OwnRun]:
    """In the working folder and under `runs`, the latest first."""
    files = {file for folders in _RUN_FOLDERS for file in Path().glob(f"{folders}/{FILE_NAME}")}
    dated = []
    for file in files:
        with suppress(ArenaError, OSError), AGENT.parsing(file):  # a damaged one is not offered
            spec = GameSpec.from_stored(AGENT.read_metadata(file)["game"])
            folder = file.parent.as_posix()
            run = OwnRun(folder if "/" in folder else f"./{folder}", spec)
            dated.append((file.stat().st_mtime, run))
    return [run for _, run in sorted(dated, key=lambda each: -each[0])[:_MOST_RUNS]]


def game_of(run: OwnRun) -> tuple[str, dict[str, str]] | None:
    """Its name, and its options as they are typed. Another library's options stay in the name."""
    bare = run.spec.name.partition("(")[0]
    if bare in outside_games():
        return run.spec.name, {}
    with suppress(ArenaError):
        if bare in GAMES.names():
            values = parse_name(run.spec.name)[1]
            return bare, {key: as_typed(value) for key, value in values.items()}
    return None


def opponents(game: Game) -> list[str]:
    spec = game.spec
    runs = [run for run in own_runs() if spec.fits(run.spec) or run.spec.layout == twin_of(spec)]
    return [*built_in_names(game), *(run.folder for run in runs)]
