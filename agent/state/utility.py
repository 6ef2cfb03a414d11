"""How valuable each feature is (§1.4)."""

import math

import torch

from tenure.agent.kernels.part import Part
from tenure.agent.learning.actor import Actor
from tenure.agent.learning.predictions import Predictions
from tenure.agent.options.options import Options
from tenure.agent.state.cell import BIAS, LITERALS, PER_FEATURE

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

    def __init__(self, options: Options, actor: Actor, predictions: Predictions) -> None:
        super().__init__()
        self.options, self.actor, self.predictions = options, actor, predictions
        self.pool, self.value, self.models = options.pool, options.value, options.actions
        self.owed = torch.zeros(self.pool.cell.size, dtype=torch.float64)  # by its children and its option

    def review(self) -> None:
        pool, cell = self.pool, self.pool.cell
        for option in range(self.options.count):
            if self.options.exists(option):
                i = int(self.options.tenure.holder[self.options.subproblems.goal[option]])
                self.owed[i] = max(float(self.owed[i]), OPTION_WORTH * float(self.options.usefulness[option]))
        for i in range(cell.size):
            if pool.count[i]:
                p = pool.activity(i)
                spread = math.sqrt(p if i < pool.first_memory else p * (1 - p))
                utility = max(spread * self._weights(i), float(self.owed[i]))
                if i < cell.first_unit:
                    utility = max(utility, RARITY_WORTH * (1 - p))
                pool.utility[i] += UTILITY_STEP * (utility - pool.utility[i])
                pool.learning_utility[i] += UTILITY_STEP * (spread * self._step_size(i) - pool.learning_utility[i])
            self.owed[i] = 0
        for unit in range(cell.first_gated - cell.first_unit):
            utility = INHERITANCE * float(pool.utility[cell.first_unit + unit])
            for k in range(LITERALS + 1 if utility else 0):
                parent = int(cell.literals[unit, k] if k < LITERALS else cell.resets[unit]) // PER_FEATURE
                if parent != BIAS:
                    self.owed[parent] = max(float(self.owed[parent]), utility)

    def _weights(self, i: int) -> float:
        size, models = 0.0, self.models
        if self.pool.is_read(i):
            value = abs(self.value.weight(i))
            for a in range(models.actions):
                size += POLICY_WORTH * abs(float(self.actor.weights[0, i, a]))
                value += abs(float(models.reward.weights[a, i, 0]))
            size += self.value.scale.in_spans(value)
        for q in range(self.predictions.count):
            if self.predictions.squared_error[q]:
                size += abs(float(self.predictions.gvf.weights[q, i, 0])) / math.sqrt(self.predictions.squared_error[q])
        return size

    def _step_size(self, i: int) -> float:
        models, gain = self.models, 0.0
        for a in range(models.actions if self.pool.is_read(i) else 0):
            gain += float(models.reward_steps.gain[a, i] + models.change_steps.gain[a, i]) / (2 * models.actions)
        return gain
