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


def in_torch(made):
    """A copy that torch runs."""
    twin = copy.deepcopy(made)
    twin._compiled = None
    return twin


def check_against_torch(made, inputs, legal=None):
    twin = in_torch(made)
    outputs, expected = made(inputs, legal), twin(inputs, legal)
    assert len(made.weights) == 1 < len(twin.weights)
    torch.testing.assert_close(outputs, expected, atol=2e-5 * expected.abs().max().item(), rtol=0)
    assert np.array_equal(made.predict(inputs, legal), outputs.detach().numpy())
    gradient = torch.randn(outputs.shape, generator=torch.Generator().manual_seed(1))
    [flat] = torch.autograd.grad(outputs, made.weights, gradient)
    wanted = torch.autograd.grad(expected, twin.weights, gradient)
    for ours, theirs in zip(made.by_parameter([flat]), wanted, strict=True):
        torch.testing.assert_close(ours, theirs, atol=5e-5 * theirs.abs().max() + 1e-6, rtol=0)
        ours.zero_()
    assert not flat.any(), "a number that is no parameter would be learned, and never saved"


def shrink(made, optimiser, inputs):
    optimiser.step(made(inputs).square().sum(), 0.01)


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
    shrink(made, optimiser, inputs)
    (twin, twins_optimiser), before = copied((made, optimiser)), made.predict(inputs)
    shrink(twin, twins_optimiser, inputs)
    assert np.array_equal(made.predict(inputs), before)
    check_against_torch(twin, inputs)
    shrink(made, optimiser, inputs)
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


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(("momentum", "max_grad_norm"), [(0, 0), (0.9, 0), (0.9, 0.5)])
def test_the_steps_are_those_of_torchs_adam(compiled, momentum, max_grad_norm):
    ours, inputs = network(NetworkShape(70, 5), hidden=(20,), activation="tanh"), rows(30, 70, 0.2)
    ours, theirs, start = ours if compiled else in_torch(ours), in_torch(ours), ours.predict(inputs)
    optimiser = Optimiser(ours, momentum, max_grad_norm)
    reference = torch.optim.Adam(theirs.parameters(), 0.01, (float(momentum), 0.99))
    for _ in range(20):
        shrink(ours, optimiser, inputs)
        reference.zero_grad()
        theirs(inputs).square().sum().backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), max_grad_norm or np.inf)
        reference.step()
    assert abs(ours.predict(inputs)).mean() < 0.5 * abs(start).mean()
    for own, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        torch.testing.assert_close(own, other, atol=1e-4, rtol=0)


def test_two_weights_with_one_gradient_are_clipped_alike():
    made = in_torch(network(NetworkShape(4, 4), hidden=(4,)))
    optimiser, first, last = Optimiser(made, 0, 0.5), made.layers[0].bias, made.head.bias
    optimiser.step((first + last - 10).square().sum(), 0.01)
    moments = optimiser.state()["first"]
    assert moments[1] == pytest.approx(moments[3]) and moments[1].all()


def test_normalised_inputs():
    env = arena.make("leduc", 50)
    made, inputs = network(shape_of(env.spec), normalise=True), env.reset().obs
    made.update_normaliser(inputs)
    check_against_torch(made, inputs)


@pytest.mark.parametrize("activation", ["relu", "tanh", "gelu"])
def test_huge_numbers_saturate_and_a_nan_is_noticed(activation):
    made, inputs = network(NetworkShape(70, 5), activation=activation), 1e6 * rows(40, 70, 0.1)
    np.testing.assert_allclose(made.predict(inputs), in_torch(made).predict(inputs), rtol=2e-3)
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
