import numpy as np
import pytest
import torch

from arena.agents.algorithms.common.value_loss import squared_error


@pytest.mark.parametrize(("balance", "prioritised"), [(0, False), (0.5, False), (0, True)])
def test_merging_equal_rows_leaves_the_gradient_of_the_plain_loss(balance, prioritised):
    rng = np.random.default_rng(0)
    values = torch.tensor(rng.normal(size=(20, 3)).astype("f4"), requires_grad=True)
    situation, action, target = rng.integers(20, size=90), rng.integers(3, size=90), rng.random(90)
    importance = rng.random(90) if prioritised else None
    repeats = ((situation == situation[:, None]) & (action == action[:, None])).sum(axis=1)
    weight = torch.tensor(importance if prioritised else repeats ** -float(balance))
    gaps = values[situation, action] - torch.tensor(target)
    [expected] = torch.autograd.grad((weight * gaps**2).mean() / 2, values)

    loss, errors = squared_error(values, situation, action, target, balance, importance)
    torch.testing.assert_close(torch.autograd.grad(loss, values)[0], expected)
    assert errors == pytest.approx(gaps.detach().numpy())
