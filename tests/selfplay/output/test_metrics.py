import pytest

import arena


def train(game, agent=None, settings=None, **options):
    settings = {"train.evaluations": 2} | (settings or {})
    return arena.train(game, agent, settings=settings, progress=False, **options)


def test_action_shares_length_and_win_rate_of_uniform_play():
    last = train("kuhn", "cfr", {"agent.variant": "vanilla"}, games=1).metrics[-1]
    shares = [last[name] for name in last if name.startswith("share_")]
    assert sum(shares) == pytest.approx(1) and len(shares) == 2
    assert last["length"] == pytest.approx(2.25, abs=0.06)  # a third move after a check and a bet
    assert last["win_rate"] == pytest.approx(0.5, abs=0.06)
    assert 50 < last["memory_mb"] < 50_000 and last["progress"] == 1


def test_with_one_seat_a_win_solves_the_game():
    first, last = train("gym:CartPole-v1", "dqn", steps=400).metrics
    assert last["length"] == last["payoff"] < 475 and last["win_rate"] == 0
    assert first["exploration"] > last["exploration"] == pytest.approx(0.02)


def test_continuous_actions_have_a_mean_and_a_noise():
    settings = {"agent.warm_up": 0, "agent.updates_per_decision": 0.01, "train.evaluation_games": 1}
    last = train("gym:Pendulum-v1", "ddpg", settings, steps=600).metrics[-1]
    assert abs(last["mean_action_0"]) < 2 and last["length"] == 200
    assert last["exploration"] == pytest.approx(0.2 * 0.8, rel=0.25)  # the mean size of a normal


def test_tensorboard_has_each_row_once():
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    train("kuhn", "cfr", {"train.tensorboard": True}, games=4, out="run")
    rows = arena.resume("run", games=4, progress=False).metrics
    logged = EventAccumulator("run/tensorboard").Reload().Scalars("exploitability")
    assert [each.step for each in logged] == [row["steps"] for row in rows]
    assert [each.value for each in logged] == pytest.approx([r["exploitability"] for r in rows])
