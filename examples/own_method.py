"""A paper's method in plain torch: Neural Replicator Dynamics (Hennes et al. 2020).

arena train leduc --agent neurd --plugin examples/own_method.py --time 30s
"""

import torch
from torch import nn

import arena


class Net(nn.Module):
    def __init__(self, inputs, actions, width):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(inputs, width), nn.LayerNorm(width), nn.ReLU())
        self.logits, self.value = nn.Linear(width, actions), nn.Linear(width, 1)

    def forward(self, obs):
        hidden = self.body(obs.flatten(1))
        return self.logits(hidden), self.value(hidden)[:, 0]


class NeuRD(arena.Learner):
    """It moves an action's logit by its advantage, and not through the softmax."""

    whole_games = True
    usual_rollout = 4

    class Config(arena.Settings):
        learning_rate: float = 0.003
        entropy: float = 0.15
        threshold: float = 3.0
        """A logit is not pushed further than this from the mean."""

    def __init__(self, spec, config, seed, device):
        super().__init__(spec, config, seed, device)
        self.net = Net(torch.Size(spec.obs_shape).numel(), len(spec.actions), 128).to(device)
        self.optimiser = torch.optim.Adam(self.net.parameters(), config.learning_rate, (0.0, 0.99))
        self.explorer = arena.TorchPolicy(self.net, spec, exploration=0.1)

    def learn(self, rows, progress=None):
        logits, value = (output.cpu() for output in self.explorer.outputs(rows))
        legal, taken = torch.tensor(rows.legal), (range(len(rows)), rows.action)
        logit = logits[taken] - (logits * legal).sum(dim=1) / legal.sum(dim=1)
        error = torch.tensor(rows.returns()) - value
        advantage = (error - self.config.entropy * logit).detach()
        has_room = logit * advantage.sign() < self.config.threshold
        gain = has_room * logit * advantage / torch.tensor(rows.probability)
        self.optimiser.param_groups[0]["lr"] = self.config.learning_rate * (1 - (progress or 0))
        self.optimiser.zero_grad()
        (error.square().mean() - gain.mean()).backward()
        self.optimiser.step()
        return {"value_loss": error.square().mean().item()}


arena.register("learner", "neurd", NeuRD)
