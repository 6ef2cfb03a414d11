"""What actions and options have in common (§3.2). An action is an option that stops after one step."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import dot, full
from tenure.agent.learning.head import Head
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.value import Value


class ExpectationModels(Head):
    """The models of `count` options. Option o, begun in x, lasts K steps; every expectation is discounted."""

    tenure: Tenure
    value: Value

    def __init__(self, count: int, **parts: Part) -> None:
        super().__init__(**parts)
        self.count, self.like = count, torch.zeros(0)

    def expected_reward(self, o: int, x: Tensor) -> float:
        """r̂ = E[Σ γᵏ R]."""
        raise NotImplementedError

    def duration(self, o: int, x: Tensor) -> float:
        """d = E[Σ γᵏ]."""
        raise NotImplementedError

    def expected_features(self, o: int, x: Tensor) -> Tensor:
        """x̂ = E[γᴷ x_K] of the tenured features: [places]."""
        raise NotImplementedError

    def expected_rest(self, o: int, x: Tensor) -> float:
        """The value that the untenured features will hold, which the paper takes to be zero."""
        raise NotImplementedError

    def backed_up(self, o: int, x: Tensor) -> float:
        """b(s, o) = r̂ - R̄ d + wᵀx̂ (eq. 5), and the rest."""
        earned = self.expected_reward(o, x) - self.value.step_cost * self.duration(o, x)
        return earned + dot(self.prices(1.0), self.expected_features(o, x)) + self.expected_rest(o, x)

    def blank(self, size: int) -> Tensor:
        """A vector of zeros, of the weights' kind."""
        return full(self.like, size, 0.0)

    def prices(self, discount: float) -> Tensor:
        """w for each place, times `discount`: what one unit of an expected feature adds to a backed-up value."""
        prices = self.blank(self.tenure.used)
        for place in range(self.tenure.used):
            if self.tenure.holder[place] != NOBODY:
                prices[place] = discount * self.value.weight(int(self.tenure.holder[place]))
        return prices

    def untenured_value(self, x: Tensor) -> float:
        value = 0.0
        for i in x:
            if self.tenure.place[i] == NOBODY:
                value += self.value.weight(int(i))
        return value
