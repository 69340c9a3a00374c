"""What a map's name may set."""

from typing import Annotated, Literal

from pydantic import Field

from arena.core.settings import Settings

MAX_LOOPS = 524_000  # the game fails at 2**19


class MapOptions(Settings):
    step_mul: Annotated[int, Field(ge=1, le=1000)] = 8
    """Game loops for each action."""
    step_limit: Annotated[int, Field(ge=0)] = 0
    """Actions, after which a game is truncated. 0 takes the map's own time."""
    resolution: Annotated[int, Field(ge=16, le=256)] = 64
    """Of the screen and the minimap."""


class MeleeOptions(MapOptions):
    step_mul: Annotated[int, Field(ge=1, le=1000)] = 16
    race: Literal["random", "terran", "zerg", "protoss"] = "random"
    """The bot's."""
    difficulty: Literal[
        "very_easy",
        "easy",
        "medium",
        "medium_hard",
        "hard",
        "harder",
        "very_hard",
        "cheat_vision",
        "cheat_money",
        "cheat_insane",
    ] = "very_easy"
