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


def test_there_and_back_keeps_the_payoffs():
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


def test_an_illegal_action_is_replaced_aloud_or_refused():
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
