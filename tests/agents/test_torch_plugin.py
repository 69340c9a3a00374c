"""A learner in plain torch: its state, its settings, and the global generators that it uses."""

import copy
import random
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from batches import run_here
from stored import outcome
from torch import nn

import arena
from arena.agents.state_encoding import decode_state, encode_state
from arena.core.storage.archive import all_finite
from arena.core.system.executor import InProcess
from arena.core.system.generators import holding_globals
from arena.core.system.threads import torch_threads, usual_threads
from arena.selfplay.output.folder import CHECKPOINT

SMALL = {"train.evaluations": 2, "train.snapshots": 1, "train.evaluation_games": 8}
SMALL |= {"train.tables": 32}


class Softmax(arena.Policy):
    def __init__(self, network):
        self.network = network

    def logits(self, obs, legal):
        return self.network(torch.tensor(obs).float()).masked_fill(~torch.tensor(legal), -1e9)

    def probabilities(self, obs, legal, player=None):
        return self.logits(obs, legal).softmax(1).detach().numpy()


class Plain:
    """It seeds nothing, and draws from all three global generators."""

    class Config(arena.Settings):
        hidden: int = 8
        layers: int = 1
        move_hidden: str = "no list"

    def __init__(self, spec, config, seed, device):
        self.spec, self.config = spec, config
        first, last = nn.Linear(spec.obs_shape[0], config.hidden), nn.Linear(config.hidden, 2)
        self.explorer = Softmax(nn.Sequential(first, nn.Dropout(0.1), nn.Tanh(), last))
        self.adam = torch.optim.Adam(self.explorer.network.parameters(), 0.01)
        self.schedule = torch.optim.lr_scheduler.MultiStepLR(self.adam, [3, 9])

    def learn(self, rows, progress=None):
        chosen = self.explorer.logits(rows.obs, rows.legal).log_softmax(1)
        chosen = chosen[torch.arange(len(rows)), torch.tensor(rows.action).long()]
        noise = random.random() + np.random.normal()  # noqa: NPY002
        self.adam.zero_grad()
        (chosen * (noise - torch.tensor(rows.reward))).sum().backward()
        self.adam.step()
        self.schedule.step()
        return {"steps": -1.0}

    def snapshot(self):
        return Softmax(copy.deepcopy(self.explorer.network).eval())

    def parts(self):
        return self.explorer.network, self.adam, self.schedule

    def state(self):
        return {at: part.state_dict() for at, part in enumerate(self.parts())}

    def restore(self, state):
        for at, part in enumerate(self.parts()):
            part.load_state_dict(state[at])


@pytest.fixture(autouse=True)
def _registered():
    arena.register("learner", "plain", Plain)


def train(out, agent="plain", settings=(), **options):
    settings = SMALL | dict(settings)
    return arena.train(
        "kuhn", agent, games=300, out=out, settings=settings, progress=False, **options
    )


@pytest.mark.parametrize(
    "options",
    [
        {"settings": {"train.curiosity": 0.1}},
        {"settings": {"selfplay.interval": 100}, "selfplay": "league"},
        {"settings": {"selfplay.games": 50}, "selfplay": "psro"},
    ],
)
def test_it_resumes_exactly(crash_at, options):
    whole = train("whole", **options)
    assert whole.metrics[-1]["steps"] > 0 > whole.metrics[-1]["learner_steps"]
    crash_at(12)
    with pytest.raises(SystemExit):
        train(
            "broken",
            **options | {"settings": options["settings"] | {"train.checkpoint_seconds": 0}},
        )
    arena.resume("broken", progress=False)
    assert outcome("broken") == outcome("whole")


def test_it_runs_in_a_batch_as_it_does_alone_and_in_a_search():
    recipe = SMALL | {"game": "kuhn", "agent": "plain", "games": 300, "test_games": 8}
    (run,) = run_here([recipe])
    assert outcome(run.path) == outcome(train("alone").path)
    brief = recipe | {"games": 50, "space": {"agent.hidden": [4, 6]}, "seeds": 1}
    found = arena.search(brief, "search", executor=InProcess(), progress=False)
    assert {trial.status for trial in found.trials} == {"done"}


def test_trainings_in_threads_give_what_they_give_alone():
    jobs = [("plain", 1), ("plain", 2), ("dqn", 3), ("ppo", 4)]
    torch.manual_seed(7)
    callers = torch.get_rng_state()
    alone = [outcome(train(None, agent, seed=seed).path) for agent, seed in jobs]
    assert torch.equal(torch.get_rng_state(), callers)
    with ThreadPoolExecutor(len(jobs)) as threads:
        runs = list(threads.map(lambda job: train(None, job[0], seed=job[1]), jobs))
    assert [outcome(run.path) for run in runs] == alone


def test_a_learner_may_wait_for_threads_of_its_own_that_use_arena():
    def build():
        return arena.learner("dqn", arena.make("kuhn").spec)

    with holding_globals(), ThreadPoolExecutor(1) as thread:  # as around a learning step
        assert thread.submit(build).result(timeout=60).name == "dqn"


def test_a_threads_count_of_torch_threads_is_its_own():
    def count_with(asked):
        with torch_threads(asked):
            return torch.get_num_threads()

    def in_a_thread(work, *arguments):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(work, *arguments).result()

    usual = torch.get_num_threads()
    with torch_threads(3):
        assert in_a_thread(usual_threads) == usual
        assert in_a_thread(count_with, 0) == usual
        assert in_a_thread(count_with, 2) == 2
        assert count_with(0) == 3
    assert in_a_thread(torch.get_num_threads) == usual


def through_a_file(kept):
    stored = encode_state({"kept": kept}, "state")
    assert all_finite(stored)
    CHECKPOINT.write(Path("file"), stored)
    return decode_state(CHECKPOINT.read(Path("file")), "cpu")["kept"]


DTYPES = torch.bfloat16, torch.half, torch.bool, torch.uint16, torch.cfloat, torch.float8_e5m2


@pytest.mark.parametrize(
    "kept",
    [
        [(torch.arange(6).reshape(2, 3) / 3).to(dtype).T for dtype in DTYPES],
        [
            torch.tensor(1.5),
            torch.zeros(0, 2),
            torch.tensor([-torch.inf]),
            torch.eye(2).to_sparse(),
        ],
        [nn.Parameter(torch.ones(2)), torch.ones(1, requires_grad=True), torch.half],
        {1: (None, (2.5, "a")), (0, 1): [True], "1": {2}, None: b"\xff", "c": 1j},
        {"a/b": np.ones(1), "a": {"b": np.zeros(1)}, "$tensor": 1, "$type": "tuple"},
        [np.float32(0.1), np.array(["ab"]), np.array([1j]), np.full((1, 2), -np.inf), np.array(2)],
        [deque([1], 3), Counter({3: 1}), defaultdict(float, a=1.0), OrderedDict(b=1, a=2)],
        [namedtuple("Record", "obs reward")(1, 2), np.random.default_rng(0).bit_generator.state],
    ],
)
def test_a_state_comes_back_as_it_was(kept):
    assert repr(through_a_file(kept)) == repr(kept)


def test_a_module_that_reads_the_version_of_its_weights_loads():
    one, other = (nn.utils.spectral_norm(nn.Linear(2, 2)) for _ in range(2))
    other.load_state_dict(through_a_file(one.state_dict()))
    assert torch.equal(one.weight_orig, other.weight_orig)


def test_nan_in_a_tensor_still_counts_as_divergence():
    assert not all_finite(encode_state(torch.tensor([torch.nan], dtype=torch.bfloat16), "state"))


def test_what_no_file_can_hold_is_named_before_any_work(monkeypatch):
    monkeypatch.setattr(Plain, "state", lambda self: {"parts": [self.adam]})
    with pytest.raises(
        arena.ArenaError, match=r"state\(\)\['parts'\]\[0\] is of the type Adam.*state_dict"
    ):
        train("run")
    assert not Path("run").exists()
