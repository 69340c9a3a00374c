"""One process of the game, and PySC2's connection to it. Only this file imports PySC2.

PySC2's own environment is not used: it cannot silence the game, tie it to Python's life, or ask
what is legal.
"""

import logging
import os
import subprocess
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arena.core.errors import ArenaError, GameFailed, needing_extra
from arena.core.system.watchdog import Watchdog
from arena.games.adapters.sc2.terran import BUILDINGS

_DOWNLOADS = "https://github.com/Blizzard/s2client-proto#downloads"
_CAMERA_WIDTH = 24  # cells of the map
_SUCCESS = 1
_CONNECTING = threading.Lock()


class Order(NamedTuple):
    ability: int
    units: Sequence[int]
    """Their tags."""
    target: np.ndarray | int | None = None
    """A point, or a unit's tag."""
    queued: bool = False


@contextmanager
def _quiet() -> Iterator[None]:
    """PySC2 logs to the root logger, which starts to print when it has no handler."""
    handler = logging.NullHandler()
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


@contextmanager
def _unproxied(host: str) -> Iterator[None]:
    """PySC2 would ask `http_proxy` for the game on this machine, and takes no option against it."""
    with _CONNECTING:
        before = os.environ.get("no_proxy")
        others = os.environ.get("NO_PROXY", "") if before is None else before
        os.environ["no_proxy"] = f"{host},{others}".rstrip(",")
        try:
            yield
        finally:
            del os.environ["no_proxy"]
            if before is not None:
                os.environ["no_proxy"] = before


@cache
def _module(name: str) -> Any:
    with needing_extra("sc2", "StarCraft II"), _quiet():
        return import_module(name)


def unit_kinds() -> dict[str, int]:
    """By name in lower case."""
    units = _module("pysc2_evolved.lib.units")
    races = units.Terran, units.Zerg, units.Protoss
    built = {name.replace("_", ""): each.kind for name, each in BUILDINGS.items()}
    # PySC2's list lacks the missile turret.
    return built | {kind.name.lower(): kind.value for race in races for kind in race}


def installation() -> Any:
    configs = _module("pysc2_evolved.run_configs")
    try:
        return configs.get()
    except (OSError, ValueError, configs.sc_process.SC2LaunchError) as error:
        raise ArenaError(
            f"StarCraft II is not installed ({error}). Get it from {_DOWNLOADS}, and set SC2PATH "
            "to the folder that holds Versions."
        ) from error


def map_file(name: str) -> tuple[str, bytes]:
    """Its path under Maps, and its content. PySC2 ships with the mini-games."""
    maps, installed = _module("pysc2_evolved.maps"), installation()
    found = maps.get(name)
    try:
        return found.path, installed.map_data(found.path, found.players)
    except ValueError:
        if (shipped := Path(maps.__file__).parent / found.path).is_file():
            return found.path, shipped.read_bytes()
    raise ArenaError(
        f"The map {name} is missing. Get the {found.directory} map pack from {_DOWNLOADS}, and "
        f"unpack it to give {Path(installed.data_dir, 'Maps', found.path)}."
    )


class Client:
    def __init__(self) -> None:
        self._api = _module("s2clientprotocol.sc2api_pb2")
        self._query = _module("s2clientprotocol.query_pb2").RequestQuery
        remote = _module("pysc2_evolved.lib.remote_controller")
        self._remote: Any = None
        with _quiet():
            self._process = installation().start(
                want_rgb=False,
                connect=False,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # after Ctrl-C, a run plays on until it can save
            )
            self._child = self._process._proc
            host, port = self._process.host, self._process.port
            self._watchdog = Watchdog(os.getpid(), self._child.pid, [Path(self._process._tmp_dir)])
            try:
                with _unproxied(host):
                    self._remote = remote.RemoteController(host, port, self)
            except remote.ConnectError as error:
                raise GameFailed(
                    f"StarCraft II {'does not answer' if self.running else 'stopped at its start'}"
                    f". To see why, run: {subprocess.list2cmdline(self._child.args[:5])}"
                ) from error
            finally:
                if self._remote is None:
                    self._end()

    @property
    def running(self) -> bool:
        """PySC2's own process always says yes, and it would wait a minute for one that died."""
        return self._child.poll() is None

    def start(self, name: str, bot: tuple[str, str] | None, seed: int, layers: int) -> Any:
        """Gives the game's info. `layers` is their resolution, or 0 for none."""
        api, races = self._api, _module("s2clientprotocol.common_pb2").Race
        # A mini-game restarts without loading its map again, and so can take no seed.
        loaded = not bot and self._remote.status.name in ("in_game", "ended")
        if loaded and not self._remote.restart().need_hard_reset:
            return self._remote.game_info()
        create = api.RequestCreateGame(realtime=False)
        create.local_map.map_path, create.local_map.map_data = map_file(name)
        create.player_setup.add(type=api.Participant)
        if bot:
            race, difficulty = (word.title().replace("_", "") for word in bot)
            create.player_setup.add(type=api.Computer, race=race, difficulty=difficulty)
            create.random_seed = seed
        self._remote.create_game(create)
        join = api.RequestJoinGame(race=races.Value("Terran"), options={"raw": True, "score": True})
        if layers:
            camera = join.options.feature_layer
            camera.width, camera.crop_to_playable_area = _CAMERA_WIDTH, True
            for size in camera.resolution, camera.minimap_resolution:
                size.x = size.y = layers
        self._remote.join_game(join)
        return self._remote.game_info()

    def play(self, orders: Sequence[Order], loops: int) -> None:
        request = self._api.RequestAction()
        for order in orders:
            command = request.actions.add().action_raw.unit_command
            command.ability_id, command.queue_command = order.ability, order.queued
            command.unit_tags.extend(order.units)
            if isinstance(order.target, np.ndarray):
                command.target_world_space_pos.x, command.target_world_space_pos.y = order.target
            elif order.target is not None:
                command.target_unit_tag = order.target
        if orders:
            self._remote.actions(request)
        if not self.ended:
            self._remote.step(loops)

    @property
    def ended(self) -> bool:
        return self._remote.status_ended

    def observe(self) -> Any:
        return self._remote.observe()

    def abilities(self, tags: Iterable[int]) -> dict[int, set[int]]:
        """What each unit can use and pay for now."""
        asked = [{"unit_tag": tag} for tag in tags]
        if self.ended or not asked:
            return {}
        answers = self._remote.query(self._query(abilities=asked)).abilities
        return {each.unit_tag: {one.ability_id for one in each.abilities} for each in answers}

    def placeable(self, ability: int, points: np.ndarray) -> np.ndarray:
        """Those of the points at which the building fits."""
        asked = [{"ability_id": ability, "target_pos": {"x": x, "y": y}} for x, y in points]
        answers = self._remote.query(self._query(placements=asked)).placements
        return points[[answer.result == _SUCCESS for answer in answers]]

    def close(self) -> None:
        with _quiet():
            try:
                self._remote.quit()
            finally:
                self._end()

    def _end(self) -> None:
        self._process.close()
        self._watchdog.close()
