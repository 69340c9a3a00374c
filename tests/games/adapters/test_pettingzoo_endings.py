"""Each seat of a PettingZoo game has an ending of its own."""

import sys

import cloudpickle
import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces
from pettingzoo.utils.conversions import parallel_to_aec
from python_toys import Guess, guess
from toys import Always

import arena

FORMS = pytest.mark.parametrize("form", [lambda env: env, parallel_to_aec], ids=["parallel", "aec"])


class Scripted(pettingzoo.ParallelEnv):
    """`lives` has each agent's first round, its last, and its flags then: "end", "cut" or both.

    An agent sees the round in an array that is used again, and earns 1 in each of its rounds.
    """

    render_mode = None

    def __init__(self, *lives):
        self.metadata, self.lives = {}, {f"p{seat}": life for seat, life in enumerate(lives)}
        self.possible_agents, self.clock = list(self.lives), np.zeros(1, np.float32)

    def observation_space(self, agent):
        return spaces.Box(0, 99, (1,))

    def action_space(self, agent):
        return spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.round, self.clock[0] = 0, 0
        self.agents = self.present()
        return self.shown(self.agents)

    def step(self, actions):
        assert set(actions) == set(self.agents)
        self.round += 1
        self.clock[0], self.agents = self.round, self.present()
        told = list(dict.fromkeys([*actions, *self.agents]))
        ended, cut = (
            {a: self.lives[a][1] == self.round and flag in self.lives[a][2] for a in told}
            for flag in ("end", "cut")
        )
        obs, infos = self.shown(told)
        return obs, {agent: float(agent in actions) for agent in told}, ended, cut, infos

    def present(self):
        return [agent for agent, life in self.lives.items() if life[0] <= self.round < life[1]]

    def shown(self, agents):
        mask = np.int8([1, self.round == 2, self.round != 2])
        return dict.fromkeys(agents, self.clock), {a: {"action_mask": mask} for a in agents}


def played(game, workers=0):
    with arena.make(game, tables=2, workers=workers) as env:
        return env.run([Always(0)] * env.spec.seats, deals=range(3))


def endings(game, workers=0):
    """By seat: "end", or the round from which its last decision is bootstrapped."""
    found = []
    for rows in played(game, workers)[0]:
        last = rows.terminated | rows.truncated
        assert last.sum() == 3 and not (rows.terminated & rows.truncated).any()
        (ending,) = {
            "end" if rows.terminated[row] else rows.next_obs[row, -1]
            for row in np.flatnonzero(last)
        }
        found.append(ending)
    return found


@FORMS
@pytest.mark.parametrize(
    ("lives", "right"),
    [
        ([(0, 2, "end"), (0, 4, "cut")], ["end", 4]),
        ([(0, 2, "cut"), (0, 4, "end")], [2, "end"]),
        ([(0, 2, "cut"), (0, 4, "cut")], [2, 4]),
        ([(0, 3, "end"), (0, 3, "cut"), (0, 3, "end cut")], ["end", 3, "end"]),
        ([(0, 5, "cut"), (1, 3, "end"), (2, 4, "cut")], [5, "end", 4]),
    ],
)
def test_only_a_seat_that_was_truncated_is_bootstrapped(form, lives, right):
    assert endings(arena.from_pettingzoo(lambda: form(Scripted(*lives)), "scripted")) == right


@FORMS
def test_a_seat_that_was_cut_off_early_keeps_its_mask_and_the_table_ends_as_its_last_agent(form):
    game = arena.from_pettingzoo(lambda: form(Scripted((0, 2, "cut"), (0, 3, "end"))), "scripted")
    rows = played(game)[0][0]
    assert rows.next_legal[rows.truncated].tolist() == [[True, True, False]] * 3
    env = arena.make(game, tables=1)
    env.reset()
    step = [env.step([0]) for _ in range(5)][-1]
    assert step.terminated[0] and not step.truncated[0]
    assert step.truncated_seats.tolist() == [[True, False]]
    assert arena.learner("dqn", game.spec).config.discount < 1


def test_workers_keep_each_seats_ending():
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # a worker cannot import a test
    lives = (0, 1, "end"), (0, 2, "cut"), (0, 3, "end")
    game = arena.from_pettingzoo(lambda: Scripted(*lives), "scripted")
    assert endings(game, workers=2) == ["end", 2, "end"]


@FORMS
def test_the_move_limit_cuts_off_only_the_seats_in_play(form):
    game = arena.from_pettingzoo(
        lambda: form(Scripted((0, 1, "end"), (0, 2, "cut"), (0, 9, "end"))), "scripted"
    )
    assert endings(arena.PythonGame(game.spec, game.make_table, move_limit=7)) == ["end", 2, 4]


def test_the_move_limit_lets_a_round_finish():
    game = arena.from_pettingzoo(lambda: Scripted((0, 9, "end"), (0, 9, "end")), "scripted")
    limited = arena.PythonGame(game.spec, game.make_table, move_limit=3)
    assert endings(limited) == [2, 2] and (played(limited)[1] == 2).all()


def test_later_reports_on_an_agent_that_left_add_rewards_and_change_no_ending():
    class TellsAll(Scripted):
        def step(self, actions):
            _, _, ended, cut, _ = super().step(actions)
            everyone, last = self.possible_agents, not self.agents
            obs, infos = self.shown(everyone)
            ended = {agent: ended.get(agent, last and agent == "p1") for agent in everyone}
            cut = {agent: cut.get(agent, last) for agent in everyone}
            return obs, dict.fromkeys(everyone, 1.0), ended, cut, infos

    lives = (0, 1, "end"), (0, 2, "cut"), (0, 4, "cut")
    game = arena.from_pettingzoo(lambda: TellsAll(*lives), "scripted")
    assert endings(game) == ["end", 2, 4]
    rows, payoffs = played(game)
    assert rows[0].reward.tolist() == [4] * 3 and (payoffs == 4).all()


@pytest.mark.parametrize("last", [None, np.float32([np.nan]), np.zeros(5)])
@FORMS
def test_what_a_terminated_agent_is_shown_does_not_matter(form, last):
    class Careless(Scripted):
        def step(self, actions):
            obs, rewards, ended, cut, infos = super().step(actions)
            return obs | {a: last for a in ended if ended[a]}, rewards, ended, cut, infos

    game = arena.from_pettingzoo(lambda: form(Careless((0, 1, "end"), (0, 2, "cut"))), "scripted")
    assert endings(game) == ["end", 2]


def test_without_a_final_observation_the_last_one_stands():
    class Silent(Scripted):
        def shown(self, agents):
            obs, infos = super().shown(self.agents)
            return {agent: each.copy() for agent, each in obs.items()}, infos

    game = arena.from_pettingzoo(lambda: Silent((0, 3, "cut"), (0, 4, "cut")), "scripted")
    assert endings(game) == [2, 3]


class Turns(pettingzoo.AECEnv):
    """The agents move in turn. `script(env)` runs after each move."""

    def __init__(self, script):
        self.metadata, self.possible_agents, self.script = {}, ["a", "b"], script

    def observation_space(self, agent):
        return spaces.Box(0, 99, (1,))

    def action_space(self, agent):
        return spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection, self.moves = ["a", "b"], "a", 0
        self.rewards, self._cumulative_rewards = {"a": 0, "b": 0}, {"a": 0, "b": 0}
        self.terminations, self.truncations = {"a": False, "b": False}, {"a": False, "b": False}
        self.infos = {"a": {}, "b": {}}

    def observe(self, agent):
        return np.float32([self.moves])

    def step(self, action):
        if action is None:
            self._was_dead_step(action)
            self.agent_selection = self.agents[0]
            self.rewards[self.agents[0]] = 5  # the survivor's prize
        else:
            self._clear_rewards()
            self.moves += 1
            self.agent_selection = self.agents[self.moves % len(self.agents)]
            self.script(self)
        self._accumulate_rewards()


def test_a_turn_based_agent_keeps_the_first_ending_that_it_gets():
    def script(env):
        env.truncations["a"] = env.moves >= 3  # on its own move, so it is not yet stepped past
        env.terminations = dict.fromkeys(env.agents, env.moves == 4)

    assert endings(arena.from_pettingzoo(lambda: Turns(script), "turns")) == [4, "end"]


def test_a_turn_based_game_may_drop_its_agents_as_it_is_cut_off():
    def script(env):
        if env.moves == 3:
            env.truncations, env.agents = {"a": True, "b": True}, []

    assert endings(arena.from_pettingzoo(lambda: Turns(script), "turns")) == [3, 3]


def test_a_reward_that_is_paid_as_an_agent_leaves_counts():
    def script(env):
        env.terminations[env.agents[0]] = env.moves in (2, 3)

    assert played(arena.from_pettingzoo(lambda: Turns(script), "turns"))[1].tolist() == [[0, 5]] * 3


def test_a_python_game_may_name_the_seats_that_were_cut_off():
    def game(seats):
        table = type("Knockout", (Guess,), {"truncated_seats": lambda self: seats})
        return guess(table, move_limit=2)

    assert endings(game([1])) == ["end", 2]
    for wrong in ([False, True], [2]):
        with pytest.raises(arena.ArenaError, match=r"truncated_seats.*not seat numbers"):
            played(game(wrong))
