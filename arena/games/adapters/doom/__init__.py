"""Doom, through ViZDoom (Kempka et al. 2016)."""

PARTS: dict[str, dict[str, str]] = {
    "reward": {
        "health": "arena.games.adapters.doom.rewards:Health",
        "health_change": "arena.games.adapters.doom.rewards:HealthChange",
        "combat": "arena.games.adapters.doom.rewards:Combat",
    }
}
"""By slot and name, the paths of its own parts. They import without the engine."""
