import copy
import dataclasses
import pickle
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test
from python_toys import guess
from toys import Always, mill, walk

import arena

GAMES = ["leduc", "kuhn(players=3)", "openspiel:goofspiel(num_cards=4)", "rlcard:uno", walk(9, 4)]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("game", [*GAMES, "rlcard:doudizhu"])
def test_pettingzoos_own_checks_pass(game):
    api_test(arena.to_pettingzoo(game), num_cycles=50)
    seed_test(lambda: arena.to_pettingzoo(game), num_cycles=20)


def test_pettingzoo_gets_each_reward_once():
    env = arena.to_pettingzoo(walk(5))
    env.reset(seed=0)
    seen = []
    for agent in env.agent_iter():
        _, reward, ended, _, _ = env.last()
        seen.append((agent[-1], reward))
        env.step(None if ended else 0)
    assert seen == [("0", 0), ("1", -1), ("0", 3), ("1", -5), ("0", 7), ("0", 5), ("1", -9)]


def test_a_round_trip_through_pettingzoo_keeps_the_payoffs():
    """Seat 0 earns 1/8 in Kuhn under random play."""
    game = arena.from_pettingzoo(lambda: arena.to_pettingzoo("kuhn"), "kuhn-again")
    _, payoffs = arena.make(game, tables=16).run([arena.load("random")] * 2, deals=range(4000))
    assert payoffs.mean(axis=0) == pytest.approx([1 / 8, -1 / 8], abs=0.07)


@pytest.mark.parametrize("game", [*GAMES, mill()])
def test_gymnasiums_own_check_passes(game):
    check_env(arena.to_gymnasium(game))


def test_an_outside_bot_is_a_gymnasium_opponent():
    check_env(arena.to_gymnasium("rlcard:leduc-holdem", ["rule", "random"]))


def episode(env, seed, action):
    env.reset(seed=seed)
    steps = [env.step(action)]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(action))
    return steps


def test_a_seat_gets_all_that_it_earned_between_its_moves():
    steps = episode(arena.to_gymnasium(walk(5), seat=1), 0, 0)
    assert [step[1] for step in steps] == [-6, -9]
    obs, _, ended, cut, _ = episode(arena.to_gymnasium(walk(9, 4), seat=0), 0, 0)[-1]
    assert (obs.tolist(), ended, cut) == ([0, 4], False, True)


def test_a_truncated_game_shows_the_actions_that_would_have_been_open():
    *_, cut, info = episode(arena.to_gymnasium(walk(9, 4), seat=0), 0, 0)[-1]
    assert cut and info["action_mask"].tolist() == [1, 1]
    env = arena.to_pettingzoo(walk(9, 4))
    env.reset(seed=0)
    for _ in range(4):
        env.step(0)
    masks = [env.observe(agent)["action_mask"].tolist() for agent in env.agents]
    assert all(env.truncations.values()) and masks == [[1, 1], [0, 0]]


def test_a_game_that_ends_before_the_seats_turn_still_counts():
    env = arena.to_gymnasium(walk(1), seat=1)
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [1, 0]
    assert env.step(0)[1:3] == (-1, True)
    with pytest.raises(arena.IllegalAction, match="over"):
        env.step(0)


def test_the_opponent_plays_and_the_seat_is_drawn():
    env = arena.to_gymnasium("kuhn", Always(0))
    steps = [episode(env, seed, 1)[-1] for seed in range(20)]
    assert {step[1] for step in steps} == {1} and {step[4]["seat"] for step in steps} == {0, 1}


def test_an_illegal_action_is_replaced_with_a_note_or_refused():
    env = arena.to_gymnasium("leduc", seat=0)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="replaced"):
        assert env.step(0)[4]["replaced"]
    strict = arena.to_gymnasium("leduc", seat=0, illegal="raise")
    assert strict.reset(seed=0)[1]["action_mask"].tolist() == [0, 1, 1]
    with pytest.raises(arena.IllegalAction, match="fold"):
        strict.step(0)
    assert not strict.step(np.int64(1))[4]["replaced"]


@pytest.mark.parametrize("bad", [{"seat": 2}, {"illegal": "lose"}, {"opponent": []}])
def test_bad_arguments_are_refused(bad):
    with pytest.raises(arena.ArenaError):
        arena.to_gymnasium(guess(), **bad)


class Screen(arena.PythonTable):
    def __init__(self, shape, highest):
        self._shape, self._highest = shape, highest

    def deal(self, seed):
        self.player = 0

    def act(self, action):
        self.player = arena.OVER
        return [0]

    def observe(self, seat):
        return np.full(self._shape, self._highest, np.uint8)

    def legal(self):
        return [0]


def screen(shape, highest):
    spec = arena.GameSpec(name="screen", seats=1, actions=1, obs_shape=shape, payoff_range=(0, 1))
    return arena.PythonGame(spec, lambda: Screen(shape, highest))


@pytest.mark.parametrize(
    ("game", "is_picture"),
    [
        ("rlcard:uno", False),
        ("rlcard:mahjong", False),
        ("rlcard:gin-rummy", False),
        (screen((3, 19, 19), 4), False),
        (screen((64, 64, 3), 1), False),
        (screen((16, 16, 3), 200), True),
        (screen((84, 84, 3), 0), True),
    ],
)
def test_only_pictures_are_declared_as_bytes_up_to_255(game, is_picture):
    ours, theirs = arena.to_gymnasium(game), arena.to_pettingzoo(game)
    space, obs = ours.observation_space, ours.reset(seed=0)[0]
    assert (space.dtype == np.uint8 and (space.high == 255).all()) == is_picture
    assert obs in space and obs.dtype == space.dtype
    theirs.reset(seed=0)
    assert theirs.observation_space("player_0")["observation"] == space
    assert all(theirs.observe(agent)["observation"].dtype == space.dtype for agent in theirs.agents)


def played(env, moves):
    seen = []
    for _ in range(moves):
        obs, reward, ended, cut, _ = env.step(env.action_masks().argmax())
        seen.append((obs.tolist(), reward))
        if ended or cut:
            env.reset()
    return seen


@pytest.mark.parametrize(
    ("game", "opponent"),
    [
        ("leduc", "rule"),
        ("kuhn", type("Local", (Always,), {})(0)),
        ("rlcard:uno", "rule"),
        ("openspiel:tic_tac_toe", "mcts(simulations=2)"),
        (arena.from_gymnasium(lambda: gymnasium.make("CartPole-v1"), "pole"), "random"),
    ],
)
def test_a_copy_goes_on_as_the_original_does(game, opponent):
    env = arena.to_gymnasium(game, opponent)
    env.reset(seed=3)
    played(env, 2)
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    assert (pickle.loads(pickle.dumps(env.action_masks))() == env.action_masks()).all()
    assert pickle.loads(pickle.dumps(env.spec)).make().action_space == env.action_space
    assert played(copies[0], 8) == played(copies[1], 8) == played(env, 8)


def test_a_copy_of_a_game_that_cannot_be_replayed_asks_for_a_reset():
    game = screen((2,), 1)
    game.spec = dataclasses.replace(game.spec, replayable=False)
    env = arena.to_gymnasium(game)
    env.reset()
    twin = copy.deepcopy(env)
    with pytest.raises(arena.ArenaError, match="does not go the same way twice"):
        twin.step(0)
    twin.reset()
    assert twin.step(0)[2]


def test_unseeded_copies_for_pettingzoo_deal_different_games():
    env, hands = arena.to_pettingzoo("rlcard:uno"), []
    for twin in (pickle.loads(pickle.dumps(env)) for _ in range(2)):
        twin.reset()
        hands.append(twin.observe("player_0")["observation"].tolist())
    assert hands[0] != hands[1]


@pytest.mark.parametrize(
    "start",
    ["fork", *(pytest.param(each, marks=pytest.mark.long) for each in ("forkserver", "spawn"))],
)
def test_one_environment_serves_a_vector_of_subprocesses(start):
    env = arena.to_gymnasium("rlcard:uno", "rule")
    with closing(gymnasium.vector.AsyncVectorEnv([lambda: env] * 2, context=start)) as vector:
        obs, info = vector.reset()
        assert (obs[0] != obs[1]).any()
        *_, info = vector.step(info["action_mask"].argmax(axis=1))
        assert (np.array(vector.call("action_masks")) == info["action_mask"]).all()
        assert [spec.id for spec in vector.get_attr("spec")] == [env.spec.id] * 2


class Survivor(arena.PythonTable):
    """Seat 0 dies with its first move, and seat 1 plays on until it is cut off."""

    def deal(self, seed):
        self.player = 0

    def legal(self):
        return [0]

    def act(self, action):
        self.player = 1

    def observe(self, seat):
        return [seat]

    def truncated_seats(self):
        return [1]


def test_each_seat_is_told_its_own_ending():
    spec = arena.GameSpec(name="survivor", seats=2, actions=1, obs_shape=1, payoff_range=(0, 0))
    game = arena.PythonGame(spec, Survivor, move_limit=2)
    for seat, ending in enumerate([(True, False), (False, True)]):
        env = arena.to_gymnasium(game, seat=seat)
        env.reset(seed=0)
        assert env.step(0)[2:4] == ending
    env = arena.to_pettingzoo(game)
    env.reset(seed=0)
    env.step(0)
    env.step(0)
    assert list(env.terminations.values()) == [True, False]
    assert list(env.truncations.values()) == [False, True]
