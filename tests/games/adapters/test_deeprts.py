"""Against a stand-in for the engine."""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.core.errors import ArenaError
from arena.games.adapters.deeprts.catalog import listing
from arena.games.adapters.deeprts.environment import ACTIONS
from arena.games.adapters.deeprts.planes import PLANES
from arena.games.catalog import find_game
from arena.games.fingerprint import game_fingerprint

SUPPORT = Path(__file__).parents[2] / "support"
SMALL = "deeprts:10x10-2p-ffa-Eblil"


@pytest.fixture
def engine(monkeypatch):
    """Imported afresh, as in a new process."""
    monkeypatch.syspath_prepend(SUPPORT / "deeprts_stand_in")
    monkeypatch.setenv("PYTHONPATH", str(SUPPORT / "deeprts_stand_in"))
    monkeypatch.delitem(sys.modules, "libdeeprts", raising=False)
    yield importlib.import_module("libdeeprts")
    del sys.modules["libdeeprts"]


def write_map(name, width=12, tiles=(17, 17, 270), folder="python/assets/maps"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    content = {"width": width, "height": 9, "layers": [{"data": tiles}]}
    Path(folder, f"{name}.json").write_text(json.dumps(content))


def play(env, *names):
    return [env.step([env.spec.actions.index(name)]) for name in names][-1]


def marked(step, plane):
    return np.argwhere(step.obs["planes"][0, PLANES.index(plane)]).tolist()


def test_planes_are_indexed_by_row_and_show_only_current_places(engine):
    write_map("wide")
    env = arena.make("deeprts:wide(opponent=idle)", tables=1)
    first = env.reset()
    assert first.obs["planes"].shape == (1, len(PLANES), 9, 12)
    step = play(env, "move_down", "move_right")
    assert marked(first, "own") == [[1, 2]]
    assert marked(step, "own") == marked(step, "selected") == [[2, 3]]
    assert marked(step, "enemy") == [[1, 5]] and marked(step, "gold") == [[2, 1]]
    assert marked(step, "worker") == marked(step, "health") == [[1, 5], [2, 3]]
    assert step.obs["planes"][0, PLANES.index("health"), 2, 3] == 153
    assert len(marked(step, "blocked")) == 12 * 9 - 10 * 7


def test_each_of_the_engines_tiles_has_its_plane(engine):
    """The engine numbers spawn, grass, wall, desert, water, lumber, gold, stone and lava from 1."""
    env = arena.make(f"{SMALL}(opponent=idle)", tables=1)
    env.reset()
    engine.games[-1].cells[1:, 5, 0] = range(1, 10)
    step = play(env, "wait")
    found = {name: [x for y, x in marked(step, name) if y == 5 and x] for name in PLANES[:5]}
    assert found == {"blocked": [3, 5], "lumber": [6], "gold": [7], "stone": [8], "lava": [9]}


def test_variables_can_shape_the_reward(engine):
    env = arena.make(f"{SMALL}(opponent=idle, reward=changes({{gathered_gold: 0.5}}))", tables=1)
    env.reset()
    step = play(env, "harvest")
    assert step.rewards[0, 0] == 5
    assert step.obs["variables"][0, :2] == pytest.approx([1510 / 2000, 750 / 2000])


@pytest.mark.parametrize(
    ("ours", "theirs", "payoff"), [("attack", 16, 1), ("wait", 11, -1), ("attack", 11, 0)]
)
def test_a_defeat_terminates_even_at_the_limit(engine, ours, theirs, payoff):
    env = arena.make(f"{SMALL}(opponent=idle, step_limit=3, ticks=4)", tables=1)
    env.reset()
    assert not play(env, "move_right", "move_right").rewards.any()
    assert engine.games[-1].ticks == 8
    engine.games[-1].players[1].do_action(theirs)
    step = play(env, ours)
    assert (step.rewards[0, 0], step.terminated[0], step.truncated[0]) == (payoff, True, False)
    assert marked(step, "own") == [[1, 2]]


@pytest.mark.parametrize(
    ("building", "gold", "defeated"),
    [
        ("num_town_hall", 400, False),
        ("num_town_hall", 399, True),
        ("num_barrack", 600, False),
        ("num_barrack", 599, True),
        ("num_farm", 1500, True),
    ],
)
def test_a_player_who_can_train_a_unit_plays_on(engine, building, gold, defeated):
    env = arena.make(f"{SMALL}(opponent=idle)", tables=1)
    env.reset()
    vars(engine.games[-1].players[1]).update({building: 1, "gold": gold})
    step = play(env, "move_right", "move_right", "attack")
    assert step.rewards[0, 0] == step.terminated[0] == defeated


def test_the_step_limit_truncates_each_game(engine):
    env = arena.make(f"{SMALL}(opponent=idle, step_limit=2)", tables=1)
    env.reset()
    steps = [play(env, "wait") for _ in range(4)]
    assert [step.truncated[0] for step in steps] == [False, True] * 2
    assert not any(step.terminated[0] or step.rewards.any() for step in steps)


def test_the_opponent_follows_the_seed(engine):
    def moves(seed, opponent="random"):
        env = arena.make(f"{SMALL}(opponent={opponent})", tables=1, seed=seed)
        env.reset()
        play(env, *["wait"] * 8)
        return engine.games[-1].players[1].actions

    assert moves(1) == moves(1) != moves(2)
    assert len(set(moves(1))) > 3 and moves(1, "idle") == []


def test_the_picture_shows_each_side_in_its_colour(engine):
    tables = find_game(SMALL).rendering().open(1, 0)
    tables.deal(np.array([0]))
    image = tables.native(np.array([0]))[0].render()
    assert image.shape == (160, 160, 3) and image.dtype == np.uint8
    assert image[24, 40].argmax() == 2 and image[24, 88].argmax() == 0  # blue for us, red for them


@pytest.mark.parametrize("name", listing())
def test_each_listed_map_loads(engine, name):
    assert find_game(f"deeprts:{name}").spec.seats == 1


@pytest.mark.parametrize("name", ["21x21-2p-ffa-Eflines", "31x31-2p-ffa-Thelor"])
def test_a_map_that_the_engine_cannot_load_does_not_spoil_the_process(engine, name):
    with pytest.raises(ArenaError, match=r"tile 334.*Eblil"):
        find_game(f"deeprts:{name}")
    find_game(SMALL)


@pytest.mark.parametrize("working_folder", ["work", "my-python-work"])
def test_an_own_map_is_found_where_the_message_puts_it(engine, monkeypatch, working_folder):
    Path(working_folder).mkdir()
    monkeypatch.chdir(working_folder)
    with pytest.raises(ArenaError, match="Could not find") as refusal:
        find_game("deeprts:mine")
    file = Path(str(refusal.value).partition("Yours goes in ")[2].removesuffix("."))
    write_map(file.stem, folder=file.parent)
    assert find_game("deeprts:mine").spec.obs_fields[0].shape[1:] == (9, 12)


def test_an_edited_map_is_never_taken_for_the_old_one(engine):
    write_map("mine")
    game = find_game("deeprts:mine")
    before = game_fingerprint(game)
    write_map("mine", tiles=(17, 270, 17))
    assert "" != before != game_fingerprint(game)
    with pytest.raises(ArenaError, match=r"before its file changed.*another process"):
        find_game("deeprts:mine")


def test_a_faulty_map_stays_in_the_engine_unless_it_is_no_json(engine):
    write_map("mine")
    Path("python/assets/maps/mine.json").write_text("{")
    with pytest.raises(ArenaError, match="Failed to parse"):
        find_game("deeprts:mine")
    write_map("mine", tiles=(17, 17, 270, 334))
    with pytest.raises(ArenaError, match=r"334 for water.*new process"):
        find_game("deeprts:mine")
    with pytest.raises(ArenaError, match=r"here mine.*another process"):
        find_game(SMALL)


def test_a_second_map_is_refused_but_a_missing_one_does_not_count(engine):
    with pytest.raises(ArenaError, match=r"Could not find.*assets/maps/nowhere\.json"):
        find_game("deeprts:nowhere")
    spec = find_game(f"{SMALL}.json").spec
    assert spec == find_game(spec.name).spec and spec.actions == ACTIONS and not spec.replayable
    with pytest.raises(ArenaError, match=r"here 10x10-2p-ffa-Eblil.*another process"):
        find_game("deeprts:15x15-2p-ffa-Cresal")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("deeprts:21x21-1p-scenario-Gondor", "room for one player"),
        ("deeprts:15x15-1p-ffa-Utha-Lava", "must hold each tile"),
        ("deeprts:../map", "cannot name a DeepRTS map"),
        (f"{SMALL}(opponent=clever)", "'random' or 'idle'"),
        (f"{SMALL}(tick=2)", "Did you mean 'ticks'"),
        (f"{SMALL}(state=grid)", "needs a StarCraft II map"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(engine, name, message):
    with pytest.raises(ArenaError, match=message):
        find_game(name)


def test_without_the_engine_maps_are_listed_and_play_is_refused(monkeypatch, cli):
    monkeypatch.setitem(sys.modules, "libdeeprts", None)
    assert SMALL in cli("games", "deeprts").out
    refused = cli("games", SMALL)
    assert refused.status == 2 and "PYTHONPATH" in refused.err


@pytest.mark.long
def test_workers_play_the_same_games(engine):
    with arena.make(SMALL, tables=2) as here, arena.make(SMALL, tables=2, workers=1) as there:
        here.reset(), there.reset()
        for _ in range(20):
            actions = here.sample_actions()
            assert (here.step(actions).obs["planes"] == there.step(actions).obs["planes"]).all()


@pytest.mark.long
def test_the_example_trains_and_evaluates(engine, python):
    printed = python(SUPPORT.parents[1] / "examples/solve_deeprts.py", 1000, 4)
    assert "Saved in" in printed and "random" in printed
