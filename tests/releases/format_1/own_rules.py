"""A user's rules, which the run `rules` names."""

import torch

from tenure.agent.rules import Input, Unit


class SlowWeight(torch.nn.Module):
    def __init__(self, slots, rate=0.1):
        super().__init__()
        self.rate = rate
        self.register_buffer("mean", torch.zeros(slots))

    def forward(self, features):
        self.mean[features.replaced] = 0
        return self.mean.lerp_(features.value_weight.abs(), self.rate)


class RareLatches(torch.nn.Module):
    def __init__(self, slots, rarer_than=0.2):
        super().__init__()
        self.rarer_than = rarer_than

    def forward(self, features):
        rare = features.exists & ~features.generated & (features.activity < self.rarer_than)
        return [Unit([Input(slot)], hold=None) for slot in rare.nonzero()[:, 0].tolist()]
