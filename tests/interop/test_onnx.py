import json

import numpy as np
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator

import arena
from arena.agents.loading import load_quickly
from arena.agents.networks.moments import Moments
from arena.agents.policies.linear import LinearPolicy
from arena.agents.policies.mixture import Mixture


def network(game, learner="pg", seed=0, **settings):
    with arena.make(game, 1) as env:
        policy = arena.learner(learner, env.spec, seed=seed, **settings).snapshot()
    rng = np.random.default_rng(seed)
    weights = policy.network.state().items()
    policy.network.restore({k: w + rng.normal(0, 0.1, w.shape).astype("f4") for k, w in weights})
    return policy


def exploring():
    policy = network("leduc")
    policy.temperature, policy.exploration = 0.3, 0.2
    return policy


def linear():
    rng, spec = np.random.default_rng(0), arena.load("rule", "leduc").spec
    moments = Moments(9, rng.random(30), rng.random(30))
    return LinearPolicy("linear", spec, rng.normal(0, 0.2, (3, 30)), moments, 1.0)


def mixture(game="leduc"):
    members = [network(game, seed=seed) for seed in range(2)]
    return Mixture("mix", members[0].spec, members, np.array([[0.3, 0.7], [0.6, 0.4]]))


AGENTS = {
    "pretrained": lambda: arena.load("pretrained", "uno"),
    "gelu": lambda: network("leduc", activation="gelu", layer_norm=True),
    "tanh": lambda: network("kuhn", activation="tanh", layer_norm=False, hidden=[8] * 6),
    "greedy": lambda: network("leduc", "dqn", activation="relu", dueling=True),
    "no layer": lambda: network("kuhn", hidden=[]),
    "seat input": lambda: network("pettingzoo:classic.tictactoe_v3"),
    "scored moves": lambda: network("spades", move_inputs=True, hidden=[16], move_hidden=[8, 4]),
    "exploring": exploring,
    "linear": linear,
    "mixture": mixture,
}


@pytest.mark.parametrize("agent", AGENTS)
def test_onnx_runtime_and_numpy_give_the_policys_probabilities(cli, agent):
    policy = AGENTS[agent]()
    policy.save("agent.safetensors")
    assert cli("export", "agent.safetensors", "--onnx", "agent.onnx").status == 0
    session = onnxruntime.InferenceSession("agent.onnx", providers=["CPUExecutionProvider"])
    quick = load_quickly("agent.safetensors")
    facts = session.get_modelmeta().custom_metadata_map
    assert (facts["game"], json.loads(facts["actions"])) == (policy.game, [*policy.spec.actions])
    with arena.make(policy.game, 32) as env:
        step = env.reset()
        for _ in range(8):
            step.legal[0] = False
            inputs = {"obs": step.obs.astype("f4"), "legal": step.legal, "player": step.player}
            (given,) = session.run(
                None, {each.name: inputs[each.name] for each in session.get_inputs()}
            )
            expected = policy.probabilities(step.obs, step.legal, step.player)
            assert given == pytest.approx(expected, abs=2e-5) and not given[~step.legal].any()
            asked = quick.probabilities(step.obs, step.legal, step.player)
            assert asked == pytest.approx(expected, abs=2e-5)
            step = env.step(env.sample_actions())
    with np.errstate(invalid="ignore", divide="ignore"):  # in the row without a legal action
        (specified,) = ReferenceEvaluator("agent.onnx").run(None, inputs)
    assert specified == pytest.approx(expected, abs=2e-5)


def test_what_no_graph_can_hold_is_refused(cli):
    mixture("limit-holdem").save("mix.safetensors")
    for arguments, reason in [
        (("rule", "--game", "leduc", "--onnx", "a.onnx"), "is code"),
        (("mix.safetensors", "--onnx", "a.onnx"), "draws one of 2"),
        (("mix.safetensors", "--onnx", "mix.safetensors"), "ends in .onnx"),
    ]:
        outcome = cli("export", *arguments)
        assert outcome.status == 2 and reason in outcome.err
