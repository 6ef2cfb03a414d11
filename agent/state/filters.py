"""The real-valued recurrent units of u."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import full, take


class Filters(Part):
    """Each keeps a decaying trace of one real entry o, from the start of the episode:

        h′ = o + decay (h - o)

    Its output is h′, or the difference o - h. With a decay of 0 that is the change since the last step.
    """

    def __init__(self, count: int) -> None:
        super().__init__()
        self.entry = torch.zeros(count, dtype=torch.int64)
        self.decay = torch.zeros(count, dtype=torch.float64)
        self.differs = torch.zeros(count, dtype=torch.bool)
        self.traces = torch.zeros(count, dtype=torch.float64)
        self.outputs = torch.zeros(count, dtype=torch.float64)
        self.used = scalar(0)

    def update(self, values: Tensor, first: bool) -> Tensor:
        """One online step on the observation's entries. Returns the outputs [used]."""
        outputs = self.run(take(values, self.entry[: self.used]), self.traces, first)
        for j in range(self.used):
            self.outputs[j] = outputs[j]
        return outputs

    def run(self, inputs: Tensor, traces: Tensor, first: bool) -> Tensor:
        """The same from each filter's own input, on the given `traces`."""
        outputs = full(traces, self.used, 0.0)
        for j in range(self.used):
            gap = 0.0 if first else float(inputs[j] - traces[j])
            traces[j] = inputs[j] - self.decay[j] * gap
            outputs[j] = gap if self.differs[j] else traces[j]
        return outputs

    def wire(self, j: int, entry: int, decay: float, differs: bool, trace: float) -> None:
        self.entry[j], self.decay[j], self.differs[j], self.traces[j] = entry, decay, differs, trace
        self.used = max(self.used, j + 1)
