import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from batches import QUICK, own_code, run_here

import arena
from arena.experiments.comparison.estimates import interquartile, with_interval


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
            QUICK | {"name": "usual", "seeds": 4},
            QUICK | {"name": "versus", "opponent": "random"},
        ]
    )
    shown = cli("compare", "out", "--report", "report").out
    assert shown.index("seed-long") < shown.index("usual") < shown.index("against random")
    standings = json.loads(Path("report/results.json").read_text())["standings"]
    by_name = {row["name"]: row for row in standings}
    scores = sorted(run.result.score for run in runs[2:6])
    assert by_name["usual"]["score"] == pytest.approx(sum(scores[1:3]) / 2)
    assert by_name["usual"]["low"] < scores[1] < scores[2] < by_name["usual"]["high"]
    assert (by_name["seed-long"]["solved_rate"], by_name[hostile]["solved_rate"]) == (1, 0)
    assert by_name[hostile]["algorithm"] == "cfr variant=vanilla"
    assert by_name["seed-long"]["low"] is None
    assert [row["rank"] for row in standings] == [1, 2, 3, 1]
    with Path("report/standings.csv").open() as file:
        assert f"'{hostile}" in [row["name"] for row in csv.DictReader(file)]
    page = Path("report/index.html").read_text()
    assert "<b>" not in page and "&lt;b&gt;" in page and page.count("<img") == 3
    table = Path("report/standings.tex").read_text()
    assert r"=1+1 \textless{}b\textgreater{}\$x\textasciicircum{}\$ & 1 & " in table
    assert f"usual & 4 & ${by_name['usual']['score']:.4g}$ & $[" in table
    with Path("report/curves.csv").open() as file:
        points = [row for row in csv.DictReader(file) if row["name"] == "seed-long"]
    for axis in ("games", "steps", "seconds"):
        last = [row for row in points if row["axis"] == axis][-1]
        assert float(last["at"]) == pytest.approx(by_name["seed-long"][axis])
        assert float(last["score"]) == pytest.approx(by_name["seed-long"]["score"])
        assert b"/Count 2" in Path(f"report/curves-{axis}.pdf").read_bytes()  # a page for each task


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
    Path("earlier").mkdir()
    Path("earlier/.arena-comparison").touch()
    Path("earlier/standings.tex").write_text("mine")
    assert "in the way" in cli("compare", "a", "--report", "earlier").err


@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_the_interval_of_few_seeds_has_95_percent_coverage(seeds):
    samples = np.random.default_rng(seeds).normal(size=(300, seeds))
    assert 0.92 < np.mean([low < 0 < high for _, low, high in map(with_interval, samples)]) < 0.99


def train(out, game="kuhn", agent="cfr", games=1, **options):
    settings = {"train.evaluations": 1, "train.evaluation_games": 10, "train.snapshots": 0}
    arena.train(game, agent, games=games, out=out, settings=settings, progress=False, **options)


def test_a_winner_is_named_only_where_the_intervals_are_apart(cli, monkeypatch):
    monkeypatch.setattr("arena.experiments.comparison.report._write", lambda *_: None)
    train("run")

    def compared(**scores):
        shutil.rmtree("runs", ignore_errors=True)
        for name, listed in scores.items():
            for seed, score in enumerate(listed):
                folder = shutil.copytree("run", Path("runs", name, f"seed-{seed}"))
                config = json.loads((folder / "config.json").read_text())
                config["settings"]["agent.note"] = name
                (folder / "config.json").write_text(json.dumps(config | {"seed": seed}))
                columns = "games,steps,seconds,progress,exploitability"
                (folder / "metrics.csv").write_text(f"{columns}\n1,1,1,1,{score}\n")
        return [row.wins for row in arena.compare("runs").standings], cli("compare", "runs").out

    wins, said = compared(a=[1.0, 1.1, 1.2], b=[2.0, 2.1, 2.2])
    assert wins == [True, False] and "a wins" in said
    wins, said = compared(a=[1.0, 1.1, 1.2], b=[1.3, 1.4, 1.5], c=[9, 9, 9])
    assert not any(wins) and "No winner: a cannot be told from b. The intervals overlap" in said
    wins, said = compared(a=[1.0], b=[2.0, 2.1, 2.2])
    assert not any(wins) and "One seed gives no interval" in said
    wins, said = compared(a=[1.0, 1.0], b=[2.0, 2.0])
    assert not any(wins) and "Two seeds that tie" in said


def test_a_run_without_fingerprints_joins_the_one_version_that_is_known():
    for seed in range(3):
        train(f"runs/a/seed-{seed}", seed=seed)
        config = Path(f"runs/a/seed-{seed}/config.json")
        known = {"game_fingerprint": "abc"} if seed else {}
        config.write_text(json.dumps(json.loads(config.read_text()) | known))
    with pytest.warns(match=r"no fingerprint of your code \(1\)"):
        assert [row.seeds for row in arena.compare("runs").standings] == [3]


def tasks_in(folder):
    standings = arena.compare(folder).standings
    tasks = {row.task for row in standings}
    return sorted(sorted(row.name for row in standings if row.task == task) for task in tasks)


def test_opponents_are_known_by_their_weights_and_not_by_their_names():
    against = {"agent": "best-response", "opponent": "rival"}
    train("rival")
    shutil.copytree("rival", "twin")
    train("runs/a", **against)
    train("runs/b", **against | {"opponent": "twin/agent.safetensors"}, seed=1)
    train("runs/c", **against | {"opponent": "./rival/", "games": 2})
    assert tasks_in("runs") == [["a + b", "c"]]
    arena.resume("rival", games=5, progress=False)
    train("runs/d", **against, seed=2)
    with pytest.warns(match="2 versions of the task 'kuhn: payoff against rival'"):
        assert tasks_in("runs") == [["a + b", "c"], ["d"]]


@pytest.mark.filterwarnings("ignore:The values had not settled")
def test_rewards_are_known_by_their_contents():
    lake = "gym:FrozenLake-v1"
    for name, file, seed in ("a", "one", 0), ("b", "two", 0), ("c", "one", 1):
        arena.RewardFunction(lake, parameters="random", seed=seed).save(f"{file}.safetensors")
        game = f"{lake}(reward=learned('{file}.safetensors'))"
        train(f"runs/{name}", game, "value-iteration", seed=ord(name))
    assert tasks_in("runs") == [["a + b"], ["c"]]


@pytest.mark.filterwarnings("ignore:The values had not settled")
def test_planners_with_different_caps_are_not_seeds_of_one_group():
    for cap in 1, 2:
        options = {"seed": cap, "out": f"runs/{cap}", "settings": {"agent.iterations": cap}}
        arena.train("gym:FrozenLake-v1", "value-iteration", games=5, progress=False, **options)
    assert tasks_in("runs") == [["1", "2"]]


def test_runs_of_an_edited_game_or_opponent_are_ranked_apart():
    for name, prize, bias in ("a", 1, 1), ("b", 1, 1), ("c", 2, 1), ("d", 1, 2):
        own_code(prize, bias)
        train(f"runs/{name}", "mine", "q-table", 20, opponent="biased", seed=ord(name))
    with pytest.warns(match="3 versions"):
        assert tasks_in("runs") == [["a + b"], ["c"], ["d"]]


def test_links_are_followed_once_and_never_back_up():
    for seed, name in enumerate(["runs/own", "far/deep/linked", "beside"]):
        train(name, games=1 + seed)
    links = {"runs/again": "own", "runs/far": "../far", "runs/twice": "../far/deep/linked"}
    links |= {"runs/up": "..", "runs/here": ".", "far/deep/back": "../../runs", "runs/lost": "gone"}
    for link, target in links.items():
        Path(link).symlink_to(target)
    with pytest.warns(match="leads nowhere: runs/lost"):
        assert tasks_in("runs") == [["far/deep/linked", "own"]]
