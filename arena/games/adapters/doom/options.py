"""The options in a Doom game's name."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from arena.core.settings import Settings

MAP = r"^[A-Za-z0-9_]{1,32}$"
"""A map's name reaches the engine's command line and console, so it is one plain word."""


class DoomOptions(Settings):
    """Those left at none come from the scenario's .cfg file."""

    frame_skip: Annotated[int, Field(ge=1, le=100)] = 4
    """Tics for which an action is held. A second has 35."""
    resolution: str = "160x120"
    colour: bool = False
    buffers: tuple[Literal["depth", "labels", "automap"], ...] = ()
    """Further images to observe."""
    pressed: Annotated[int, Field(ge=1, le=64)] = 1
    """The most buttons that an action holds at once."""
    delta: Annotated[float, Field(gt=0, le=180)] = 5.0
    """How far a delta button goes in a tic, either way."""
    timeout: Annotated[int, Field(ge=1, le=10**9)] | None = None
    """In tics."""
    skill: Annotated[int, Field(ge=1, le=5)] | None = None
    map: Annotated[str, Field(pattern=MAP)] | None = None
    wad: str | None = None
    """The scenario's maps."""
    iwad: str | None = None
    """The main game's data."""

    @field_validator("resolution", mode="before")
    @classmethod
    def _width_by_height(cls, value: Any) -> str:
        return "x".join(re.findall(r"\d+", str(value)))
