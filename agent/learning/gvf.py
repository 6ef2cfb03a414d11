"""The paper's one learner (§4)."""

from torch import Tensor, nn

from tenure.agent.kernels.part import Part, blank
from tenure.agent.kernels.primitives import add_outer, add_scaled, add_to_head, first_total, full, total
from tenure.agent.learning.trace import Trace


class GVF(Part):
    """Linear general value functions, learned by eq. 9:

        δ = C + (1 - β′) wᵀx′ - wᵀx,    z = ρ ((1 - β) λ z + α x),    w += δ z

    The weights are [banks, features, heads]. The heads of a bank share a policy and a stopping condition, and so a
    trace; each has its own cumulant. Every feature has its own step size α, which is why α is inside the trace.
    """

    def __init__(self, banks: int, features: int, heads: int, bootstrapping: float = 0.0, traced: bool = False) -> None:
        super().__init__()
        self.weights = nn.Parameter(blank(banks, features, heads), requires_grad=False)
        self.bootstrapping = float(bootstrapping)  # λ
        self.trace = Trace(banks if bootstrapping or traced else 0, features, 1)

    def predict(self, bank: int, x: Tensor) -> float:
        """wᵀx for the first head."""
        return first_total(self.weights[bank], x)

    def predict_all(self, bank: int, x: Tensor) -> Tensor:
        """wᵀx [heads]."""
        return total(self.weights[bank], x, self.weights.shape[2])

    def error(self, bank: int, x: Tensor, cumulants: Tensor, stopping: float, y: Tensor) -> Tensor:
        """δ [heads] for the step from x to y, for as many heads as there are cumulants."""
        heads = len(cumulants)
        errors = full(cumulants, heads, 0.0)
        add_scaled(errors, cumulants, 1.0)
        add_scaled(errors, total(self.weights[bank], x, heads), -1.0)
        if stopping < 1:
            add_scaled(errors, total(self.weights[bank], y, heads), 1 - stopping)
        return errors

    def scalar_error(self, bank: int, x: Tensor, cumulant: float, stopping: float, y: Tensor) -> Tensor:
        """δ [1] of the first head."""
        ahead = (1 - stopping) * self.predict(bank, y) if stopping < 1 else 0.0
        return full(self.weights, 1, cumulant + ahead - self.predict(bank, x))

    def update(self, bank: int, x: Tensor, steps: Tensor, errors: Tensor, stopping: float) -> None:
        """w += δ z on the policy that acts, so ρ = 1. `steps` is α for each of x, and `stopping` is β′."""
        if self.bootstrapping:
            self.trace.add(bank, x, steps, full(errors, 1, 1.0))
            self.trace.credit(bank, self.weights[bank], errors)
            self.trace.decay(bank, (1 - stopping) * self.bootstrapping)
        else:
            add_outer(self.weights[bank], x, steps, errors)

    def fit(self, bank: int, x: Tensor, steps: Tensor, target: float) -> float:
        """Moves the first head towards a planned `target`, with no trace. Returns the error."""
        error = target - self.predict(bank, x)
        self.move(bank, 0, x, steps, error)
        return error

    def move(self, bank: int, head: int, x: Tensor, steps: Tensor, error: float) -> None:
        """w += δ α x for one head, with no trace."""
        add_to_head(self.weights[bank], head, x, steps, error)

    def fit_head(self, bank: int, head: int, x: Tensor, steps: Tensor, target: float) -> None:
        """`fit`, for any one head."""
        self.move(bank, head, x, steps, target - float(self.predict_all(bank, x)[head]))

    def clear(self, bank: int) -> None:
        self.weights[bank] = 0
        if self.bootstrapping:
            self.trace.decay(bank, 0.0)

    def forget(self, i: int) -> None:
        """Removes feature i from every head."""
        for bank in range(len(self.weights)):
            self.weights[bank, i] = 0
        self.trace.forget(i)
