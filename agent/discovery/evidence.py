"""Evidence that a unit on probation would explain an error."""

import torch

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import multiply

SIGNIFICANCE = 16.0  # the squared z-score that admits a unit
EFFECT = 2.0  # and the squared error that it must explain, in squared reward scales
PORTION = 0.05  # and the same, as a part of one action's share of the squared error during its test
COUNT, SUM, SQUARES = range(3)


class Evidence(Part):
    """For each unit and action, the moments of one error over the steps on which the unit was on."""

    def __init__(self, units: int, actions: int) -> None:
        super().__init__()
        self.moments = torch.zeros(units, actions, 3, dtype=torch.float64)
        self.energy = scalar(0.0)  # the sum of all squared errors
        self.earlier_energy = torch.zeros(units, dtype=torch.float64)  # that from before each unit's test began

    def note_step(self, error: float) -> None:
        self.energy += error * error

    def strength(self, unit: int, action: int) -> float:
        """Above 1 if the mean error is both significant and large."""
        moments = self.moments[unit, action]
        effect = max(EFFECT, PORTION * (self.energy - float(self.earlier_energy[unit])) / max(4, self.moments.shape[1]))
        needed = max(SIGNIFICANCE * float(moments[SQUARES]), effect * float(moments[COUNT]))
        return float(moments[SUM]) ** 2 / needed if needed else 0.0

    def halve(self, unit: int, action: int) -> None:
        multiply(self.moments[unit, action], 0.5)

    def clear(self, unit: int) -> None:
        self.moments[unit] = 0
        self.earlier_energy[unit] = self.energy

    def fade(self, factor: float) -> None:
        multiply(self.moments.ravel(), factor)
        multiply(self.earlier_energy, factor)
        self.energy *= factor
