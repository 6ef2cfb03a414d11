"""Eq. 9 for a policy other than the one that acts (§4).

With ρ = π / b, the trace passes on with ρ under `rho`, with min(1, ρ) under `vtrace` and with π under `tree_backup`.
`emphatic` weights each state by the follow-on trace, and `tdrc` makes the update a gradient.
"""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import add_outer, add_scaled, full, multiply, take, total
from tenure.agent.learning.gvf import GVF
from tenure.agent.learning.trace import Trace

METHODS = ("rho", "vtrace", "tree_backup", "emphatic", "tdrc")
RHO, V_TRACE, TREE_BACKUP, EMPHATIC, TDRC = range(len(METHODS))
REGULARISATION = 1.0  # β of TDRC, as in its paper


class Corrector(Part):
    """TDRC's second weights h [banks, features, heads], which estimate the expected δ:

        h += α (δ z - (hᵀx) x - β h)

    The correction is a gradient only if each feature takes it at its own α, from a trace with no α inside. So there is
    a second trace, and each feature keeps its last α. A row's decay waits until it is next read, to keep a step sparse.
    """

    def __init__(self, banks: int, features: int, heads: int) -> None:
        super().__init__()
        self.weights = torch.zeros(banks, features, heads)
        self.trace = Trace(banks, features, 1)
        self.steps = torch.zeros(banks, features)
        self.clock = torch.zeros(banks, dtype=torch.int64)
        self.decayed = torch.zeros(banks, features, dtype=torch.int64)  # the time up to which each row has been

    def learn(self, bank: int, x: Tensor, steps: Tensor, errors: Tensor, ratio: float, kept: float) -> Tensor:
        """Returns zᵀh [heads] from before the update. `kept` is the share of z that passes to the next step."""
        h, heads = self.weights[bank], len(errors)
        self.trace.decay(bank, ratio)
        self.trace.add(bank, x, full(steps, len(x), ratio), full(errors, 1, 1.0))
        listed, traced = self.trace.listed[bank, : self.trace.size[bank]], full(errors, heads, 0.0)
        for i in listed:
            self._decay(bank, int(i), heads)
            add_scaled(traced, h[i, :heads], float(self.trace.z[bank, i, 0]))
        for k in range(len(x)):
            self.steps[bank, x[k]] = steps[k]
        expected = total(h, x, heads)
        multiply(expected, -1.0)
        self.clock[bank] += 1
        for i in listed:
            self._decay(bank, int(i), heads)
            add_scaled(h[i], errors, float(self.steps[bank, i] * self.trace.z[bank, i, 0]))
        add_outer(h, x, steps, expected)
        self.trace.decay(bank, kept)
        return traced

    def _decay(self, bank: int, i: int, heads: int) -> None:
        missed = float(self.clock[bank] - self.decayed[bank, i])
        if missed:
            multiply(self.weights[bank, i, :heads], (1 - REGULARISATION * float(self.steps[bank, i])) ** missed)
            self.decayed[bank, i] = self.clock[bank]


class OffPolicyGVF(GVF):
    """A GVF with a choice of correction. With ρ = π / b, and γ = 1 - β:

    - `rho`: eq. 9 as it stands.
    - `vtrace` and `tree_backup` (Espeholt et al., 2018; Precup et al., 2000): the trace passes to the next step with
      min(1, ρ), or with π, in place of ρ.
    - `emphatic` (Sutton et al., 2016): F = ρ γ F + 1, and x enters the trace with the emphasis λ + (1 - λ) F.
    - `tdrc` (Ghiassian et al., 2020): w -= α γ′ (1 - λ) (zᵀh) x′ as well, with the `Corrector`'s h.
    """

    def __init__(self, banks: int, features: int, heads: int, bootstrapping: float, method: str) -> None:
        super().__init__(banks, features, heads, bootstrapping, traced=True)
        self.method = METHODS.index(method)
        self.follow_on = torch.zeros(banks, dtype=torch.float64)  # ρ γ F of the last step
        self.corrector = Corrector(banks if self.method == TDRC else 0, features, heads)

    def learn(
        self,
        bank: int,
        x: Tensor,
        steps: Tensor,
        cumulants: Tensor,
        stopping: float,
        y: Tensor,
        target: float,
        ratio: float,
    ) -> Tensor:
        """Learns from the step from x to y, whose action had the probability `target` under π. Returns δ [heads]."""
        errors, going_on, emphasis = self.error(bank, x, cumulants, stopping, y), 1 - stopping, 1.0
        if self.method == EMPHATIC:
            emphasis += (1 - self.bootstrapping) * float(self.follow_on[bank])
            self.follow_on[bank] = ratio * going_on * (1 + self.follow_on[bank])
        self.trace.decay(bank, ratio)
        self.trace.add(bank, x, steps, full(errors, 1, ratio * emphasis))
        self.trace.credit(bank, self.weights[bank], errors)
        if self.method == TDRC:
            correction = self.corrector.learn(bank, x, steps, errors, ratio, going_on * self.bootstrapping)
            multiply(correction, -going_on * (1 - self.bootstrapping))
            add_outer(self.weights[bank], y, take(self.corrector.steps[bank], y), correction)
        elif self.method == V_TRACE and ratio > 1:
            going_on /= ratio
        elif self.method == TREE_BACKUP and ratio > 0:
            going_on *= target / ratio
        self.trace.decay(bank, going_on * self.bootstrapping)
        return errors

    def cut(self, bank: int) -> None:
        """The next step will not follow from the last."""
        self.trace.decay(bank, 0.0)
        self.follow_on[bank] = 0
        if self.method == TDRC:
            self.corrector.trace.decay(bank, 0.0)

    def clear(self, bank: int) -> None:
        self.weights[bank] = 0
        self.cut(bank)
        if self.method == TDRC:
            self.corrector.weights[bank] = 0
            self.corrector.steps[bank] = 0

    def forget(self, i: int) -> None:
        for bank in range(len(self.weights)):
            self.weights[bank, i] = 0
        for bank in range(len(self.corrector.weights)):
            self.corrector.weights[bank, i] = 0
            self.corrector.steps[bank, i] = 0
        self.trace.forget(i)
        self.corrector.trace.forget(i)
