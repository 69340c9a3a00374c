"""A game's rules, for someone who is about to play it."""

import inspect
import tomllib
from pathlib import Path

from arena.core.spec import GameSpec
from arena.games.registry import GAMES
from arena.games.twins import twin_of

_TEXTS = Path(__file__).with_suffix(".toml")


def rules_of(spec: GameSpec) -> list[str]:
    """In paragraphs. Those of a user's game are the docstring of the function that makes it."""
    name = twin_of(spec) or spec.name.partition("(")[0]
    if GAMES.is_built_in(name):
        texts = tomllib.loads(_TEXTS.read_text(encoding="utf-8"))
        text = texts[name].format_map(texts).format_map(texts)  # entries nest two deep
    elif name in GAMES.names():
        text = inspect.getdoc(GAMES.get(name)) or f"The author of {name} has not described it."
    else:
        text = (
            f"The rules of {name} are not arena's: its library or its author documents them. The "
            "table shows the game's own text, and a button for every legal move."
        )
    return [" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n")]
