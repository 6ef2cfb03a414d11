"""Generate-and-test for the real-valued units."""

import math

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import add_scaled, dot, full, largest
from tenure.agent.kernels.random import Random
from tenure.agent.state.encoder import Encoder
from tenure.agent.state.filters import Filters

CANDIDATES = 16
TRIAL = 512  # steps; the first half only fits the baseline
BASELINE_STEP = 0.05  # small, or the baseline would follow a velocity by itself
EXPLAINED = 0.2  # of the variance of an entry's next change
DECAYS = 5  # a trace decays by 1/2, 3/4, ... with this many to choose from
OUTPUT, OUTPUT_SQUARED, PRODUCT, RESIDUAL, CHANGE_SQUARED, STEPS = range(6)  # sums over a trial


class FilterTrials(Part):
    """A candidate is kept if it foretells the next change of its entry, where the state so far does not.

    The baseline is a linear prediction from all real entries and kept filters. So a difference of positions is kept
    where velocity is hidden, and not where it is shown. The best candidate of each trial can pass, and stays for life.
    """

    encoder: Encoder
    filters: Filters
    random: Random

    def __init__(self, **parts: Part) -> None:
        super().__init__(**parts)
        self.observed = len(self.encoder.categories) - len(self.filters.entry)
        self.reals = (self.encoder.categories[: self.observed] == 0).nonzero()[:, 0]
        count, width = CANDIDATES * bool(len(self.filters.entry)), 1 + len(self.reals) + len(self.filters.entry)
        self.candidates = Filters(count)
        self.baseline = torch.zeros(count, width, dtype=torch.float64)
        self.inputs = torch.zeros(width, dtype=torch.float64)  # the baseline's, a step ago
        self.before = torch.zeros(count, dtype=torch.float64)  # each candidate's entry, a step ago
        self.sums = torch.zeros(count, 6, dtype=torch.float64)
        self.age = scalar(0)

    def observe(self, values: Tensor, first: bool) -> None:
        if self.filters.used == len(self.filters.entry):
            return
        if self.age % TRIAL == 0:
            self._judge()
            self._propose(values)
        elif not first:
            self._score(values)
        self.age += 1
        self.candidates.update(values, first)
        self.inputs[0] = 1
        for j in range(len(self.reals)):
            k = int(self.reals[j])
            self.inputs[1 + j] = self._bounded(self.encoder.standard(k, float(values[k])))
        for j in range(self.filters.used):
            output = self.encoder.standard(self.observed + j, float(self.filters.outputs[j]))
            self.inputs[1 + len(self.reals) + j] = self._bounded(output)
        for j in range(len(self.before)):
            self.before[j] = values[self.candidates.entry[j]]

    def _bounded(self, score: float) -> float:
        return min(max(score, -10.0), 10.0)

    def _score(self, values: Tensor) -> None:
        step = BASELINE_STEP / dot(self.inputs, self.inputs)
        for j in range(len(self.before)):
            k, sums, output = int(self.candidates.entry[j]), self.sums[j], float(self.candidates.outputs[j])
            change = self.encoder.standard(k, float(values[k])) - self.encoder.standard(k, float(self.before[j]))
            change = self._bounded(change)
            residual = change - dot(self.baseline[j], self.inputs)
            add_scaled(self.baseline[j], self.inputs, step * residual)
            if self.age % TRIAL >= TRIAL // 2:
                sums[OUTPUT] += output
                sums[OUTPUT_SQUARED] += output * output
                sums[PRODUCT] += output * residual
                sums[RESIDUAL] += residual
                sums[CHANGE_SQUARED] += change * change
                sums[STEPS] += 1

    def _judge(self) -> None:
        shares, candidates = full(self.before, len(self.before), 0.0), self.candidates
        for j in range(len(shares)):
            sums = self.sums[j]
            if sums[STEPS] > TRIAL // 8 and sums[CHANGE_SQUARED] > 0:
                spread = float(sums[OUTPUT_SQUARED] - sums[OUTPUT] ** 2 / sums[STEPS])
                covariance = float(sums[PRODUCT] - sums[OUTPUT] * sums[RESIDUAL] / sums[STEPS])
                shares[j] = (covariance / math.sqrt(spread)) ** 2 / sums[CHANGE_SQUARED] if spread > 0 else 0.0
        j = largest(shares)
        if shares[j] > EXPLAINED and not self._is_kept(j):
            entry, decay, differs = int(candidates.entry[j]), float(candidates.decay[j]), bool(candidates.differs[j])
            self.filters.wire(self.filters.used, entry, decay, differs, float(candidates.traces[j]))

    def _is_kept(self, j: int) -> bool:
        kept, new, old = False, self.candidates, self.filters
        for k in range(old.used):
            kept |= bool(
                old.entry[k] == new.entry[j] and old.decay[k] == new.decay[j] and old.differs[k] == new.differs[j]
            )
        return kept

    def _propose(self, values: Tensor) -> None:
        """Half are plain differences."""
        for j in range(len(self.before)):
            entry, plain = int(self.reals[self.random.below(len(self.reals))]), j % 2 == 0
            decay = 0.0 if plain else 1 - 0.5 ** (1 + self.random.below(DECAYS))
            self.candidates.wire(j, entry, decay, plain or j % 4 == 1, float(values[entry]))
            self.baseline[j], self.sums[j] = 0, 0
