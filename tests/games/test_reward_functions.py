import imageio.v2 as imageio
import numpy as np
import pytest
from solo_toys import Aim, Counter, Lamp, game

import arena
from arena.core.registry import REGISTERED
from arena.games.learned_rewards.features import FEATURES

LAKE = "gym:FrozenLake-v1"
FORMS = [
    *[(f"tabular({over})", None) for over in ("s", "sa", "sas")],
    *[("linear", f"observation({over})") for over in ("s", "sa", "sas")],
    ("network(hidden=3)", "observation(sas)"),
]


@pytest.mark.parametrize(("form", "features"), FORMS)
def test_the_expected_reward_is_transitions_times_rewards(form, features):
    reward = arena.RewardFunction(LAKE, form, features, parameters="random")
    model = reward.world()
    state, action, following = np.indices((17, 4, 17)).reshape(3, -1)
    paid = reward(model.obs[state], action, model.obs[following]) * ~model.over[state]
    expected = (model.transitions.toarray() * paid.reshape(68, 17)).sum(axis=1)
    assert model.rewards.ravel() == pytest.approx(expected) and expected.any()
    if "network" not in form:
        reward.parameters = 2 * reward.parameters
        assert reward.world().rewards == pytest.approx(2 * model.rewards)


@pytest.mark.parametrize("name", [LAKE, "maze"])
@pytest.mark.parametrize("form", ["linear", "tabular(sa)", "network"])
def test_a_zero_reward_leaves_every_value_zero(name, form):
    model = arena.world_model(arena.with_parts(name, reward=arena.RewardFunction(name, form)))
    solver = arena.learner("value-iteration", model.spec).solve(model)
    assert not solver.values.any() and not solver.action_values.any() and model.scores.any()


@pytest.mark.parametrize(("name", "form"), [(LAKE, "tabular(sas)"), ("maze", "tabular")])
def test_tables_pay_the_learned_reward_and_keep_the_score(name, form):
    """The last move is paid for the state that ended its game, and not for the next deal."""
    reward = arena.RewardFunction(name, form, parameters="random")
    demos = arena.record(name, "random", 40)
    with arena.make(arena.with_parts(name, reward=reward), 8) as env:
        (rows,), payoffs = env.run([arena.load("random")], range(40))
        replayed = arena.make(name, 40)
        steps, order = [replayed.reset(range(40))], np.argsort(rows.game, kind="stable")
        moves = np.split(rows.action[order], np.bincount(rows.game).cumsum()[:-1])
        for time in range(max(map(len, moves))):
            steps.append(replayed.step([each[min(time, len(each) - 1)] for each in moves]))
        assert payoffs == pytest.approx(sum(step.rewards for step in steps), abs=1e-4)
    following = rows.next_obs[order]
    following[rows.terminated[order]] = replayed.observe_all(np.arange(40))[:, 0]
    paid = reward(rows.obs[order], rows.action[order], following)
    assert rows.reward[order] == pytest.approx(paid, abs=1e-5)
    assert reward(demos.obs, demos.action, demos.next_obs).shape == demos.action.shape


@pytest.mark.parametrize("kind", [Counter, Aim, Lamp])
@pytest.mark.parametrize("features", ["observation(s)", "observation(sas)", "quadratic"])
def test_features_keep_to_their_size_and_range(kind, features):
    toy = game(kind)
    demos, mapped = (
        arena.record(toy, "random", 5),
        arena.RewardFunction(toy, "linear", features).features,
    )
    seen = mapped(demos.obs, demos.action, demos.next_obs).toarray()
    assert seen.shape == (len(demos.action), mapped.size) and seen.any()
    assert ((mapped.low <= seen) & (seen <= mapped.high)).all() and np.isfinite(mapped.high).all()


@pytest.mark.parametrize(
    ("agent", "steps"), [("q-table", 20_000), ("dqn", 4000), ("value-iteration", 500)]
)
def test_any_learner_follows_a_stored_reward(agent, steps):
    """It pays for the hole below the second cell, which the game itself does not."""
    lake = f"{LAKE}(is_slippery=false)"
    arena.RewardFunction(lake, "tabular", parameters=np.eye(16)[5]).save("hole.safetensors")
    named = f"{LAKE}(is_slippery=false, reward=learned('hole.safetensors'))"
    run = arena.train(named, agent, steps=steps, settings={"train.evaluations": 1}, progress=False)
    assert (run.metrics[-1]["shaped_reward"], run.metrics[-1]["payoff"]) == (1, 0)
    assert arena.make(run.policy.game, 1).spec.name == run.policy.game
    arena.RewardFunction(lake, "tabular").save("hole.safetensors")
    with pytest.raises(arena.ArenaError, match="has changed"):
        arena.resume(run.path)
    with pytest.warns(UserWarning, match="was trained on"):
        assert (arena.record(lake, run.path, 5).last_obs.argmax(axis=1) == 5).all()


def test_a_learned_reward_reaches_workers():
    paying = arena.with_parts("maze", reward=arena.RewardFunction("maze", parameters=[1, 0, 0, 0]))
    with arena.make(paying, 2, workers=1) as env:
        env.reset()
        step = env.step([6, 6])
    assert step.rewards.tolist() == [[1], [1]] and step.scores == pytest.approx(-0.1)


def test_a_game_with_parts_and_a_learned_reward_is_watched_and_filmed(cli, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    cart = "gym:CartPole-v1(max_episode_steps=3, state=stack(2)"
    reward = arena.RewardFunction(f"{cart})", features="quadratic")
    reward.parameters = 5 * np.eye(reward.features.size)[0]  # for each move
    reward.save("five.safetensors")
    named = f"{cart}, reward=learned('five.safetensors'))"
    done = cli("play", named, "--video", "cart.gif", "--games", 1)
    assert "score 3 (shaped reward 15), 3 steps" in done.out and "stack(" in done.out
    assert len(imageio.mimread("cart.gif")) >= 4


def test_a_reward_for_a_game_that_pays_another_is_one_for_the_game_itself():
    paying = arena.with_parts("maze", reward=arena.RewardFunction("maze"))
    cells = arena.RewardFunction(paying, parameters=[1, 0, 0, 0])
    with arena.make(arena.with_parts(paying, reward=cells), 1) as env:
        env.reset()
        assert env.step([6]).rewards.item() == 1
    with pytest.raises(arena.ArenaError, match="pays a learned reward, which goes around"):
        arena.with_parts(paying, state="stack")


class Column(arena.Features):
    def bounds(self, game):
        return [0], [3]

    def measure(self, game, obs, action, next_obs):
        return next_obs.argmax(axis=1)[:, None] % 4


def test_a_users_features_are_stored_by_name():
    arena.register("part", "column", Column)
    arena.RewardFunction(LAKE, features=Column(), parameters=[2]).save("reward.safetensors")
    assert arena.load_reward("reward.safetensors").world().paid.max() == 6
    REGISTERED[FEATURES.kind].clear()
    with pytest.raises(arena.ArenaError, match=r"register\('part', 'column'"):
        arena.load_reward("reward.safetensors")


def test_what_does_not_fit_is_refused():
    arena.RewardFunction("maze").save("maze.safetensors")
    for mistake, words in [
        (lambda: arena.RewardFunction("leduc"), "one seat"),
        (lambda: arena.RewardFunction("gym:CartPole-v1", "tabular"), "needs a world model"),
        (lambda: arena.RewardFunction(LAKE, features="native"), "no features of its own"),
        (lambda: arena.RewardFunction(LAKE, "tabular", "quadratic"), "takes no features"),
        (lambda: arena.RewardFunction("maze", parameters=[1, 2]), "takes 4 finite numbers"),
        (lambda: arena.RewardFunction("maze", "network(256)", "one_hot(sa)"), "limit"),
        (lambda: arena.make(f"{LAKE}(reward=learned('maze.safetensors'))"), "a reward for maze"),
        (lambda: arena.make(f"{LAKE}(reward=[clipped, learned('x')])"), "only reward part"),
        (lambda: arena.make("maze(reward=[learned('x'), clipped])"), "only reward part"),
        (lambda: arena.make("maze(reward=learned('nowhere'))"), "Cannot read nowhere"),
        (lambda: arena.load_reward("."), "holds no reward"),
        (lambda: arena.RewardFunction(LAKE, features=np.eye(16)), "neither a kind of features"),
        (lambda: arena.RewardFunction(LAKE)(np.eye(1, 16), [-1], np.eye(1, 16)), "from 0 to 3"),
        (lambda: arena.RewardFunction(LAKE)(np.ones(16), 1, np.ones(16)), r"\(1, 16\), \(1,\)"),
        (lambda: arena.world_model(LAKE).score("random"), r"arena.load\('random'"),
    ]:
        with pytest.raises(arena.ArenaError, match=words):
            mistake()


def test_a_game_made_from_a_saved_reward_names_its_file_and_pays_that():
    reward = arena.RewardFunction(LAKE, parameters=np.ones(16))
    reward.save("reward.safetensors")
    paying = arena.with_parts(LAKE, reward=reward)
    reward.parameters = 2 * reward.parameters
    assert arena.world_model(paying).paid.max() == 1
    assert arena.world_model(paying.spec.name).paid.max() == 1
