import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import vizdoom

import arena
from arena.games.adapters.doom.catalog import SCENARIOS
from arena.games.catalog import find_game

SHIPPED = Path(vizdoom.scenarios_path)
CFG = """\
# Basic, with fewer buttons
doom_scenario_path = room.wad  # a copy
living_reward = -2
episode_timeout = 10
available_buttons = { MOVE_LEFT ATTACK }
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def cfg(tmp_path):
    folder = tmp_path / "my maps (1)"
    folder.mkdir()
    shutil.copy(SHIPPED / "basic.wad", folder / "room.wad")
    (folder / "my.cfg").write_text(CFG)
    return folder / "my.cfg"


def opened(name, render=False):
    return closing(find_game(name).engine.make(render))


def processes_in(folder):
    """Those whose command names it: the keepers and the engines."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_text(errors="replace").split("\0")
        except OSError:
            continue
        if any(word.startswith(f"{folder}/arena-doom-") for word in words):
            found[int(process.name)] = words
    return found


@pytest.mark.parametrize(
    ("scenario", "seed", "choices", "ending"),
    [("basic", 1, 3, "cut"), ("basic", 2, 4, "goal"), ("health_gathering", 3, 3, "death")],
)
def test_a_game_goes_as_in_vizdoom_itself(scenario, seed, choices, ending):
    theirs, rng = vizdoom.DoomGame(), np.random.default_rng(seed)
    theirs.load_config(str(SHIPPED / f"{scenario}.cfg"))
    theirs.set_config("window_visible = false\nscreen_resolution = RES_160X120")
    theirs.set_screen_format(vizdoom.GRAY8)
    theirs.add_game_args("+movebob 0")
    with closing(theirs), opened(f"doom:{scenario}(frame_skip=7)") as ours:
        theirs.init()
        theirs.set_seed(seed)
        theirs.new_episode()
        (obs, info), ended, cut = ours.reset(seed=seed), False, False
        while not (ended or cut):
            state, before = theirs.get_state(), obs
            assert (obs["screen"] == state.screen_buffer).all()
            name, size = ("ammo2", 50) if scenario == "basic" else ("health", 100)
            assert info[name] == state.game_variables[0] == pytest.approx(obs["variables"] * size)
            action = rng.integers(choices)
            obs, reward, ended, cut, info = ours.step(action)
            assert reward == theirs.make_action(np.eye(4)[action, 1:], 7)
        assert theirs.is_episode_finished()
        assert cut == theirs.is_episode_timeout_reached() == (ending == "cut") != ended
        assert info["dead"] == (ending == "death")
        assert (obs["screen"] == before["screen"]).all() == ended  # a cut shows a new frame


@pytest.mark.long
def test_it_keeps_the_contract():
    arena.check_game("doom:Basic(timeout=80,pressed=2)", games=60)


@pytest.mark.long
@pytest.mark.parametrize("name", [name for name in SCENARIOS if not name.startswith("Doom")])
def test_every_listed_scenario_plays(name):
    with arena.make(f"doom:{name}(timeout=20)", tables=1) as env:
        (steps,), _ = env.run([arena.load("random")])
    assert len(steps) == 5


def test_one_engine_repeats_a_deal_whatever_it_played_before():
    def played(seed, actions):
        frames = [env.reset(seed=seed)[0]] + [env.step(action)[0] for action in actions]
        return np.array([frame["screen"] for frame in frames])

    with opened("doom:Basic") as env:
        first, instance = played(4, [2, 3, 3]), env._game.get_instance_id()
        assert (played(5, [1] * 9)[0] != first[0]).any()
        assert (played(4, [2, 3, 3]) == first).all()
        assert env._game.get_instance_id() == instance


def test_rendering_is_large_and_in_step_and_leaves_the_observation_alone():
    with opened("doom:Basic") as plain, opened("doom:Basic", render=True) as drawn:
        plain.reset(seed=1), drawn.reset(seed=1)
        for action in [1] * 8:
            obs = plain.step(action)[0]["screen"]
            assert (drawn.step(action)[0]["screen"] == obs).all()
        frame = drawn.render()
    assert frame.shape == (480, 640, 3)
    assert np.corrcoef(frame.reshape(120, 4, 160, 4, 3).mean((1, 3, 4)).flat, obs.flat)[0, 1] > 0.8


def test_names_and_spaces_need_no_engine(monkeypatch):
    monkeypatch.delattr("arena.games.adapters.doom.environment.launch")
    spec = find_game("doom:DefendCenter").spec
    for name in ("defend_the_center", "defend_center", "VizdoomDefendCenter-v1", spec.name[5:]):
        assert find_game(f"doom:{name}").spec == spec
    assert spec.actions == ("noop", "turn_left", "turn_right", "attack")
    assert [field[:2] for field in spec.obs_fields] == [("screen", (60, 80)), ("variables", (2,))]
    assert find_game("doom:MyWayHome").spec.obs_shape == (60, 80)
    pairs = find_game("doom:Basic(pressed=3)").spec.actions[4:]
    assert pairs == ("move_left+attack", "move_right+attack")


def test_options_reach_the_engine():
    name = "doom:Deathmatch(resolution=[320,240],colour=true,buffers=[depth,automap],delta=10)"
    with opened(name) as env:
        obs, info = env.reset(seed=0)
        assert obs in env.observation_space and obs["screen"].shape == (240, 320, 3)
        for _ in range(6):  # a teleport at the start holds the player still
            info = env.step(0)[4]
        turned = env.step(env.action_names.index("turn_left_right_delta_minus"))[4]
        assert (turned["angle"] - info["angle"]) % 360 == pytest.approx(40, abs=0.5)


def test_reward_builders_pay_on_top_and_the_score_stays():
    parts = "health(0.5),health_change(2),health_change(weight=7,rises_only=true),combat(health=0)"
    with arena.make(f"doom:HealthGathering(reward=[{parts}])", tables=1) as env:
        step, kinds = env.reset(), set()
        while not step.terminated[0]:
            before = round(float(step.obs["variables"][0, 0]) * 100)
            step = env.step(env.sample_actions())
            dead = step.terminated[0]
            after = 0 if dead else round(float(step.obs["variables"][0, 0]) * 100)
            extra = 0.5 * after + 2 * (after - before) + 7 * max(after - before, 0) - dead
            assert (step.rewards - step.scores).item() == pytest.approx(extra)
            assert step.scores.item() == 4 or dead
            kinds.add(np.sign(after - before))
    assert kinds == {-1, 0, 1}


@pytest.mark.long
def test_combat_pays_for_the_kill_and_charges_for_the_bullets():
    with arena.make("doom:DefendCenter(reward=combat(damage=0,health=0),timeout=100)", 1) as env:
        step, extra, kills = env.reset(), 0.0, 0.0
        while not step.truncated[0]:
            step = env.step([3])
            extra, kills = extra + (step.rewards - step.scores).item(), kills + step.scores.item()
    fired = 26 - step.final_obs["variables"].flat[0] * 50
    assert kills > 0 and extra == pytest.approx(kills - 0.01 * fired, abs=1e-4)


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_a_scenario_is_read_in_each_encoding(cfg, encoding):
    (cfg.parent / "room.wad").rename(cfg.parent / "pièce.wad")
    cfg.write_text(CFG.replace("room", "pièce"), encoding)
    assert find_game(f"doom:{cfg}").spec.actions == ("noop", "move_left", "attack")


def test_a_users_scenario_keeps_its_name_in_another_folder(cfg, monkeypatch):
    cfg.write_bytes(("\ufeff" + CFG + "vizdoom_path = /bin/false").replace("\n", "\r\n").encode())
    assert find_game(f"doom:{cfg}").spec.actions == ("noop", "move_left", "attack")
    (cfg.parent / "room.wad").rename("other.wad")
    name = find_game("doom:my maps (1)/my.cfg(wad='other.wad',skill=1)").spec.name
    monkeypatch.chdir(cfg.parent)
    with arena.make(name, tables=1) as env:
        assert env.spec.name == name
        env.reset()
        steps = [env.step([1]) for _ in range(3)]
    assert [step.rewards.item() for step in steps] == [-8, -8, -4] and steps[2].truncated[0]
    assert list(Path().iterdir()) == [Path("my.cfg")]


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("Basik", "", "Did you mean 'Basic'"),
        ("absent.cfg", "", "no file .*absent.cfg"),
        ("Doom2", "", "iwad='path/to/doom2.wad'"),
        ("Basic(wad='absent.wad')", "", "no file .*absent.wad"),
        ("Basic(map=map99)", "", "Unknown map"),
        ("Basic(map='map01; quit')", "", "option map cannot"),
        ("Basic(game_args='-record x')", "", "Unknown Doom option"),
        ("Basic(resolution=[84,84])", "", "Unknown resolution"),
        ("Basic(skill=6)", "", "option skill cannot"),
        ("{}(wad='{}')", "", "is no WAD"),
        ("{}", "game_args = +sv_cheats 1 +logfile x", "game_args"),
        ("{}", "doom_map = -record", "doom_map"),
        ("{}", "living_reward = much", "much in line #6"),
        ("{}", "available_buttons = {\n ATACK\n}", "(?i)ATACK"),
        ("{}", "available_buttons = { }", "no buttons"),
    ],
)
def test_a_mistake_gets_one_message(cfg, name, line, message, capfd):
    cfg.write_text(CFG + line)
    with pytest.raises(arena.ArenaError, match=message):
        find_game(f"doom:{name.format(cfg, cfg)}")
    assert capfd.readouterr() == ("", "")


def test_a_file_that_vizdoom_would_read_over_the_scenario_is_refused():
    Path("_vizdoom.cfg").write_text("living_reward = 5")
    with opened("doom:Basic") as env, pytest.raises(arena.ArenaError, match=r"_vizdoom\.cfg"):
        env.reset(seed=0)


def test_without_the_engine_the_extra_is_named_and_the_parts_are_listed(monkeypatch):
    monkeypatch.setitem(sys.modules, "vizdoom", None)
    for module in ("environment", "rewards"):
        monkeypatch.delitem(sys.modules, f"arena.games.adapters.doom.{module}", raising=False)
    with pytest.raises(arena.ArenaError, match=r"arena-rl\[doom\]"):
        find_game("doom:Basic")
    with pytest.raises(arena.ArenaError, match="needs a Doom scenario"):
        find_game("gym:CartPole-v1(reward=combat)")


@on_linux
def test_an_engine_that_dies_is_reported_and_cleared_away(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with arena.make("doom:Basic", tables=1) as env:
        env.reset()
        (engine,) = (pid for pid, words in processes_in(tmp_path).items() if words[1] == "-iwad")
        os.kill(engine, signal.SIGKILL)
        with pytest.raises(arena.ArenaError, match=r"doom:Basic.* failed"):
            env.step([0])
    assert not processes_in(tmp_path) and not list(tmp_path.iterdir())


PLAYER = """
import sys, arena
sys.modules["pygame"] = None  # two packages share its folder, so no engine may depend on it
if __name__ == "__main__":
    env = arena.make("doom:Basic", tables=1, workers=int(sys.argv[1]))
    env.reset()
    try:
        print(flush=True)
        sys.stdin.read()
    except KeyboardInterrupt:
        print(env.step([0]).rewards.item())
"""


@on_linux
@pytest.mark.parametrize(
    ("number", "workers"),
    [
        (signal.SIGKILL, 0),
        pytest.param(signal.SIGINT, 0, marks=pytest.mark.long),
        pytest.param(signal.SIGTERM, 0, marks=pytest.mark.long),
        pytest.param(signal.SIGKILL, 1, marks=pytest.mark.long),
        pytest.param(signal.SIGTERM, 1, marks=pytest.mark.long),
        pytest.param(signal.SIGINT, 1, marks=pytest.mark.long),
    ],
)
def test_nothing_outlives_python_and_ctrl_c_spares_the_engine(tmp_path, number, workers):
    with subprocess.Popen(
        [sys.executable, "-c", PLAYER, str(workers)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as player:
        player.stdout.readline()
        _, words = processes_in(tmp_path).values()
        memory = f"ViZDoom*{words[words.index('+viz_instance_id') + 1]}"
        assert list(Path("/dev/shm").glob(memory))
        os.killpg(player.pid, number)
        assert player.stdout.read() == (b"-4.0\n" if number == signal.SIGINT else b"")
    deadline = time.monotonic() + 10
    while processes_in(tmp_path) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not processes_in(tmp_path)
    assert [*tmp_path.iterdir(), *Path("/dev/shm").glob(memory)] == []
