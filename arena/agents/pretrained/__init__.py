"""The agents that come with arena. Each file here is named after a layout and its seats."""

from pathlib import Path

from arena.agents.policies.agent_file import AGENT
from arena.core.errors import ArenaError
from arena.core.spec import GameSpec
from arena.games.twins import twin_of

PRETRAINED = "pretrained"
FILES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.safetensors"))}


def has_pretrained(spec: GameSpec) -> bool:
    """Options may change a game's observations or actions, so that its agent no longer fits."""
    file = FILES.get(_stem(spec))
    return file is not None and bool(
        twin_of(spec) or spec.fits(GameSpec.from_stored(AGENT.read_metadata(file)["game"]))
    )


def pretrained_file(spec: GameSpec) -> Path:
    if _stem(spec) not in FILES:
        games = ", ".join("{} ({} seats)".format(*stem.rsplit("-", 1)) for stem in FILES)
        raise ArenaError(
            f"No pretrained agent plays {spec.name}. Train one with `arena train`, or choose from: "
            f"{games.replace('(1 seats)', '(1 seat)')}."
        )
    return FILES[_stem(spec)]


def _stem(spec: GameSpec) -> str:
    return f"{twin_of(spec) or spec.layout}-{spec.seats}"
