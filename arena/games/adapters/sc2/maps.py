"""The maps, and the actions and states that suit each."""

from typing import NamedTuple

from arena.games.adapters.sc2.macros import BUILDS, MOVES, QUARTERS
from arena.games.adapters.sc2.terran import PRODUCTS

LOOPS_A_SECOND = 16  # by the game's clock


class Map(NamedTuple):
    about: str
    seconds: int
    """A mini-game stops by itself after these."""
    actions: tuple[str, ...]
    """After `wait`."""
    state: tuple[str, ...]
    own: tuple[str, ...] = ("Marine",)
    enemy: tuple[str, ...] = ()
    """With `own`, the unit types to show. A map without enemies ends by its clock alone."""
    melee: bool = False


_FIGHT = ("attack_nearest", "attack_weakest", "flee", "stop", *MOVES)
_BASE = ("SCV", "CommandCenter", "SupplyDepot")
_ECONOMY = ("harvest_minerals", "train_scv", "build_supply_depot")

MAPS = {
    "MoveToBeacon": Map("walk a marine to a beacon", 120, MOVES, ("nearest(1)",)),
    "CollectMineralShards": Map("pick up shards with two marines", 120, MOVES, ("nearest",)),
    "FindAndDefeatZerglings": Map(
        "search the fog with three marines",
        180,
        ("attack_nearest", *MOVES),
        ("minimap", "nearest"),
        enemy=("Zergling",),
    ),
    "DefeatRoaches": Map("marines against roaches", 120, _FIGHT, ("nearest",), enemy=("Roach",)),
    "DefeatZerglingsAndBanelings": Map(
        "marines against zerglings and banelings",
        120,
        _FIGHT,
        ("nearest(10)",),
        enemy=("Zergling", "Baneling"),
    ),
    "CollectMineralsAndGas": Map(
        "harvest as much as possible",
        420,
        (*_ECONOMY, "harvest_gas", "build_refinery", "build_command_center"),
        ("grid",),
        own=(*_BASE, "Refinery"),
    ),
    "BuildMarines": Map(
        "train as many marines as possible",
        900,
        (*_ECONOMY, "build_barracks", "train_marine"),
        ("grid",),
        own=(*_BASE, "Barracks", "Marine"),
    ),
    "Simple64": Map(
        "a whole game as Terran against the built-in bot",
        1800,
        (
            *("harvest_minerals", "harvest_gas", *BUILDS, *PRODUCTS),
            *("attack_nearest", "attack_base", *QUARTERS, "sweep", "retreat"),
        ),
        ("grid",),
        own=(
            *(*_BASE, "Barracks", "Factory", "Starport", "Marine", "Reaper", "Marauder"),
            *("Hellion", "SiegeTank", "Medivac", "VikingFighter"),
        ),
        enemy=(
            *("CommandCenter", "SCV", "Marine", "Marauder"),
            *("Hatchery", "Drone", "Zergling", "Roach"),
            *("Nexus", "Probe", "Zealot", "Stalker"),
        ),
        melee=True,
    ),
}
