"""State builders, action wrappers and reward builders."""

import copy
import csv
import json
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces, wrappers
from solo_toys import Aim, Counter, Lamp, engine, game

import arena
from arena.games.engines.single_player.rewards import Clipped
from arena.games.engines.single_player.table import SinglePlayerTable


def rows_of(toy, **parts):
    """Of several games at each of two tables."""
    env = arena.make(arena.with_parts(toy, **parts), tables=2)
    (rows,), payoffs = env.run([arena.load("random")], deals=range(6))
    return rows, payoffs, env.spec


@pytest.mark.parametrize("ends", [False, True])
def test_no_stack_and_no_transition_crosses_games(ends):
    rows, *_ = rows_of(game(Counter, ends), state="stack(3)")
    obs, next_obs = rows.obs.reshape(-1, 3, 2), rows.next_obs.reshape(-1, 3, 2)
    luck, time = obs[..., 0], obs[..., 1]
    assert len(set(luck[:, 0])) == 6 and (luck == luck[:, :1]).all()
    assert {tuple(each) for each in time.tolist()} == {(0, 0, 0), (0, 0, 1), (0, 1, 2)}
    going = ~rows.terminated
    assert (next_obs[going, :2] == obs[going, 1:]).all()
    assert (next_obs[going, 2] == obs[going, 2] + [0, 1]).all()
    last = time[:, 2] == 2
    assert (rows.terminated == (last & ends)).all() and (rows.truncated == (last > ends)).all()


def test_difference_normalise_bins_and_variables():
    toy = game(Counter)
    plain = rows_of(toy)[0].obs
    assert (rows_of(toy, state="difference")[0].obs == (plain > 0) * [0, 1]).all()
    assert (rows_of(toy, state="difference(keep=true)")[0].obs[:, 0] == plain).all()
    assert rows_of(toy, state="normalise")[0].obs == pytest.approx(plain / 125 - 1)
    binned = rows_of(toy, state="bins(5)")[0].obs.reshape(-1, 2, 5)
    assert (binned.argmax(axis=2) == plain // 50).all()
    rows, _, spec = rows_of(toy, state="variables([COINS],scale=0.5)")
    assert (spec.unpack(rows.obs)["variables"][:, 0] == plain[:, 1] ** 2 / 2).all()


class Reusing(Counter):
    shown = np.zeros(2, np.float32)

    def obs(self):
        self.shown = self.shown if self.time else self.shown.copy()
        self.shown[:] = super().obs()
        return self.shown


@pytest.mark.parametrize("state", ["stack(3)", "difference"])
def test_an_environment_may_change_the_array_that_it_gave(state):
    fresh, reused = (
        rows_of(game(kind, name=kind.__name__), state=state) for kind in (Counter, Reusing)
    )
    assert (reused[0].obs == fresh[0].obs).all()


def test_a_stack_of_vectors_is_no_image_and_a_stack_of_images_is_budgeted_once():
    assert arena.make("gym:LunarLander-v3(state=stack(8))", tables=1).spec.obs_shape == (64,)
    toy = game(Lamp)
    plain, stacked = (
        arena.with_parts(toy, state=["resize(100,100)", *more]).spec.tuned["dqn"]["agent.replay"]
        for more in ([], ["stack"])
    )
    assert plain == stacked < 100_000


def test_bins_start_from_the_only_bound():
    half = spaces.Box(np.float32([5, -np.inf]), np.float32([np.inf, -5]))
    toy = game(observation_space=half, obs=lambda: np.float32([6.5, -5.5]))
    assert rows_of(toy, state="bins(3)")[0].obs[0].tolist() == [0, 1, 0, 0, 0, 1]


def test_an_action_is_a_member_of_its_box_whatever_the_type_of_number():
    narrow, whole = spaces.Box(-0.1, 0.1, (1,), np.float64), spaces.Box(-2, 2, (1,), np.int64)
    for name, space, action, played in [
        ("narrow", narrow, [-0.1], [-0.1]),
        ("whole", whole, [-1.6], [-2]),
        ("both", spaces.Tuple([narrow, whole]), [0.1, 0.9], [0.1, 1]),
    ]:
        env = arena.make(game(name=name, action_space=space), tables=1)
        env.reset(), env.step(np.float32([action]))
        assert np.ravel(engine(env).played).tolist() == played
    listed = arena.with_parts(game(action_space=whole), actions="discretise(9)").spec.actions
    assert listed == ("(-2)", "(-1)", "(0)", "(1)", "(2)")


def test_grey_and_resize_change_only_the_image():
    toy = game(Lamp)
    rows, _, spec = rows_of(toy)
    before = spec.unpack(rows.obs)
    rows, _, spec = rows_of(toy, state=["grey", "resize(10,10)"])
    after = spec.unpack(rows.obs)
    grey = before["screen"] @ [0.2125, 0.7154, 0.0721]
    assert after["screen"] == pytest.approx(grey.reshape(-1, 10, 2, 10, 2).mean((2, 4)), abs=1.5)
    assert (after["sign"] == before["sign"]).all()


def test_rewards_are_shaped_in_order_and_payoffs_stay_true():
    toy = game(Counter)
    plain, payoffs, _ = rows_of(toy)
    time = plain.obs[:, 1]
    for parts, shaped in [
        ("clipped(2)", 2 * plain.action),
        (["clipped", "scaled(3,plus=-1)"], 3 * plain.action - 1),
        (["scaled(0)", "changes({coins:1,lives:4})"], 2 * time + 1 - 4),
        ("changes({coins:1,lives:4},rises_only=true)", plain.reward + 2 * time + 1),
    ]:
        rows, same, _ = rows_of(toy, reward=parts)
        assert (rows.reward == shaped).all() and (same == payoffs).all()


def test_a_bot_that_looks_ahead_in_a_copy_leaves_the_score_alone():
    table = SinglePlayerTable(Counter, {"reward": [Clipped()]})
    table.deal(0)
    copy.deepcopy(table.native()).step(1)
    assert table.score == 0


def test_macros_sum_rewards_and_stop_at_the_end():
    toy = arena.with_parts(game(Counter), actions="macros([[1,1]])", reward="clipped")
    env = arena.make(toy, tables=1)
    env.reset()
    first, second = env.step([2]), env.step([2])
    assert env.spec.actions == ("0", "1", "1, 1")
    assert (first.rewards, first.scores, second.rewards, second.truncated) == (2, 20, 1, True)


def test_a_subset_and_a_macro_keep_to_the_mask():
    whole, some = (
        arena.make(f"gym:Taxi-v4{parts}", 8) for parts in ("", "(actions=subset([3,0,1]))")
    )
    assert (some.reset().legal == whole.reset().legal[:, [3, 0, 1]]).all()
    env = arena.make("gym:Taxi-v4(actions=macros([[1,1,1,1,1,1]]))", 1)
    step = env.reset([next(n for n in range(20) if env.reset([n]).legal[0, 1])])
    row = step.obs[0].argmax() // 100
    assert env.step([6]).rewards == -row  # it stops at the north wall


def test_discretise_spans_the_bounds():
    env = arena.make(arena.with_parts(game(Aim, length=9), actions="discretise(3)"), 1)
    env.reset()
    for action in (0, 4, 8):
        env.step([action])
    assert np.array(engine(env).played) == pytest.approx(np.array([[1, -0.1], [3, 0], [5, 0.1]]))


def test_every_spelling_gives_one_name():
    names = {
        arena.make(each, 1).spec.name
        for each in (
            "gym:CartPole-v1(state=stack)",
            "gym:CartPole( state = [ stack(4) ], reward=native, )",
            "gym:CartPole-v1(state=['stack(frames=4)'],actions=[])",
            arena.with_parts("gym:CartPole-v1", state="stack"),
        )
    }
    assert len(names) == 1 and "state=[stack(frames=4)]" in names.pop()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("CartPole-v1(state=grey)", "needs a colour image.* fit: stack, difference, normalise, b"),
        ("CartPole-v1(actions=discretise)", "needs continuous actions.* fit: subset, flatten, m"),
        ("Pendulum-v1(actions=subset([0]))", "needs discrete actions.* fit: discretise, flatten"),
        ("CartPole-v1(reward=combat)", "needs a Doom scenario.* fit: native, clipped, scaled"),
        ("CartPole-v1(state=stak)", "Did you mean 'stack'"),
        ("CartPole-v1(state=clipped)", "Unknown state builder"),
        ("CartPole-v1(state=stack(0))", "frames cannot be 0"),
        ("CartPole-v1(state=stack(2,3))", "Cannot read the options"),
        ("CartPole-v1(state=[stack(64),stack(64),stack(64),stack(64),stack(64)])", "values"),
        ("CartPole-v1(actions=subset([2]))", "Unknown action '2'"),
        ("CartPole-v1(actions=subset([1,1]))", "twice"),
        ("CartPole-v1(state=3)", "neither a state builder"),
        ("Taxi-v4(state=difference)", "discrete"),
        ("Pendulum-v1(actions=discretise(40000))", "cannot be 40000"),
    ],
)
def test_parts_that_do_not_fit_are_refused(name, words):
    with pytest.raises(arena.ArenaError, match=words):
        arena.make(f"gym:{name}")


def test_a_users_part_needs_a_name_and_an_agent_remembers_it():
    class Negated(arena.StateBuilder):
        times: float = 1

        def wrap(self, env):
            space = env.observation_space
            return wrappers.TransformObservation(env, lambda obs: -self.times * obs, space)

    with pytest.raises(arena.ArenaError, match=r"arena\.register"):
        arena.with_parts("gym:CartPole-v1", state=Negated())
    arena.register("part", "negated", Negated)
    toy = arena.with_parts("gym:CartPole-v1", state=Negated(times=2))
    arena.learner("dqn", toy.spec).snapshot().save("agent.safetensors")
    again = arena.make(arena.load("agent.safetensors").game, 2).reset().obs
    assert (again == -2 * arena.make("gym:CartPole-v1", 2).reset().obs).all()
    with pytest.raises(arena.ArenaError, match="cannot play"):
        arena.load("agent.safetensors", "gym:CartPole-v1(state=normalise)")


@pytest.mark.parametrize("own", [{}, {"state": "stack(3)"}])
@pytest.mark.parametrize("parts", [{"state": "stack(2)"}, {"state": [], "reward": "scaled(2)"}])
def test_a_registered_game_with_parts_is_found_again_by_its_name(own, parts):
    def counter(length: int = 4):
        return arena.with_parts(arena.from_gymnasium(lambda: Counter(length=length), "any"), **own)

    arena.register("game", "mine", counter)
    made = arena.with_parts("mine(length=7)", **parts)
    with arena.make(made, 1) as first, arena.make(made.spec.name, 1) as again:
        assert made.spec.name.startswith("mine(length=7") and again.spec == made.spec
        assert np.array_equal(first.reset().obs, again.reset().obs) and engine(again).length == 7


def test_a_run_on_a_registered_game_with_parts_resumes():
    toy = arena.with_parts(game(Counter), state="stack(2)")
    arena.train(toy, agent="pg", games=20, out="run")
    assert arena.resume("run", games=400).metrics[-1]["games"] >= 400
    assert arena.load("run").game == "toy(state=[stack(frames=2)])"


def test_a_compiled_game_takes_no_parts_in_its_name():
    with pytest.raises(arena.ArenaError, match="Unknown leduc option 'state'"):
        arena.make("leduc(state=stack)")


def test_reports_show_the_true_score_beside_the_shaped_reward(cli):
    shaped = "gym:CartPole-v1(state=stack(2),reward=scaled(0.5))"
    run = arena.train(shaped, steps=200, settings={"train.evaluations": 1}, progress=False)
    assert run.metrics[-1]["payoff"] == 2 * run.metrics[-1]["shaped_reward"] > 8
    for _ in range(2):  # the second time from the kept matches
        out = cli("tournament", "gym:CartPole-v1", run.path, "--games", 9, "--report", "report").out
        assert "stack(frames=2)" in out and "shaped reward" in out
        (row,) = json.loads(Path("report/results.json").read_text())["standings"]
        assert row["mean"] == pytest.approx(2 * row["shaped_reward"])
    with Path("report/standings.csv").open(encoding="utf-8-sig") as file:
        assert float(next(csv.DictReader(file))["shaped_reward"]) == row["shaped_reward"]
    assert "Shaped reward" in Path("report/index.html").read_text()


def test_the_parts_are_listed(cli):
    out = cli("parts").out
    assert all(name in out for name in ("state=stack", "reward=combat", "agent.explore=ou"))


def test_a_tournament_uses_only_the_parts_that_all_entrants_share():
    names = [f"gym:CartPole-v1(state=stack(2),reward=scaled({times}))" for times in (2, 3)]
    agents = [arena.learner("dqn", arena.make(name, 1).spec).snapshot() for name in names]
    with pytest.warns(UserWarning, match="was trained on"):
        played = arena.evaluate("gym:CartPole-v1", agents, games=2).game
    assert "stack" in played and "scaled" not in played
