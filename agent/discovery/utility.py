"""How valuable each feature is (§1.4)."""

import math

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import PER_FEATURE
from tenure.agent.learning.actor import Actor
from tenure.agent.models.actions import ActionModels
from tenure.agent.options.options import Options
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.planning.replay import Replay
from tenure.agent.state.cell import BIAS, LITERALS, Cell
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import Tenure
from tenure.agent.values.predictions import Predictions
from tenure.agent.values.scale import Scale
from tenure.agent.values.value import Value

UTILITY_STEP = 0.1  # per review
POLICY_WORTH = 0.1  # of a logit, in spans
OPTION_WORTH = 0.001  # of its option's usefulness
RARITY_WORTH = 1e-6  # of an input that is nearly always off; this decides tenure until there are weights
INHERITANCE = 0.5  # of a unit's utility, by each of its parents


class Utility(Part):
    """A feature's utility for performance is the size of its outgoing weights, times its spread.

    It is measured over the value, the policy, the models and the predictions; the usefulness of its option is added;
    and it is at least a part of its best child's. Its utility for learning is its step size in the models.
    """

    value: Value
    scale: Scale
    actor: Actor
    replay: Replay
    questions: Predictions
    models: ActionModels
    options: Options
    subproblems: Subproblems
    state: Cell
    pool: Pool
    tenure: Tenure

    def __init__(self, **parts: Part) -> None:
        super().__init__(**parts)
        self.performance = torch.zeros(self.pool.size, dtype=torch.float64)
        self.learning = torch.zeros(self.pool.size, dtype=torch.float64)
        self.owed = torch.zeros(self.pool.size, dtype=torch.float64)  # by its children and its option

    def assume(self, i: int, utility: float) -> None:
        """Feature i has this utility, until the reviews have measured it."""
        self.performance[i] = utility

    def adopt(self, utilities: Tensor) -> None:
        """Takes a rule's utilities in place of a review."""
        self.performance.copy_(utilities)

    def clear(self, i: int) -> None:
        self.performance[i] = self.learning[i] = 0

    def review(self) -> None:
        pool, cell = self.pool, self.state
        for option in range(self.options.count):
            if self.options.exists(option):
                i = int(self.tenure.holder[self.subproblems.goal[option]])
                self.owed[i] = max(float(self.owed[i]), OPTION_WORTH * float(self.options.usefulness[option]))
        for i in range(cell.size):
            if pool.count[i]:
                p = pool.activity(i)
                spread = math.sqrt(p if i < pool.first_memory else p * (1 - p))
                utility = max(spread * self._weights(i), float(self.owed[i]))
                if i < cell.first_relation:
                    utility = max(utility, RARITY_WORTH * (1 - p))
                self.performance[i] += UTILITY_STEP * (utility - self.performance[i])
                gain = self.models.gain(i) if pool.is_read(i) else 0.0
                self.learning[i] += UTILITY_STEP * (spread * gain - self.learning[i])
            self.owed[i] = 0
        for unit in range(cell.first_gated - cell.first_unit):
            utility = INHERITANCE * float(self.performance[cell.first_unit + unit])
            for k in range(LITERALS + 1 if utility else 0):
                parent = int(cell.literals[unit, k] if k < LITERALS else cell.resets[unit]) // PER_FEATURE
                if parent != BIAS:
                    self.owed[parent] = max(float(self.owed[parent]), utility)

    def _weights(self, i: int) -> float:
        size, models = 0.0, self.models
        if self.pool.is_read(i):
            value = abs(self.value.weight(i)) + abs(self.replay.weight(i, models.count))
            for a in range(models.count):
                size += POLICY_WORTH * abs(float(self.actor.weights[0, i, a]))
                value += abs(models.reward_weight(a, i)) + abs(self.replay.weight(i, a))
            size += self.scale.in_spans(value)
        for q in range(self.questions.count):
            if self.questions.squared_error[q]:
                size += abs(self.questions.weight(q, i)) / math.sqrt(self.questions.squared_error[q])
        return size
