"""Planning of the options' values, policies and models, with the action models (§6)."""

import math

from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import add_scaled, full
from tenure.agent.models.actions import ActionModels
from tenure.agent.models.options import DURATION, LONGEST, OptionModels
from tenure.agent.options.options import Options
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.planning.search_control import OPTIONS, SearchControl
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.value import Value

WORK = 1500  # multiply-adds of option planning for each of the planner's backups
OVERHEAD = 200  # of each projection, in multiply-adds
IDLE = 3  # steps of rest after a backup that was not urgent


class OptionPlanner(Part):
    """It has a budget for each step, so that more options cost no more."""

    options: Options
    subproblems: Subproblems
    option_models: OptionModels
    models: ActionModels
    search: SearchControl
    tenure: Tenure
    value: Value

    def __init__(self, planned: bool, **parts: Part) -> None:
        super().__init__(**parts)
        self.planned = planned
        self.evaluations = scalar(0)  # of an action for a subproblem
        self.work = scalar(0.0)

    def plan(self, backups: int) -> None:
        """Spends this step's budget on backups of every option's value, policy and model."""
        if not self.options.count:
            return
        self.work = min(self.work, 0.0) + WORK * backups * self.planned
        for _ in range(backups):
            if self.work <= 0:
                return
            landmark = self.search.pop_urgent(OPTIONS)
            if landmark == NOBODY:
                landmark, self.work = self.search.draw(), self.work - IDLE * WORK * backups
            if landmark != NOBODY:
                x = self.search.state(landmark)
                self.search.changed(OPTIONS, landmark, self.back_up(x))
                self.work -= (len(x) * self.tenure.used + OVERHEAD) * (self.models.count + 3 * self.options.count)

    def back_up(self, x: Tensor) -> float:
        """Backs up every option at x (§6). Returns how much changed."""
        z, actions, used = self.tenure.places(x), self.models.count, self.tenure.used
        steps, prices = self._planning_steps(z), self.models.prices(self.value.discount)
        rewards, expected = self._look_ahead(x)
        rests = full(prices, actions, -self.models.untenured_value(x))
        for a in range(actions):
            rests[a] += self.models.expected_rest(a, x)
        change = 0.0
        for option in range(self.options.count):
            if self.options.exists(option):
                self.evaluations += actions
                change += abs(self.subproblems.plan(option, z, steps, rewards, expected))
                policy, stopping = self.subproblems.policy(option, z), self.subproblems.stopping(option, z)
                ahead, reward, rest = full(prices, used, 0.0), 0.0, 0.0
                for a in range(actions):
                    add_scaled(ahead, expected[a], float(policy[a]))
                    reward, rest = reward + float(policy[a] * rewards[a]), rest + float(policy[a] * rests[a])
                cumulants = self.option_models.cumulants(z, reward, rest, ahead)
                errors = self.option_models.plan(option, z, steps, cumulants, stopping, ahead)
                change += self.option_models.judge(option, errors, prices, 1 - stopping)
                change += abs(float(errors[DURATION])) / LONGEST
        return change

    def reconsider(self, option: int, x: Tensor) -> None:
        """Backs up one option's value and policy at x."""
        if self.planned:
            z = self.tenure.places(x)
            rewards, expected = self._look_ahead(x)
            change = self.subproblems.plan(option, z, self._planning_steps(z), rewards, expected)
            self.search.changed(OPTIONS, self.search.landmark(x), change)
            self.evaluations += len(rewards)

    def _look_ahead(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Each action's r̂ [actions] and x̂ [actions, places]."""
        actions, used, like = self.models.count, self.tenure.used, self.models.worth
        rewards, expected = full(like, actions, 0.0), full(like, actions * used, 0.0).reshape(actions, used)
        for a in range(actions):
            add_scaled(expected[a], self.models.project(a, x), 1.0)
            rewards[a] = self.models.expected_reward(a, x)
        return rewards, expected

    def _planning_steps(self, z: Tensor) -> Tensor:
        return self.options.step_sizes(z, min(1.0, math.sqrt(2 / len(z))))
