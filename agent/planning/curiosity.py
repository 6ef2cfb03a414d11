"""Exploration that is carried through planning."""

import math

from torch import Tensor

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import dot, largest, multiply, shares
from tenure.agent.learning.gvf import GVF
from tenure.agent.learning.head import Head
from tenure.agent.models.actions import ActionModels
from tenure.agent.planning.search_control import CURIOSITY, SearchControl
from tenure.agent.state.cell import BIAS
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY, Tenure

FORGETTING = 1000.0  # steps over which a feature becomes worth seeing again
CURIOUS_DISCOUNT = 0.9
FEW_FEATURES = 8  # a state of n features gets this many / n further backups


class Curiosity(Head):
    """A second value function, over the tenured features, which never touches v or R̄:

        c(s) = max(staleness(s), maxₐ q(s, a)),    q(s, a) = γ c(x̂), or 1 if a has never been tried in s

    where staleness rises from 0 to 1 with the time since the state's landmark was on. The weights hold c - 1 and fade,
    so a state becomes attractive again without being backed up.
    """

    search: SearchControl
    models: ActionModels
    pool: Pool
    history: History
    tenure: Tenure

    def __init__(self, **parts: Part) -> None:
        super().__init__(**parts)
        self.gvf = GVF(1, len(self.tenure.holder), 1)

    def plan_detours(self, x: Tensor) -> Tensor:
        """Plans, and returns about how many steps each action loses on the way to something stale: from 0 to 2."""
        for _ in range(FEW_FEATURES // len(x)):
            landmark = self.search.pop_urgent(CURIOSITY)
            if landmark != NOBODY:
                self._back_up(self.search.state(landmark))
        values = self._back_up(x)
        top = max(float(values[largest(values)]), 1e-6)
        for a in range(len(values)):
            values[a] = min(2.0, (1 - float(values[a]) / top) / (1 - CURIOUS_DISCOUNT))
        return values

    def _back_up(self, x: Tensor) -> Tensor:
        values, landmark = self.models.tries(x), self.search.landmark(x)
        for a in range(len(values)):
            expected = self.models.project(a, x)
            ahead = float(expected[self.tenure.place[BIAS]]) + dot(self.gvf.weights[0].ravel(), expected)
            values[a] = CURIOUS_DISCOUNT * min(1.0, max(0.0, ahead)) if values[a] else 1.0
        unseen = self.history.now - int(self.pool.last_on[self.tenure.holder[landmark]])
        target = max(-math.expm1(-unseen / FORGETTING), float(values[largest(values)]))
        z = self.tenure.places(x)
        change = self.gvf.fit(0, z, shares(self.pool.count, self.tenure.holders(z), 2), target - 1)
        self.search.changed(CURIOSITY, landmark, change)
        return values

    def fade(self, steps: int) -> None:
        multiply(self.gvf.weights.ravel(), 1 - steps / FORGETTING)

    def vacate(self, i: int, place: int) -> None:
        self.gvf.forget(place)
