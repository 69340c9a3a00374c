"""A stand-in for DeepRTS's compiled module: its interface and its quirks, with toy rules.

Each player has one peasant, who fells a neighbour with one attack. A map of one's own gives its
size and its tiles, but the ground is the same on all.
"""

import enum
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np

SPAWN, WALL, GRASS, WATER, DESERT = 17, 52, 270, 334, 335  # as a map's file numbers them
USED_UP = {WALL: WALL, WATER: DESERT}  # all others turn into grass
MAPS = {  # the side, and the tiles that matter
    "10x10-2p-ffa-Eblil.json": (10, [SPAWN, SPAWN, GRASS]),
    "15x15-1p-ffa-Utha-Lava.json": (15, [SPAWN, SPAWN, WALL, DESERT]),
    "15x15-2p-ffa-Cresal.json": (15, [SPAWN, SPAWN, WALL, GRASS]),
    "21x21-1p-scenario-Gondor.json": (21, [SPAWN, WALL, GRASS]),
    "21x21-2p-ffa-Eflines.json": (21, [SPAWN, SPAWN, WALL, GRASS, WATER]),
    "21x21-2p-ffa-FindGold-Vastrana.json": (21, [SPAWN, SPAWN, WALL, GRASS]),
    "31x31-2p-ffa-Thelor.json": (31, [SPAWN, SPAWN, WALL, GRASS, WATER]),
}
STEPS = {3: (-1, 0), 4: (1, 0), 5: (0, -1), 6: (0, 1), 7: (-1, -1), 8: (-1, 1), 9: (1, -1)}
STEPS[10] = 1, 1
COUNTS = """stone food_consumption num_footman num_archer num_town_hall num_barrack num_farm
statistic_gathered_gold statistic_gathered_lumber statistic_gathered_stone statistic_damage_done
statistic_damage_taken statistic_units_created""".split()  # noqa: SIM905
Constants = SimpleNamespace(PlayerState=enum.Enum("PlayerState", "Victory Defeat Playing"))
first_map = None
games = []


class Config:
    gui = "Blend2DGui"
    defaults = classmethod(lambda cls: cls())

    def set_gui(self, gui):
        self.gui = gui


class Player:
    def __init__(self, game, number):
        self.game, self.number = game, number
        self.reset()

    def reset(self):
        vars(self).update(dict.fromkeys(COUNTS, 0), gold=1500, lumber=750, food=1, num_peasant=1)
        self.at, self.order, self.actions = (2 + 3 * self.number, 1), 16, []

    def get_id(self):
        return self.number

    def get_targeted_unit(self):
        tile = SimpleNamespace(x=self.at[0], y=self.at[1])
        return SimpleNamespace(tile=tile) if self.num_peasant else None

    def do_action(self, action):
        if type(action) is not int or not 1 <= action <= 16:
            raise RuntimeError("out of bounds")
        self.order = action
        self.actions.append(action)

    def evaluate_player_state(self):
        mobile = self.num_peasant + self.num_footman + self.num_archer
        hall = self.num_town_hall and self.gold >= 400
        barracks = self.num_barrack and self.gold >= 600
        return Constants.PlayerState["Playing" if mobile or hall or barracks else "Defeat"]


def read_map(file):
    if file in MAPS:
        side, tiles = MAPS[file]
        return {"width": side, "height": side, "layers": [{"data": tiles}]}
    folder = "assets/maps" if "python" in str(Path.cwd()) else "python/assets/maps"
    try:
        return json.loads(Path(folder, file).read_text())
    except OSError:
        raise RuntimeError(f"File Error: Could not find: {file}.\nIs the folder there?") from None
    except ValueError:
        raise RuntimeError(f"Failed to parse: {file}.") from None


class Game:
    def __init__(self, file, config):
        global first_map
        assert config.gui == ""
        first_map = first_map or read_map(file)
        tiles = first_map["layers"][0]["data"]
        if any(USED_UP.get(tile, GRASS) not in tiles for tile in tiles):
            raise IndexError("unordered_map::at")
        width, height, self.room = first_map["width"], first_map["height"], tiles.count(SPAWN)
        self.cells = np.full((width, height, 10), -1.0)
        self.cells[..., 0] = 3
        self.cells[1:-1, 1:-1, 0], self.cells[1, 2, 0] = 2, 7
        self.state = self.cells.view()
        self.state.flags.writeable = False
        self.players, self.fps, self.running = [], 60, False
        games.append(self)

    def add_player(self):
        if len(self.players) < self.room:
            self.players.append(Player(self, len(self.players)))
        return self.players[-1]

    def set_max_fps(self, fps):
        self.fps = fps

    def start(self):
        self.running = True

    def reset(self):
        self.ticks = 0
        for player in self.players:
            player.reset()
        self.draw()

    def update(self):
        if self.fps or not self.running:
            return
        self.ticks += 1
        for player, other in self.players, self.players[::-1]:
            to = tuple(np.add(player.at, STEPS.get(player.order, 0)).tolist())
            if self.cells[to][0] == 2 and to != other.at:
                player.at = to
            if player.order == 11 and np.abs(np.subtract(player.at, other.at)).max() == 1:
                other.num_peasant = 0
                player.statistic_damage_done += 30
            if player.order == 12 and player.at == (2, 1):
                player.gold += 10
                player.statistic_gathered_gold += 10
            player.order = 16
        self.draw()

    def draw(self):
        self.cells[self.cells[..., 3] == 1, 1:] = 0
        for player in self.players:
            if player.num_peasant:
                self.cells[player.at][1:] = player.number, 0, 1, 1, 0.6, 8, 0, 9, 0
