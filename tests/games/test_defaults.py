"""What random play shows of a game, and the learner and settings that follow from it."""

import json
import random

import numpy as np
import pytest
from python_toys import guess

import arena
from arena.envs.profiling import profiled_spec
from arena.games.catalog import find_game
from arena.games.presets.defaults import with_defaults

HANABI = "openspiel:hanabi(colors=2,hand_size=2)"


@pytest.mark.parametrize(
    ("game", "has_chance", "hides_moves", "has_rivals", "learner"),
    [
        ("openspiel:leduc_poker", True, False, True, "nfsp"),
        ("openspiel:matrix_rps", False, True, True, "mmd"),
        ("openspiel:phantom_ttt", False, True, True, "mmd"),
        ("openspiel:goofspiel", True, True, True, "mmd"),
        ("openspiel:hex(board_size=3)", False, False, True, "alphazero"),
        ("openspiel:spades", True, False, False, "dmc"),
        (HANABI, True, False, False, "dmc"),
        ("pettingzoo:classic.tictactoe_v3", False, False, True, "dmc"),
    ],
)
def test_a_profile_tells_the_kind_of_game(game, has_chance, hides_moves, has_rivals, learner):
    spec = find_game(game).spec
    profile = spec.profile
    assert (profile.has_chance, profile.hides_moves) == (has_chance, hides_moves)
    assert (profile.has_rivals, with_defaults(spec).learner) == (has_rivals, learner)


def test_the_figures_are_those_of_random_kuhn_poker():
    """A quarter of its games have a third move, and three in eight are for two chips."""
    profile = profiled_spec(find_game("kuhn"), "sarsa").profile
    assert profile.moves == pytest.approx(2.25, abs=0.1) and profile.offset == 0
    assert profile.unit == pytest.approx(np.sqrt((5 * 1 + 3 * 4) / 8), abs=0.12)


def test_the_budget_has_a_say():
    spec = find_game("openspiel:leduc_poker").spec
    small, large = with_defaults(spec, 10**4), with_defaults(spec, 10**9)
    assert (small.learner, large.learner) == ("mmd", "nfsp")
    for key in ("agent.batch", "agent.hidden", "train.tables"):
        assert small.tuned["dmc"][key] < large.tuned["dmc"][key]


class Dice(arena.PythonTable):
    """Each seat sees a die and bets on it, or not. Its payoff is `offset + scale * usual`."""

    def __init__(self, scale, offset):
        self.scale, self.offset = scale, offset

    def deal(self, seed):
        rng = random.Random(seed)
        self.player, self.dice, self.bets = 0, [rng.randrange(4) for _ in range(2)], []

    def act(self, action):
        self.bets.append(action)
        self.player = 1 if len(self.bets) < 2 else arena.OVER
        if self.player == arena.OVER:
            won = (1 + sum(self.bets)) * np.sign(self.dice[0] - self.dice[1])
            return [self.offset + self.scale * won, self.offset - self.scale * won]

    def observe(self, seat):
        return [*np.eye(4)[self.dice[seat]], seat, sum(self.bets)]

    def legal(self):
        return [0, 1]


def dice(scale=1, offset=0, **more):
    bounds = offset - 3 * scale, offset + 3 * scale
    spec = arena.GameSpec(
        name="dice",
        seats=2,
        actions=2,
        obs_shape=6,
        payoff_range=bounds,
        zero_sum=not offset,
        **more,
    )
    return arena.PythonGame(spec, lambda: Dice(scale, offset))


@pytest.mark.parametrize(
    "learner",
    [
        None,
        "dmc",
        "nfsp",
        *(
            pytest.param(each, marks=pytest.mark.long)
            for each in ("dqn", "ppo", "pg", "sarsa", "q-table")
        ),
    ],
)
def test_shifting_and_scaling_all_payoffs_changes_nothing_that_is_learned(learner):
    step, settings = arena.make(dice(), 32).reset(), {"train.evaluations": 1}

    def learned(game):
        run = arena.train(game, learner, games=2000, settings=settings, progress=False)
        return run.policy.probabilities(step.obs, step.legal)

    usual = learned(dice())
    assert learned(dice(1000, -70_000)) == pytest.approx(usual, abs=1e-4)
    assert learned(dice(1 / 64, 3)) == pytest.approx(usual, abs=1e-4)
    assert (
        usual[:, 1] @ (step.obs[:, 3] - step.obs[:, 0].astype(float)) > 0
    )  # it bets on a high die


def settings_of(run):
    return json.loads((run.path / "config.json").read_text())["settings"]


def test_the_spec_and_the_user_win_and_a_discount_drops_the_offset():
    game = dice(offset=5, learner="dqn", tuned={"dqn": {"agent.hidden": [4], "games": 50}})
    chosen = settings_of(arena.train(game, progress=False))
    assert (chosen["agent.hidden"], chosen["agent.reward_offset"]) == ([4], 5)
    given = {"agent.hidden": [3], "agent.discount": 0.9}
    chosen = settings_of(arena.train(game, settings=given, progress=False))
    assert (chosen["agent.hidden"], chosen["agent.reward_offset"]) == ([3], 0)


def test_a_learner_of_ones_own_loop_gets_the_unit_of_a_registered_game():
    arena.register("game", "dice", dice(100, 7))
    config = arena.learner("ppo", arena.make("dice", 1).spec).config
    assert config.reward_offset == 7 and 100 < 1 / config.reward_scale < 300


def test_a_run_says_what_it_chose(capsys):
    arena.train(dice(10, 3), games=100)
    first = capsys.readouterr().err.splitlines()[0]
    assert first.startswith("Chose mmd with 100 games, for 2 seats, 2 moves a game, chance")
    assert "agent.reward_offset=3" in first and "train.tables=" in first


def test_a_game_that_fails_as_it_is_measured_is_reported_by_its_training():
    with pytest.raises(arena.ArenaError, match=r"Training stopped.*ZeroDivisionError"):
        arena.train(guess(fault="raise"), games=100, progress=False)


@pytest.mark.parametrize("learner", ["mmd", "ppo"])
def test_a_critic_has_no_errors_before_its_first_reward(learner):
    """In a long game, they could teach the policy a move that never ends it."""
    env = arena.make("leduc", 8)
    agent = arena.learner(learner, env.spec)
    rows = env.run([agent.explorer] * 2)[0][0]
    rows.reward[:] = 0
    assert agent.learn(rows, 0.0)["value_loss"] == 0


class Corridor(arena.PythonTable):
    def deal(self, seed):
        self.player, self.cell = 0, 0

    def act(self, action):
        self.cell = max(0, self.cell + 2 * action - 1)
        if self.cell == 5:
            self.player = arena.OVER
            return [1]

    def observe(self, seat):
        return np.arange(6) == self.cell

    def legal(self):
        return [0, 1]


def test_a_goal_that_random_play_always_reaches_is_still_worth_reaching():
    spec = arena.GameSpec(
        name="corridor", seats=1, actions=2, obs_shape=6, payoff_range=(0, 1), zero_sum=False
    )
    game, settings = arena.PythonGame(spec, Corridor, move_limit=300), {"train.evaluations": 1}
    last = arena.train(game, steps=20_000, settings=settings, progress=False).metrics[-1]
    assert (last["payoff"], last["length"]) == (1, 5)


@pytest.mark.parametrize("learner", ["mmd", "ppo", "dqn", "dmc"])
def test_a_game_that_can_stand_still_is_discounted(learner):
    """In oshi zumo both seats may bid nothing. Without a discount, a critic's values diverged."""
    for game, discount in ("oshi_zumo", 0.99), ("goofspiel(num_cards=4)", 1):
        tuned = with_defaults(find_game(f"openspiel:{game}").spec).tuned
        assert tuned[learner]["agent.discount"] == discount


def test_asking_for_memory_chooses_a_learner_that_has_it():
    settings = {"agent.memory": "gru", "train.evaluations": 1}
    assert arena.train(dice(), games=20, settings=settings, progress=False).policy.has_memory
    with pytest.raises(arena.ArenaError, match="It is for pg, ppo, mmd"):
        arena.train(dice(), "dqn", settings=settings)
