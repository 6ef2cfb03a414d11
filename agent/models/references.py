"""The two kinds of model that the paper rejects (§3.1), as references for tasks with few states.

The agent uses neither: they need a table with an entry for each pair of states.
"""

import torch
from torch import Tensor, nn


class DistributionModel(nn.Module):
    """p̂(s′|s, a) and r̂(s, a), by counting. What has never been tried leads nowhere, and pays nothing."""

    counts: Tensor  # [states, actions, next states]
    paid: Tensor  # [states, actions], in all

    def __init__(self, states: int, actions: int) -> None:
        super().__init__()
        self.register_buffer("counts", torch.zeros(states, actions, states, dtype=torch.float64))
        self.register_buffer("paid", torch.zeros(states, actions, dtype=torch.float64))

    def learn(self, states: Tensor, actions: Tensor, rewards: Tensor, arrivals: Tensor) -> None:
        """Counts a batch of steps. Each argument is [steps]."""
        self.counts.index_put_((states, actions, arrivals), self.counts.new_ones(()), accumulate=True)
        self.paid.index_put_((states, actions), rewards.to(self.paid), accumulate=True)

    def chances(self) -> Tensor:
        """p̂ [states, actions, next states]."""
        return self.counts / self.counts.sum(2, keepdim=True).clamp(min=1)

    def rewards(self) -> Tensor:
        """r̂ [states, actions]."""
        return self.paid / self.counts.sum(2).clamp(min=1)

    def backed_up(self, values: Tensor, discount: float) -> Tensor:
        """b(s, a) = r̂ + γ Σ p̂(s′|s, a) v(s′) (eq. 3), [states, actions], for any `values` [states]."""
        return self.rewards() + discount * self.chances() @ values.to(self.counts)


class SampleModel(nn.Module):
    """Draws next states from a distribution model."""

    def __init__(self, distribution: DistributionModel) -> None:
        super().__init__()
        self.distribution = distribution

    def sample(self, draws: int, generator: torch.Generator) -> Tensor:
        """Next states [states, actions, draws]. What has never been tried stays where it is."""
        counts = self.distribution.counts
        stays = torch.eye(len(counts), device=counts.device)[:, None] * (counts.sum(2, keepdim=True) == 0)
        drawn = torch.multinomial((counts + stays).flatten(0, 1), draws, replacement=True, generator=generator)
        return drawn.unflatten(0, counts.shape[:2])

    def backed_up(self, values: Tensor, discount: float, draws: int, generator: torch.Generator) -> Tensor:
        """An unbiased estimate of eq. 3, [states, actions], whose error falls with the square root of `draws`."""
        tried = self.distribution.counts.any(2)
        return self.distribution.rewards() + discount * tried * values[self.sample(draws, generator)].mean(2)
