"""A run's lead over the bots, its verdict in words, and its best agent."""

from pathlib import Path

import numpy as np
import pytest

import arena
from arena.selfplay import evaluator
from arena.selfplay.best import BestAgent, Score
from arena.selfplay.output.standing import brief_standing, has_stalled, standing

QUIET = {"progress": False, "jobs": 1}


def rows_of(leads, margin=0.1):
    return [
        {"games": 100 * at, "lead_over_rule": lead, "margin_over_rule": margin}
        | {"lead_over_random": 5.0, "margin_over_random": 0.1}
        for at, lead in enumerate(leads, 1)
    ]


def test_the_words_follow_the_interval_and_the_trend():
    rising = np.linspace(-3, -0.9, 12)
    assert standing(rows_of(rising)) == [
        "It is still behind rule by 0.90 ± 0.10 a game.",
        "Give it a larger budget.",
    ]
    assert standing(rows_of(rising + 2)) == ["It leads rule by 1.10 ± 0.10 a game."]
    assert "cannot be told from rule" in standing(rows_of(rising + 0.85))[0]
    flat = rows_of([-3, -2, -1] + [-0.9] * 9)
    assert brief_standing(flat) == ["BEHIND rule -0.90 ± 0.10", "not improving"]
    assert "stopped improving" in standing(flat)[1] and not has_stalled(flat[:5])


@pytest.mark.parametrize("game", ["leduc", "kuhn(players=3)"])
def test_the_interval_of_a_lead_holds_the_exact_lead(game):
    settings = {"train.evaluations": 1, "train.evaluation_games": 20_000}
    run = arena.train(game, "cfr", games=20, settings=settings, **QUIET)
    (pair,) = arena.evaluate(game, [run.policy, "rule"], exact=True).pairs
    exact, row = pair.mean * (-1 if pair.name == "rule" else 1), run.metrics[-1]
    assert abs(row["lead_over_rule"] - exact) < 1.5 * row["margin_over_rule"] < 0.1


def test_with_one_seat_the_bot_plays_the_same_deals(capsys):
    settings = {"train.evaluations": 1, "train.evaluation_games": 5000}
    run = arena.train("blackjack", games=200, settings=settings, jobs=1)
    row, bot = run.metrics[-1], next(iter(arena.make("blackjack")._game.bots()))
    theirs = arena.evaluate("blackjack", [bot], games=5000).standings[0].mean
    assert row[f"lead_over_{bot}"] == pytest.approx(row["payoff"] - theirs, abs=0.01)
    assert f"BEHIND {bot}" in capsys.readouterr().err and f"still behind {bot}" in str(run)


def test_a_later_agent_is_the_best_unless_it_is_measurably_worse():
    best = BestAgent()
    offers = [best.offer(at, Score(mean, 0.1)) for at, mean in enumerate([-1, 2, 1.75, 1.65, 0])]
    assert offers == [True, True, True, False, False] and best.games == 2


class Forgetful(arena.learners.DQN):
    """It unlearns all in the second half of its run."""

    def learn(self, rows, progress=None):
        rows.reward[:] *= 1 if progress < 0.5 else -100
        return super().learn(rows, progress)


@pytest.mark.parametrize("opponent", [(), "rule"])
def test_a_run_that_collapses_keeps_its_best_agent_also_through_a_resume(opponent, crash_at):
    arena.register("learner", "forgetful", Forgetful)
    settings = {"train.evaluations": 6, "train.checkpoint_seconds": 0, "train.tables": 256}
    given = {"opponent": opponent, "games": 12_000, "settings": settings, **QUIET}
    run = arena.train("kuhn", "forgetful", **given)
    assert (
        run.best_games < 12_000
        and f"An earlier agent did better, after {run.best_games:,}" in str(run)
    )
    assert arena.exploit("kuhn", run.best).nash_conv < arena.exploit("kuhn", run.policy).nash_conv
    if not opponent:
        least = min(row["exploitability"] for row in run.metrics)
        assert arena.exploit("kuhn", run.best).exploitability == pytest.approx(least)
    crash_at(85)
    with pytest.raises(SystemExit):
        arena.train("kuhn", "forgetful", out="broken", **given)
    assert arena.resume("broken", **QUIET).best_games == run.best_games
    assert (
        Path("broken/best.safetensors").read_bytes() == (run.path / "best.safetensors").read_bytes()
    )


def test_it_chooses_on_other_deals_than_it_reports(monkeypatch):
    played, play = set(), evaluator.play_match

    def recorded(playing, members, teams, deals, rng):
        played.add(deals)
        return play(playing, members, teams, deals, rng)

    monkeypatch.setattr(evaluator, "play_match", recorded)
    settings = {"train.evaluations": 2, "train.evaluation_games": 60}
    assert arena.train("kuhn", opponent="rule", games=200, settings=settings, **QUIET).best
    reported, choosing = sorted(played, key=lambda deals: deals.start)
    assert len(reported) == 30 and reported.stop <= choosing.start


def test_self_play_without_a_bot_or_a_tree_has_no_best():
    run = arena.train("openspiel:goofspiel", games=50, settings={"train.evaluations": 1}, **QUIET)
    assert run.best is None and not (run.path / "best.safetensors").exists()
