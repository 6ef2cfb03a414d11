"""The paper as printed. Each class overrides just the methods in which the default agent departs from it.

Three misprints stay corrected: α > 0 in eq. 9, ρ on the whole trace in eq. 18, and the cumulant β xʲ in §5.3.
"""

from torch import Tensor

from tenure.agent.kernels.primitives import dot, full, largest
from tenure.agent.models.actions import ActionModels
from tenure.agent.models.options import FIRST_PLACE, REWARD, OptionModels
from tenure.agent.options.subproblems import OPTION_ACTOR_STEP, Subproblems
from tenure.agent.planning.planner import Planner
from tenure.agent.planning.plugins import Backup
from tenure.agent.values.value import Value


class PrintedValue(Value):
    """R̄ moves by eq. 13 alone, and values are neither centred nor capped."""

    def _centre(self) -> None:
        self.step_cost = self.rate

    def capped(self, value: float) -> float:
        return value


class PrintedModels(ActionModels):
    """Untenured features count as zero (§5.3)."""

    def untenured_value(self, x: Tensor) -> float:
        return 0.0


class PrintedPlanner(Planner):
    """b is as the models give it, and nothing is replayed."""

    def reliance(self) -> float:
        return 0.0

    def _within_episode(self, action: int, x: Tensor, value: float) -> float:
        return value


class PrintedBackup(Backup):
    """v(s) ← maxₒ b(s, o) (eq. 4)."""

    def target(self, value: float, policy: Tensor, actions: Tensor, with_options: Tensor) -> float:
        return float(with_options[largest(with_options)])


class PrintedSubproblems(Subproblems):
    """The critic is vⁱ (eq. 15) in units of κ, with the cumulant C = R - R̄ + β′ (v(s′) + κ xⁱ′) (eq. 16)."""

    def cumulant(self, reward: float, advantage: float) -> float:
        return self.scale.in_spans(reward - self.value.rate) / self.bonus

    def stopping_value(self, option: int, z: Tensor) -> float:
        """v(s) + κ xⁱ."""
        return self.scale.in_spans(self.value.predict(self.tenure.holders(z))) / self.bonus + self.reached(option, z)

    def lead(self, option: int, z: Tensor) -> float:
        """Eq. 20."""
        return self.stopping_value(option, z) - self.critic.predict(option, z)

    def learn(
        self,
        option: int,
        z: Tensor,
        steps: Tensor,
        chosen: Tensor,
        ratio: float,
        reward: float,
        advantage: float,
        arrival: Tensor,
    ) -> None:
        policy, stopping = self.policy(option, z), self.stopping(option, arrival) if len(arrival) else 1.0
        cumulants = full(steps, 1, self.cumulant(reward, advantage) + stopping * self.stopping_value(option, arrival))
        target = self.choices.chance(policy, chosen)
        errors = self.critic.learn(option, z, steps, cumulants, stopping, arrival, target, ratio)
        self.actor.learn(option, z, steps, policy, chosen, OPTION_ACTOR_STEP * float(errors[0]), stopping, ratio)
        self._fit_stopping(option, z, steps)

    def plan(self, option: int, x: Tensor, z: Tensor, steps: Tensor, legal: Tensor) -> float:
        """§6: the better of stopping and going on, each taken at the expected features."""
        prices = self.models.prices(self.scale.in_spans(1.0) / self.bonus)
        prices[self.goal[option]] += 1
        values = self.models.ahead(x, prices)
        going_on = self.models.ahead(x, self.critic.weights[option].ravel()[: len(prices)])
        for a in range(len(values)):
            values[a] = self.cumulant(self.models.expected_reward(a, x), 0.0) + max(values[a], going_on[a])
        return self._improve(option, z, steps, values, legal)

    def plan_from(self, option: int, x: Tensor, z: Tensor, steps: Tensor, legal: Tensor, expected: Tensor) -> float:
        return self.plan(option, x, z, steps, legal)


class PrintedOptionModels(OptionModels):
    """R̄ is inside the model of the reward (eq. 22-24), and every model is used as it stands."""

    def gain(self, heads: Tensor, prices: Tensor) -> float:
        return float(heads[REWARD]) + dot(prices, heads[FIRST_PLACE:])

    def backed_up(self, o: int, x: Tensor) -> float:
        return self.value.predict(x) + self.gain(
            self.project(o, self.tenure.places(x)), self.prices(self.value.discount)
        )

    def untenured_value(self, x: Tensor) -> float:
        return 0.0

    def earned(self, reward: float) -> float:
        return reward - self.value.rate

    def is_trusted(self, option: int) -> bool:
        return True

    def offer(self, option: int, z: Tensor, prices: Tensor) -> float:
        return self.gain(self.project(option, z), prices)


PRINTED = PrintedValue, PrintedModels, PrintedSubproblems, PrintedOptionModels, PrintedPlanner, PrintedBackup
