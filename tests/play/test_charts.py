import json
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.games.catalog import find_game
from arena.play.charts import strategy


def charted(game, entrant):
    return strategy(find_game(game), arena.load(entrant, game))


def test_leducs_chart_has_each_of_its_288_situations_by_rank():
    (early, before), (late, after) = charted("leduc", "rule")
    assert before.shape[0] * before.shape[1] + after.shape[0] * after.shape[1] == 288
    assert before[early.rows.index("bet")].argmax(axis=1).tolist() == [0, 1, 2]
    raising = after[late.rows.index("check, check /"), :, 2]
    assert [late.columns[at] for at in np.flatnonzero(raising)] == ["J on J", "Q on Q", "K on K"]


def test_the_blackjack_chart_of_the_rule_bot_is_basic_strategy():
    rows = {
        row: "".join("SHDP"[action] for action in cells.argmax(axis=1))
        for panel, grid in charted("blackjack", "rule")
        for row, cells in zip(panel.rows, grid, strict=True)
    }
    published = {
        "9": "HDDDDHHHHH",
        "12": "HHSSSHHHHH",
        "16": "SSSSSHHHHH",
        "A, 7": "SDDDDSSHHH",
        "9, 9": "PPPPPSPPSS",
        "10, 10": "SSSSSSSSSS",
    }
    assert {row: rows[row] for row in published} == published


def test_the_starting_hands_are_suited_above_the_diagonal():
    panel, grid = charted("nolimit-holdem", "pretrained")[0]
    assert grid.shape[:2] == (13, 13)
    for row, column, name, hand in (
        (0, 0, "AA", "AcAd"),
        (7, 12, "72s", "7d2d"),
        (12, 7, "72o", "7c2d"),
    ):
        assert panel.captions[row][column] == name
        asked = arena.ask("nolimit-holdem", "pretrained", hand).probabilities
        assert asked == arena.ask("nolimit-holdem", "pretrained", name).probabilities
        assert grid[row, column] == pytest.approx(list(asked.values()), abs=1e-6)


def test_show_tells_how_an_agent_was_trained_even_away_from_its_run(cli, leduc_run):
    Path("copy.safetensors").write_bytes((leduc_run.path / "agent.safetensors").read_bytes())
    shown = json.loads(cli("show", "copy.safetensors", "--json").out)
    assert (shown["learner"], shown["kind"], shown["run"]["seed"]) == ("nfsp", "network", 0)
    assert shown["run"]["games"] == leduc_run.metrics[-1]["games"]
    weights = 30 * 64 + 64 + 64 * 64 + 64 + 64 * 3 + 3
    printed = cli("show", leduc_run.path).out
    assert f"{weights:,} weights" in printed and "300,000 games" in printed


def test_show_draws_a_chart_or_says_why_not(cli):
    assert cli("show", "pretrained", "--game", "kuhn", "--chart").status == 0
    assert Path("strategy.png").read_bytes().startswith(b"\x89PNG")
    assert cli("show", "--chart", "dice.svg", "rule", "--game", "liars-dice").status == 0
    assert "after 2-6" in Path("dice.svg").read_text(encoding="utf-8")
    for arguments, reason in [
        (("pretrained",), "--game"),
        (("random", "--chart"), "--game"),
        (("leduc", "pretrained"), "Unexpected"),
        (("rule", "--game", "kuhn", "--chart", "a.txt"), ".png"),
        (("rule", "--game", "leduc(players=3)", "--chart"), "limit of a chart"),
        (("random", "--game", "rlcard:uno", "--chart"), "no strategy chart"),
    ]:
        outcome = cli("show", *arguments)
        assert outcome.status == 2 and reason in outcome.err
