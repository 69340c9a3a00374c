"""A stand-in for StarCraft II's binary: the real protocol on the loopback, with toy rules.

It notes each request that sets a game up, and each order that it refuses, in `log` beside `Maps`.
"""

import argparse
import json
import math
import os
import random
import shlex
import sys
from pathlib import Path

import numpy as np
from google.protobuf.json_format import MessageToDict
from s2clientprotocol import sc2api_pb2 as api

OWN, NEUTRAL, ENEMY = 1, 3, 4
BASE, DEPOT, REFINERY, BARRACKS, BAY, TURRET, FACTORY, STARPORT, ARMORY = (
    *range(18, 24),
    *range(27, 30),
)
SCV, MARINE, LAB, HATCHERY, ZERGLING, ROACH = 45, 48, 37, 86, 105, 110
BEACON, FIELD, GEYSER, SHARD = 317, 341, 342, 1680
MOVE, STOP, GATHER, ATTACK = 16, 3665, 3666, 3674
SIDES = {BASE: 5, DEPOT: 2, TURRET: 2, LAB: 2, HATCHERY: 5, FIELD: 2} | dict.fromkeys(
    (REFINERY, BARRACKS, BAY, FACTORY, STARPORT, ARMORY, GEYSER), 3
)
MAKES = {  # ability: who has it, what must stand, minerals, what comes of it
    318: (SCV, BASE, 400, BASE),
    319: (SCV, BASE, 100, DEPOT),
    320: (SCV, BASE, 75, REFINERY),
    321: (SCV, DEPOT, 150, BARRACKS),
    322: (SCV, BASE, 125, BAY),
    323: (SCV, BAY, 100, TURRET),
    328: (SCV, BARRACKS, 150, FACTORY),
    329: (SCV, FACTORY, 150, STARPORT),
    331: (SCV, FACTORY, 150, ARMORY),
    421: (BARRACKS, BARRACKS, 50, LAB),
    524: (BASE, BASE, 50, SCV),
    560: (BARRACKS, BARRACKS, 50, MARINE),
    561: (BARRACKS, REFINERY, 50, 49),
    563: (BARRACKS, LAB, 100, 51),
    591: (FACTORY, LAB, 150, 33),
    595: (FACTORY, FACTORY, 100, 53),
    620: (STARPORT, STARPORT, 100, 54),
    624: (STARPORT, STARPORT, 150, 35),
    653: (BAY, BAY, 100, None),
    656: (BAY, BAY, 100, None),
    731: (LAB, LAB, 100, None),
    855: (ARMORY, ARMORY, 100, None),
}
SECONDS = {"BuildMarines": 900, "CollectMineralsAndGas": 300, "FindAndDefeatZerglings": 180}
LOW, HIGH = np.array([8, 12]), np.array([72, 76])
WEST_HOME = np.array([20.5, 63.5])
RUSH = 160  # the loop at which a bot above very easy wins


def install(folder, maps=("Melee/Simple64",)):
    binary = folder / "Versions/Base75689/SC2_x64"
    binary.parent.mkdir(parents=True)
    binary.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, __file__])} "$@"\n')
    binary.chmod(0o755)
    for name in maps:
        path = folder / f"Maps/{name}.SC2Map"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"map")
    return binary


class Thing:
    def __init__(self, tag, kind, side, at):
        self.tag, self.kind, self.side, self.at = tag, kind, side, np.array(at, float)
        self.health, self.orders = 40, []


class World:
    def __init__(self, create, number):
        self.name, self.players = Path(create.local_map.map_path).stem, create.player_setup
        self.melee, self.rng = len(self.players) == 2, random.Random(number)
        self.things, self.tags = [], iter(range(2**32, 2**33))
        self.loop = self.score = self.vespene = self.killed = self.razed = self.result = 0
        self.minerals, self.east = 50, self.melee and number % 2 == 1
        if self.melee or self.name in ("BuildMarines", "CollectMineralsAndGas"):
            self.add(BASE, OWN, self.placed(WEST_HOME))
            for at in range(12):
                self.add(SCV, OWN, self.placed(WEST_HOME + np.array([-3, at / 4 - 1.5])))
            for at in (14, 62.5), (14, 64.5), (50, 70.5), (52, 70.5):
                self.add(FIELD, NEUTRAL, self.placed(at))
            self.add(GEYSER, NEUTRAL, self.placed((20.5, 70.5)))
        else:
            self.add(MARINE, OWN, (40, 44))
        if self.melee:
            self.add(HATCHERY, ENEMY, self.placed(LOW + HIGH - WEST_HOME))
            self.add(ZERGLING, ENEMY, self.placed((66, 40))).health = 10
        elif "Defeat" in self.name:
            kind = ROACH if "Roach" in self.name else ZERGLING
            self.add(kind, ENEMY, (50, 44))
            self.add(kind, ENEMY, (40, 60)).health = 10
        elif not self.all(BASE):
            self.add(BEACON if "Beacon" in self.name else SHARD, NEUTRAL, (46, 48))

    def placed(self, at):
        return LOW + HIGH - np.array(at) if self.east else at

    def add(self, kind, side, at):
        self.things.append(Thing(next(self.tags), kind, side, at))
        return self.things[-1]

    def all(self, *kinds, side=None):
        return [t for t in self.things if (not kinds or t.kind in kinds) and side in (None, t.side)]

    def find(self, tag):
        return next((thing for thing in self.things if thing.tag == tag), None)

    def supply(self):
        used = sum(thing.kind not in SIDES for thing in self.all(side=OWN))
        return used, 15 * len(self.all(BASE)) + 8 * len(self.all(DEPOT))

    def abilities(self, thing):
        """Supply is not counted here."""
        return [
            ability
            for ability, (maker, needed, cost, _) in MAKES.items()
            if thing.kind == maker and self.all(needed) and self.minerals >= cost
        ]

    def fits(self, kind, at):
        half = SIDES[kind] / 2
        cliff = abs(self.placed(at)[0] - 27) < 2 + half
        solid = (thing for thing in self.things if thing.kind in SIDES)
        clear = all(abs(thing.at - at).max() >= half + SIDES[thing.kind] / 2 for thing in solid)
        return clear and not cliff and ((at - half) % 1 == 0).all()

    def obey(self, command):
        """False if the order is unsound."""
        things, ability = list(map(self.find, command.unit_tags)), command.ability_id
        target = self.find(command.target_unit_tag)
        if command.HasField("target_world_space_pos"):
            target = np.array([command.target_world_space_pos.x, command.target_world_space_pos.y])
        if not things or any(thing is None or thing.side != OWN for thing in things):
            return False
        if ability in MAKES:
            maker, _, cost, kind = MAKES[ability]
            if kind == REFINERY:
                sound = target.kind == GEYSER and not self.all(REFINERY)
            elif maker == SCV:
                sound = self.fits(kind, target)
            else:
                sound = kind is None or kind in SIDES or self.supply()[0] < self.supply()[1]
            if not sound or len(things) > 1 or ability not in self.abilities(things[0]):
                return False
            self.minerals -= cost
        elif ability == GATHER:
            if things[0].kind != SCV or target.kind not in (FIELD, REFINERY):
                return False
        elif ability not in (MOVE, ATTACK, STOP) or (target is None) != (ability == STOP):
            return False
        for thing in things:
            kept = thing.orders if command.queue_command else []
            thing.orders = [] if ability == STOP else [*kept, [ability, target, self.loop]]
        return True

    def advance(self, loops):
        self.loop += loops
        for thing in self.all(side=OWN):
            if thing.orders:
                self.work(thing, *thing.orders[0], loops)
        if self.melee and self.players[1].difficulty > api.VeryEasy and self.loop >= RUSH:
            self.result = api.Defeat
        elif self.melee:
            self.result = 0 if self.all(HATCHERY) else api.Victory
        elif not self.all(side=OWN):
            self.result = api.Defeat
        elif self.loop >= 16 * SECONDS.get(self.name, 120) - 8:
            self.result = api.Victory

    def work(self, thing, ability, target, since, loops):
        at = target.at if isinstance(target, Thing) else target
        if ability in MAKES:
            if self.loop - since > 16:
                thing.orders.pop(0)
                if kind := MAKES[ability][3]:
                    self.add(kind, OWN, thing.at if at is None else at)
                    self.score += self.name == "BuildMarines" and kind == MARINE
        elif ability == GATHER:
            self.minerals += 5 * (target.kind == FIELD)
            self.vespene += 4 * (target.kind == REFINERY)
            self.score += 5 * (self.name == "CollectMineralsAndGas")
        else:
            thing.at = thing.at + (at - thing.at) * min(
                1, loops / 4 / (math.dist(at, thing.at) or 1)
            )
            for other in self.things[:]:
                if math.dist(other.at, thing.at) < 1.5:
                    self.meet(thing, other, ability)

    def meet(self, thing, other, ability):
        if other.kind in (BEACON, SHARD):
            self.score += 1
            other.at = np.array([self.rng.uniform(30, 50), self.rng.uniform(34, 54)])
        elif other.side == ENEMY and ability == ATTACK:
            self.things.remove(other)
            self.score += 10
            self.killed += 25 * (other.kind != HATCHERY)
            self.razed += 300 * (other.kind == HATCHERY)
        elif other.side == ENEMY and thing in self.things:
            self.things.remove(thing)
            self.score -= 1

    def show(self, response, options):
        seen = response.observation
        seen.game_loop, player = self.loop, seen.player_common
        player.player_id, player.minerals, player.vespene = 1, self.minerals, self.vespene
        player.food_used, player.food_cap = self.supply()
        player.food_workers = len(self.all(SCV))
        player.food_army = player.army_count = player.food_used - player.food_workers
        player.idle_worker_count = sum(not worker.orders for worker in self.all(SCV))
        if options.score:
            seen.score.score, details = self.score, seen.score.score_details
            details.killed_value_units, details.killed_value_structures = self.killed, self.razed
            details.total_value_structures = 100 * sum(t.kind in SIDES for t in self.all(side=OWN))
        for thing in self.things if options.raw else ():
            unit = seen.raw_data.units.add(tag=thing.tag, unit_type=thing.kind, alliance=thing.side)
            unit.pos.x, unit.pos.y = thing.at
            unit.build_progress, unit.radius = 1, SIDES.get(thing.kind, 1) / 2
            unit.health, unit.health_max, unit.ideal_harvesters = thing.health, 40, 3
            unit.assigned_harvesters = sum(
                order[1] is thing for worker in self.all(SCV) for order in worker.orders
            )
            for ability, target, _ in thing.orders:
                order = unit.orders.add(ability_id=ability)
                if isinstance(target, Thing):
                    order.target_unit_tag = target.tag
                elif target is not None:
                    order.target_world_space_pos.x, order.target_world_space_pos.y = target
        if options.HasField("feature_layer"):
            self.draw(seen.feature_layer_data, options.feature_layer)
        if self.result:
            response.player_result.add(player_id=2, result=api.Victory + api.Defeat - self.result)
            response.player_result.add(player_id=1, result=self.result)

    def draw(self, layers, camera):
        """The camera sees the whole map."""
        for image, size, value in (
            (layers.renders.player_relative, camera.resolution, lambda t: t.side),
            (layers.renders.unit_hit_points_ratio, camera.resolution, lambda t: t.health * 6),
            (layers.minimap_renders.player_relative, camera.minimap_resolution, lambda t: t.side),
            (layers.minimap_renders.visibility_map, camera.minimap_resolution, lambda t: 2),
        ):
            pixels = np.zeros((size.y, size.x), np.uint8)
            for thing in self.things:
                x, y = (thing.at - LOW) / (HIGH - LOW)
                pixels[int((1 - y) * size.y), int(x * size.x)] = value(thing)
            image.size.CopyFrom(size)
            image.bits_per_pixel, image.data = 8, pixels.tobytes()


class Server:
    def __init__(self, log):
        self.log, self.status, self.games = log, api.launched, 0

    def note(self, kind, content):
        with self.log.open("a") as file:
            print(json.dumps([kind, content]), file=file)

    def talk(self, connection):
        while True:
            request = api.Request.FromString(connection.recv(decode=False))
            kind, response = request.WhichOneof("request"), api.Response(id=request.id)
            if kind == "quit":
                os._exit(0)
            if kind.endswith("_game"):
                self.note(kind, MessageToDict(getattr(request, kind)))
            getattr(response, kind).SetInParent()
            try:
                getattr(self, kind)(getattr(request, kind), getattr(response, kind))
            except Exception as error:
                response.error.append(repr(error))
            response.status = self.status
            connection.send(response.SerializeToString())

    def ping(self, request, response):
        response.base_build = 75689

    def create_game(self, request, response):
        assert request.local_map.map_data
        self.create, self.status = request, api.init_game

    def join_game(self, request, response):
        self.options, response.player_id = request.options, 1
        self.restart_game(None, None)

    def restart_game(self, request, response):
        self.world, self.status = World(self.create, self.games), api.in_game
        self.games += 1

    def game_info(self, request, response):
        area = response.start_raw.playable_area
        (area.p0.x, area.p0.y), (area.p1.x, area.p1.y) = LOW.tolist(), HIGH.tolist()
        for base in self.world.all(HATCHERY):
            response.start_raw.start_locations.add(x=base.at[0], y=base.at[1])

    def observation(self, request, response):
        self.world.show(response, self.options)

    def step(self, request, response):
        self.world.advance(request.count)
        self.status = api.ended if self.world.result else api.in_game

    def action(self, request, response):
        for action in request.actions:
            if not self.world.obey(action.action_raw.unit_command):
                self.note("refused", MessageToDict(action))

    def query(self, request, response):
        for asked in request.abilities:
            answer = response.abilities.add(unit_tag=asked.unit_tag)
            for ability in self.world.abilities(self.world.find(asked.unit_tag)):
                answer.abilities.add(ability_id=ability)
        for asked in request.placements:
            at = np.array([asked.target_pos.x, asked.target_pos.y])
            fits = self.world.fits(MAKES[asked.ability_id][3], at)
            response.placements.add(result="Success" if fits else "CantBuildLocationInvalid")


if __name__ == "__main__":
    from websockets.sync.server import serve

    parser = argparse.ArgumentParser()
    for flag in "-listen", "-port", "-dataDir", "-tempDir":
        parser.add_argument(flag)
    given = parser.parse_args()
    print("The game is noisy", flush=True)
    print("on both streams.", file=sys.stderr, flush=True)
    server = Server(Path(given.dataDir, "log"))
    server.note("launch", os.getpid())
    serve(server.talk, given.listen, int(given.port), ping_interval=None).serve_forever()
