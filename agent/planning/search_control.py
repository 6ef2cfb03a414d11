"""Search control (§5.4): which state to plan from next."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import add_scaled, at_most, largest
from tenure.agent.kernels.random import Random
from tenure.agent.learning.head import Head
from tenure.agent.models.actions import ActionModels
from tenure.agent.state.cell import BIAS
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY, Tenure

VALUE, OPTIONS, CURIOSITY = range(3)  # queues
NOT_URGENT = 0.001
SPARSE = 6.0  # settled features on at a time, below which a landmark mostly stands for one state


class SearchControl(Head):
    """Prioritised sweeping over features (Sutton et al., 2008).

    A state's landmark is the place of its rarest tenured feature. Each landmark keeps the last state that it stood for.
    When a landmark's value changes, those that lead to it become more urgent, in proportion to the model's chance.
    """

    models: ActionModels
    pool: Pool
    history: History
    tenure: Tenure
    random: Random

    def __init__(self, **parts: Part) -> None:
        super().__init__(**parts)
        places = len(self.tenure.holder)
        self.states = torch.zeros(places, self.history.features.shape[1], dtype=torch.int32)
        self.sizes = torch.zeros(places, dtype=torch.int64)
        self.times = torch.zeros(places, dtype=torch.int64)
        self.flow = torch.zeros(places, places)  # [to, from]
        self.urgency = torch.zeros(3, places)
        self.sparse = scalar(0)

    def review(self) -> None:
        """Notes whether states are sparse. If not, a landmark stands for too many to guide planning or curiosity."""
        on = 0.0
        for i in range(self.pool.size):
            if self.pool.is_read(i) and self.models.is_settled(i):
                on += float(self.pool.count[i])
        self.sparse = bool(on < SPARSE * self.pool.count[BIAS])

    def landmark(self, x: Tensor) -> int:
        """The bias has tenure for life, so every state has one."""
        rarest = x[0]
        for i in x:
            if self.tenure.place[i] != NOBODY and self.pool.count[i] < self.pool.count[rarest]:
                rarest = i
        return int(self.tenure.place[rarest])

    def record(self, x: Tensor, action: int, y: Tensor, surprise: float) -> None:
        """Notes a real step, whose surprise is in spans."""
        here = self.landmark(x)
        for k in range(len(x)):
            self.states[here, k] = x[k]
        self.sizes[here], self.times[here] = len(x), self.history.now - 1
        self.urgency[VALUE, here] += abs(surprise)
        self.urgency[OPTIONS, here] += abs(surprise)
        if len(y) and self.landmark(y) != here:
            there = self.landmark(y)
            self.flow[there, here] = self.models.chance(action, x, there)

    def changed(self, queue: int, landmark: int, change: float) -> None:
        self.urgency[queue, landmark] = 0
        if abs(change) > NOT_URGENT:
            add_scaled(self.urgency[queue], self.flow[landmark, : self.tenure.used], abs(change))

    def pop_urgent(self, queue: int) -> int:
        """A landmark, which leaves the queue; or NOBODY."""
        landmark = largest(self.urgency[queue, : self.tenure.used])
        urgent = self.urgency[queue, landmark] > NOT_URGENT and self.sizes[landmark] > 0
        self.urgency[queue, landmark] = 0
        return landmark if urgent else NOBODY

    def draw(self) -> int:
        """Any landmark, or NOBODY."""
        landmark = self.random.below(self.tenure.used)
        return landmark if self.sizes[landmark] else NOBODY

    def state(self, landmark: int) -> Tensor:
        return at_most(self.states[landmark, : self.sizes[landmark]], self.pool.read_from, int(self.times[landmark]))

    def vacate(self, i: int, place: int) -> None:
        self.sizes[place], self.flow[place] = 0, 0
        for there in range(len(self.flow)):
            self.flow[there, place] = 0
