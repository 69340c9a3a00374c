import numpy as np
import pytest
from toys import Always, walk

import arena

RANDOM = arena.load("random")


def play(env, steps):
    shown = [env.reset()]
    shown += [env.step(env.sample_actions()) for _ in range(steps)]
    return shown


def test_a_seed_fixes_everything():
    first, again, other = (play(arena.make("leduc", 64, seed=seed), 20)[-1] for seed in (1, 1, 2))
    assert (first.obs == again.obs).all() and (first.obs != other.obs).any()


def test_a_finished_table_is_dealt_again_in_the_same_step():
    steps = play(arena.make(walk(length=2), tables=3), 2)
    assert not steps[1].terminated.any()
    last = steps[2]
    assert last.terminated.all() and not last.truncated.any()
    assert last.rewards.tolist() == [[2, -2]] * 3
    assert last.obs.tolist() == [[0, 0]] * 3
    assert (last.player.tolist(), last.game.tolist()) == ([0, 0, 0], [3, 4, 5])


def test_later_steps_leave_earlier_ones_alone():
    steps = play(arena.make(walk(), tables=1), 3)
    assert [step.obs[0, 1] for step in steps] == [0, 1, 2, 3]
    assert [step.rewards[0, 0] for step in steps] == [0, 1, 2, 3]


def test_sampled_actions_are_uniform_over_the_legal_ones():
    env = arena.make("leduc", tables=60_000)
    env.reset()
    assert np.bincount(env.sample_actions()) / 60_000 == pytest.approx([0, 0.5, 0.5], abs=0.01)
    env.step(np.full(60_000, 2))
    assert np.bincount(env.sample_actions()) / 60_000 == pytest.approx([1 / 3] * 3, abs=0.01)


@pytest.mark.parametrize("action", [0, 3, -1])
def test_an_illegal_action_is_named_and_changes_no_table(action):
    env, twin = arena.make("leduc", tables=4), arena.make("leduc", tables=4)
    step, _ = env.reset(), twin.reset()
    step.legal[:] = True  # the caller's copy is not what decides
    message = rf"Action {action} .* table 2.* 1 \(call\), 2 \(raise\)"
    with pytest.raises(arena.IllegalAction, match=message):
        env.step([2, 2, action, 2])
    assert (env.step([1] * 4).obs == twin.step([1] * 4).obs).all()


@pytest.mark.parametrize("actions", [[1], [1.0, 1.0], [[1, 1]], "11", None, [[1], [1, 1]]])
def test_actions_of_the_wrong_form_are_refused(actions):
    env = arena.make("leduc", tables=2)
    env.reset()
    with pytest.raises(arena.ArenaError, match="2 whole numbers"):
        env.step(actions)


@pytest.mark.parametrize("bad", [{"tables": 0}, {"tables": 10**9}, {"seed": -1}, {"seed": 0.5}])
def test_impossible_arguments_are_refused(bad):
    with pytest.raises(arena.ArenaError, match=f"{next(iter(bad))} must be a whole number"):
        arena.make("leduc", **bad)


def test_stepping_needs_a_reset():
    with pytest.raises(arena.ArenaError, match=r"env\.reset"):
        arena.make("kuhn", tables=1).step([0])


def test_a_deal_is_the_same_at_any_table_whatever_is_played():
    def first_cards(tables, deals, policy):
        rows = arena.make("leduc", tables, seed=4).run([policy] * 2, deals)[0][0]
        cards = rows.obs[:, 2:8].argmax(axis=1)
        return dict(zip(rows.game.tolist(), cards.tolist(), strict=True))

    deals = np.arange(0, 700, 7)
    cards = first_cards(100, deals, Always(1))
    assert sorted(cards) == deals.tolist() and len(set(cards.values())) == 6
    assert cards == first_cards(3, deals[::-1], Always(1, 2))


def test_payoffs_come_in_the_order_of_the_deals():
    env, callers = arena.make("leduc", tables=8), [Always(1)] * 2
    every = env.run(callers, deals=range(50))[1]
    assert (env.run(callers, deals=[40, 3, 3, 17])[1] == every[[40, 3, 3, 17]]).all()
    assert env.run(callers, deals=[])[1].shape == (0, 2)


def test_each_run_plays_one_fresh_game_a_table():
    env = arena.make("kuhn", tables=5)
    for start in (0, 5):
        trajectories, payoffs = env.run([RANDOM, RANDOM])
        assert payoffs.shape == (5, 2)
        assert set(trajectories[0].game) == set(range(start, start + 5))


def test_the_mean_of_whole_games_is_the_exact_value():
    payoffs = arena.make("leduc", tables=2**18).run([RANDOM, RANDOM])[1][:, 0]
    assert abs(payoffs.mean() + 0.078125) < 4 * payoffs.std() / 2**9


def test_a_seat_that_never_acts_is_still_paid():
    trajectories, payoffs = arena.make(walk(length=1), tables=2).run([RANDOM, RANDOM])
    assert [len(rows) for rows in trajectories] == [2, 0]
    assert payoffs.tolist() == [[1, -1], [1, -1]]


def test_a_policy_that_does_not_mask_is_refused():
    class Careless(arena.Policy):
        def probabilities(self, obs, legal, player=None):
            return np.full(legal.shape, 1 / 3)

    with pytest.raises(arena.ArenaError, match="0 for illegal actions"):
        arena.make("leduc", tables=2).run([Careless(), RANDOM])


@pytest.mark.parametrize(
    ("policies", "message"), [([RANDOM], "2 policies"), (["random", "rule"], "arena.load")]
)
def test_run_needs_a_policy_for_each_seat(policies, message):
    with pytest.raises(arena.ArenaError, match=message):
        arena.make("leduc", tables=2).run(policies)
