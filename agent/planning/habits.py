"""What all actions have in common: whether to avoid taking one again."""

import torch
from torch import Tensor, nn

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import add_scaled, dot, put

HABIT_STEP = 0.05  # of the actor's α, since this weight is in every choice


class Habits(Part):
    """The actor has one more preference η, for any choice that has already been taken in the episode:

        logit(a) += η · taken(a),    η = min(0, η + α δ ρ ∇ln π)

    A memory of each action has to be learned about for each action. This learns "never twice" for all at once.
    """

    def __init__(self, choices: int) -> None:
        super().__init__()
        self.taken = torch.zeros(choices)
        self.weight = nn.Parameter(torch.zeros(1), requires_grad=False)

    def note(self, chosen: Tensor, first: bool) -> None:
        """`chosen` led to the present step, unless that is an episode's `first` or the action is unknown."""
        if first:
            self.taken[:] = 0
        elif chosen[0] >= 0:
            put(self.taken, chosen, 1.0)

    def add_to(self, logits: Tensor) -> Tensor:
        add_scaled(logits, self.taken, float(self.weight[0]))
        return logits

    def learn(self, policy: Tensor, chosen: Tensor, error: float) -> None:
        """`error` is α δ ρ."""
        gradient = -dot(policy, self.taken)
        for a in chosen:
            gradient += float(self.taken[a])
        self.weight[0] = min(0.0, float(self.weight[0]) + HABIT_STEP * error * gradient / len(chosen))
