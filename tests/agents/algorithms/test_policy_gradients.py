import numpy as np
import pytest
import torch
from toys import mill, walk

import arena
from arena.agents.algorithms.common.actor_critic import PolicyBatch, advantages
from arena.agents.algorithms.common.critic import ActionEstimates, _lambda_returns

SPEC = arena.make("leduc", tables=1).spec


@pytest.mark.parametrize(
    ("name", "settings"),
    [*(("pg", {"loss": loss}) for loss in ("a2c", "qpg", "rpg", "rm")), ("ppo", {}), ("mmd", {})],
)
def test_a_step_follows_the_papers_objective(name, settings):
    """Torch differentiates each objective as it is written there."""
    rng = np.random.default_rng(0)
    logits = torch.tensor(rng.normal(size=(50, 3)), requires_grad=True)
    values, sampled = torch.tensor(rng.normal(size=(2, 50, 3)))
    old_policy = torch.softmax(logits.detach() + 0.3 * torch.tensor(rng.normal(size=(50, 3))), 1)
    policy = torch.softmax(logits, 1)
    soft = values - 0.3 * policy.log().detach()  # the regrets count the entropy as a reward
    ratio, regrets = policy / old_policy, (soft - (policy * soft).sum(1, keepdim=True)).relu()
    advantage = sampled * old_policy  # estimates are weighted up by 1 / old_policy
    objective = {
        "a2c": policy.detach() * sampled * policy.log(),
        "qpg": policy * values,
        "rpg": -regrets,
        "rm": policy * regrets.detach(),
        "ppo": torch.min(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage),
        "mmd": policy * (values + sampled - ratio.log()),
    }[settings.get("loss", name)]
    entropy = 0 if settings.get("loss") in ("rpg", "rm") else -0.3 * policy * policy.log()
    (objective + entropy).sum().backward()
    weight = {"pull" if name == "mmd" else "entropy": 0.3}
    estimate = ActionEstimates(values.numpy(), sampled.relu().numpy(), -(-sampled).relu().numpy())
    batch = PolicyBatch(None, np.ones((50, 3), bool), old_policy.numpy(), estimate, None)
    now = policy.detach().numpy()
    action_weights = arena.learner(name, SPEC, **settings, **weight).action_weights(batch, now, 0.0)
    assert now * advantages(now, action_weights) == pytest.approx(logits.grad.numpy())


def test_with_one_value_a_situation_the_trace_is_gae():
    env = arena.make(walk(length=7), tables=1)
    rows = env.run([arena.load("random")] * 2)[0][0]
    values, own = np.array([[4.0], [-1], [2], [5]]), np.arange(4)
    taken = rows.action, rows.probability, rows.next, rows.reward
    returns = _lambda_returns(values, own, np.full((4, 2), 0.5), own, *taken, 0.9, 0.5)[0]
    deltas = np.array([3, 7, 11, 7]) + 0.9 * np.array([-1, 2, 5, 0]) - values[:, 0]
    expected = [deltas[at:] @ 0.45 ** np.arange(4 - at) for at in range(4)]
    assert returns - values[:, 0] == pytest.approx(expected)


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
