"""The trainable part of u (§1.4)."""

import math

import torch
from torch import Tensor, nn

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import blend, full, total

SPREAD = 0.3  # of the first weights
LONGEST_MEMORY = 6.0  # the gates' biases spread from 0 to minus this


class GatedUnits(Part):
    """h = (1 - g) h + g c, with the gate g = σ(Uᵀx) and the candidate c = tanh(Vᵀx). A unit's feature is h > 0.

    x is the features that are not generated, and `weights` is [U V]. No unit reads another, which keeps the
    derivative of h with respect to its weights as small as the weights themselves.
    """

    def __init__(self, inputs: int, count: int, seed: int) -> None:
        super().__init__()
        self.count = count
        weights = SPREAD * torch.randn(inputs, 2 * count, generator=torch.Generator().manual_seed(seed % 2**63))
        weights[:, :count] = 0
        weights[0, :count] = -torch.linspace(0, LONGEST_MEMORY, count)
        self.weights = nn.Parameter(weights)
        self.hidden = torch.zeros(count)
        self.before, self.gate, self.candidate = torch.zeros(count), torch.zeros(count), torch.zeros(count)

    def forward(self, x: Tensor, hidden: Tensor) -> Tensor:
        """The next h [..., count], from dense x [..., inputs]."""
        gate, candidate = (x @ self.weights).tensor_split(2, -1)
        return torch.lerp(hidden, candidate.tanh(), gate.sigmoid())

    def update(self, x: Tensor, first: bool) -> None:
        sums = total(self.weights, x, 2 * self.count)
        for j in range(self.count):
            self.before[j] = 0.0 if first else self.hidden[j]
            self.gate[j], self.candidate[j] = 0.5 + 0.5 * math.tanh(sums[j] / 2), math.tanh(sums[self.count + j])
            self.hidden[j] = self.before[j] + self.gate[j] * (self.candidate[j] - self.before[j])

    def adjust(self, direction: Tensor, gains: Tensor) -> None:
        """weights += direction · gains, with one gain per column."""
        blend(self.weights, full(gains, len(gains), 1.0), direction, gains)
