import numpy as np
import pytest
import torch
from scipy.special import softmax
from scipy.stats import norm
from toys import mill, walk

import arena
from arena.agents.algorithms.common.actor_critic import PolicyBatch
from arena.agents.algorithms.common.returns import lambda_returns
from arena.agents.networks.distributions import Categorical, gaussian

SPEC = arena.make("leduc", tables=1).spec


@pytest.mark.parametrize(
    ("name", "settings"),
    [*(("pg", {"loss": loss}) for loss in ("a2c", "qpg", "rpg", "rm")), ("ppo", {}), ("mmd", {})],
)
def test_a_loss_has_the_gradient_that_its_paper_derives(name, settings):
    """Each is `policy * (weights - their mean under the policy)`, for weights of its own."""
    rng, rows = np.random.default_rng(0), np.arange(200)
    legal, action = rng.random((200, 4)) < 0.7, rng.integers(4, size=200)
    legal[rows, action] = True
    outputs, values, moved = rng.normal(size=(3, 200, 4)).astype("f4")
    advantage = rng.normal(size=200).astype("f4")
    now, old = (softmax(np.where(legal, x, -50), axis=1) for x in (outputs, outputs + 0.3 * moved))
    played = np.eye(4)[action] * advantage[:, None]
    bonus = -0.3 * np.log(now)
    regrets = (values + bonus - (now * (values + bonus)).sum(axis=1, keepdims=True)).clip(0) * legal
    unclipped = np.where(played > 0, now < 1.2 * old, now > 0.8 * old)
    weights = {
        "a2c": played / now + bonus,
        "qpg": values + bonus,
        "rpg": (values + bonus) * (regrets > 0).sum(axis=1, keepdims=True),
        "rm": regrets,
        "ppo": played / old * unclipped + bonus,
        "mmd": values + played / old + bonus - np.log(now / old),
    }[settings.get("loss", name)]
    ascent = now * (weights - (now * weights).sum(axis=1, keepdims=True))

    logits = torch.tensor(outputs, requires_grad=True)
    columns = action, advantage, np.log(old[rows, action]), outputs, np.log(old), values
    learner = arena.learner(name, SPEC, **settings, **{"pull" if name == "mmd" else "entropy": 0.3})
    batch = PolicyBatch(*map(torch.tensor, columns))
    learner.loss(Categorical(logits, legal, rows), batch, 0.0).sum().backward()
    assert logits.grad.numpy() == pytest.approx(-ascent, abs=1e-4)


def test_ppo_pushes_back_on_a_bad_action_however_likely_it_has_become():
    outputs = torch.zeros(2, 2, requires_grad=True)
    old_log_prob = gaussian(outputs.detach()).log_prob(torch.ones(2, 1)) - torch.tensor([3, 300])
    batch = PolicyBatch(torch.ones(2, 1), -torch.ones(2), old_log_prob, None)
    arena.learner("ppo", SPEC).loss(gaussian(outputs), batch, 0.0).sum().backward()
    assert outputs.grad[:, 0].tolist() == pytest.approx([np.e**2] * 2, rel=1e-3)


def test_a_gaussian_has_scipys_density_and_entropy():
    outputs, drawn = np.random.default_rng(0).normal(size=(2, 5, 4))
    ours, theirs = gaussian(torch.tensor(outputs)), norm(outputs[:, :2], np.exp(outputs[:, 2:]))
    density = ours.log_prob(torch.tensor(drawn[:, :2])).numpy()
    assert density == pytest.approx(theirs.logpdf(drawn[:, :2]).sum(axis=1))
    assert ours.entropy().numpy() == pytest.approx(theirs.entropy().sum(axis=1))


@pytest.mark.parametrize("name", ["pg", "ppo", "mmd"])
def test_both_networks_gradients_are_clipped_by_default(name):
    def norms(**settings):
        """Without momentum, Adam's first moment is the last gradient."""
        learner = arena.learner(name, SPEC, reward_scale=1000, **settings)
        learner.learn(arena.make("leduc", tables=64).run([learner.explorer] * 2)[0][0])
        moments = [learner.state()[part]["first"] for part in ("optimiser", "critic")]
        return [np.linalg.norm(np.concatenate(list(map(np.ravel, each)))) for each in moments]

    assert norms() == pytest.approx([0.5, 0.5], rel=1e-4)
    assert min(norms(max_grad_norm=0)) > 10
    assert norms(max_grad_norm=1e9) == pytest.approx(norms(max_grad_norm=0))


def test_with_one_value_a_situation_the_trace_is_gae():
    env = arena.make(walk(length=7), tables=1)
    rows = env.run([arena.load("random")] * 2)[0][0]
    values = np.array([4.0, -1, 2, 5])
    returns = lambda_returns(rows.reward, rows.next, values, values, np.full(4, 0.5), 0.9)
    deltas = np.array([3, 7, 11, 7]) + 0.9 * np.array([-1, 2, 5, 0]) - values
    expected = [deltas[at:] @ 0.45 ** np.arange(4 - at) for at in range(4)]
    assert returns - values == pytest.approx(expected)


@pytest.mark.parametrize("settings", [{}, {"critic_sees_all": True}])
def test_the_critic_bootstraps_through_a_time_limit(settings):
    """Earning 1 for ever at a discount of 0.8 is worth 5. Three moves of it are worth 2.44."""
    env = arena.make(mill(), tables=64)
    rates = {"learning_rate": 0.02, "critic_learning_rate": 0.02}
    learner = arena.learner("mmd", env.spec, discount=0.8, **rates, **settings)
    for done in range(200):
        learner.learn(env.run([learner.explorer])[0][0], done / 200)
    network = learner._critic._network
    values = network.predict(np.ones((1, 1 + len(settings)), np.uint8))
    assert values[0, 1] == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        *[("mmd", {}), ("mmd", {"agent.magnet_every": 50}), ("ppo", {})],
        *(("pg", {"agent.loss": loss}) for loss in ("a2c", "qpg", "rpg", "rm")),
    ],
)
def test_self_play_approaches_an_equilibrium(agent, settings):
    """Random play has 0.458."""
    run = arena.train("kuhn", agent, games=200_000, settings=settings, progress=False)
    assert run.metrics[-1]["exploitability"] < 0.1


def test_a_moving_magnet_gets_closer_than_its_pull_would_allow():
    def reached(every):
        settings = {"agent.magnet_every": every, "agent.final_pull": 0.2}
        run = arena.train("kuhn", "mmd", games=400_000, settings=settings, progress=False)
        return run.metrics[-1]["exploitability"]

    assert reached(100) < 0.7 * reached(0)


def test_a_weight_below_its_final_value_does_not_rise():
    assert arena.learner("ppo", SPEC, entropy=0).config.entropy_at(1.0) == 0


def test_a_tuned_setting_gives_way_to_a_choice_that_leaves_it_unused():
    assert arena.learner("mmd", SPEC).config.critic_sees_all
    assert not arena.learner("mmd", SPEC, critic=False).config.critic_sees_all
    with pytest.raises(arena.ArenaError, match="critic_sees_all needs critic=true"):
        arena.learner("mmd", SPEC, critic=False, critic_sees_all=True)


def test_a_loss_that_needs_the_critic_is_refused_without_it():
    with pytest.raises(arena.ArenaError, match="loss=qpg needs critic=true"):
        arena.learner("pg", SPEC, loss="qpg", critic=False)
