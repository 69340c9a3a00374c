"""The agents that come with arena. Each file here is named after a layout and its seats."""

from pathlib import Path

from arena.core.errors import ArenaError
from arena.core.spec import GameSpec

PRETRAINED = "pretrained"
FILES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.safetensors"))}


def has_pretrained(spec: GameSpec) -> bool:
    return _stem(spec) in FILES


def pretrained_file(spec: GameSpec) -> Path:
    if not has_pretrained(spec):
        games = ", ".join("{} ({} seats)".format(*stem.rsplit("-", 1)) for stem in FILES)
        raise ArenaError(
            f"No pretrained agent plays {spec.name}. Train one with `arena train`, or choose from: "
            f"{games.replace('(1 seats)', '(1 seat)')}."
        )
    return FILES[_stem(spec)]


def _stem(spec: GameSpec) -> str:
    return f"{spec.layout}-{spec.seats}"
