"""Planning of the options' values, policies and models, with the action models (§6)."""

import math

from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import add_scaled, clip, dot, multiply
from tenure.agent.models.actions import ActionModels
from tenure.agent.models.options import DURATION, LONGEST, OptionModels
from tenure.agent.options.options import Options
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.planning.search_control import MODELS, OPTIONS, Sweeping
from tenure.agent.state.choices import Choices
from tenure.agent.state.frozen import Frozen
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.value import Value

WORK = 3000.0  # multiply-adds for the options' values and policies, for each of the planner's backups
MODEL_WORK = 600.0  # and for their models


class OptionPlanner(Part):
    """It has a budget for each step, so that more options cost no more. The most urgent backups come first."""

    options: Options
    subproblems: Subproblems
    option_models: OptionModels
    models: ActionModels
    search: Sweeping
    choices: Choices
    pool: Pool
    history: History
    tenure: Tenure
    frozen: Frozen
    value: Value

    def __init__(self, planned: bool, **parts: Part) -> None:
        super().__init__(**parts)
        self.planned = planned
        self.evaluations = scalar(0)  # of an action for a subproblem
        self.work, self.model_work = scalar(0.0), scalar(0.0)  # that may still be done

    def is_active(self) -> bool:
        return bool(self.planned and self.options.count and not self.frozen.options)

    def plan(self, backups: int) -> None:
        if not self.is_active():
            return
        self.work = min(self.work, 0.0) + WORK * backups * self.search.focus
        while self.work > 0:
            option = self._most_urgent()
            if option == NOBODY:
                break
            landmark = self.search.pop_urgent(OPTIONS + option)
            if landmark != NOBODY:
                time = int(self.search.times[landmark])
                self.back_up(option, self.pool.recall(time), self.history.legal(time))
        self.model_work = min(self.model_work, 0.0) + MODEL_WORK * backups
        if self.model_work > 0:
            landmark = self.search.pop_urgent(MODELS)
            landmark = self.search.draw() if landmark == NOBODY else landmark
            if landmark != NOBODY:
                self.search.changed(MODELS, landmark, self._back_up_all(int(self.search.times[landmark])))

    def _most_urgent(self) -> int:
        """Of the options that serve a source or have been named, or NOBODY."""
        chosen, most = NOBODY, 0.0
        for option in range(self.options.count):
            wanted = self.options.serves_source(option) or self.options.is_named(option)
            urgency = self.search.most(OPTIONS + option) if wanted else 0.0
            if urgency > most:
                chosen, most = option, urgency
        return chosen

    def back_up(self, option: int, x: Tensor, legal: Tensor) -> None:
        """Backs up the option's value and policy at x."""
        z = self.tenure.places(x)
        change = self.subproblems.plan(option, x, z, self._step_sizes(z), legal)
        self.search.changed(OPTIONS + option, self.search.landmark(x), change)
        self.evaluations += self.models.count
        self.work -= len(x) * self.tenure.used * self.models.count

    def _back_up_all(self, time: int) -> float:
        """Backs up every option and its model at a remembered state. Returns how much the models changed."""
        x, legal = self.pool.recall(time), self.history.legal(time)
        z, actions, used, change = self.tenure.places(x), self.models.count, self.tenure.used, 0.0
        steps, prices = self._step_sizes(z), self.models.prices(self.value.discount)
        expected = self.models.blank(actions * used).reshape(actions, used)
        rewards, rests = self.models.blank(actions), self.models.blank(actions)
        for a in range(actions):
            add_scaled(expected[a], self.models.project(a, x), 1.0)
            rewards[a] = self.models.expected_reward(a, x)
            rests[a] = self.models.expected_rest(a, x) - self.models.untenured_value(x)
        for option in range(self.options.count):
            if self.options.exists(option):
                change += abs(self.subproblems.plan_from(option, x, z, steps, legal, expected))
                policy, ahead = self.subproblems.policy(option, z), self.models.blank(used)
                multiply(policy, 1 / self.choices.dims)
                for a in range(actions):
                    add_scaled(ahead, expected[a], float(policy[a]))
                clip(ahead, 0.0, 1.0)
                stopping = self.subproblems.stopping(option, z)
                cumulants = self.option_models.cumulants(z, dot(policy, rewards), dot(policy, rests), ahead)
                errors = self.option_models.plan(option, z, steps, cumulants, stopping, ahead)
                change += self.option_models.judge(option, errors, prices, 1 - stopping)
                change += abs(float(errors[DURATION])) / LONGEST
                self.evaluations += actions
        self.model_work -= len(x) * used * (actions + 3 * self.options.count)
        return change

    def _step_sizes(self, z: Tensor) -> Tensor:
        return self.options.step_sizes(z, min(1.0, math.sqrt(2 / len(z))))
