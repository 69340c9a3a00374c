"""Gymnasium's environments as games, against Gymnasium itself."""

import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from solo_toys import Aim, Lamp, Toy, engine, game

import arena
from arena.games.engines.single_player.table import SinglePlayerTable


def atari():
    env = gymnasium.make("ALE/Pong-v5", frameskip=1)
    return wrappers.FrameStackObservation(wrappers.AtariPreprocessing(env), 4)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("CartPole-v1", lambda: gymnasium.make("CartPole-v1")),
        ("Taxi-v4", lambda: gymnasium.make("Taxi-v4")),
        ("Blackjack-v1", lambda: gymnasium.make("Blackjack-v1")),
        ("FrozenLake-v1(map_name='8x8')", lambda: gymnasium.make("FrozenLake8x8-v1").env),
        ("Pendulum-v1(g=5)", lambda: gymnasium.make("Pendulum-v1", g=5)),
        (
            "MountainCar-v0(goal_velocity=0.01)",
            lambda: gymnasium.make("MountainCar-v0", goal_velocity=0.01),
        ),
        ("LunarLander-v3(continuous=true)", lambda: gymnasium.make("LunarLanderContinuous-v3")),
        ("ALE/Pong-v5", atari),
    ],
)
def test_it_plays_as_gymnasium_does(name, make, monkeypatch):
    seeds, deal = [], SinglePlayerTable.deal
    monkeypatch.setattr(
        SinglePlayerTable, "deal", lambda self, seed: (seeds.append(seed), deal(self, seed))
    )
    with arena.make(f"gym:{name}", tables=1) as env, make() as theirs:
        step = env.reset()
        obs, info = theirs.reset(seed=seeds[-1] % 2**31)
        for _ in range(210):
            assert (step.obs[0].ravel() == spaces.flatten(theirs.observation_space, obs)).all()
            if env.spec.continuous:
                assert step.legal is None
            else:
                assert (step.legal[0] == info.get("action_mask", 1)).all()
            action = env.sample_actions()
            step, (obs, reward, ended, cut, info) = env.step(action), theirs.step(action[0])
            assert (step.rewards if step.scores is None else step.scores) == np.float32(reward)
            assert (step.terminated[0], step.truncated[0]) == (ended, cut and not ended)
            if ended or cut:
                obs, info = theirs.reset(seed=seeds[-1] % 2**31)


@pytest.mark.parametrize("name", ["Taxi-v4", "Pendulum-v1(state=stack,max_episode_steps=30)"])
def test_the_contract_holds_and_a_name_rebuilds_its_game(name):
    arena.check_game(f"gym:{name}", games=3)
    spec = arena.make(f"gym:{name}").spec
    assert arena.make(spec.name).spec == spec


@pytest.mark.parametrize("name", ["Backgammon", "VideoCheckers"])
def test_an_atari_game_without_a_no_op_starts_at_once(name):
    with arena.make(f"gym:ALE/{name}-v5", tables=1) as env:
        assert "noop_max=0" in env.spec.name and "noop" not in env.spec.actions
        assert env.reset().obs.any()


def test_a_dict_is_shown_as_one_and_reaches_a_users_policy():
    class Reader(arena.Policy):
        def probabilities(self, obs, legal, player=None):
            right = obs["screen"][:, :, 10:].any(axis=(1, 2, 3)) ^ (obs["sign"][:, 0] < 0)
            return np.stack([~right, right], axis=1).astype(float)

    env = arena.make(game(Lamp), tables=5)
    obs = env.reset().obs
    assert (obs["screen"].shape, obs["screen"].dtype) == ((5, 20, 20, 3), np.uint8)
    assert (obs["sign"][0] == engine(env).obs()["sign"]).all()
    (rows,), payoffs = env.run([Reader()])
    assert (payoffs == 3).all() and env.spec.unpack(rows.obs)["sign"].shape == (15, 1)


def test_a_choice_between_spaces_keeps_its_numbers():
    either = spaces.OneOf([spaces.Discrete(2), spaces.Box(-1, 1, (2,))])
    toy = game(
        observation_space=spaces.Dict(a=either), obs=lambda: {"a": (1, np.float32([-0.5, 0.25]))}
    )
    assert arena.make(toy, tables=1).reset().obs["a"].tolist() == [[1, -0.5, 0.25]]


def test_nested_spaces_keep_their_names():
    space = spaces.Dict(a=spaces.Tuple([spaces.Discrete(3, start=1), spaces.Box(0, 9, ())]))
    toy = game(observation_space=space, obs=lambda: {"a": (2, np.float32(7))})
    obs = arena.make(toy, tables=1).reset().obs
    assert {key: obs[key].tolist() for key in obs} == {"a.0": [[0, 1, 0]], "a.1": [[7]]}


@pytest.mark.parametrize(
    ("space", "count", "action", "played"),
    [
        (spaces.Discrete(3, start=-1), 3, 0, -1),
        (spaces.MultiDiscrete([2, 3], start=[0, 1]), 6, 4, [1, 2]),
        (spaces.MultiBinary(3), 8, 6, [1, 1, 0]),
        (spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 8, (1,))]), 10, 6, [1, 2]),
        (spaces.Dict(a=spaces.Box(0, 1, (2,)), b=spaces.Box(4, 5, (1,))), 3, [0, 1, 4], [0, 1, 4]),
    ],
)
def test_compound_actions_become_one(space, count, action, played):
    env = arena.make(game(action_space=space), tables=1)
    env.reset()
    env.step([action])
    last = engine(env).played[0]
    parts = last.values() if isinstance(last, dict) else last if type(last) is tuple else [last]
    assert len(env.spec.actions) == count
    assert np.hstack(list(parts)).tolist() == np.ravel(played).tolist()


def test_masks_come_from_an_observation_a_method_or_a_compound_space():
    mask, box = np.int8([0, 1]), spaces.Box(0, 1, (1,))
    in_obs = game(
        observation_space=spaces.Dict(seen=box, action_mask=spaces.MultiBinary(2)),
        obs=lambda: {"seen": np.float32([0]), "action_mask": mask},
    )
    compound = game(
        action_space=spaces.MultiDiscrete([2, 2]),
        info=lambda: {"action_mask": (mask, np.int8([1, 1]))},
        step=lambda action: (0, 0, True, False, {}),
    )
    for toy, legal in (
        (in_obs, mask),
        (game(action_masks=lambda: mask), mask),
        (compound, [0, 0, 1, 1]),
    ):
        assert (arena.make(toy, tables=1).reset().legal[0] == legal).all()


@pytest.mark.parametrize(
    ("space", "row", "legal"),
    [
        (spaces.MultiDiscrete([2, 3]), [0, 1, 1, 0, 1], [(1, 0), (1, 2)]),
        (spaces.MultiDiscrete([[2], [3]]), [0, 1, 1, 0, 1], [(1, 0), (1, 2)]),
        (spaces.MultiBinary(3), [0, 1, 1, 1, 1, 0], [(1, 0, 0), (1, 1, 0)]),
    ],
)
def test_a_compound_mask_may_be_one_row_and_is_never_broken(space, row, legal):
    played = set()
    toy = game(
        action_space=space,
        action_masks=lambda: list(map(bool, row)),
        reward=lambda action: played.add(tuple(action.ravel())) or 0.0,
    )
    assert arena.make(toy, tables=1).reset().legal.sum() == 2
    arena.evaluate(toy, ["random"], games=10)
    assert played == set(legal)


def test_a_continuous_action_out_of_bounds_changes_no_table():
    env = arena.make(game(Aim, length=2), tables=2)
    env.reset()
    for bad in (5.1, np.nan):
        with pytest.raises(arena.IllegalAction, match="at table 1: it must lie between"):
            env.step([[3, 0], [bad, 0]])
    with pytest.raises(arena.ArenaError, match=r"shape \(2, 2\)"):
        env.step([3, 3])
    assert engine(env).played == []


def test_workers_carry_dicts_continuous_actions_scores_and_a_users_part():
    class Doubled(arena.RewardBuilder):
        def wrap(self, env):
            return wrappers.TransformReward(env, lambda reward: 2 * reward)

    arena.register("part", "doubled", Doubled)
    toy = arena.with_parts(
        "gym:Pendulum-v1(max_episode_steps=4)", reward="doubled", state="stack(2)"
    )
    with arena.make(toy, 3) as alone, arena.make(toy, 3, workers=2) as shared:
        (ours,), payoffs = alone.run([arena.load("random")])
        (theirs,), same = shared.run([arena.load("random")])
    assert (ours.all_obs == theirs.all_obs).all() and (payoffs == same).all()
    assert theirs.reward.sum() == pytest.approx(2 * payoffs.sum())


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Taxi-v3", "retired. Use gym:Taxi-v4"),
        ("LunarLander-v2", "Use gym:LunarLander-v3"),
        ("cartpole-v1", "Did you mean 'CartPole-v1'"),
        ("os:Nothing-v0", "Unknown Gymnasium id"),
        ("CartPole-v1(gravity=3)", "Unknown CartPole-v1 option 'gravity'"),
        ("CartPole-v1(render_mode=human)", "--watch"),
        ("CartPole-v1(max_episode_steps=0)", "whole number"),
        ("FrozenLake-v1(map_name='5x5')", "Cannot play gym:FrozenLake-v1"),
        ("FrozenLake-v1(map_name=8x8)", "put quotes around"),
        ("ALE/Pong-v5(continuous=true)", "Unknown ALE/Pong-v5 option"),
        ("ALE/Pong-v5(frameskip=2)", "Did you mean 'frame_skip'"),
    ],
)
def test_mistakes_get_the_remedy(name, words, cli):
    outcome = cli("train", f"gym:{name}")
    assert outcome.status == 2 and words in outcome.err and "Traceback" not in outcome.err


def test_a_missing_engine_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    monkeypatch.setitem(sys.modules, "gymnasium.envs.box2d.lunar_lander", None)
    for name, extra in ("ALE/Pong-v5", "atari"), ("LunarLander-v3", "box2d"):
        with pytest.raises(arena.ArenaError, match=rf"pip install 'arena-rl\[{extra}\]'"):
            arena.make(f"gym:{name}")


def test_spaces_that_cannot_be_played_are_refused():
    with pytest.raises(arena.ArenaError, match="no bounds"):
        game(Toy, action_space=spaces.Box(-np.inf, np.inf, (1,)))
    with pytest.raises(arena.ArenaError, match="no fixed size"):
        game(Toy, observation_space=spaces.Sequence(spaces.Discrete(2)))
    with pytest.raises(arena.ArenaError, match="32,768 actions"):
        game(Toy, action_space=spaces.MultiBinary(40))


def test_a_reward_that_is_no_number_is_refused():
    with pytest.raises(arena.ArenaError, match="reward nan"):
        arena.evaluate(game(reward=lambda action: np.nan), ["random"], games=2)


def test_an_entrants_interval_and_a_pairs_do_not_depend_on_who_else_plays():
    class Jackpot(Toy):
        action_space = spaces.Discrete(3)

        def reward(self, action):
            return [self.luck / 250, 1, 1000][action]

    class Always(arena.Policy):
        def __init__(self, action):
            self.name, self.action = f"always {action}", action

        def probabilities(self, obs, legal, player=None):
            return np.eye(3)[[self.action] * len(obs)]

    toy, entrants = game(Jackpot), [Always(action) for action in range(3)]
    two, three = (arena.evaluate(toy, entrants[:count], games=20) for count in (2, 3))
    assert two.standings[-1].low == pytest.approx(three.standings[-1].low)
    assert two.standings[0].clearly_above == three.standings[1].clearly_above != ()
