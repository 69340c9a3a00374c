"""A plain torch module as a policy, and a learner that is built on it."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from toys import recall, suits

import arena
from arena.agents.policies.agent_file import AGENT
from arena.learners import PPO

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_method.py"
SMALL = {"train.evaluations": 1, "train.snapshots": 0, "train.tables": 32}


class Mixed(nn.Module):
    """It has what modules usually have."""

    def __init__(self, spec):
        super().__init__()
        self.spec, self.activation, self.sizes = spec, torch.tanh, (1, 2)
        self.first = nn.Sequential(nn.Linear(spec.obs_shape[0], 8), nn.Dropout(), nn.BatchNorm1d(8))
        self.mixers = nn.ModuleList([nn.LSTM(8, 8), nn.TransformerEncoderLayer(8, 2, 8)])
        self.seats, self.nothing = nn.Embedding(spec.seats, 8), nn.Sequential()
        self.last = nn.Linear(8, len(spec.actions), bias=False)
        self.register_buffer("shift", torch.rand(8))
        self.scale = nn.Parameter(torch.tensor(3.0))

    def forward(self, obs, legal, seat):
        rows = self.activation(self.nothing(self.first(obs)) + self.seats(seat) + self.shift)
        rows = self.mixers[1](self.mixers[0](rows[None])[0])[0]
        return (self.scale * self.last(rows)).masked_fill(~legal, -torch.inf), rows


class Remembering(nn.Module):
    def __init__(self, spec):
        super().__init__()
        self.cell, self.head = nn.GRUCell(spec.obs_shape[0], 16), nn.Linear(16, len(spec.actions))

    def forward(self, obs, memory):
        memory = self.cell(obs, memory)
        return self.head(memory), memory


class Reinforce(arena.Learner):
    whole_games, usual_rollout = True, 4

    def __init__(self, spec, config, seed, device):
        super().__init__(spec, config, seed, device)
        self.net, self.rng = Remembering(spec), np.random.default_rng(seed)
        self.optimiser = torch.optim.Adam(self.net.parameters(), 0.03)
        self.explorer = arena.TorchPolicy(self.net, spec, memory=16)
        self.baseline, self.seen, self.counts = 0.0, [], np.zeros(2)

    def learn(self, rows, progress=None):
        self.seen.append(len(rows))
        self.counts += self.rng.random(2)
        if len(rows):
            chosen = self.explorer.outputs(rows).log_softmax(1)[range(len(rows)), rows.action]
            self.optimiser.zero_grad()
            (-chosen * torch.tensor(rows.returns() - self.baseline)).mean().backward()
            self.optimiser.step()
            self.baseline = float(rows.returns().mean()) + 1e-3 * self.counts[0] / len(self.seen)
        return {}


@pytest.mark.parametrize("game", ["leduc", suits()])
def test_a_module_plays_the_same_after_a_round_through_its_file(game):
    env = arena.make(game, 16)
    policy, step = arena.TorchPolicy(Mixed(env.spec), env.spec), env.reset()
    policy.save("agent.safetensors")
    before = policy.probabilities(step.obs, step.legal, step.player)
    after = arena.load("agent.safetensors").probabilities(step.obs, step.legal, step.player)
    assert before == pytest.approx(after, abs=1e-6) and before.std() > 0.01
    assert policy.module.training and policy.module.first[2].num_batches_tracked == 0
    rows = env.run([policy] * env.spec.seats)[0][0]
    policy.module.eval()
    chances = policy.outputs(rows)[0].softmax(1)[range(len(rows)), rows.action]
    assert chances.detach().numpy() == pytest.approx(rows.probability, rel=1e-4)


@pytest.mark.long
def test_torchs_own_layers_open_without_any_code_and_a_class_is_asked_for(python):
    spec = arena.make("kuhn").spec
    plain = nn.Sequential(nn.Linear(spec.obs_shape[0], 4), nn.GELU(), nn.Linear(4, 2))
    arena.TorchPolicy(plain, spec).save("plain.safetensors")
    arena.TorchPolicy(Mixed(spec), spec).save("own.safetensors")
    script = (
        "import arena\nprint(arena.exploit('kuhn', 'plain.safetensors').nash_conv)\n"
        "try: arena.load('own.safetensors')\nexcept arena.ArenaError as error: print(error)"
    )
    figure, complaint = python("-c", script).splitlines()
    assert float(figure) == pytest.approx(arena.exploit("kuhn", "plain.safetensors").nash_conv)
    assert "needs the class 'Mixed'" in complaint and "--plugin" in complaint


@pytest.mark.parametrize(
    ("name", "module"), [("GraphModule", "torch.fx.graph_module"), ("Popen", "subprocess")]
)
def test_a_file_can_name_no_class_but_a_layer_or_a_users_module(name, module):
    spec = arena.make("kuhn").spec
    arena.TorchPolicy(nn.Linear(spec.obs_shape[0], 2), spec).save(path := Path("a.safetensors"))
    document = AGENT.read(path)
    document["policy"]["module"] |= {"class": name, "in": module}
    AGENT.write(path, document)
    with pytest.raises(arena.ArenaError, match="needs the class"):
        arena.load(path)


def test_mistakes_are_named_at_once():
    spec = arena.make("kuhn").spec
    odd = nn.Linear(spec.obs_shape[0], 2)
    odd.squash = lambda x: x
    for make, complaint in [
        (lambda: arena.TorchPolicy(nn.Linear(3, 2), spec), r"observations of shape \(2, 11\)"),
        (lambda: arena.TorchPolicy(nn.Linear(11, 5), spec), r"logits of shape \(2, 2\)"),
        (lambda: arena.TorchPolicy(Remembering(spec), spec), "Give both or neither"),
        (lambda: arena.TorchPolicy(spec, odd), "needs a torch module"),
        (lambda: arena.TorchPolicy(odd, spec).save("odd.safetensors"), "Linear.squash"),
        (lambda: arena.train("kuhn", Reinforce), "arena.register"),
    ]:
        with pytest.raises(arena.ArenaError, match=complaint):
            make()


def test_a_learner_with_memory_learns_and_resumes_with_no_code_for_that(crash_at):
    arena.register("game", "recall", recall())
    arena.register("learner", "reinforce", Reinforce)
    given = {"games": 3000, "settings": SMALL | {"train.checkpoint_seconds": 0}, "progress": False}
    whole = arena.train("recall", "reinforce", **given)
    assert arena.exploit("recall", whole.path).values[0] > 0.9
    crash_at(5)
    with pytest.raises(SystemExit):
        arena.train("recall", "reinforce", out="broken", **given)
    broken = arena.resume("broken", progress=False)
    assert broken.policy.kind == "module"
    files = (run.path / "agent.safetensors" for run in (whole, broken))
    assert next(files).read_bytes() == next(files).read_bytes()


def test_the_example_is_short_and_nears_the_equilibrium():
    runpy.run_path(str(EXAMPLE))
    settings = SMALL | {"train.tables": 256}
    run = arena.train("kuhn", "neurd", games=150_000, settings=settings, progress=False)
    assert run.metrics[-1]["exploitability"] < 0.08  # random play has 0.46
    assert len(EXAMPLE.read_text().splitlines()) < 60


@pytest.mark.long
def test_a_plugins_module_trains_and_plays_in_other_processes(cli):
    plugin = "--plugin", str(EXAMPLE)
    psro = "--selfplay", "psro", "--set", "selfplay.apart=true", "--set", "selfplay.iterations=2"
    training = "train", "kuhn", "--agent", "neurd", "--set", "selfplay.games=500", "--out", "run"
    assert cli(*training, *psro, "--jobs", "2", *plugin).status == 0
    playing = "tournament", "kuhn", "run", "rule", "--games", "1000", "--jobs", "2"
    assert cli(*playing, *plugin).status == 0


def test_a_subclass_keeps_the_games_presets_but_for_what_it_declares():
    class Bolder(PPO):
        class Config(PPO.Config):
            final_entropy: float = 0.125

        def loss(self, policy, batch, progress):
            return -policy.log_prob(batch.action) * batch.advantage

    arena.register("learner", "bolder", Bolder)
    for game in ("leduc", "openspiel:tic_tac_toe"):
        runs = arena.run_batch(
            [{"game": game, "agent": each} for each in ("ppo", "bolder")], "b", dry_run=True
        ).runs
        assert runs[0].budget == runs[1].budget
        spec = arena.make(game, 1).spec
        parent, child = (dict(arena.learner(name, spec).config) for name in ("ppo", "bolder"))
        assert child == parent | {"final_entropy": 0.125} and parent != dict(PPO.Config())
    assert issubclass(Bolder, arena.Learner)


def test_a_class_is_told_from_its_namesake_and_a_layer_stays_shared():
    def define(sign):
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.first = self.again = nn.Linear(11, 2)

            def forward(self, obs):
                self.kept = self.first(obs)
                return sign * self.kept

        return Net

    env, kinds = arena.make("kuhn", 4), [define(1), define(-1)]
    policy, step = arena.TorchPolicy(kinds[0](), env.spec), env.reset()
    policy.outputs(arena.make("kuhn", 4).run([policy] * 2)[0][0])
    policy.frozen().save("agent.safetensors")
    loaded = arena.load("agent.safetensors")
    assert type(loaded.module) is kinds[0] and loaded.module.first is loaded.module.again
    assert loaded.probabilities(step.obs, step.legal) == pytest.approx(
        policy.probabilities(step.obs, step.legal)
    )
    kinds[0].forward = lambda self, obs: self.first(obs) / 2
    with pytest.warns(match="saved with other code"):
        arena.load("agent.safetensors")
