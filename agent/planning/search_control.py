"""Search control (§5.4): which state to plan from next."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import add_scaled, greatest, largest
from tenure.agent.kernels.random import Random
from tenure.agent.learning.head import Head
from tenure.agent.models.actions import ActionModels
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.sightings import Sightings
from tenure.agent.state.tenure import NOBODY, Tenure

VALUE, MODELS, OPTIONS = range(3)  # queues; each option has one of its own, from the last on
URGENT_SHARE, UNIFORM_SHARE = 0.6, 0.15  # of the planned states, at a focus of 1; the rest are recent ones
FOCUSED = 3.0  # settled features, up to which a landmark stands for one state
CONSTANCY_STEP = 0.01  # of the running share of landmarks that stand for one observation
RUN = 16  # the mean length of a run of recent states, which are planned from backwards
CHANGE_URGENCY = 0.02  # of a squared error in the expected features
NOT_URGENT = 0.001


class Sweeping(Head):
    """Prioritised sweeping over features (Sutton et al., 2008).

    A state's landmark is the place of its rarest tenured feature, and keeps the time of the last state it stood for.
    When a landmark's value changes, those that lead to it become more urgent, in proportion to the model's chance.
    The more states a landmark stands for, the more often a recent state is taken instead.
    """

    models: ActionModels
    sightings: Sightings
    pool: Pool
    history: History
    tenure: Tenure
    random: Random

    def __init__(self, options: int, **parts: Part) -> None:
        super().__init__(**parts)
        places = len(self.tenure.holder)
        self.times = torch.zeros(places, dtype=torch.int64)  # of the last state that each landmark stood for
        self.views = torch.zeros(places, dtype=torch.int64)  # and its observation, by its row of the sightings
        self.constancy = scalar(1.0)  # how often a landmark stands for the same observation as the last time
        self.flow = torch.zeros(places, places)  # [to, from]
        self.urgency = torch.zeros(OPTIONS + options, places)
        self.cursor = scalar(0)  # the remembered time that was last planned from
        self.focus = scalar(1.0)  # how nearly the last landmark stood for just its state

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
        if self.times[here]:
            self.constancy += CONSTANCY_STEP * (int(self.views[here] == self.sightings.left) - self.constancy)
        self.times[here], self.views[here] = self.history.now - 1, self.sightings.left
        self.urgency[VALUE, here] += abs(surprise)
        for queue in range(len(self.urgency)):
            self.urgency[queue, here] += CHANGE_URGENCY * self.models.change_error
        self.focus = self.constancy * min(1.0, FOCUSED / len(self.models.settled(x))) / len(self.history.chosen(0))
        if len(y) and self.landmark(y) != here:
            there = self.landmark(y)
            self.flow[there, here] = self.models.chance(action, x, there)

    def rewind(self) -> None:
        """The next recent states will be those that led to the present one."""
        self.cursor = self.history.now

    def choose(self) -> int:
        """The time of the state to back v up at."""
        draw, landmark = self.random.uniform(), NOBODY
        if draw < self.focus * URGENT_SHARE:
            landmark = self.pop_urgent(VALUE)
        elif draw < self.focus * (URGENT_SHARE + UNIFORM_SHARE):
            landmark = self.draw()
        return self._recent() if landmark == NOBODY else int(self.times[landmark])

    def _recent(self) -> int:
        history = self.history
        self.cursor -= 1
        if self.cursor <= history.now - history.recent() or self.random.chance(1 / RUN):
            self.cursor = history.now - self.random.below(history.recent())
        return self.cursor

    def changed(self, queue: int, landmark: int, change: float) -> None:
        self.urgency[queue, landmark] = 0
        if abs(change) > NOT_URGENT:
            add_scaled(self.urgency[queue], self.flow[landmark, : self.tenure.used], abs(change))

    def most(self, queue: int) -> float:
        """The greatest urgency in the queue, or 0 if nothing is urgent."""
        most = greatest(self.urgency[queue, : self.tenure.used])
        return most if most > NOT_URGENT else 0.0

    def pop_urgent(self, queue: int) -> int:
        """A landmark, which leaves the queue; or NOBODY."""
        landmark = largest(self.urgency[queue, : self.tenure.used])
        urgent = self.urgency[queue, landmark] > NOT_URGENT and self.history.has_step(int(self.times[landmark]))
        self.urgency[queue, landmark] = 0
        return landmark if urgent else NOBODY

    def draw(self) -> int:
        """Any landmark, or NOBODY."""
        landmark = self.random.below(self.tenure.used)
        return landmark if self.history.has_step(int(self.times[landmark])) else NOBODY

    def vacate(self, i: int, place: int) -> None:
        self.times[place], self.flow[place] = 0, 0
        for there in range(len(self.flow)):
            self.flow[there, place] = 0
