"""World models, the maze, and value iteration on them."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from stored import outcome

import arena
from arena.core.errors import Notice
from arena.selfplay.trainer import Trainer

LAKE = "gym:FrozenLake-v1"
MODELLED = [
    *(LAKE, "gym:FrozenLake8x8-v1", "gym:Taxi-v4(is_rainy=true)"),
    *("gym:CliffWalkingSlippery-v1(max_episode_steps=60)", "maze(map=0)", "maze(map=1)"),
]


def solved(game, **settings):
    model = arena.world_model(game)
    return arena.learner("value-iteration", model.spec, **settings).solve(model)


def test_the_slippery_lake_has_the_published_values():
    model = arena.world_model(LAKE)
    assert (model.states, model.actions, model.transitions.shape) == (17, 4, (68, 17))
    assert 0.93 < solved(LAKE, discount=1).values[14] < 0.95
    greedy = solved(LAKE, discount=0.9, tolerance=1e-12)
    assert 0.63 < greedy.values[14] < 0.65
    assert not greedy.values[[5, 7, 11, 12, 15, 16]].any()
    assert greedy.policy[6].tolist() == [0.5, 0, 0.5, 0]  # either way risks one hole
    for temperature in (0.001, 0.1, 10):
        soft = solved(LAKE, discount=0.9, backup="softmax", temperature=temperature)
        assert (soft.values <= greedy.values + 1e-9).all() and soft.values[14] < greedy.values[14]


def test_each_backup_ends_at_its_own_equation():
    game, going = "gym:Taxi-v4", ~arena.world_model("gym:Taxi-v4").over
    soft = solved(game, discount=0.9, backup="soft", temperature=0.5)
    backed_up = 0.5 * np.log(np.exp(soft.action_values / 0.5).sum(axis=1))
    assert soft.values[going] == pytest.approx(backed_up[going], abs=1e-5)
    mean = solved(game, discount=0.9, backup="softmax", temperature=0.5)
    backed_up = (mean.policy * np.nan_to_num(mean.action_values)).sum(axis=1)
    assert mean.values[going] == pytest.approx(backed_up[going], abs=1e-5)
    assert not soft.policy[~soft.model.legal].any() and not soft.values[~going].any()


def test_the_known_best_scores():
    assert solved("gym:CliffWalking-v1", discount=1).values[36] == -13
    taxi = solved("gym:Taxi-v4")
    assert taxi.model.score(taxi.policy) == pytest.approx(7.93)


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalkingSlippery-v1", "Taxi-v4"])
def test_a_model_is_gymnasiums_own_table(name):
    model, listed = arena.world_model(f"gym:{name}"), gymnasium.make(name).unwrapped.P
    chances = model.transitions.toarray().reshape(model.states, model.actions, -1)
    for state, action in np.argwhere(~model.over[:, None] & model.legal):
        chance, following, reward, _ = np.array(listed[state][action], float).T
        expected = np.bincount(following.astype(int), chance, model.states)
        assert np.allclose(chances[state, action], expected)
        assert np.isclose(model.rewards[state, action], chance @ reward)
    assert (chances[model.over, :, -1] == 1).all() and not model.rewards[model.over].any()


@pytest.mark.parametrize("game", MODELLED)
def test_sampled_play_matches_the_model(game):
    solver = solved(game, backup="softmax", temperature=0.02 if "Lake" in game else 1)
    model, games = solver.model, 20_000 if "maze" in game else 400
    assert model.transitions.sum(axis=1) == pytest.approx(1) and model.start.sum() == pytest.approx(
        1
    )
    demos = arena.record(game, solver.snapshot(), games)
    pairs = model.index(demos.obs) * model.actions + demos.action
    assert (model.transition(pairs, model.index(demos.next_obs)) >= 0).all()
    length = model.visits(model.flow(solver.policy), model.start).sum()
    for sampled, exact in (demos.score, model.score(solver.policy)), (demos.length, length):
        assert abs(sampled.mean() - exact) <= 4 * sampled.std() / games**0.5 + 1e-4


def test_the_mazes_states_and_features():
    model, reward = (
        arena.world_model("maze"),
        arena.RewardFunction("maze", parameters=[-0.1, 2, 4, 8]),
    )
    assert (model.states, model.start.argmax()) == (10_241, 7159)
    assert (model.index(model.obs) == np.arange(10_241)).all()
    assert model.index([0] * 10 + [1] * 10) == 10_240  # whatever prizes were left
    assert model.obs[7159].tolist() == [0] * 6 + [1, 0, 0, 0] + [1] * 6 + [0, 1, 1, 1]
    obs, action = np.repeat(model.obs[:-1], 10, axis=0), np.tile(range(10), 10_240)
    features = reward.features(obs, action, obs).toarray()
    assert features.shape == (102_400, reward.features.size) == (102_400, 4)
    assert ((reward.features.low <= features) & (features <= reward.features.high)).all()
    six_cells = sum(0.98**cell for cell in range(1, 7))
    assert features[71_595] == pytest.approx([six_cells, 0, 0.98**6, 0])
    assert features[71_596].tolist() == [1, 0, 0, 0]
    assert np.allclose(reward.world().rewards, model.rewards)
    swapped = arena.world_model("maze(map=1)").rewards[7159, 5]
    assert swapped == pytest.approx(2 * 0.98**6 - 0.1 * six_cells)
    assert 0 < model.score(arena.load("random")) < model.score(arena.load("rule", "maze"))
    with pytest.raises(arena.ArenaError, match="is no state"):
        model.index([1] * 20)


def test_reward_parts_change_what_is_planned_for_and_not_the_score():
    solver = solved(f"{LAKE}(reward=[scaled(by=-3), clipped(2)])")
    assert (solver.model.paid.min(), solver.model.scores.max()) == (-2, 1)
    assert solver.model.score(solver.policy) == 0


def test_a_run_stops_when_it_settles_and_gives_an_ordinary_agent(cli, monkeypatch):
    game = "gym:FrozenLake8x8-v1"
    done = cli("train", game, "--agent", "value-iteration", "--out", "whole")
    assert done.status == 0 and "true_return: 0.86" in done.out and "Note" not in done.err
    assert arena.evaluate(game, ["whole"], games=100).standings[0].low > 0.5
    advance, calls = Trainer.run_iteration, iter(range(10**6))
    monkeypatch.setattr(
        Trainer, "run_iteration", lambda self: advance(self) if next(calls) != 9 else 1 / 0
    )
    with pytest.raises(ZeroDivisionError):
        arena.train(
            game,
            "value-iteration",
            out="cut",
            settings={"train.checkpoint_seconds": 0},
            games=10_000,
        )
    arena.resume("cut", progress=False)
    assert outcome("cut")[1] == outcome("whole")[1]


def test_the_cap_ends_values_that_grow_for_ever():
    game = f"{LAKE}(reward=scaled(by=0, plus=1))"
    with pytest.warns(Notice, match="not settled after 50 iterations"):
        assert solved(game, discount=1, iterations=50).values.max() == pytest.approx(50)


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ("leduc", "more than one seat"),
        ("blackjack", "states are not listed"),
        ("gym:CartPole-v1", "transitions are not listed"),
        ("gym:Taxi-v4(fickle_passenger=true)", "fickle"),
        (f"{LAKE}(state=stack(2))", r"the part stack\(frames=2\)"),
    ],
)
def test_a_game_without_a_model_is_refused_with_the_cause(game, cause):
    with pytest.raises(arena.ArenaError, match=f"value-iteration needs a world model.*{cause}"):
        arena.train(game, "value-iteration")


def test_a_users_own_table_is_a_model_unless_it_is_wrapped():
    def corridor():
        return gymnasium.make("FrozenLake-v1", desc=["SFFG"], is_slippery=False)

    assert solved(arena.from_gymnasium(corridor, "own"), discount=0.5).values[0] == 0.25
    sticky = arena.from_gymnasium(lambda: gymnasium.wrappers.StickyAction(corridor(), 0.5), "own")
    with pytest.raises(arena.ArenaError, match="StickyAction"):
        arena.world_model(sticky)


def test_a_further_budget_goes_past_the_cap_until_the_values_settle(cli):
    capped = cli("train", LAKE, "--agent", "value-iteration", "--set", "agent.iterations=3")
    assert "Allow more with agent.iterations" in capped.err
    (run,) = Path("runs").iterdir()
    assert "Trained for 8 games" in cli("resume", run, "--games", 5).out
    assert "true_return: 0.74" in cli("resume", run, "--games", 5000).out
    assert "have settled" in cli("resume", run, "--games", 5).err
