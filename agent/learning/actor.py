"""Policies that learn by the policy gradient."""

import torch
from torch import Tensor, nn

from tenure.agent.kernels.primitives import add_outer, add_scaled, full, scale_rows, total
from tenure.agent.learning.head import Head
from tenure.agent.learning.trace import Trace

DECAY = 0.005  # of the preferences at each visit, which keeps a policy able to change


class Actor(Head):
    """Linear action preferences θ [banks, features, actions], learned by eq. 17 and 18:

        θ += δ z,    z = ρ ((1 - β) λ z + α ∇ln π)

    The paper prints ρ on the old trace only; the new gradient needs it too.
    """

    def __init__(self, banks: int, features: int, actions: int, bootstrapping: float) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(banks, features, actions), requires_grad=False)
        self.actions, self.bootstrapping = actions, bootstrapping
        self.trace = Trace(banks, features, actions)

    def preferences(self, bank: int, x: Tensor) -> Tensor:
        return total(self.weights[bank], x, self.actions)

    def learn(
        self,
        bank: int,
        x: Tensor,
        steps: Tensor,
        policy: Tensor,
        chosen: Tensor,
        error: float,
        stopping: float,
        ratio: float,
    ) -> None:
        """`policy` is the softmax π(·|x) that the preferences went into, and `error` is the critic's δ."""
        gradient = full(policy, self.actions, 0.0)
        add_scaled(gradient, policy, -ratio)
        for a in chosen:
            gradient[a] += ratio
        scale_rows(self.weights[bank], x, steps, ratio * DECAY)
        if ratio != 1:
            self.trace.decay(bank, ratio)
        self.trace.add(bank, x, steps, gradient)
        self.trace.credit(bank, self.weights[bank], full(policy, 1, error))
        self.trace.decay(bank, (1 - stopping) * self.bootstrapping)

    def shift(self, bank: int, x: Tensor, steps: Tensor, targets: Tensor) -> None:
        """Moves θᵀx towards `targets` [actions], for planning. Overwrites them with the errors."""
        add_scaled(targets, self.preferences(bank, x), -1.0)
        add_outer(self.weights[bank], x, steps, targets)

    def cut(self) -> None:
        self.trace.cut()

    def clear(self, bank: int) -> None:
        self.weights[bank] = 0
        self.trace.decay(bank, 0.0)

    def forget(self, i: int) -> None:
        for bank in range(len(self.weights)):
            self.weights[bank, i] = 0
        self.trace.forget(i)
