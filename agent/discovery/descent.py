"""Online gradient descent on the trainable part of u (§1.4)."""

import math

import torch
from torch import Tensor, nn

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import add_outer, blend, dot, full
from tenure.agent.state.gated import GatedUnits

RULES = ("gradient", "crossprop", "frozen")
GRADIENT, CROSSPROP, FROZEN = range(len(RULES))
WEIGHT_STEP = 3.0
READOUT_STEP = 0.2
CROSSING = 0.5  # the share of crossprop's update that is the meta-gradient: 1 - η of its paper


class Descent(Part):
    """Trains the gated units to explain the errors that the heads leave, through a linear readout w of h.

    The trace e = ∂h/∂weights is carried forward exactly (real-time recurrent learning), not backpropagated in time.

    - `gradient`: weights += α δ w e.
    - `crossprop` (Veeriah et al., 2017): part of the update is α δ h H instead, where H = ∂w/∂weights is a second
      trace, H = (1 - α h²) H + α (δ - w h) e. This favours units from which the readout learns quickly.
    """

    units: GatedUnits

    def __init__(self, outputs: int, rule: str, units: GatedUnits) -> None:
        super().__init__(units=units)
        self.rule = RULES.index(rule)
        self.readout = nn.Parameter(torch.zeros(outputs, units.count), requires_grad=False)
        self.trace = torch.zeros_like(units.weights.data)
        self.cross_trace = torch.zeros(outputs if self.rule == CROSSPROP else 0, *self.trace.shape)
        self.squared_error = scalar(0.0)

    def learn(self, output: int, error: float) -> None:
        """`error` was made a step ago, so it is compared with the h and the trace of that step."""
        units, width = self.units, 2 * self.units.count
        if not units.count or self.rule == FROZEN:
            return
        readout, crossing = self.readout[output], CROSSING * (self.rule == CROSSPROP)
        self.squared_error = max(error * error, 0.999 * self.squared_error)
        error = (error / math.sqrt(self.squared_error) if error else 0.0) - dot(readout, units.before)
        ones, gains = full(readout, width, 1.0), full(readout, width, 0.0)
        for k in range(width):
            gains[k] = WEIGHT_STEP * (1 - crossing) * error * readout[k % units.count]
        units.adjust(self.trace, gains)
        if crossing:
            for k in range(width):
                gains[k] = WEIGHT_STEP * crossing * error * units.before[k % units.count]
            units.adjust(self.cross_trace[output], gains)
            for k in range(width):
                h = units.before[k % units.count]
                ones[k], gains[k] = 1 - READOUT_STEP * h * h, READOUT_STEP * (error - readout[k % units.count] * h)
            blend(self.cross_trace[output], ones, self.trace, gains)
        step = READOUT_STEP / max(READOUT_STEP, dot(units.before, units.before))
        for j in range(units.count):
            readout[j] += step * error * units.before[j]

    def follow(self, on: Tensor, first: bool) -> None:
        """Brings the trace up to the units' last update, which left the features `on`."""
        units, count, size = self.units, self.units.count, 0
        if not count:
            return
        for i in on:
            size += int(i < len(units.weights))
        x = on[:size]
        keep, slopes = full(units.gate, 2 * count, 0.0), full(units.gate, 2 * count, 0.0)
        for j in range(count):
            g, c = units.gate[j], units.candidate[j]
            keep[j] = keep[count + j] = 0.0 if first else 1 - g
            slopes[j], slopes[count + j] = g * (1 - g) * (c - units.before[j]), g * (1 - c * c)
        blend(self.trace, keep, self.trace, full(keep, 2 * count, 0.0))
        add_outer(self.trace, x, full(keep, len(x), 1.0), slopes)
