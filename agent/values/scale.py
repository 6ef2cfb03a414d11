"""The size of rewards and values, so that no constant of the agent depends on it."""

import math

from tenure.agent.kernels.part import scalar
from tenure.agent.learning.head import Head

FADING = 0.0005  # of a largest value, per step
VALUE_SPAN = 0.3  # the span is this much of the largest |value|, if that is more than the largest |reward|
LASTING = 1e-4  # how much of the range of returns stays in the reward's scale, however long no reward comes


class Scale(Head):
    """`reward`: the largest recent |reward|. `span`: the unit of value. `low`, `high`: the range of returns seen."""

    def __init__(self, discount: float) -> None:
        super().__init__()
        self.discount = discount
        self.reward, self.value, self.span = scalar(0.0), scalar(0.0), scalar(0.0)
        self.low, self.high, self.recent_return = scalar(0.0), scalar(0.0), scalar(0.0)
        self.least_reward, self.most_reward = scalar(math.inf), scalar(-math.inf)

    def observe(self, reward: float, rate: float, value: float) -> None:
        self.least_reward, self.most_reward = min(self.least_reward, reward), max(self.most_reward, reward)
        self.recent_return = self.discount * self.recent_return + reward - rate
        self.low = min(self.low, self.recent_return, reward - rate)
        self.high = max(self.high, self.recent_return, reward - rate)
        self.reward = max(abs(reward), (1 - FADING) * self.reward, LASTING * (self.high - self.low))
        self.value = max(abs(value), (1 - FADING) * self.value)
        self.span = max(self.reward, VALUE_SPAN * self.value)

    def in_spans(self, value: float) -> float:
        return value / self.span if self.span else 0.0

    def cut(self) -> None:
        self.recent_return = 0.0
