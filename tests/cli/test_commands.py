import json
import re
from pathlib import Path

import pytest

import arena
from arena.agents.registry import LEARNERS
from arena.cli.app import app

ROOT = Path(__file__).parents[2]


def test_help_imports_nothing_heavy(python):
    script = "import sys, arena.cli.app; print(*sys.modules)"
    heavy = {"torch", "numba", "numpy", "pydantic", "filelock"}
    assert not heavy & set(python("-c", script).split())


def test_train_resume_and_evaluate(cli):
    settings = ("--set", "agent.hidden=[16, 8]", "--set", "agent.activation=tanh")
    trained = cli("train", "kuhn", "--opponent", "rule", "random", "--games", "2e3", *settings)
    assert trained.status == 0 and "runs/kuhn" in trained.out
    assert "games/s" in trained.err and "payoff_vs_random" in trained.err
    config = json.loads(Path("runs/kuhn/config.json").read_text())
    assert (config["agent"], config["settings"]["agent.hidden"]) == ("dqn", [16, 8])
    assert cli("resume", "runs/kuhn", "--games", "1_000").status == 0
    assert "95% interval" in cli("tournament", "kuhn", "runs/kuhn", "rule", "--games", 99).out
    assert "NashConv" in cli("exploit", "kuhn", "runs/kuhn/agent.safetensors").out


PRINTING_PLUGIN = """
import arena
print("loading")
class Chatty(arena.Policy):
    def probabilities(self, obs, legal, player):
        print("thinking")
        return legal / 2
arena.register("policy", "chatty", Chatty())
"""


def test_json_is_all_that_is_printed(cli):
    Path("chatty.py").write_text(PRINTING_PLUGIN)
    result = json.loads(cli("exploit", "kuhn", "chatty", "--json", "--plugin", "chatty.py").out)
    assert result["exact"] is True
    assert (result["nash_conv"], result["exploitability"]) == pytest.approx((11 / 12, 11 / 24))
    result = json.loads(cli("tournament", "leduc", "random", "rule", "--games", 999, "--json").out)
    expected = arena.evaluate("leduc", ["random", "rule"], 999).standings
    assert result["standings"] == [vars(row) for row in expected]


def test_listings_show_options_and_defaults_that_can_be_typed(cli):
    assert re.search(r"leduc: .*\n +players=2", cli("games").out)
    for name, listed in zip(LEARNERS.names(), cli("agents").out.split("\n\n"), strict=False):
        typed = re.findall(r"agent\.\w+=\S+", listed)
        assert listed.startswith(name) and len(typed) == len(LEARNERS.get(name).Config.model_fields)
        assert all(line.startswith("  ") for line in listed.splitlines()[1:])
        options = [part for setting in typed for part in ("--set", setting)]
        options += ["--set", "train.evaluations=1"]
        game = ["kuhn", "--opponent", "rule", "--games", 10]
        game = ["gym:Pendulum-v1", "--steps", 10] if name == "ddpg" else game
        game = ["kuhn", "--games", 10] if name in ("mccfr", "deep-cfr", "deep-dcfr") else game
        game = ["maze"] if name == "value-iteration" else game
        game = (
            ["connect-four", "--opponent", "rule", "--games", 10] if name == "alphazero" else game
        )
        assert cli("train", *game, "--agent", name, *options).status == 0


def test_a_plugins_game_works_in_every_command(cli):
    plugin, game = ("--plugin", ROOT / "examples/new_game.py"), "dudo(faces=3)"
    assert "dudo" in cli(*plugin, "games").out
    assert cli("train", game, "--games", 500, "--out", "run", *plugin).status == 0
    assert cli("resume", "run", "--games", 100, *plugin).status == 0
    assert cli("exploit", game, "run", *plugin).status == 0


def test_a_plugin_that_fails_is_named_with_its_line(cli):
    Path("broken.py").write_text("import arena\n1 / 0\n")
    outcome = cli("games", "--plugin", "broken.py")
    assert outcome.status == 2 and "broken.py failed at line 2. ZeroDivisionError" in outcome.err


def test_the_manual_lists_every_public_name_command_and_flag(cli):
    api, manual = ((ROOT / "docs" / page).read_text() for page in ("reference.md", "cli.md"))
    assert [name for name in arena.__all__ if f"arena.{name}" not in api] == []
    assert all(getattr(arena, name) is not None for name in arena.__all__)
    for command in app.registered_commands:
        name = command.callback.__name__
        assert f"arena {name}" in manual
        flags = set(re.findall(r"--[a-z]+", cli(name, "--help").out))
        assert [flag for flag in flags if flag not in manual] == []
