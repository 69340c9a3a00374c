import sys

import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces
from pettingzoo.utils.conversions import parallel_to_aec, turn_based_aec_to_parallel

import arena
from arena.games.catalog import find_game


class Relay(pettingzoo.ParallelEnv):
    """Each earns its action. `early` leaves after one round, and play is cut off after three."""

    render_mode = None

    def __init__(self):
        self.metadata, self.possible_agents = {}, ["early", "late"]

    def observation_space(self, agent):
        return spaces.Discrete(4) if agent == "early" else spaces.Box(0, 9, (2,))

    def action_space(self, agent):
        return spaces.Discrete(2, start=5) if agent == "early" else spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.agents, self.round = list(self.possible_agents), 0
        return self._shown()

    def step(self, actions):
        self.round += 1
        obs, infos = self._shown()
        ended = {agent: agent == "early" for agent in self.agents}
        cut = dict.fromkeys(self.agents, self.round == 3)
        self.agents = [] if self.round == 3 else ["late"]
        return obs, dict(actions), ended, cut, infos

    def _shown(self):
        obs = {"early": self.round, "late": np.array([self.round, 9], np.float32)}
        infos = {"early": {}, "late": {"action_mask": np.array([0, 1, 1])}}
        return {agent: obs[agent] for agent in self.agents}, {a: infos[a] for a in self.agents}


@pytest.mark.parametrize("make_env", [Relay, lambda: parallel_to_aec(Relay())])
def test_agents_that_differ_and_leave_early(make_env):
    game = arena.from_pettingzoo(make_env, "relay")
    env = arena.make(game, tables=1)
    step = env.reset()
    assert (step.obs.tolist(), step.legal.tolist()) == ([[1, 0, 0, 0]], [[True, True, False]])
    step = env.step([1])
    assert (step.obs.tolist(), step.legal.tolist()) == ([[0, 9, 0, 0]], [[False, True, True]])
    step = env.step([2])
    assert step.rewards.tolist() == [[6, 2]] and step.player[0] == 1
    env.step([1])
    step = env.step([1])
    assert step.truncated[0] and not step.terminated[0] and step.rewards.tolist() == [[0, 1]]
    assert step.final_obs[0].tolist() == [[0, 1, 0, 0], [3, 9, 0, 0]]
    assert step.final_legal[0].tolist() == [[False] * 3, [False, True, True]]
    arena.check_game(game, games=20)


def test_a_parallel_agent_that_has_no_action_sends_the_first():
    def make_env():
        return turn_based_aec_to_parallel(pettingzoo.make("aec", "classic/tictactoe-v3"))

    env = arena.make(arena.from_pettingzoo(make_env, "waiting"), tables=1)
    assert env.reset().legal.all()
    assert np.flatnonzero(env.step([4]).legal).tolist() == [0]
    assert np.flatnonzero(env.step([0]).legal).tolist() == [0]
    assert np.flatnonzero(~env.step([0]).legal).tolist() == [4]


def test_connect_four_goes_as_in_pettingzoo():
    env = arena.make("pettingzoo:classic.connect_four_v3", tables=1)
    theirs = pettingzoo.make("aec", "classic/connect_four-v3")
    step = env.reset()
    for _ in range(3):
        theirs.reset()
        while not any(theirs.terminations.values()):
            seen = theirs.last()[0]
            assert theirs.agent_selection == f"player_{step.player[0]}"
            assert (step.obs[0] == seen["observation"]).all()
            assert (step.legal[0] == seen["action_mask"]).all()
            (action,) = env.sample_actions()
            step = env.step([action])
            theirs.step(action)
            assert step.rewards[0].tolist() == list(theirs.rewards.values())
        assert step.terminated[0]


def test_a_parallel_game_hides_the_first_choice_and_takes_options():
    env = arena.make("pettingzoo:classic.rps_v2(max_cycles=1)", tables=3)
    assert env.spec.name == "pettingzoo:classic.rps_v2(max_cycles=1,num_actions=3)"
    env.reset()
    step = env.step([0, 1, 2])
    assert (step.obs == step.obs[0]).all()
    step = env.step([0, 0, 0])
    assert step.rewards.tolist() == [[0, 0], [1, -1], [-1, 1]] and step.truncated.all()


def test_hanabi_is_played_together():
    assert find_game("pettingzoo:classic.hanabi_v5(players=3)").spec.teams == (0, 0, 0)


def test_a_game_in_pettingzoos_registry_has_a_name(monkeypatch):
    entry = pettingzoo.EnvSpec("mine/relay-v0", Relay)
    monkeypatch.setitem(pettingzoo.parallel_registry, entry.id, entry)
    assert find_game("pettingzoo:mine.relay_v0").spec.obs_shape == (4,)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("classic.connect_four_v2", "Did you mean 'classic.connect_four_v3'"),
        ("classic.go_v6(size=9)", "Did you mean 'board_size'"),
        ("classic.go_v6(board_size=big)", "board_size must be a whole number"),
        ("classic.go_v6(board_size=9.5)", "board_size must be a whole number"),
        ("classic.rps_v2(num_actions=4)", "odd"),
        ("classic.rps_v2(render_mode=human)", "does not draw"),
        ("classic.hanabi_v5(random_start_player=true)", "action_mask allows nothing"),
        ("atari.pong_v3", r"pip install 'pettingzoo\[atari\]'"),
        ("os.path", "Unknown PettingZoo game"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(typed, message):
    with pytest.raises(arena.ArenaError, match=message):
        find_game(f"pettingzoo:{typed}")


def test_continuous_actions_are_refused():
    class Continuous(Relay):
        def action_space(self, agent):
            return spaces.Box(-1, 1, (1,))

    with pytest.raises(arena.ArenaError, match="needs a Discrete space"):
        arena.from_pettingzoo(Continuous, "continuous")


def test_the_missing_extra_gives_its_install_command(monkeypatch, cli):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    command = "pip install 'arena-rl[pettingzoo]'"
    refused, listed = cli("train", "pettingzoo:classic.rps_v2"), cli("games")
    assert refused.status == 2 and command in refused.err
    assert listed.status == 0 and command in listed.out
    with pytest.raises(arena.ArenaError, match="pip install"):
        arena.to_pettingzoo("kuhn")


def test_cooperative_pong_shows_its_screen():
    with arena.make("pettingzoo:butterfly.cooperative_pong_v6(max_cycles=3)", tables=1) as env:
        assert env.reset().obs.max() == 255 and "render_mode" not in env.spec.name
