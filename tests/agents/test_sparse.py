"""The layer that skips zeros, against torch's own."""

import numpy as np
import pytest
import torch
from torch import nn

from arena.agents import sparse


@pytest.mark.parametrize("dtype", ["uint8", "int8", "bool", "float32", "float64"])
@pytest.mark.parametrize("share", [0, 0.1, 0.19, 0.5])
def test_it_gives_the_outputs_and_gradients_of_a_dense_layer(dtype, share, monkeypatch):
    rng, summed, calls = np.random.default_rng(0), sparse._summed, []
    monkeypatch.setattr(sparse, "_summed", lambda *given: calls.append(1) or summed(*given))
    numbers = rng.choice([-3, 1, 2.5, 7], (200, 90)) * (rng.random((200, 90)) < share)
    numbers[[0, 50, -1]] = numbers[:, [0, 30, -1]] = 0
    rows = torch.from_numpy((abs(numbers) if dtype == "uint8" else numbers).astype(dtype))
    ours, theirs = sparse.SparseLinear(90, 24), nn.Linear(90, 24)
    theirs.load_state_dict(ours.state_dict())
    slope = torch.from_numpy(rng.standard_normal((200, 24), np.float32))
    outputs, expected = ours(rows), theirs(rows.float())
    torch.autograd.backward([outputs, expected], [slope, slope])
    assert len(calls) == (2 if share < 0.2 else 0)
    torch.testing.assert_close(outputs, expected)
    for own, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        torch.testing.assert_close(own.grad, other.grad, atol=1e-4, rtol=1e-5)


def test_a_nan_is_not_taken_for_a_zero():
    rows = torch.zeros(40, 70)
    rows[3, 5] = torch.nan
    assert sparse.SparseLinear(70, 8)(rows).isnan().any(dim=1).nonzero().tolist() == [[3]]
