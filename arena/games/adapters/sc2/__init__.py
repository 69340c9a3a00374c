"""StarCraft II, through PySC2 (Vinyals et al. 2017)."""

PARTS: dict[str, dict[str, str]] = {
    "state": {
        "grid": "arena.games.adapters.sc2.states:Grid",
        "unit_types": "arena.games.adapters.sc2.states:UnitTypes",
        "nearest": "arena.games.adapters.sc2.states:Nearest",
        "screen": "arena.games.adapters.sc2.states:Screen",
        "minimap": "arena.games.adapters.sc2.states:Minimap",
    },
    "reward": {
        "outcome": "arena.games.adapters.sc2.rewards:Outcome",
        "killed_units": "arena.games.adapters.sc2.rewards:KilledUnits",
        "general": "arena.games.adapters.sc2.rewards:General",
    },
}
"""By slot and name, the paths of its own parts. They import without the engine."""
