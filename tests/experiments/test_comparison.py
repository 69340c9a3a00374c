import csv
import json
from pathlib import Path

import numpy as np
import pytest
from nights import QUICK, run_here

import arena
from arena.experiments.comparison.estimates import interquartile


def test_the_interquartile_mean_ignores_outliers_and_its_interval_covers():
    assert interquartile(np.array([-900, 1, 2, 3, 4, 5, 6, 900.0]))[0] == 3.5
    _, low, high = interquartile(np.random.default_rng(0).normal(size=(20, 300)), 500)
    assert 0.9 < np.mean((low < 0) & (high > 0)) < 0.99


def test_runs_are_grouped_ranked_and_reported(cli):
    cfr = QUICK | {"agent": "cfr", "solved": 0.01, "train.evaluation_games": 10}
    hostile = "=1+1 <b>$x^$"
    runs = run_here(
        [
            cfr | {"name": hostile, "games": 2, "agent.variant": "vanilla"},
            cfr | {"name": "seed-long", "games": 100},
            QUICK | {"name": "nfsp", "seeds": 4},
            QUICK | {"name": "versus", "opponent": "random"},
        ]
    )
    shown = cli("compare", "out", "--report", "report").out
    assert shown.index("seed-long") < shown.index("nfsp") < shown.index("against random")
    standings = json.loads(Path("report/results.json").read_text())["standings"]
    by_name = {row["name"]: row for row in standings}
    scores = sorted(run.result.score for run in runs[2:6])
    assert by_name["nfsp"]["score"] == pytest.approx(sum(scores[1:3]) / 2)
    assert scores[0] <= by_name["nfsp"]["low"] < by_name["nfsp"]["high"] <= scores[3]
    assert (by_name["seed-long"]["solved_rate"], by_name[hostile]["solved_rate"]) == (1, 0)
    assert by_name[hostile]["algorithm"] == "cfr variant=vanilla"
    assert by_name["seed-long"]["low"] is None
    assert [row["rank"] for row in standings] == [1, 2, 3, 1]
    with Path("report/standings.csv").open() as file:
        assert f"'{hostile}" in [row["name"] for row in csv.DictReader(file)]
    page = Path("report/index.html").read_text()
    assert "<b>" not in page and "&lt;b&gt;" in page and page.count("<img") == 3


def test_runs_of_arena_train_count_and_unfinished_ones_do_not(cli):
    for name, seed in ("a", 0), ("b", 1), ("copy", 1), ("cut", 2):
        settings = {"train.evaluations": 2}
        arena.train("kuhn", "cfr", games=4, seed=seed, out=name, settings=settings, progress=False)
    lines = Path("cut/metrics.csv").read_text().splitlines()
    Path("cut/metrics.csv").write_text("\n".join(lines[:-1]))
    with pytest.warns(match="unfinished.*cut"):
        standings = arena.compare(["a", "b", "copy", "cut", "./a"]).standings
    assert [(row.name, row.seeds, row.tested) for row in standings] == [
        ("a + b", 2, False),
        ("copy", 1, False),
    ]
    assert "holds no run" in cli("compare", "nowhere").err
    Path("index.html").write_text("mine")
    assert "in the way" in cli("compare", "a", "--report", ".").err
    assert Path("index.html").read_text() == "mine"
