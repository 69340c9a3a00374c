"""Every command, with the mistakes that people make."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import torch
from fuzzing import capped_memory

import arena
from arena.cli.app import app

LONG = "x" * 300
NEW = "exists already. Remove it, or name another file"
MISTAKES = [
    ("trian kuhn", "Did you mean 'train'"),
    ("games ledcu", "Did you mean 'leduc'"),
    ("games opnspiel:chess", "Did you mean 'openspiel'"),
    ("games leduc(players=3", "Write each once"),
    ("games openspiel:hex(board_size=3000)", "at most 1,048,576 actions"),
    ("games gym:Pendulum-v1(g=1" + "0" * 400 + ")", "Give a smaller number"),
    ("games --plugin nothing.py", "no plugin file"),
    ("agents dqn", "unexpected extra argument.*dqn"),
    ("agents --plugin folder", "no plugin file folder. Check the path"),
    ("parts --plugin notes.txt", "plugin notes.txt failed.*line 1"),
    (f"parts --plugin {LONG}", "Check the path"),
    ("train", "Missing argument"),
    ("train run", "where a game's name belongs.*game comes first"),
    ("train ledcu", "Did you mean 'leduc'"),
    ("train leduc(seats=3)", "players"),
    ("train leduc --agent nfps", "Did you mean 'nfsp'"),
    ("train leduc nfsp", "follows --agent"),
    ("train leduc --set agent.learning_rat=1", "Did you mean 'agent.learning_rate'"),
    ("train leduc --set agent.learning_rate=-1", "greater than 0"),
    ("train leduc --set agent.hidden", "key=value"),
    ("train leduc --games many", "not a whole number"),
    ("train leduc --time 5parsecs", "positive duration"),
    ("train leduc --seed -1", "seed must be"),
    ("train kuhn --gmes 5", "--games"),
    ("train kuhn --games -5", "games must be a whole number from 1"),
    ("train kuhn --games 1e99", "games must be a whole number from 1"),
    ("train kuhn --games 5 --time 5s", "one budget only"),
    ("train kuhn --time nan", "such as 90s"),
    ("train kuhn --selfplay psro --opponent rule", "not both"),
    ("train kuhn --opponent notes.txt", "not an arena agent file.*Check the path"),
    ("train kuhn --out run", "arena resume run"),
    ("train kuhn --out notes.txt", "notes.txt.*Name a folder"),
    ("train kuhn --out notes.txt/run", "notes.txt is a file. Name a folder"),
    (f"train kuhn --out {LONG}", "too long. Check the path"),
    ("train kuhn --workers 9999", "workers must be a whole number from 0 to 256"),
    ("train kuhn --device gpu", "Choose from: cpu"),
    ("train kuhn --jobs 99999", "jobs must be a whole number from 0"),
    ("train kuhn --set train.overlap=true", "Leave out train.overlap"),
    ("train kuhn --agent cfr --set train.shards=2", "Leave out train.shards"),
    ("train kuhn --set agent.hidden=[1e6,1e6]", "Make them smaller"),
    ("train kuhn --set train.tables=1e9", "less than or equal to"),
    ("train kuhn --set agent.hidden=[true]", "not true or false"),
    ("train kuhn --agent dqn --set agent.replay=1e9 --set agent.priority=0.5", "memory"),
    ("resume nowhere", "holds no run"),
    ("resume folder", "holds no run.*Name the folder"),
    ("resume run/agent.safetensors", "holds no run.*Name the folder"),
    ("resume run --games 0", "from 1"),
    ("resume run --games 5 --steps 5", "one budget only"),
    ("resume run --games 5 --device gpu", "Choose from: cpu"),
    ("resume run --games 5 --workers -1", "from 0 to 256"),
    ("record kuhn rule", "Missing option '--out'"),
    ("record run kuhn --out new", "game comes first"),
    ("record kuhn run --out run/agent.safetensors", NEW),
    ("record kuhn rule --out folder", "Name a file such as"),
    ("record kuhn rule --out notes.txt/new", "notes.txt is a file. Name a folder"),
    ("record kuhn rule --out new --games 1e12", "from 1 to 10,000,000"),
    ("record kuhn rule --out new --seed -1", "seed must be"),
    ("irl demos.safetensors kuhn", "game comes first"),
    ("irl kuhn nothing", "Cannot read nothing.*Check the path"),
    ("irl kuhn run", "is a folder.*arena record"),
    ("irl kuhn run/agent.safetensors", "but an arena agent file. Check the path"),
    ("irl kuhn runs.json", "It needs states"),
    ("irl leduc demos.safetensors", "another game.*Name that game"),
    ("irl kuhn demos.safetensors --method clonning", "Did you mean 'cloning'"),
    ("irl kuhn demos.safetensors --demos -1", "irl.demos cannot be -1"),
    ("irl kuhn demos.safetensors --out demos.safetensors", "Name a folder"),
    ("irl kuhn demos.safetensors --out run", "already holds a run"),
    ("tournament kuhn", "Missing argument"),
    ("tournament run kuhn rule", "game comes first"),
    ("tournament leduc rule nobody", "Unknown entrant 'nobody'"),
    ("tournament leduc run rule", "Use it in 'kuhn"),
    ("tournament kuhn run/checkpoint.safetensors", "but an arena checkpoint file"),
    ("tournament kuhn folder", "Name a run folder"),
    ("tournament kuhn rule random --games 0", "from 1"),
    ("tournament kuhn rule random --precision nan", "precision"),
    ("tournament kuhn rule random --exact --games 5", "Leave out games"),
    ("tournament kuhn rule random --exact --workers -1", "from 0 to 256"),
    ("tournament kuhn rule random --report notes.txt", "notes.txt.*Name a folder"),
    ("tournament kuhn rule random --report site", "in the way.*another folder"),
    ("tournament kuhn rule random --address head:1", "Add --executor ray"),
    ("tournament limit-holdem call --games 2 --hands old.phhs", NEW),
    ("exploit run kuhn", "game comes first"),
    ("exploit leduc(players=5) random --method exact", "limit"),
    ("exploit kuhn notes.txt", "not an arena agent file.*Check the path"),
    ("exploit kuhn rule --method exakt", "Did you mean 'exact'"),
    ("exploit kuhn rule --method exact --games 5", "Leave out"),
    ("exploit kuhn rule --test-games -1", "from 1"),
    ("exploit kuhn rule --jobs -1", "from 0 to"),
    ("exploit kuhn rule --workers -1", "from 0 to 256"),
    ("run nothing.yaml", "Cannot read nothing.yaml.*Check the path"),
    ("run folder", "ends in .json, .yaml or .csv"),
    ("run run/config.json", "Unknown key 'format'"),
    ("run search.yaml", "arena search"),
    ("run runs.json --out runs.json", "Name a folder"),
    (f"run runs.json --out {LONG}", "too long. Check the path"),
    ("run runs.json --jobs -1", "jobs must be a whole number from 0"),
    ("run runs.json --out notes.txt/runs", "notes.txt is a file. Name a folder"),
    ("convert runs.json runs.json", NEW),
    ("convert new.csv runs.json", NEW),
    ("convert runs.json new.xlsx", "ends in .json, .yaml or .csv"),
    ("convert notes.txt new.json", "Add a row such as"),
    ("search runs.json", "one run and a space"),
    ("search nothing.yaml", "Cannot read nothing.yaml.*Check the path"),
    ("search search.yaml --out search.yaml", "Name a folder"),
    ("search search.yaml --executor lokal", "Did you mean 'local'"),
    ("compare nothing", "Name run folders"),
    ("compare notes.txt", "Name run folders"),
    ("compare run --report notes.txt", "notes.txt.*Name a folder"),
    ("compare run --report site", "in the way.*another folder"),
    ("play run", "game comes first"),
    ("play kuhn folder", "Name a run folder"),
    ("play kuhn rule --seat -1", "from 0 to 1"),
    ("play kuhn rule --web --games 3", "Leave out --games"),
    ("play kuhn rule --watch --record new", "arena record"),
    ("play kuhn run --record run/agent.safetensors", "but an arena agent file"),
    (f"play kuhn rule --record {LONG}", "too long. Check the path"),
    ("play leduc rule --record demos.safetensors", "another game"),
    ("play gym:CartPole-v1 random --video old.gif", NEW),
    ("ask run kuhn", "game comes first"),
    ("ask kuhn rule K", "unexpected extra argument.*K"),
    ("ask kuhn rule --hand 7", "one card of J, Q, K"),
    ("ask kuhn rule --hand K --history 'bet, call'", "End the history before it"),
    ("show kuhn run", "A game follows --game"),
    ("show rule", "Name one with --game"),
    ("show demos.safetensors", "but an arena demonstrations file"),
    ("show run --game leduc", "Use it in 'kuhn"),
    ("show run --chart notes.txt", "ends in .png"),
    ("show run --chart run/curves.png", NEW),
    ("export run", "Missing option '--onnx'"),
    ("export run --onnx run/agent.safetensors", "ends in .onnx"),
    ("export agent.onnx --onnx agent.onnx", NEW),
    ("export old.gif --onnx new.onnx", "not an arena agent file.*Check the path"),
    ("export rule --game kuhn --onnx new.onnx", "Export an agent"),
    ("replay nothing.phh", "Give a hand history"),
    ("review nothing.phh", "Give a hand history"),
    ("solve nothing.yaml", "Check the path"),
    ("replay folder", "Give a hand history"),
    ("replay notes.txt", "not TOML"),
    ("replay run/agent.safetensors", "not TOML"),
]


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    home = tmp_path_factory.mktemp("users_files")
    texts = dict.fromkeys(("notes.txt", "old.phhs", "old.gif", "site/index.html"), "my own work")
    texts["runs.json"] = '[{"game": "kuhn", "games": 9}]'
    texts["search.yaml"] = "{game: kuhn, games: 9, space: {train.tables: [1, 2]}}"
    for name in ("folder", "site"):
        (home / name).mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "arena.selfplay.trainer.draw_curves", lambda path, *_: path.write_text("curves")
        )
        settings = {"train.evaluations": 1, "train.snapshots": 0}
        arena.train("kuhn", "dqn", games=20, out=home / "run", settings=settings, progress=False)
    for name, text in texts.items():
        (home / name).write_text(text)
    arena.record("kuhn", "rule", 2, home / "demos.safetensors")
    shutil.copy(home / "run/agent.safetensors", home / "agent.onnx")
    return home


def all_files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(("command", "words"), MISTAKES, ids=[row[0][:70] for row in MISTAKES])
def test_a_mistake_gets_one_message_and_changes_no_file(cli, users_files, command, words):
    shutil.copytree(users_files, ".", dirs_exist_ok=True)
    before = all_files()
    with capped_memory():
        outcome = cli(*shlex.split(command))
    assert (outcome.status, outcome.out) == (2, "")
    assert len(re.findall("^Error: ", outcome.err, re.M)) == 1 and "Traceback" not in outcome.err
    assert re.search(words, outcome.err), outcome.err
    assert all_files() == before


def test_every_command_has_a_mistake_listed():
    commands = {command.callback.__name__ for command in app.registered_commands}
    assert commands <= {command.split()[0] for command, _ in MISTAKES}


def test_torch_out_of_memory_gets_the_same_message(cli, monkeypatch):
    monkeypatch.setattr(
        "arena.agents.networks.optimiser.Optimiser.step", lambda *_: torch.empty(2**50)
    )
    outcome = cli("train", "kuhn", "--games", 100)
    assert outcome.status == 2 and "does not fit in memory" in outcome.err
