import json
import re
import runpy
import sys
from pathlib import Path

import pyspiel
import pytest

import arena

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def exploitabilities(printed):
    return [float(figure) for figure in re.findall(r"xploitability:? ([\d.]+)", printed)]


@pytest.mark.long
def test_train_and_evaluate(example):
    printed = example("train_and_evaluate.py", 200_000)
    assert exploitabilities(printed)[0] < 1
    assert printed.splitlines()[-1].startswith("random")


@pytest.mark.long
def test_own_loop(example):
    assert len((EXAMPLES / "own_loop.py").read_text().splitlines()) < 30
    assert exploitabilities(example("own_loop.py", 200))[-1] < 1
    assert arena.load("nfsp.safetensors").game == "leduc(players=2)"


def test_ask_for_a_move(example, leduc_run):
    printed = example("ask_for_a_move.py", leduc_run.path)
    assert re.search(r"fold 0%, call \d+%, raise \d+%: plays (call|raise)", printed)
    assert "Payoffs" in printed


@pytest.mark.long
def test_new_game(example):
    uniform, trained = exploitabilities(example("new_game.py", 200_000))
    assert trained < uniform / 2
    theirs = pyspiel.load_game("liars_dice")
    expected = pyspiel.nash_conv(theirs, pyspiel.UniformRandomPolicy(theirs))
    assert arena.exploit("dudo", "random").nash_conv == pytest.approx(expected)


def test_league(example):
    assert exploitabilities(example("league.py", 100_000))[0] < 1.5  # random play has 2.37


def test_psro(example):
    assert max(exploitabilities(example("psro.py", 3, "best-response", "ars"))) < 0.3
    assert arena.load("response.safetensors").game == "kuhn(players=2)"


def payoffs(printed):
    return [float(figure) for figure in re.findall(r"([+-][\d.]+) against random", printed)]


@pytest.mark.parametrize(("learner", "least"), [("dqn", 1.0), ("nfsp", 0.5)])
@pytest.mark.long
def test_rlcard_against_random(example, learner, least):
    printed = example("rlcard_against_random.py", "leduc-holdem", learner, 20_000)
    assert payoffs(printed)[0] > least


@pytest.mark.long
def test_holdem_self_play(example):
    printed = example("holdem_self_play.py", 2, 30)
    assert len(payoffs(printed)) == 2 and payoffs(printed)[-1] > 1
    assert arena.load("holdem/generation-2.safetensors").game.startswith("rlcard:no-limit-holdem")


@pytest.mark.long
def test_python_game(example):
    assert payoffs(example("python_game.py", 5000))[0] > 0.3


@pytest.mark.long
@pytest.mark.parametrize(("script", "least"), [("solve_gym.py", 475), ("solve_doom.py", 70)])
def test_solving_one_player_games(example, script, least):
    name, score = example(script).split()[:2]
    assert name.startswith("runs") and float(score) >= least


@pytest.mark.long
def test_board_game(example):
    printed = example("board_game.py", "20s")
    assert float(re.search(r"The agent earns ([+-][\d.]+)", printed)[1]) > 0.3


def test_openspiels_search_as_a_plugin(cli):
    entrants, plugin = ("openspiel-mcts", "random"), EXAMPLES / "openspiel_mcts.py"
    flags = "--games", 4, "--plugin", plugin, "--json"
    printed = cli("tournament", "openspiel:connect_four", *entrants, *flags).out
    best = json.loads(printed)["standings"][0]
    assert (best["name"], best["mean"]) == ("openspiel-mcts", 1)
