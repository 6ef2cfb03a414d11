"""Where each real input lies and how far it spreads, whatever faults the data has."""

import math

import torch

from tenure.agent.kernels.part import Part

LARGEST = 1e150  # whose square is still finite
NORMAL = 3.56  # a normal variable's variance, over the geometric mean of its squared deviations
WILDEST = 1e3  # the most that one squared deviation counts for, in variances; and its inverse, the least
TRIALS = 3  # first values, which the mean forgets, since nothing yet shows whether they are outliers
SAMPLE = 1000  # values from which the moments are taken
FAR = 2.0  # the z-score beyond which a value has strayed


class Moments(Part):
    """A mean and a variance for each entry, from the first `SAMPLE` steps on which it changes.

    Then they stay, since weights and remembered states lose their meaning when bins move. They are taken afresh if
    as many values in a row have strayed. The variance is a geometric mean, which soon forgets an outlier.
    """

    def __init__(self, entries: int) -> None:
        super().__init__()
        self.mean = torch.zeros(entries, dtype=torch.float64)
        self.variance = torch.zeros(entries, dtype=torch.float64)
        self.changes = torch.zeros(entries, dtype=torch.int64)
        self.last = torch.zeros(entries, dtype=torch.float64)
        self.strayed = torch.zeros(entries, dtype=torch.int64)

    def standard(self, k: int, value: float) -> float:
        return (value - float(self.mean[k])) / math.sqrt(self.variance[k] + 1 / LARGEST)

    def take(self, k: int, value: float) -> None:
        if self.changes[k] and value == self.last[k]:
            return
        self.strayed[k] = self.strayed[k] + 1 if abs(self.standard(k, value)) > FAR else 0
        if self.strayed[k] > SAMPLE:
            self.changes[k] = self.strayed[k] = self.variance[k] = 0
        n, gap, variance = int(self.changes[k]), value - float(self.mean[k]), float(self.variance[k])
        self.changes[k], self.last[k] = n + 1, value
        if n >= SAMPLE:
            return
        if n > TRIALS:
            reach = math.sqrt(WILDEST * variance / NORMAL)
            self.mean[k] += min(max(gap, -reach), reach) / (n + 1 - TRIALS)
        else:
            self.mean[k] = value
        if variance:
            ratio = min(max(NORMAL * gap * gap / variance, 1 / WILDEST), WILDEST)
            self.variance[k] = variance * ratio ** (1 / max(1, n))
        elif n:
            self.variance[k] = gap * gap
