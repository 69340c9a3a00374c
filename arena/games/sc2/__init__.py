"""StarCraft II, through PySC2 (Vinyals et al. 2017)."""

PARTS: dict[str, dict[str, str]] = {}
"""By slot and name, the paths of its own parts. They import without the engine."""
