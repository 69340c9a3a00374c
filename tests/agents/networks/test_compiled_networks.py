"""The compiled perceptron, against torch on the same weights."""

import copy
import os
import platform

import cloudpickle
import numpy as np
import pytest
import torch

import arena
from arena.agents.networks.architecture import Architecture, NetworkShape, shape_of
from arena.agents.networks.cpu_kernels.products import sparse_rows
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.core.errors import Diverged
from arena.core.ragged import alone, narrowed


def network(shape, dueling=False, **architecture):
    made = NeuralNetwork(shape, Architecture(**architecture), 0, dueling)
    with torch.no_grad():  # or a layer norm would have gains of 1 and no shifts
        noise = torch.Generator().manual_seed(0)
        for weight in made.parameters():
            weight.add_(0.1 * torch.randn(weight.shape, generator=noise))
    return made


def rows(count, width, share, dtype="float32"):
    rng = np.random.default_rng(0)
    numbers = rng.choice([-3, 1, 2.5, 7], (count, width)) * (rng.random((count, width)) < share)
    return (abs(numbers) if dtype == "uint8" else numbers).astype(dtype)


def check_against_torch(made, inputs, legal=None):
    tape, numbers = made.forward_with_graph(inputs, legal)
    assert not isinstance(tape, torch.Tensor)
    outputs, expected = made.forward_in_torch(inputs, legal=legal)
    np.testing.assert_allclose(numbers, expected, atol=2e-5 * abs(expected).max())
    assert np.array_equal(made.predict(inputs, legal=legal), numbers)
    gradient = np.random.default_rng(1).standard_normal(numbers.shape, np.float32)
    grads = tape(gradient)
    outputs.backward(torch.from_numpy(gradient))
    assert len(grads) == len(list(made.parameters()))
    for weight in made.parameters():
        theirs = np.atleast_2d(weight.grad.numpy().T)
        np.testing.assert_allclose(grads[weight], theirs, atol=5e-5 * abs(theirs).max() + 1e-6)


@pytest.mark.parametrize("activation", ["leaky_relu", "relu", "tanh", "gelu"])
@pytest.mark.parametrize("layer_norm", [False, True])
@pytest.mark.parametrize("hidden", [(), (64, 128), (83, 7, 17)])
@pytest.mark.parametrize(("count", "share"), [(1, 1), (203, 0.1), (101, 0.9)])
def test_outputs_and_gradients_are_torchs(activation, layer_norm, hidden, count, share):
    options = {"activation": activation, "layer_norm": layer_norm, "hidden": hidden}
    check_against_torch(network(NetworkShape(70, 5), count > 1, **options), rows(count, 70, share))


@pytest.mark.parametrize("dtype", ["uint8", "int8", "bool", "float32", "float64", "int64"])
@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_inputs_of_any_type_and_layout(dtype, share):
    inputs = rows(80, 130, share, dtype)[::2, ::2]
    check_against_torch(network(NetworkShape(65, 3)), inputs)


@pytest.mark.parametrize("one_each", [False, True])
def test_scored_moves(one_each):
    env = arena.make("doudizhu", 50)
    env.reset()
    env.step(env.sample_actions())
    legal = alone(env.sample_actions()) if one_each else narrowed(env.packed.legal)
    made = network(shape_of(env.spec), hidden=(32,), move_hidden=(20, 8))
    check_against_torch(made, env.packed.obs, legal)


def test_move_features_of_any_layout_and_a_row_without_moves():
    features = np.eye(60, dtype=bool)[::-2]
    features.flags.writeable = False
    made = network(NetworkShape(4, 30, moves=features), move_hidden=(5, 1))
    check_against_torch(made, rows(3, 4, 1), np.uint16([[1, 3], [0, 0], [30, 0]]))


@pytest.mark.parametrize("inputs", [1, 48, 129])
@pytest.mark.parametrize("hidden", [(1,), (63, 1, 65)])
def test_layers_of_one_unit(inputs, hidden):
    check_against_torch(network(NetworkShape(inputs, 1), hidden=hidden), rows(97, inputs, 0.2))


@pytest.mark.parametrize(
    "copied", [copy.deepcopy, lambda x: cloudpickle.loads(cloudpickle.dumps(x))]
)
def test_a_copy_learns_alike_and_apart(copied):
    made, inputs = network(NetworkShape(70, 5), layer_norm=True), rows(9, 70, 0.1)
    optimiser = Optimiser(made, 0.9)
    optimiser.step(*made.forward_with_graph(inputs), 0.01)
    (twin, twins_optimiser), before = copied((made, optimiser)), made.predict(inputs)
    twins_optimiser.step(*twin.forward_with_graph(inputs), 0.01)
    assert np.array_equal(made.predict(inputs), before)
    check_against_torch(twin, inputs)
    optimiser.step(*made.forward_with_graph(inputs), 0.01)
    assert np.array_equal(made.predict(inputs), twin.predict(inputs))
    assert not np.array_equal(made.predict(inputs), before)


def test_a_rows_outputs_do_not_depend_on_the_others():
    made, few, many = (
        network(NetworkShape(70, 5), layer_norm=True),
        rows(9, 70, 0.1),
        rows(99, 70, 1),
    )
    assert len(sparse_rows(few)[2]) and not len(sparse_rows(many)[2])
    assert np.array_equal(made.predict(few), made.predict(np.vstack([many, few]))[len(many) :])


@pytest.mark.parametrize("momentum", [0, 0.9])
def test_the_steps_are_those_of_torchs_adam(momentum):
    ours, inputs = network(NetworkShape(70, 5), hidden=(20,), activation="tanh"), rows(30, 70, 0.2)
    theirs, optimiser = copy.deepcopy(ours), Optimiser(ours, momentum)
    reference = Optimiser(theirs, momentum)
    for _ in range(20):
        optimiser.step(*ours.forward_with_graph(inputs), 0.01)
        reference.step(*theirs.forward_in_torch(inputs), 0.01)
    assert (
        abs(ours.predict(inputs)).mean()
        < 0.3 * abs(network(NetworkShape(70, 5)).predict(inputs)).mean()
    )
    for own, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        torch.testing.assert_close(own, other, atol=1e-4, rtol=0)
    assert optimiser.state()["steps"] == reference.state()["steps"]


@pytest.mark.parametrize("activation", ["relu", "tanh", "gelu"])
def test_huge_numbers_saturate_and_a_nan_is_noticed(activation):
    made, inputs = network(NetworkShape(70, 5), activation=activation), 1e6 * rows(40, 70, 0.1)
    np.testing.assert_allclose(made.predict(inputs), made.forward_in_torch(inputs)[1], rtol=2e-3)
    inputs[3, 5] = np.nan
    with pytest.raises(Diverged):
        made.predict(inputs)


def test_inputs_of_another_width_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        network(NetworkShape(70, 5)).predict(rows(4, 71, 0.5))


@pytest.mark.long
@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names processors of x86")
@pytest.mark.parametrize("processor", ["x86-64", "haswell"])
def test_the_same_holds_on_processors_with_narrower_registers(processor, tmp_path, python):
    older = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": tmp_path}
    printed = python("-m", "pytest", __file__, "-m", "not long", env=os.environ | older)
    assert "passed" in printed
