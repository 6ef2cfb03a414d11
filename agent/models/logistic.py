"""Logistic models of the actions (§7)."""

import math

from torch import Tensor

from tenure.agent.kernels.primitives import add_at, dot, multiply, total
from tenure.agent.models.actions import ActionModels
from tenure.agent.state.sightings import SURENESS

PERSISTENCE = 8.0  # the logit with which a feature is expected to stay as it is, before anything is learned
LOGIT_STEP = 2 * PERSISTENCE  # so that a first visit can reverse that


class LogisticModels(ActionModels):
    """x̂ʲ = σ(xᵀmʲ ± persistence), learned on the cross-entropy, whose gradient is x (x′ʲ - x̂ʲ).

    Every x̂ʲ is a probability. But a backed-up value is no longer a sum over features, so it cannot be cached.
    """

    def sureness(self) -> float:
        """That of all actions. A logit takes large steps, which one action's run of like outcomes would bias."""
        return (1 - self.sightings.usual) ** SURENESS

    def project(self, action: int, x: Tensor) -> Tensor:
        expected = total(self.change.weights[action], x, self.tenure.used)
        add_at(expected, self.tenure.places(x), 2 * PERSISTENCE)
        for place in range(len(expected)):
            expected[place] = 0.5 + 0.5 * math.tanh((expected[place] - PERSISTENCE) / 2)
        return expected

    def project_expected(self, action: int, expected: Tensor, places: Tensor) -> Tensor:
        logits = super().project_expected(action, expected, places) - expected
        return (logits + PERSISTENCE * (2 * expected - 1)).sigmoid()

    def chance(self, action: int, x: Tensor, place: int) -> float:
        logit = -PERSISTENCE
        for i in x:
            logit += float(self.change.weights[action, i, place]) + 2 * PERSISTENCE * int(self.tenure.place[i] == place)
        return 0.5 + 0.5 * math.tanh(logit / 2)

    def change_errors(self, action: int, x: Tensor, y: Tensor) -> Tensor:
        errors = self.project(action, x)
        multiply(errors, -1.0)
        add_at(errors, self.tenure.places(y), 1)
        return errors

    def correct(self, action: int, x: Tensor, steps: Tensor, errors: Tensor) -> None:
        multiply(steps, LOGIT_STEP)
        self.change.update(action, x, steps, errors, 1.0)

    def ahead(self, x: Tensor, prices: Tensor) -> Tensor:
        values = self.blank(self.count)
        for action in range(self.count):
            values[action] = dot(prices, self.project(action, x))
        return values

    def ahead_by(self, worth: Tensor, x: Tensor, prices: Tensor) -> Tensor:
        return self.ahead(x, prices)

    def all_backed_up(self, x: Tensor, prices: Tensor, cached: bool) -> Tensor:
        return super().all_backed_up(x, prices, False)

    def expected_features(self, o: int, x: Tensor) -> Tensor:
        expected = self.project(o, x)
        multiply(expected, self.value.discount)
        return expected

    def reprice(self, x: Tensor, prices: Tensor) -> None:
        pass

    def seat(self, i: int, place: int) -> None:
        for action in range(self.count):
            self.change.weights[action, i, place] = -2 * PERSISTENCE

    def vacate(self, i: int, place: int) -> None:
        """Logits do not add up to a value, so `rest` has to learn that of feature i afresh."""
        for action in range(self.count):
            for k in range(len(self.stamp)):
                self.change.weights[action, k, place] = 0
            if self.pool.is_relation(i):
                self.change.weights[action, i] = 0
