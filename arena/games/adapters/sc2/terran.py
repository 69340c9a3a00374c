"""The game's numbers for what a Terran player has and does. Costs are left to the game."""

from typing import NamedTuple

MOVE, STOP, GATHER, ATTACK = 16, 3665, 3666, 3674
SCV, COMMAND_CENTER, REFINERY = 45, 18, 20
MINERAL_FIELDS = {146, 147, 341, 483, 665, 666, 796, 797, 884, 885, 886, 887}
GEYSERS = {342, 343, 344, 608, 880, 881}


class Building(NamedTuple):
    kind: int
    ability: int
    side: int
    """In cells of the map."""


BUILDINGS = {
    "command_center": Building(COMMAND_CENTER, 318, 5),
    "supply_depot": Building(19, 319, 2),
    "refinery": Building(REFINERY, 320, 3),
    "barracks": Building(21, 321, 3),
    "engineering_bay": Building(22, 322, 3),
    "missile_turret": Building(23, 323, 2),
    "factory": Building(27, 328, 3),
    "starport": Building(28, 329, 3),
    "armory": Building(29, 331, 3),
}
TECH_LABS = {37, 39}
STRUCTURES = {building.kind for building in BUILDINGS.values()} | TECH_LABS


class Product(NamedTuple):
    """What a building makes."""

    abilities: tuple[int, ...]
    """Each level or variant has its own, and they share a general one."""
    supply: int = 0


PRODUCTS = {
    "train_scv": Product((524,), 1),
    "train_marine": Product((560,), 1),
    "train_reaper": Product((561,), 1),
    "train_marauder": Product((563,), 2),
    "train_hellion": Product((595,), 2),
    "train_siege_tank": Product((591,), 3),
    "train_medivac": Product((620,), 2),
    "train_viking_fighter": Product((624,), 2),
    "build_tech_lab": Product((421, 454)),
    "research_combat_shield": Product((731,)),
    "research_infantry_weapons": Product((652, 653, 654, 3698)),
    "research_infantry_armor": Product((656, 657, 658, 3697)),
    "research_vehicle_weapons": Product((855, 856, 857, 3701)),
}
