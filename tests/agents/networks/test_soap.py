import numpy as np
import pytest
import torch

from arena.agents.networks.architecture import Architecture, NetworkShape
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.agents.networks.soap import Soap


@pytest.mark.parametrize("compiled", [True, False])
def test_it_fits_correlated_inputs_far_sooner_than_adam(compiled, monkeypatch):
    if not compiled:
        monkeypatch.setattr("arena.agents.networks.network._MOST_COMPILED", 0)
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(256, 8))
    axes = np.linalg.qr(rng.normal(size=(8, 8)))[0]
    inputs = ((causes * np.geomspace(3, 0.1, 8)) @ axes).astype(np.float32)
    targets, losses = torch.tensor(causes[:, -2:], dtype=torch.float32), {}
    for kind in Optimiser, Soap:
        network = NeuralNetwork(NetworkShape(8, 2), Architecture(hidden=[32]), seed=0)
        optimiser = kind(network, 0.5)
        for _ in range(200):
            optimiser.step(loss := (network(inputs) - targets).square().mean(), 0.01)
        losses[kind] = loss.item()
    assert losses[Soap] < losses[Optimiser] / 5
