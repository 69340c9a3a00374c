"""Doom, through ViZDoom (Kempka et al. 2016)."""

PARTS: dict[str, dict[str, str]] = {}
"""By slot and name, the paths of its own parts. They import without the engine."""
