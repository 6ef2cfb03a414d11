"""The main value function and the reward rate (§4)."""

from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import dot, least, multiply, shares
from tenure.agent.learning.gvf import GVF
from tenure.agent.learning.head import Head
from tenure.agent.learning.step_sizes import StepSizes
from tenure.agent.state.cell import BIAS
from tenure.agent.state.frozen import Frozen
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.values.scale import Scale

VALUE_META_STEP = 0.005  # how fast a gain tunes itself
OFTEN = 400.0  # recent visits to a state, beyond which its step falls in proportion: it can afford to average
CALMEST = 0.33  # the part that remains; at the full step, the noise of unforeseen ends hides small rewards
RATE_STEP = 0.0005  # ᾱ, at least
FIRST_RATE_STEPS = 20  # ᾱ starts as 1 / (this + t)
PLANNED_CENTRING = 0.15  # of the mean value, which is charged for each planned step
REAL_CENTRING = 0.03  # and for each real one; more would shrink the values, since the mean moves with every δ
CAP = 0.6  # differential values stay within this much of the range of returns from their mean
ERROR_STEP = 0.001  # of a running mean squared error


class Value(Head):
    """v(s) = wᵀx (eq. 12), a GVF of the reward under the agent's own policy.

    Average objective: C = R - R̄ and β = 0, with R̄ += ᾱ δ (eq. 13). Episodic objective: C = R and β = 1 - γ.
    A terminal state has no features, so its value is 0.
    """

    pool: Pool
    history: History
    scale: Scale
    frozen: Frozen

    def __init__(self, average: bool, discount: float, step: float, bootstrapping: float, **parts: Part) -> None:
        super().__init__(**parts)
        self.average = average
        self.discount = 1.0 if average else discount
        self.gvf = GVF(1, self.pool.size, 1, bootstrapping)
        self.step_sizes = StepSizes(1, self.pool.size, step, step, VALUE_META_STEP)
        self.rate = scalar(0.0)  # R̄
        self.origin, self.has_origin = scalar(0.0), scalar(0)  # the reward from which all others are measured
        self.level = scalar(0.0)  # the mean value of recent states
        self.step_cost = scalar(0.0)  # what a backup takes for R̄
        self.squared_error = scalar(0.0)

    def from_origin(self, reward: float) -> float:
        """A constant added to every reward means nothing to the average objective, so the first reward counts as 0."""
        if self.average and self.training and not self.has_origin:
            self.origin, self.has_origin = reward, 1
        return reward - self.origin

    def payment(self, reward: float) -> float:
        """The reward, if it is above both zero and the usual rate; otherwise 0."""
        return reward if reward > max(0.0, self.rate) else 0.0

    def predict(self, x: Tensor) -> float:
        return self.gvf.predict(0, x)

    def weight(self, i: int) -> float:
        return float(self.gvf.weights[0, i, 0])

    def capped(self, value: float) -> float:
        """`value`, within what the returns seen so far allow (§7)."""
        if self.average:
            reach = CAP * (self.scale.high - self.scale.low)
            return min(max(value, self.level - reach), self.level + reach)
        return min(max(value, self.scale.low), self.scale.high)

    def learn(self, x: Tensor, reward: float, y: Tensor) -> float:
        """Learns from a real step, and returns δ."""
        stopping = 1 - self.discount
        self.scale.observe(reward, self.rate, self.predict(x) - self.level)
        if self.average:
            self._centre()
        cost = self.rate + REAL_CENTRING * self.level
        errors = self.gvf.scalar_error(0, x, reward - cost, stopping, y)
        error = float(errors[0])
        if not self.frozen.values:
            self.gvf.update(0, x, self._steps(x, error), errors, stopping)
        self.squared_error += ERROR_STEP * (error * error - self.squared_error)
        if self.average:
            self.rate += max(RATE_STEP, 1 / (FIRST_RATE_STEPS + self.history.now)) * (error + cost - self.rate)
        return error

    def _steps(self, x: Tensor, error: float) -> Tensor:
        """α for each of x. A state has been visited no more often than its rarest feature has been on."""
        steps = self.step_sizes.adapt(0, x, shares(self.pool.count, x, 1), error, 0.0)
        multiply(steps, max(CALMEST, OFTEN / max(OFTEN, least(self.pool.count, x))))
        return steps

    def _centre(self) -> None:
        """Pulls the mean differential value to zero. Eq. 13 leaves it free, and planning would make it drift fast.

        R̄ is the rate of the behaviour. The charge on the mean makes up the difference to the planned policy's.
        """
        self.rate = min(max(self.rate, self.scale.least_reward), self.scale.most_reward)
        self.level = dot(self.pool.count, self.gvf.weights.ravel()) / float(self.pool.count[BIAS])
        self.step_cost = self.rate + PLANNED_CENTRING * self.level

    def shift(self, x: Tensor, change: float) -> None:
        """v(s) += change, for planning."""
        if not self.frozen.values:
            self.gvf.move(0, 0, x, shares(self.pool.count, x, 1), change)

    def cut(self) -> None:
        self.gvf.trace.cut()

    def forget(self, i: int) -> None:
        self.gvf.forget(i)
        self.step_sizes.forget(i)
