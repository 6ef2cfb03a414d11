"""The dimensions of an action."""

from itertools import accumulate

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import full, largest, softmax

BARRED = -1e30  # the value, or the logit, of a choice that a mask rules out


class Choices(Part):
    """An action is one choice in each of `dims` dimensions, and every head has one output for each choice.

    A space that can be listed has one dimension, whose choices are its actions. Otherwise an action is worth the mean
    of its choices' values (Seyde et al., 2023), so each dimension is chosen alone and cost grows with their sum.
    """

    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.dims, self.count = len(sizes), sum(sizes)
        self.first = torch.tensor([0, *accumulate(sizes)])

    def bar(self, values: Tensor, legal: Tensor) -> None:
        for a in range(self.count):
            if not legal[a]:
                values[a] = BARRED

    def best(self, values: Tensor, dim: int) -> int:
        return int(self.first[dim]) + largest(values[self.first[dim] : self.first[dim + 1]])

    def top(self, values: Tensor) -> float:
        """The value of the best action."""
        total = 0.0
        for dim in range(self.dims):
            total += float(values[self.best(values, dim)])
        return total / self.dims

    def gaps(self, values: Tensor) -> Tensor:
        """How far each choice is behind the best of its dimension."""
        gaps = full(values, self.count, 0.0)
        for dim in range(self.dims):
            top = values[self.best(values, dim)]
            for a in range(self.first[dim], self.first[dim + 1]):
                gaps[a] = top - values[a]
        return gaps

    def policy(self, logits: Tensor) -> Tensor:
        """A softmax in each dimension."""
        policy = full(logits, self.count, 0.0)
        for dim in range(self.dims):
            chances = softmax(logits[self.first[dim] : self.first[dim + 1]])
            for k in range(len(chances)):
                policy[self.first[dim] + k] = chances[k]
        return policy

    def chance(self, policy: Tensor, chosen: Tensor) -> float:
        chance = 1.0
        for a in chosen:
            chance *= float(policy[a])
        return chance
