"""From options to models (§5.3)."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import add_at, add_outer, add_scaled, clip, dot, full, mix, multiply, total
from tenure.agent.learning.off_policy import OffPolicyGVF
from tenure.agent.models.model import ExpectationModels
from tenure.agent.values.scale import Scale

REWARD, DURATION, REST, FIRST_PLACE = range(4)  # heads
OPTION_LAMBDA = 0.5
LONGEST = 100.0  # planned duration
DOUBT_STEP = 0.005
FIRST_DOUBT = 0.5
TRUSTED = 0.05  # the doubt above which an option is left out of backups
CAUTION = 1.0  # doubts taken from b(s, o) for each step that the option lasts


class OptionModels(ExpectationModels):
    """A linear model of each option, from tenured features, as one bank of GVFs (eq. 21-24).

    For an option that runs for K steps from x, and may stop at once, the heads are

        r̂ = E[Σ γᵏ R],    d = E[Σ γᵏ],    E[γᴷ x_K] - x

    and the same change in the value that untenured features hold. R̄ stays outside, so that it may change:
    b(s, o) = r̂ - R̄ d + wᵀx̂. Weights of zero say that the option does nothing, which cannot mislead the planner.
    """

    scale: Scale

    def __init__(self, count: int, off_policy: str, **parts: Part) -> None:
        super().__init__(count, **parts)
        places = len(self.tenure.holder)
        self.gvf = OffPolicyGVF(count, places, FIRST_PLACE + places, OPTION_LAMBDA, off_policy)
        self.doubt = torch.full((count,), FIRST_DOUBT, dtype=torch.float64)  # mean |δ| of b(s, o), in spans

    def project(self, option: int, z: Tensor) -> Tensor:
        """Every head, from the places z: [FIRST_PLACE + places]."""
        return total(self.gvf.weights[option], z, FIRST_PLACE + self.tenure.used)

    def expected_reward(self, o: int, x: Tensor) -> float:
        return self.gvf.predict(o, self.tenure.places(x))

    def duration(self, o: int, x: Tensor) -> float:
        return float(total(self.gvf.weights[o], self.tenure.places(x), FIRST_PLACE)[DURATION])

    def expected_features(self, o: int, x: Tensor) -> Tensor:
        z = self.tenure.places(x)
        expected = self.project(o, z)[FIRST_PLACE:]
        add_at(expected, z, 1)
        return expected

    def expected_rest(self, o: int, x: Tensor) -> float:
        return float(total(self.gvf.weights[o], self.tenure.places(x), FIRST_PLACE)[REST]) + self.untenured_value(x)

    def gain(self, heads: Tensor, prices: Tensor) -> float:
        """b(s, o) - v(s), from a projection. `prices` is γ w for each place."""
        held = dot(prices, heads[FIRST_PLACE:]) / self.value.discount if self.value.discount else 0.0
        return float(heads[REWARD] + heads[REST] - self.value.step_cost * heads[DURATION]) + held

    def is_trusted(self, option: int) -> bool:
        return bool(self.doubt[option] <= TRUSTED)

    def offer(self, option: int, z: Tensor, prices: Tensor) -> float:
        """The gain to count on. A wrong model under a max can only raise values, so doubt lowers it."""
        heads = self.project(option, z)
        doubt = float(self.doubt[option]) * self.scale.span * max(1.0, float(heads[DURATION]))
        return self.gain(heads, prices) - CAUTION * doubt

    def earned(self, reward: float) -> float:
        """The cumulant of r̂."""
        return reward

    def cumulants(self, z: Tensor, reward: float, rest: float, expected: Tensor) -> Tensor:
        """What one step adds to each head, if it leads to the tenured features `expected` [places]."""
        cumulants = full(expected, FIRST_PLACE + len(expected), 0.0)
        cumulants[REWARD], cumulants[DURATION], cumulants[REST] = self.earned(reward), 1, rest
        add_scaled(cumulants[FIRST_PLACE:], expected, self.value.discount)
        add_at(cumulants[FIRST_PLACE:], z, -1)
        return cumulants

    def learn(
        self,
        option: int,
        x: Tensor,
        steps: Tensor,
        reward: float,
        y: Tensor,
        stopping: float,
        target: float,
        ratio: float,
    ) -> None:
        """Learns from a real step from x, where the option has this chance of `stopping`, to y."""
        z, arrival, discount, going_on = self.tenure.places(x), self.tenure.places(y), self.value.discount, 1 - stopping
        expected = full(steps, self.tenure.used, 0.0)
        add_at(expected, arrival, 1)
        cumulants = self.cumulants(z, reward, discount * self.untenured_value(y) - self.untenured_value(x), expected)
        multiply(cumulants, going_on)
        errors = self.gvf.learn(option, z, steps, cumulants, 1 - discount * going_on, arrival, target, ratio)
        self.judge(option, errors, self.prices(discount), going_on * min(1.0, ratio))

    def cut_option(self, option: int) -> None:
        self.gvf.cut(option)

    def plan(self, option: int, z: Tensor, steps: Tensor, cumulants: Tensor, stopping: float, ahead: Tensor) -> Tensor:
        """A backup (§6) through the expected features `ahead`. Overwrites the cumulants with δ, and returns it."""
        add_scaled(cumulants, mix(self.gvf.weights[option], ahead, len(cumulants)), self.value.discount)
        clip(cumulants[FIRST_PLACE:], -1.0, 1.0)
        cumulants[DURATION] = min(max(float(cumulants[DURATION]), 1.0), LONGEST)
        reach = 2 * (self.scale.high - self.scale.low)
        cumulants[REST] = min(max(float(cumulants[REST]), -reach), reach)
        reach = LONGEST * self.scale.reward
        cumulants[REWARD] = min(max(float(cumulants[REWARD]), -reach), reach)
        multiply(cumulants, 1 - stopping)
        add_scaled(cumulants, self.project(option, z), -1.0)
        add_outer(self.gvf.weights[option], z, steps, cumulants)
        return cumulants

    def judge(self, option: int, errors: Tensor, prices: Tensor, weight: float) -> float:
        """Takes δ into the doubt. Returns its size in b(s, o), in spans."""
        size = abs(self.scale.in_spans(self.gain(errors, prices)))
        self.doubt[option] += DOUBT_STEP * weight * (size - self.doubt[option])
        return size

    def clear(self, option: int) -> None:
        self.gvf.clear(option)
        self.doubt[option] = FIRST_DOUBT

    def vacate(self, i: int, place: int) -> None:
        self.gvf.forget(place)
        for option in range(len(self.doubt)):
            for row in range(self.tenure.used):
                self.gvf.weights[option, row, FIRST_PLACE + place] = 0
        for option in range(len(self.gvf.corrector.weights)):
            for row in range(self.tenure.used):
                self.gvf.corrector.weights[option, row, FIRST_PLACE + place] = 0
