"""Through PySC2's real client, against a stand-in for the game."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from processes import alive

import arena
from arena.core.errors import ArenaError, GameFailed
from arena.games.adapters.sc2 import client, terran
from arena.games.adapters.sc2.maps import MAPS
from arena.games.catalog import find_game

stand_in = pytest.importorskip("sc2_stand_in")
TO_BARRACKS = "harvest_minerals", "build_supply_depot", "build_barracks"


class Installation:
    def __init__(self, folder):
        self.folder, self.binary = folder, stand_in.install(folder)

    def noted(self, kind):
        log = self.folder / "log"
        lines = map(json.loads, log.read_text().splitlines() if log.exists() else [])
        return [content for noted, content in lines if noted == kind]


@pytest.fixture
def game(tmp_path, monkeypatch):
    """No order that a mask allowed may be refused, and no process may be left."""
    installed = Installation(tmp_path / "StarCraftII")
    monkeypatch.setenv("SC2PATH", str(installed.folder))
    remote = client._module("pysc2_evolved.lib.remote_controller")
    monkeypatch.setattr(remote, "time", SimpleNamespace(sleep=lambda _: time.sleep(0.2)))
    yield installed
    assert not installed.noted("refused")
    assert not any(map(alive, installed.noted("launch")))


class Table:
    """The environment with its parts around it, played by the actions' names."""

    def __init__(self, name):
        found = find_game(name)
        self.tables, self.names = found.rendering().open(1, 0), found.spec.actions
        self.env = self.tables.native(np.array([0]))[0]

    def reset(self):
        self.obs, self.info = self.env.reset(seed=7)
        self.rewards, self.ended, self.cut = [], False, False
        return self.obs

    @property
    def legal(self):
        return {self.names[at] for at in np.flatnonzero(self.info["action_mask"])}

    def play(self, *names):
        """Waits for each to become legal."""
        for name in names:
            for _ in range(30):
                chosen = name if name in self.legal else "wait"
                self.obs, reward, self.ended, self.cut, self.info = self.env.step(
                    self.names.index(chosen)
                )
                self.rewards.append(reward)
                if chosen == name:
                    break
            assert chosen == name

    def finish(self, name="wait"):
        while not (self.ended or self.cut):
            self.play(name)


@pytest.fixture
def table(game):
    with ExitStack() as stack:

        def opened(name):
            made = Table(name)
            stack.enter_context(closing(made.tables))
            made.reset()
            return made

        yield opened


def toward_the_beacon(env, step):
    right, down = step.obs["nearest"][0, 5:7]
    across, along = ["left", "right"][int(right > 0)], ["up", "down"][int(down > 0)]
    heading = across if abs(right) > abs(down) else along
    return env.step([env.spec.actions.index(f"move_{heading}")])


def test_a_beacon_game_is_truncated_by_its_clock_and_restarts_in_one_process(game):
    with arena.make("sc2:MoveToBeacon(step_limit=1000)", tables=1) as env:
        assert not game.noted("launch") and not env.spec.replayable
        step, rewards = env.reset(), []
        assert step.obs["nearest"][0] == pytest.approx([1, 0.5, 0.5, 1, 1, 0.6, -0.4, 1])
        while not (step.terminated[0] or step.truncated[0]):
            step = toward_the_beacon(env, step)
            rewards.append(step.rewards[0, 0])
        assert step.truncated[0] and len(rewards) == 239
        assert sum(rewards) > 25 and set(rewards) == {0, 1}
        assert env.step([0]).rewards[0, 0] == 0
    assert [len(game.noted(kind)) for kind in ("launch", "create_game", "restart_game")] == [1] * 3
    assert "featureLayer" not in game.noted("join_game")[0]["options"]


def test_a_fight_ends_by_death_or_by_the_clock(table):
    fight = table("sc2:DefeatRoaches(step_mul=32, reward=[outcome(loss=-7), changes({score: 1})])")
    fight.play("attack_weakest", "wait")
    assert fight.rewards == [0, 10] and fight.obs["nearest"][7] == 1  # the healthy one is left
    fight.play("flee")
    assert fight.obs["nearest"][1] < 0.5 and fight.obs["nearest"][2] < 0.25
    fight.finish()
    assert fight.cut and not fight.ended and len(fight.rewards) == 60 and fight.rewards[-1] == 0
    fight.reset()
    fight.play("attack_nearest", "stop", "wait")
    assert fight.obs["nearest"][5] == pytest.approx(0.2)
    fight.play("move_up_right", "move_down")
    assert fight.ended and not fight.cut and fight.rewards[-1] == -8


def test_both_spawn_sides_look_and_play_alike(game, table):
    melee = table("sc2:Simple64(resolution=16, state=[grid, unit_types(4), screen, minimap])")
    seen = []
    for _ in range(2):
        obs, home = melee.obs, melee.env.unwrapped.scene.map_area.home
        assert sum(obs[name].size for name in ("economy", "buildings", "grid")) == 51
        assert obs["economy"] * 200 == pytest.approx([50 / 30, 0, 15, 12, 0, 12, 0, 12, 3])
        assert np.argwhere(obs["grid"]).tolist() == [[0, 0, 0], [1, 2, 3], [1, 3, 3]]
        assert obs["grid"][0, 0, 0] == pytest.approx(1.3)
        assert np.argwhere(obs["unit_types"])[:, 0].tolist() == [0, 1, 17, 19]
        for planes in obs["screen"], obs["minimap"]:
            assert planes.shape == (4, 16, 16)
            assert planes[0, 3, 3] == planes[2, 12, 12] == 255 and planes[1, 3, 1] == 255
        assert (obs["screen"][3, 12, 12], obs["minimap"][3, 12, 12]) == (240, 255)
        image = melee.env.render()
        assert image.shape == (384, 384, 3) and image.dtype == np.uint8
        assert (image[75, 75].argmax(), image[309, 309].argmax()) == (1, 0)
        assert melee.legal == {"wait", "harvest_minerals", "train_scv"}
        melee.play(*TO_BARRACKS, "train_marine", "attack_top_right", *["wait"] * 12)
        assert melee.obs["grid"][0, :2, 2:].sum() == pytest.approx(0.1)
        melee.finish("attack_base")
        assert melee.ended and not melee.cut and melee.rewards[-1] == sum(melee.rewards) == 1
        seen.append(home.tolist())
        melee.reset()
    assert seen == [[20.5, 63.5], [59.5, 24.5]] and len(game.noted("launch")) == 1


@pytest.mark.long
def test_masks_follow_money_supply_and_buildings_and_every_macro_works(table):
    melee = table("sc2:Simple64")
    assert melee.legal == {"wait", "harvest_minerals", "train_scv"}
    melee.play("harvest_minerals", "train_scv")
    assert not {"train_scv", "harvest_minerals"} & melee.legal  # it is busy, and so are they
    melee.play("train_scv", "train_scv", *["wait"] * 3)
    assert melee.info["supply_free"] == 0 and melee.info["minerals"] > 400
    assert not {"train_scv", "build_barracks", "harvest_gas", "retreat"} & melee.legal
    melee.play("build_refinery")
    assert "build_refinery" not in melee.legal  # the one geyser is spoken for
    melee.play(*["harvest_gas"] * 3, *["build_supply_depot"] * 2, "build_command_center")
    assert melee.info["vespene"] and not {"harvest_gas", "build_command_center"} & melee.legal
    melee.play(*[f"build_{name}" for name in list(terran.BUILDINGS)[3:]], "build_tech_lab")
    melee.play(*[name for name in terran.PRODUCTS if name != "build_tech_lab"], "wait")
    assert melee.obs["buildings"] * 10 == pytest.approx([2, 2, 1, 1, 1, 1, 1, 1, 1, 1])
    assert melee.info["army"] == 7 and melee.obs["grid"][0, 0, 2] == pytest.approx(0.1)
    melee.play("sweep", *["wait"] * 12)
    assert melee.obs["grid"][0, 0, 2] > 0.25
    melee.play("retreat", *["wait"] * 12)
    assert melee.obs["grid"][0, 0, 2] == pytest.approx(0.1)


def test_options_reach_the_game_and_a_loss_terminates(game):
    name = "sc2:Simple64(race=zerg, difficulty=medium_hard, step_mul=40, step_limit=4)"
    with arena.make(name, tables=1) as env:
        env.reset()
        steps = [env.step([0]) for _ in range(4)]
    assert [step.rewards[0, 0] for step in steps] == [0, 0, 0, -1]
    assert steps[-1].terminated[0] and not steps[-1].truncated[0]
    first, second = game.noted("create_game")
    assert first["playerSetup"][1] == {
        "type": "Computer",
        "race": "Zerg",
        "difficulty": "MediumHard",
    }
    assert first["randomSeed"] != second["randomSeed"]
    assert game.noted("join_game")[0]["race"] == "Terran"


@pytest.mark.parametrize(
    ("reward", "paid", "each_step"),
    [
        pytest.param("killed_units", [25, 5300], 0, marks=pytest.mark.long),
        ("general", [100, 100, 50, 25, 25, 600], -1),
    ],
)
def test_reward_builders_pay_for_kills_and_growth(table, reward, paid, each_step):
    melee = table(f"sc2:Simple64(reward={reward}, step_limit=50)")
    melee.play(*TO_BARRACKS, "train_marine", "train_scv")
    melee.finish("attack_nearest")
    assert [each - each_step for each in melee.rewards if each != each_step] == paid
    melee.reset()
    melee.finish()
    assert melee.cut and not melee.ended and melee.rewards == [each_step] * 50


@pytest.mark.long
@pytest.mark.parametrize("name", MAPS)
def test_random_play_gives_no_order_that_is_refused(game, name):
    with arena.make(f"sc2:{name}(state=[unit_types, nearest, screen], step_limit=80)", 1) as env:
        env.reset()
        steps = [env.step(env.sample_actions()) for _ in range(160)]
    assert sum(step.terminated[0] or step.truncated[0] for step in steps) >= 2


def test_the_numbers_are_those_of_pysc2():
    functions = client._module("pysc2_evolved.lib.actions").RAW_FUNCTIONS
    names = {}
    for function in functions:
        names.setdefault(function.ability_id, function.name.lower().replace("_", ""))
    kinds = client.unit_kinds()
    for name, building in terran.BUILDINGS.items():
        assert kinds[name.replace("_", "")] == building.kind
        assert names[building.ability].startswith(f"build{name.replace('_', '')}")
    for name, product in terran.PRODUCTS.items():
        for ability in product.abilities:
            assert names[ability].replace("terran", "").startswith(name.replace("_", ""))
    orders = [names[each] for each in (terran.MOVE, terran.STOP, terran.GATHER, terran.ATTACK)]
    assert orders == ["movemovept", "stopquick", "harvestgatherunit", "attackpt"]


def test_every_name_is_canonical(game):
    for name in MAPS:
        spec = find_game(f"sc2:{name}").spec
        assert find_game(spec.name).spec == spec
    assert "step_limit=1800,step_mul=16" in spec.name and not game.noted("launch")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("MoveToBacon", "Did you mean 'MoveToBeacon'"),
        ("MoveToBeacon(race=zerg)", "Unknown MoveToBeacon option 'race'"),
        ("Simple64(difficulty=brutal)", "'very_easy', 'easy'"),
        ("Simple64(step_limit=40000)", "from 1 to 32,750"),
        ("Simple64(state=unit_types(own=[Marin]))", "Did you mean 'marine'"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(game, name, message):
    with pytest.raises(ArenaError, match=message):
        find_game(f"sc2:{name}")


def test_what_is_missing_has_a_remedy(game, monkeypatch, cli):
    game.binary.write_text("#!/bin/sh\nexit 1\n")
    with pytest.raises(GameFailed, match=r"stopped at its start.*run: .*SC2_x64 -listen"):
        arena.make("sc2:Simple64", tables=1).reset()
    (game.folder / "Maps/Melee/Simple64.SC2Map").unlink()
    with pytest.raises(ArenaError, match=r"Melee map pack.*Maps/Melee/Simple64\.SC2Map"):
        find_game("sc2:Simple64")
    monkeypatch.setenv("SC2PATH", "nowhere")
    with pytest.raises(ArenaError, match=r"not installed.*set SC2PATH"):
        find_game("sc2:MoveToBeacon")
    client._module.cache_clear()
    monkeypatch.setitem(sys.modules, "pysc2_evolved.maps", None)
    with pytest.raises(ArenaError, match=r"pip install 'arena-rl\[sc2\]'"):
        find_game("sc2:MoveToBeacon")
    assert "sc2:Simple64" in cli("games", "sc2").out


def test_the_game_is_not_sought_through_a_proxy(game, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "example.org")
        monkeypatch.setattr("websocket._http._tunnel", lambda *_: pytest.fail("asked the proxy"))
        with arena.make("sc2:MoveToBeacon", tables=1) as env:
            env.reset()
            assert os.environ["no_proxy"] == "example.org"
            assert os.getpgid(*game.noted("launch")) != os.getpgid(0)  # where Ctrl-C goes


def test_it_is_silent_needs_no_pygame_ignores_argv_and_dies_with_python(game, tmp_path):
    script = """
import concurrent.futures, logging, os, sys, arena
sys.modules["pygame"] = None
env = arena.make("sc2:MoveToBeacon", tables=1)
concurrent.futures.ThreadPoolExecutor().submit(env.reset).result()
print(logging.root.handlers, flush=True)
os.kill(os.getpid(), 9)
"""
    command, names = [sys.executable, "-c", script, "--odd"], os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=names)
    assert (done.returncode, done.stdout, done.stderr) == (-9, "[]\n", "")
    (process,), deadline = game.noted("launch"), time.monotonic() + 10
    while (alive(process) or list(tmp_path.glob("sc-*"))) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not list(tmp_path.glob("sc-*"))


@pytest.mark.long
def test_each_table_of_a_worker_has_its_own_process(game):
    with arena.make("sc2:BuildMarines(step_limit=2)", tables=2, workers=1) as env:
        env.reset()
        assert [env.step([0, 0]) for _ in range(2)][-1].truncated.all()
    assert len(game.noted("launch")) == 2


@pytest.mark.long
def test_the_example_trains_and_evaluates(game, python):
    example = Path(__file__).parents[3] / "examples/solve_sc2.py"
    printed = python(example, 300, 2, "MoveToBeacon(step_limit=20)")
    assert "Saved in" in printed and "random" in printed


@pytest.mark.long
def test_scripted_play_scores_in_the_real_game():
    try:
        client.installation()
    except ArenaError:
        pytest.skip("StarCraft II is not installed")
    with arena.make("sc2:MoveToBeacon(state=[nearest(1), screen])", tables=1) as env:
        step, score = env.reset(), 0
        assert step.obs["screen"][0, :2].any(axis=(1, 2)).all()
        while not (step.terminated[0] or step.truncated[0]):
            step = toward_the_beacon(env, step)
            score += step.rewards[0, 0]
        assert step.truncated[0] and score >= 10
    with arena.make("sc2:BuildMarines", tables=1) as env:
        step, score, names = env.reset(), 0, env.spec.actions
        while not (step.terminated[0] or step.truncated[0]):
            wanted = "train_marine", "build_barracks", "build_supply_depot", "wait"
            step = env.step([next(at for at in map(names.index, wanted) if step.legal[0, at])])
            score += step.rewards[0, 0]
        assert score >= 5
