import numpy as np
import pytest
import scipy.special

from arena.core.distinct import distinct
from arena.core.sampling import sample, softmax


@pytest.mark.parametrize("width", [1, 7, 8, 9, 30])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_distinct_agrees_with_numpy(width, dtype):
    rng = np.random.default_rng(width)
    obs = (rng.random((3000, width)) < 0.05).astype(dtype)
    legal = rng.random((3000, 2)) < 0.5
    first, inverse = distinct(obs, legal)
    both = np.hstack([obs, legal])
    assert (both[first][inverse] == both).all()
    assert len(first) == len(np.unique(both, axis=0))


def test_a_wide_mask_gives_the_picks_of_its_weights():
    mask = np.random.default_rng(0).random((500, 1000)) < 0.003  # some rows are empty
    sparse, dense = (sample(each, np.random.default_rng(1)) for each in (mask, mask.astype(float)))
    assert (sparse == dense).all() and not mask.any(axis=1).all()


def test_sampling_follows_the_weights():
    weights = np.tile(np.float32([0, 0.2, 0, 0.8, 0]), (50_000, 1))
    counts = np.bincount(sample(weights, np.random.default_rng(0)), minlength=5)
    assert counts[[0, 2, 4]].sum() == 0
    assert counts[1] / 50_000 == pytest.approx(0.2, abs=0.01)


def test_softmax_agrees_with_scipy_on_the_legal_actions():
    rng = np.random.default_rng(0)
    values, legal = rng.normal(size=(200, 4)) * 50, rng.random((200, 4)) < 0.6
    legal[:, 2] = True
    soft = scipy.special.softmax(np.where(legal, values / 0.3, -np.inf), axis=1)
    uniform = legal / legal.sum(axis=1, keepdims=True)
    assert softmax(values, legal, 0.3, 0.1) == pytest.approx(0.9 * soft + 0.1 * uniform, abs=1e-6)
    assert (softmax(values, legal, 0.0, 0.0) == np.eye(4)[soft.argmax(axis=1)]).all()
