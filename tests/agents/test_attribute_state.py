"""A subclass of `arena.Learner` resumes with no code for that, or is told why it cannot."""

import copy
import random
from collections import deque

import numpy as np
import pytest
import torch
from torch import nn

import arena
from arena.agents.plugin_learner import as_learner
from arena.selfplay.output.folder import CHECKPOINT


class Normaliser:
    def __init__(self):
        self.count = 0

    def __call__(self):
        self.count += 1


class Hoarder(arena.Learner):
    def __init__(self, spec, config, seed, device):
        super().__init__(spec, config, seed, device)
        self.activation, self.teacher = nn.ReLU, arena.load("pretrained", "kuhn")
        self.net = self.magnet = nn.Linear(11, 2)
        self.net.tau, self.target, self.past = 1.0, None, []
        self.optimisers = {"all": [torch.optim.Adam(self.net.parameters())]}
        self.explorer = arena.TorchPolicy(self.net, spec, exploration=0.5)
        self.generators = [np.random.default_rng(0), random.Random(0), torch.Generator()]
        self.baseline, self.counts, self.visits = torch.tensor(0), np.array([0, 0]), np.zeros(2)
        self.normaliser, self.replay, self.shared = Normaliser(), deque(maxlen=2), [self.visits]

    def learn(self, rows, progress=None):
        self.magnet = self.target = copy.deepcopy(self.net)
        self.past.append(copy.deepcopy(self.net))
        self.replay.append(rows)
        self.explorer.outputs(rows).square().mean().backward()
        self.optimisers["all"][0].step()
        self.net.tau, self.explorer.exploration = self.net.tau / 2, self.explorer.exploration / 2
        self.baseline, self.counts = self.baseline + 0.25, self.counts + 0.5
        self.visits += self.draw()
        self.normaliser()
        return {}

    def draw(self):
        numpy, python, own = self.generators
        return numpy.random() + python.random() + torch.rand(1, generator=own).item()

    def summary(self):
        nets = self.net, self.magnet, self.target, *self.past
        numbers = self.net.tau, self.explorer.exploration, self.baseline, self.normaliser.count
        arrays = self.counts, self.shared[0], *(rows.reward for rows in self.replay)
        return [net.weight.tolist() for net in nets], numbers, [each.tolist() for each in arrays]


@pytest.fixture
def rows():
    arena.register("learner", "hoarder", Hoarder)
    return arena.make("kuhn", 4).run([arena.load("random")] * 2)[0][0]


def test_all_of_its_attributes_come_back_and_go_on_alike(rows, tmp_path):
    first, second = (arena.learner("hoarder", arena.make("kuhn").spec) for _ in range(2))
    for _ in range(3):
        first.learn(rows)
    CHECKPOINT.write(tmp_path / "state", as_learner(first).state())
    second.device = torch.device("cpu")
    as_learner(second).restore(CHECKPOINT.read(tmp_path / "state"))
    assert second.summary() == first.summary() and second.device == torch.device("cpu")
    assert second.magnet is second.target is not second.net is second.explorer.module
    for learner in (first, second):
        learner.net.zero_grad()
        learner.learn(rows)
    assert second.summary() == first.summary() and len(second.replay) == 2


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda net: torch.optim.SGD(net.parameters()), "SGD that is made after __init__"),
        (lambda net: [Normaliser()], r"self.extra.0, a Normaliser that is made after"),
        (lambda net: iter([]), "list_iterator that has no state_dict"),
    ],
)
def test_what_could_not_be_resumed_is_refused_when_it_is_saved(rows, make, complaint):
    learner = arena.learner("hoarder", arena.make("kuhn").spec)
    learner.extra = make(learner.net)
    with pytest.raises(arena.ArenaError, match=complaint):
        learner.state()


def test_a_missing_constructor_call_and_a_short_learn_are_named():
    class Rash(Hoarder):
        def __init__(self, spec, config, seed, device):
            self.explorer = arena.load("random")

    class Short(Hoarder):
        def learn(self, rows):
            return {}

    for kind, complaint in [(Rash, r"super\(\).__init__"), (Short, r"learn\(rows, progress\)")]:
        arena.register("learner", "mine", kind)
        with pytest.raises(arena.ArenaError, match=complaint):
            arena.train("kuhn", "mine", games=10)
