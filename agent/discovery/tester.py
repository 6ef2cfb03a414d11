"""The test of generate-and-test, for units with memory."""

import math

import torch
from torch import Tensor

from tenure.agent.discovery.evidence import COUNT, SQUARES, SUM, Evidence
from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import multiply
from tenure.agent.models.actions import ActionModels
from tenure.agent.state.cell import Cell
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.scale import Scale
from tenure.agent.values.value import Value

HARM = 6.0  # the z-score that dismisses a unit
CROWDED = 0.3  # what the surprise counts for once the tenure places have run out
MEMORY = 30000  # steps over which evidence fades


class Tester(Part):
    """A unit on probation is admitted if, while it is on, the surprise after some action has a mean far from zero.

    The error in the reward is also tested alone, since errors of value can drown it.
    An admitted unit is dismissed if the surprise would be significantly smaller without it. One that only keeps time
    explains some of the surprise at an episode's end, so it passes even where no choice depends on it.
    """

    models: ActionModels
    value: Value
    scale: Scale
    state: Cell
    pool: Pool
    history: History
    tenure: Tenure

    def __init__(self, **parts: Part) -> None:
        super().__init__(**parts)
        units = self.pool.size - self.pool.first_memory
        self.surprise, self.reward = Evidence(units, self.models.count), Evidence(units, self.models.count)
        self.benefit = torch.zeros(units, 3, dtype=torch.float64)  # moments of the squared error that a unit saves

    def observe(self, action: int, surprise: float) -> int:
        """Notes the last step's surprise for the units that were on. Returns the one that passes best, or NOBODY."""
        pool, scale = self.pool, self.scale.reward
        best, most, error, time = NOBODY, 1.0, surprise / scale, self.history.now - 1
        reward_error = self.models.reward_error / scale
        self.surprise.note_step(error)
        self.reward.note_step(reward_error)
        for feature in self.history.on(time):
            i = int(feature)
            if i < pool.first_memory or pool.born[i] > time:
                continue
            if pool.is_read(i):
                without = error + self._contribution(i, action) / scale
                self._note(self.benefit[i - pool.first_memory], without * without - error * error)
            else:
                self._note(self.surprise.moments[i - pool.first_memory, action], error)
                self._note(self.reward.moments[i - pool.first_memory, action], reward_error)
                evidence = self._evidence(i, action)
                if evidence > most:
                    best, most = i, evidence
        return best

    def _note(self, moments: Tensor, value: float) -> None:
        moments[COUNT] += 1
        moments[SUM] += value
        moments[SQUARES] += value * value

    def _contribution(self, i: int, action: int) -> float:
        """Feature i's term in the backed-up value, less its term in the value that came."""
        price = self.value.discount * self.value.weight(i)
        predicted = float(self.models.worth[i, action]) + (price if self.tenure.holds(i) else 0.0)
        stayed = self.state.signals[0, i] and not self.history.terminated(self.history.now - 1)
        return predicted - (price if stayed else 0.0)

    def evidence(self, i: int) -> float:
        """Above 1 for a unit that passes."""
        most = 0.0
        for action in range(self.models.count):
            most = max(most, self._evidence(i, action))
        return most

    def _evidence(self, i: int, action: int) -> float:
        # Without enough places, the models lag behind planning, and useless memories would seem to explain that.
        unit, weight = i - self.pool.first_memory, CROWDED if self.tenure.has_run_out() else 1.0
        return max(weight * self.surprise.strength(unit, action), self.reward.strength(unit, action))

    def is_harmful(self, i: int) -> bool:
        benefit = self.benefit[i - self.pool.first_memory]
        return bool(benefit[SUM] < -HARM * math.sqrt(benefit[SQUARES]))

    def halve(self, i: int, action: int) -> None:
        """Halves the evidence for unit i that came after this action."""
        self.surprise.halve(i - self.pool.first_memory, action)
        self.reward.halve(i - self.pool.first_memory, action)

    def clear(self, i: int) -> None:
        unit = i - self.pool.first_memory
        self.surprise.clear(unit)
        self.reward.clear(unit)
        self.benefit[unit] = 0

    def fade(self, steps: int) -> None:
        factor = 1 - steps / MEMORY
        self.surprise.fade(factor)
        self.reward.fade(factor)
        multiply(self.benefit.ravel(), factor)
