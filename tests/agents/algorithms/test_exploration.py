"""Exploration as parts, and curiosity."""

import numpy as np
import pytest
from gymnasium import spaces
from scipy.special import softmax
from solo_toys import Aim, Toy, game

import arena
from arena.agents.algorithms.common.exploration import EXPLORATIONS
from arena.agents.policies.value_table import ValueTable
from arena.core.parts import find_part


def chances(values, **settings):
    spec = game().spec
    explorer = arena.learner("q-table", spec, **settings).explorer
    table = ValueTable("table", spec, np.ones((1, 1)), np.array([values]))
    table.temperature, table.exploration = explorer.temperature, explorer.exploration
    return table.probabilities([1], [True, True])


def test_boltzmann_is_a_softmax_and_stays_finite_on_huge_values():
    assert chances([1, 2], explore="boltzmann(start=2)") == pytest.approx(softmax([0.5, 1]))
    for values in ([1e38, -1e38], [1e300, 1e299], [-1e299, -1e300]):
        assert chances(values, explore="boltzmann(start=1e-6)").tolist() == [1, 0]
    assert chances([0, 1], exploration=0.2) == pytest.approx([0.1, 0.9])


@pytest.mark.parametrize("name", ["boltzmann", "decaying", "epsilon_uniform"])
def test_options_go_in_the_places_that_the_manual_shows(name):
    part = find_part(EXPLORATIONS, f"{name}(0.9,0.2,exponential)")
    assert (part.start, part.end, part.schedule) == (0.9, 0.2, "exponential")


def test_schedules():
    def epsilon(name, progress):
        return find_part(EXPLORATIONS, name).choice(progress, 1.0, 0.01)[1]

    assert epsilon("epsilon(over=0.5)", 0.25) == pytest.approx(0.505)
    assert epsilon("epsilon(over=0.5)", 0.9) == pytest.approx(0.01)
    assert epsilon("epsilon(exponential)", 0.5) == pytest.approx(0.1)


def test_each_noise_has_its_statistics():
    def played(name, progress=0.0, steps=1):
        noise, rng = find_part(EXPLORATIONS, name), np.random.default_rng(0)
        zero, memory = np.zeros((20_000, 1)), np.zeros((20_000, 1))
        return np.hstack([noise.perturb(zero, memory, progress, rng) for _ in range(steps)])

    assert played("gaussian(0.3)").std() == pytest.approx(0.3, rel=0.02)
    halfway = played("decaying(start=0.5,end=0.1)", 0.5)
    assert (halfway.mean(), halfway.std()) == pytest.approx((0, 0.3), abs=0.01)
    assert (played("epsilon_uniform(start=0.3)") != 0).mean() == pytest.approx(0.3, abs=0.01)
    walk = played("ou(theta=0.2,sigma=0.3)", steps=30)
    assert walk[:, -1].std() == pytest.approx(0.3 / (1 - 0.8**2) ** 0.5, rel=0.02)
    assert np.corrcoef(walk[:, -2:].T)[0, 1] == pytest.approx(0.8, abs=0.01)


def test_a_users_noise_starts_afresh_in_each_game():
    class Rising(arena.Noise):
        def perturb(self, action, memory, progress, rng):
            memory += 0.5
            return memory.copy()

    arena.register("part", "rising", Rising)
    env = arena.make(game(Aim, length=3), 1)
    explorer = arena.learner("ddpg", env.spec, explore="rising", warm_up=0).explorer
    assert env.run([explorer], deals=[0, 1])[0][0].action[:, 0].tolist() == [4, 5, 5] * 2


def test_what_does_not_fit_is_refused_with_what_does():
    discrete, continuous = game().spec, game(Aim).spec
    for name, spec, settings, words in [
        ("dqn", discrete, {"explore": "ou"}, "These fit: epsilon, boltzmann"),
        ("ddpg", continuous, {"explore": "epsilon"}, "These fit: gaussian, ou, decaying, eps"),
        ("dqn", discrete, {"explore": "boltzmann", "exploration": 0.3}, "needs explore=epsilon"),
        ("dqn", continuous, {}, "fit: pg, ppo, ars, ddpg. Or .* actions=discretise"),
        ("ddpg", discrete, {}, "needs continuous actions"),
        ("q-table", arena.make("gym:CartPole-v1").spec, {}, "state=bins"),
        ("pg", continuous, {"loss": "rpg"}, "any loss but a2c"),
    ]:
        with pytest.raises(arena.ArenaError, match=words):
            arena.learner(name, spec, **settings)


class Corridor(Toy):
    """Only the last of 14 cells pays, and a wrong step leads back to the first."""

    observation_space = spaces.Discrete(14)
    length = 30

    def obs(self):
        if not self.time:
            self.cell = 0
        return self.cell

    def reward(self, action):
        right = action == (0b1011001110001 >> self.cell) % 2
        self.cell = min(self.cell + 1, 13) if right else 0
        return float(self.cell == 13)


def test_curiosity_finds_a_reward_that_chance_does_not():
    settings = {"agent.exploration": 0.1, "agent.learning_rate": 0.5, "agent.discount": 0.9}
    settings |= {"agent.trace": 0, "train.evaluations": 1, "train.tables": 16, "train.rollout": 4}
    toy, found = game(Corridor), []
    for weight in (0, 0.05):
        chosen = settings | {"train.curiosity": weight}
        run = arena.train(toy, "q-table", steps=12_000, settings=chosen, progress=False)
        found.append(run.metrics[-1]["payoff"])
    assert found == [0, 18]  # the true score, without the bonus


def test_a_users_part_that_answers_wrongly_is_named():
    class Hot(arena.Exploration):
        def choice(self, progress, first, last):
            return 0.0, 2.0

    class Short(arena.Noise):
        def perturb(self, action, memory, progress, rng):
            return action[:, 0]

    arena.register("part", "hot", Hot), arena.register("part", "short", Short)
    with pytest.raises(arena.ArenaError, match="hot chose"):
        arena.learner("dqn", game().spec, explore="hot")
    env = arena.make(game(Aim, name="aim"), 3)
    with pytest.raises(arena.ArenaError, match=r"Short\.perturb gave the shape \(3,\)"):
        env.run([arena.learner("ddpg", env.spec, explore="short", warm_up=0).explorer])
