import csv
import gc
import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from stored import outcome
from toys import Always, mill, walk

import arena
from arena.core.durations import parse_duration
from arena.core.streams import EVALUATION_DEALS
from arena.selfplay.output.curves import draw_curves


def train(game="kuhn", agent=None, **options):
    return arena.train(game, agent, progress=False, **options)


def test_the_run_folder_holds_the_config_metrics_curves_and_snapshots(leduc_run):
    folder = leduc_run.path
    config = json.loads((folder / "config.json").read_text())
    assert (config["version"], config["game"], config["agent"]) == (2, "leduc(players=2)", "nfsp")
    assert config["settings"]["agent.hidden"] == [64, 64]
    with (folder / "metrics.csv").open() as file:
        rows = [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]
    assert rows == leduc_run.metrics and len(rows) == 20
    assert 300_000 <= rows[-1]["games"] < 302_000
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG")
    snapshots = sorted((folder / "snapshots").iterdir())
    assert len(snapshots) == 10
    assert arena.exploit("leduc", snapshots[0]).exploitability == rows[1]["exploitability"]


def test_drawings_of_the_curves_do_not_pile_up_in_memory(monkeypatch):
    alive = []

    def count_and_draw(path, rows, *rest):
        alive.append(sum(type(each) is Figure for each in gc.get_objects()))
        draw_curves(path, [{key: rows[0][key] for key in list(rows[0])[:5]}], *rest)

    monkeypatch.setattr("arena.selfplay.trainer.draw_curves", count_and_draw)
    monkeypatch.setattr("arena.selfplay.trainer._REDRAW", 0)
    gc.collect()
    gc.disable()
    try:
        train(steps=500, settings={"train.tables": 100, "train.checkpoint_seconds": 1e-9})
    finally:
        gc.enable()
    assert len(alive) >= 3 and len(set(alive)) == 1


def test_budgets_in_steps_and_in_time():
    assert 5000 <= train(agent="nfsp", steps=5000).metrics[-1]["steps"] < 5100
    assert train(time="0.3s").metrics[-1]["seconds"] >= 0.3


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [
        ("120s", 120),
        ("2m", 120),
        ("1h30m", 5400),
        ("1.5 min", 90),
        ("2H", 7200),
        ("45", 45),
        (3, 3),
    ],
)
def test_a_duration_is_read_in_seconds(typed, seconds):
    assert parse_duration(typed) == seconds


def test_evaluating_does_not_disturb_learning():
    rare, often = (
        train(opponent="rule", games=4000, settings={"train.evaluations": count}).path
        for count in (1, 9)
    )
    assert outcome(rare)[1] == outcome(often)[1]


def test_the_learner_rotates_seats_and_evaluation_has_its_own_deals():
    class Watcher(Always):
        def actor(self, tables, seats):
            actor = super().actor(tables, seats)
            act = actor.act
            actor.act = lambda turn, rng: turns.append(turn) or act(turn, rng)
            return actor

    turns = []
    train("kuhn(players=3)", opponent=Watcher(0), games=3000, settings={"train.evaluations": 1})
    game, seat, first = (
        np.concatenate([getattr(turn, name) for turn in turns])
        for name in ("game", "player", "first")
    )
    training = game < EVALUATION_DEALS
    assert np.bincount(seat[training & first]) == pytest.approx([2000] * 3, abs=30)
    assert not training.all()


def test_a_large_game_is_evaluated_against_baselines():
    last = train("leduc(players=4)", games=500, settings={"train.evaluations": 1}).metrics[-1]
    assert {"payoff_vs_random", "payoff_vs_rule"} <= set(last) and "exploitability" not in last


def test_a_one_seat_game_object_trains():
    assert train(mill(), games=3000, settings={"agent.discount": 0.5}).metrics[-1]["payoff"] == 3


def test_a_learner_object_goes_on_learning():
    learner = arena.learner("dqn", arena.make("kuhn").spec, hidden=[5])
    run = train(agent=learner, games=2000)
    assert learner.state()["updates"] > 0
    assert arena.resume(run.path, games=100, progress=False).policy.origin["config"]["hidden"] == [
        5
    ]


def test_runs_without_a_folder_never_share_one():
    assert [train(games=10).path for _ in range(2)] == [Path("runs/kuhn"), Path("runs/kuhn-2")]


def test_a_users_files_are_never_overwritten():
    Path("notes.txt").write_text("mine")
    train(games=10, out=".")
    Path("mine").mkdir()
    Path("mine/metrics.csv").write_text("mine")
    for out, message in [("mine", "in the way"), ("notes.txt", "Cannot write")]:
        with pytest.raises(arena.ArenaError, match=message):
            train(games=10, out=out)
    assert Path("notes.txt").read_text() == Path("mine/metrics.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"games": 0}, "games must be"),
        ({"games": 5, "time": 5}, "one budget"),
        ({"time": "soon"}, "positive duration"),
        ({"time": "-3s"}, "positive duration"),
        ({"time": "nan"}, "positive duration"),
        ({"selfplay": "miror"}, "Did you mean 'mirror'"),
        ({"selfplay": "mirror", "opponent": "rule"}, "not both"),
        ({"opponent": "rul"}, "Did you mean 'rule'"),
        ({"settings": {"hidden": 8}}, "Did you mean 'agent.hidden'"),
        ({"settings": {"train.table": 8}}, "Did you mean 'train.tables'"),
        ({"settings": {"train.tables": -8}}, "train.tables cannot be -8"),
        ({"device": "cuda:99"}, "no device"),
        ({"game": mill(), "opponent": "random"}, "one seat"),
        ({"agent": arena.learner("dqn", walk().spec)}, "cannot play kuhn"),
    ],
)
def test_a_mistake_is_refused_before_any_file_is_made(options, message):
    with pytest.raises(arena.ArenaError, match=message):
        train(**options)
    assert not list(Path().iterdir())
