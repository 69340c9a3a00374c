"""What a run on a GPU asks of cuDNN and of its executor. The learner only claims to use one."""

import pytest
import torch

import arena
from arena.agents.algorithms.q_table import QTable
from arena.core.system.executor import InProcess

SMALL = {"train.evaluations": 1, "train.snapshots": 0, "train.evaluation_games": 8}


def flags():
    return torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark


@pytest.fixture
def seen(monkeypatch):
    """The flags under which it learned."""

    class Anywhere(QTable):
        def __init__(self, spec, config, seed, device):
            super().__init__(spec, config, seed, "cpu")

        def learn(self, rows, progress=None):
            learned_under.add(flags())
            return super().learn(rows, progress)

    learned_under = set()
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    arena.register("learner", "anywhere", Anywhere)
    return learned_under


@pytest.mark.parametrize(("device", "during"), [("cuda", (True, False)), ("cpu", (False, True))])
def test_cudnn_is_deterministic_for_as_long_as_a_gpu_trains(seen, device, during):
    arena.train("kuhn", "anywhere", games=50, device=device, settings=SMALL, progress=False)
    arena.Oracle("kuhn", "anywhere", games=50, device=device).respond(0, ["random"])
    assert seen == {during} and flags() == (False, True)


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_all_of_psros_tasks_ask_for_the_runs_gpu(seen, device):
    class Listening(InProcess):
        def results(self, tasks):
            asked.update((task.arguments[0].__name__, task.gpu) for task in tasks)
            return super().results(tasks)

    asked = set()
    settings = SMALL | {"selfplay.games": 50, "selfplay.iterations": 1, "selfplay.cell_games": 20}
    settings["selfplay.apart"] = True
    options = {"selfplay": "psro", "device": device, "settings": settings, "progress": False}
    arena.train("kuhn", "anywhere", executor=Listening(), **options)
    assert asked == {("_response_task", device == "cuda"), ("_payoffs", device == "cuda")}
