import csv
import json
import random
import sys
from itertools import pairwise
from pathlib import Path

import pytest

import arena
from arena.experiments.batch_files.batch_file import read_batch, write_batch
from arena.experiments.convert import convert

RUNS = [
    {"name": "café", "game": "kuhn", "games": 20000, "agent.learning_rate": 0.005},
    {"name": "b", "game": "leduc(players=3)", "seeds": [1, 2], "agent.hidden": [128, 128]},
]
HEADER = "name,game,games,seeds,agent.learning_rate,agent.hidden\n"
CLEAN = HEADER + 'café,kuhn,20000,,0.005,\nb,leduc(players=3),,"[1,2]",,"[128,128]"\n'
GERMAN = (
    "Night runs;;;\r\n\r\n Name ;GAME;Games ;seeds;Agent.Learning rate;agent.hidden;;\r\n"
    "café;kuhn;2E+04;;0,005;;;\r\n;;;;;\r\nb;leduc(players=3);;1,2;;128,128\r\n"
)
YAML = """
- &a {name: café, game: kuhn, games: 2e4, agent: {learning_rate: 5e-3}}
- <<: *a
  name: b
  game: leduc(players=3)
  games:
  seeds: 1-2
  agent: ~
  settings: {agent.hidden: [128, 128]}
"""


def read(name, contents):
    Path(name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return [recipe.values for recipe in read_batch(name)]


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.csv", CLEAN),
        ("a.CSV", CLEAN.encode("utf-8-sig")),
        ("a.csv", CLEAN.replace("20000", '"20,000"').replace("0.005", "0.5%")),
        ("a.csv", GERMAN.encode("cp1252")),
        ("a.csv", "sep=;\n" + GERMAN.replace("2E+04", "20.000")),
        ("a.txt", GERMAN.replace(";", "\t").replace("2E+04", "20\xa0000,00").encode("utf-16")),
        ("a.json", json.dumps(RUNS).encode("utf-8-sig")),
        ("a.yml", YAML),
    ],
    ids=range(8),
)
def test_a_file_as_people_save_it_gives_the_same_runs(name, contents):
    assert read(name, contents) == RUNS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_empty_file_gets_one_message(encoding, caplog):
    with pytest.raises(arena.ArenaError, match="lists 0 runs"):
        read("a.yaml", "".encode(encoding))
    assert not caplog.records


@pytest.mark.parametrize("name", ["\u03bb", "\u03b5=0.1", "\u20ac", "lr\u00d72"])
def test_utf_8_is_never_taken_for_another_encoding(name):
    assert read("a.csv", f"name,game\n# a, b\n{name},kuhn") == [{"name": name, "game": "kuhn"}]


def test_yaml_takes_names_and_numbers_as_they_are_typed():
    typed = "- {name: no, game: kuhn, seed: 010, time: 0:01:30, agent.dueling: yes}"
    assert read("a.yaml", typed) == [
        {"name": "no", "game": "kuhn", "seed": 10, "time": "0h01m30s", "agent.dueling": True}
    ]


@pytest.mark.parametrize("cell", ["rule random", "rule, random", "[rule; random]"])
def test_a_cell_lists_opponents(cell):
    assert read("a.csv", f'game,opponent\nkuhn,"{cell}"')[0]["opponent"] == ["rule", "random"]


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
MERGES = "a0: &a0 {k: v}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)
)
REFUSED = [
    ("a.csv", 'game,agent.discount\nkuhn,"1,500"', "row 2, column agent.discount.*1500 or 1.5"),
    ("a.csv", "game,games\nkuhn,20.000", "row 2, column games.*20000 or 20"),
    ("a.csv", "game,agent.hidden\n\nkuhn,[64,64]", "row 3, column 3.*quotes"),
    ("a.csv", "game,gmaes\nkuhn,5", "row 2, column gmaes.*Did you mean 'games'"),
    ("a.csv", "game,seed, Seed\nkuhn,1,2", "two columns are 'seed'"),
    ("a.csv", 'game,notes\nkuhn,"a\nleduc,b', "row 2.*Check its quotes"),
    ("a.csv", "name,games\na,5", "no header"),
    ("a.csv", "name,game\na,kuhn\n\nname,game,seed\nb,kuhn,1", "row 4 is a second header"),
    ("a.csv", 'game,notes\nkuhn,"a\nleduc,b\nkuhn,"c', "row 2.*Check its quotes"),
    ("a.csv", "game;agent.hidden\nkuhn;1,024", "one number or several"),
    ("a.csv", "game;seeds\nkuhn;3,0", "one number or several"),
    ("a.csv", "game;time\nkuhn;1.500s", "1500 or 1.5"),
    ("a.tsv", "game\ttime\nkuhn\t3.600", "3600 or 3.6"),
    ("a.json", '[{"name": "\\ud800"}]', "surrogates"),
    ("a.csv", "game\n", "lists 0 runs"),
    ("a.xlsx", "PK", "save it as CSV"),
    ("a.json", '[{"game": "kuhn", "seed": 1, "seed": 2}]', "'seed' is given twice"),
    ("a.json", '[{"game": "kuhn",}]', "line 1 column"),
    ("a.json", '["kuhn"]', "run 1: 'kuhn' is no run"),
    ("a.json", "[" * 100_000, "nested more than 16"),
    ("a.json", " " * 8_000_001, "limit of 8 MB"),
    ("a.yaml", "- {game: kuhn, game: leduc}", "'game' is given twice"),
    ("a.yaml", "[" * 20 + "]" * 20, "nested more than 16"),
    ("a.yaml", "- " * 100_000, "nest"),
    ("a.yaml", LAUGHS, "aliases expand"),
    ("a.yaml", MERGES, "aliases expand"),
    ("a.yaml", "&a [*a]", "alias"),
    ("a.yaml", "- game: !!python/object/apply:os.mkdir [made]", "python/object"),
    ("a.yaml", "- game: !!binary aGk=", "holds a bytes"),
]


@pytest.mark.parametrize(("name", "contents", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_what_is_ambiguous_wrong_or_past_a_limit_is_refused(name, contents, cause):
    with pytest.raises(arena.ArenaError, match=cause):
        read(name, contents)
    assert not Path("made").exists()


def test_converting_loses_nothing():
    rng = random.Random(0)
    texts = [
        "=1+1",
        "'=x",
        "-a",
        "007",
        "1,5",
        "true",
        "no",
        "a;b",
        'say "é"',
        "null",
        "a\nb",
        "# 1",
    ]
    values = [*texts, 1.5, 1.125, 2, 1e-7, -3, True, [], [1, 2], ["conv(16,8,4)", "1"], {"a": [1]}]
    runs = [
        {
            "name": rng.choice(texts),
            "game": "nolimit-holdem(players=3,stacks=[20,50,100])",
            "opponent": rng.choice([["rule"], ["my runs/a,b", "mcts(simulations=5)"], ["a b"]]),
            "seeds": rng.choice([3, [3], [5, 0], list(range(999))]),
            "time": rng.choice([1.125, 90, "1h30m"]),
            "solved": rng.choice([-110, 0.125, 1.125]),
            rng.choice(["agent.mine", "agent.hidden", "agent.discount"]): rng.choice(values),
        }
        for _ in range(200)
    ]
    write_batch(Path("0.json"), runs)
    names = ["0.json", "1.csv", "2.yaml", "3.tsv", "4.json"]
    for source, target in pairwise(names):
        assert [recipe.values for recipe in read_batch(convert(source, target))] == runs
    with Path("1.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not any(row["name"].startswith(("=", "-")) for row in csv.DictReader(file))


def urnai_run(env, params, model, **more):
    layers = [
        {"type": "input", "nodes": 20},
        {"type": "fullyconn", "nodes": 10},
        {"type": "output"},
    ]
    learning = {"gamma": 0.9, "epsilon_decay": 0.999, "build_model": layers}
    trainer = {"file_name": "007", "max_training_episodes": 30, "max_steps_training": 99}
    return {
        "env": {"class": env, "params": params},
        "model": {"class": model, "params": learning},
        "agent": {"class": "GenericAgent", "params": {}},
        "trainer": {"class": "Trainer", "params": trainer | {"save_every": 5}},
    } | {part: {"class": kind, "params": {}} for part, kind in more.items()}


@pytest.mark.parametrize("source", ["theirs.json", "theirs.csv"])
def test_urnai_s_file_is_translated_and_what_is_lost_is_named(cli, source):
    run = urnai_run("GymEnv", {"id": "FrozenLake-v0"}, "DDQNKeras", reward="FrozenlakeReward")
    cells = {f"{part}.class": run[part]["class"] for part in run} | {
        f"{part}.params.{key}": value for part in run for key, value in run[part]["params"].items()
    }
    Path("theirs.json").write_text(json.dumps([run]))
    with Path("theirs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([cells, cells.values()])
    assert "arena convert" in cli("run", source).err
    said = cli("convert", source, "ours.yaml").err
    assert all(lost in said for lost in ("epsilon_decay", "save_every", "FrozenlakeReward"))
    assert "gamma" not in said and "GenericAgent" not in said
    assert read_batch("ours.yaml")[0].values == {
        "name": "007",
        "game": "gym:FrozenLake-v1(max_episode_steps=99)",
        "games": 30,
        "agent": "dqn",
        "agent.double": True,
        "agent.discount": 0.9,
        "agent.hidden": [20, 10],
    }
    assert cli("run", "ours.yaml", "--dry-run").status == 0


@pytest.mark.filterwarnings("ignore:.*no counterpart")
def test_urnai_runs_on_starcraft_doom_and_deeprts_are_translated():
    parts = {"state_builder": "Simple64GridState", "reward": "KilledUnitsReward"}
    wad = {"wad": "C:\\wads\\health_gathering.wad"}
    runs = [
        urnai_run(
            "SC2Env", {"map_name": "Simple64", "enemy_race": "zerg"}, "QLearningTable", **parts
        ),
        urnai_run("VizdoomEnv", wad, "PGKeras", reward="VizDoomHealthGatheringReward"),
        urnai_run("DeepRTSEnv", {}, "DQNKeras"),
    ]
    assert [(each.values["game"], each.values["agent"]) for each in read_batch(runs, True)] == [
        ("sc2:Simple64(race='zerg',reward=killed_units,state=grid(4),step_limit=99)", "q-table"),
        ("doom:health_gathering(reward=[scaled(by=0),health(weight=1)],timeout=99)", "pg"),
        ("deeprts:10x10-2p-ffa-Eblil(step_limit=99)", "dqn"),
    ]
    with pytest.raises(arena.ArenaError, match=r"run 1, key env.class: .*MyEnv"):
        read_batch([urnai_run("MyEnv", {}, "DQN")], True)


URNAI_ROW = {
    "env.class": "GymEnv",
    "env.params.id": "FrozenLake-v0",
    "model.class": "DDQNKeras",
    "model.params.gamma": "0.9",
    "model.params.build_model": "[{'type': 'input', 'nodes': 8}, {'type': 'output'}]",
    "trainer.params.file_name": "lake",
    "trainer.params.max_training_episodes": "30",
    "trainer.params.max_steps_training": "99",
    "trainer.params.max_test_episodes": "5",
}
URNAI_SC2 = {"env.class": "SC2Env", "env.params.id": ""}


def urnai_sheet(*changes, heading=str):
    rows = [URNAI_ROW | change for change in changes]
    columns = list({key: None for row in rows for key in row})
    with Path("theirs.csv").open("w", newline="") as file:
        cells = ([row.get(key) for key in columns] for row in rows)
        csv.writer(file).writerows([map(heading, columns), *cells])


@pytest.mark.parametrize(
    ("column", "cell", "beside"),
    [
        ("env.class", "", {}),
        ("env.params.id", "", {}),
        ("env.params.id", "Nowhere-v1", {}),
        ("model.class", "QLearningTable", {"env.params.id": "CartPole-v1"}),
        ("model.params.gamma", "9", {}),
        ("model.params.gamma", "9", URNAI_SC2),
        ("model.params.build_model", "[{'type': 'input', 'nodes': 8}", {}),
        ("model.params.build_model", "[{'nodes': 8}]", {}),
        ("model.params.build_model", "[8, 8]", {}),
        ("model.params.build_model", "[{'type': 'conv', 'filters': 4, 'filter_shape': [3]}]", {}),
        ("trainer.params.max_training_episodes", "0", {}),
        ("trainer.params.max_steps_training", "many", {}),
        ("trainer.params.max_test_episodes", "-1", {}),
        ("env.params.enemy_race", "elves", URNAI_SC2),
        ("env.params.wad", "mine.wad", {"env.class": "VizdoomEnv"}),
    ],
)
def test_a_bad_cell_of_urnai_s_is_named_and_nothing_is_written(cli, column, cell, beside):
    urnai_sheet({}, beside | {column: cell})
    outcome = cli("convert", "theirs.csv", "ours.yaml")
    assert outcome.status == 2 and f"theirs.csv, row 3, column {column}: " in outcome.err
    assert not Path("ours.yaml").exists()


def test_what_urnai_allows_and_arena_does_not_is_converted_to_runs_that_pass(cli):
    name, tests = "trainer.params.file_name", "trainer.params.max_test_episodes"
    changes = [{tests: "0"}, {name: "LAKE", tests: "5.0"}, {name: "../saved/a"}, {name: "lake-2"}]
    changes += [{name: "", "model.params.gamma": "NaN", "env.params.id": "Blackjack-v0"}] * 2
    urnai_sheet(*changes, heading=str.title)
    said = cli("convert", "theirs.csv", "ours.yaml").err
    assert "max_test_episodes=0" in said and "row 3 would share the folder" in said
    runs = arena.run_batch("ours.yaml", dry_run=True).runs
    assert [run.name for run in runs[:4]] == ["lake", "LAKE-3", "saved-a", "lake-2"]
    assert runs[5].name == f"{runs[4].name}-2" and runs[4].game.startswith("gym:Blackjack-v1")
    assert [each.values.get("test_games") for each in read_batch("ours.yaml")[:2]] == [None, 5]


def test_a_run_is_converted_where_its_engine_is_missing(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "libdeeprts", None)
    urnai_sheet({"env.class": "DeepRTSEnv"})
    outcome = cli("convert", "theirs.csv", "ours.yaml")
    assert outcome.status == 0 and "DeepRTS is not built" in outcome.err
