"""Predictions that the designer asks for (§1.4), and the responses that they trigger."""

from typing import NamedTuple

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import full, multiply
from tenure.agent.learning.gvf import GVF
from tenure.agent.learning.head import Head
from tenure.agent.learning.step_sizes import StepSizes
from tenure.agent.state.cell import NO_ACTION, Cell
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.values.value import ERROR_STEP

PREDICTION_STEP = 0.05  # at first, and at most
PREDICTION_META = 0.02
PREDICTION_LAMBDA = 0.85
RAREST = 0.05  # an activity below this earns no larger share of a step
RECORD = 2000  # steps for which predictions are kept, to be compared with what followed
UNSETTLED = 0.01  # a return is realised once no more than this much of it is still to come
ZERO, REWARD, ENTRY, FEATURE = range(4)  # kinds of signal
PREDICTED, CUMULANT, GOING_ON, KNOWN = range(4)


class Question(NamedTuple):
    """A signal is its kind and its index. An action of NO_ACTION is the agent's own policy, or no response."""

    cumulant: tuple[int, int]
    stop: tuple[int, int]
    discount: float
    action: int
    response: int
    threshold: float


class Predictions(Head):
    """One GVF for each question. These heads are never planned with, so they read every unit, on probation or not."""

    state: Cell
    pool: Pool
    history: History

    def __init__(self, questions: list[Question], **parts: Part) -> None:
        super().__init__(**parts)
        self.count = len(questions)
        self.sources = torch.tensor([(q.cumulant, q.stop) for q in questions], dtype=torch.int64).reshape(-1, 2, 2)
        self.discount = torch.tensor([q.discount for q in questions], dtype=torch.float64)
        self.action = torch.tensor([q.action for q in questions], dtype=torch.int64)
        self.response = torch.tensor([q.response for q in questions], dtype=torch.int64)
        self.threshold = torch.tensor([q.threshold for q in questions], dtype=torch.float64)
        self.gvf = GVF(self.count, self.pool.size, 1, PREDICTION_LAMBDA)
        self.step_sizes = StepSizes(self.count, self.pool.size, PREDICTION_STEP, PREDICTION_STEP, PREDICTION_META)
        self.answers = torch.zeros(self.count, dtype=torch.float64)  # in the present state
        self.squared_error = torch.zeros(self.count, dtype=torch.float64)
        self.record = torch.zeros(self.count, RECORD, 4, dtype=torch.float64)
        self.steps = scalar(0)

    def answer(self, on: Tensor) -> int:
        """Predicts from the features that are `on`. Returns the first response that this triggers, or NO_ACTION."""
        response = NO_ACTION
        for q in range(self.count):
            self.answers[q] = self.gvf.predict(q, on)
            if response == NO_ACTION and self.answers[q] > self.threshold[q]:
                response = int(self.response[q])
        return response

    def learn(self, q: int, action: int, values: Tensor, reward: float, terminated: bool) -> float:
        """Learns question q from the last step. Returns δ, in units of its usual size."""
        now, row = self.history.now, self.record[q, self.steps % RECORD]
        self.steps += q == self.count - 1
        if self.action[q] != NO_ACTION and self.action[q] != action:  # ρ = 0
            self.gvf.trace.decay(q, 0.0)
            row[KNOWN] = 0
            return 0.0
        x, y = self.pool.everything(now - 1), self.pool.everything(now)
        cumulant = self._signal(self.sources[q, 0], values, reward)
        going_on = 0.0 if terminated or self._signal(self.sources[q, 1], values, reward) else float(self.discount[q])
        row[PREDICTED], row[CUMULANT], row[GOING_ON], row[KNOWN] = self.answers[q], cumulant, going_on, 1
        errors = self.gvf.scalar_error(q, x, cumulant, 1 - going_on, y)
        error = float(errors[0])
        steps = self.step_sizes.adapt(q, x, self._shares(x), error, 0.0)
        self.gvf.update(q, x, steps, errors, 1 - going_on)
        self.squared_error[q] += max(ERROR_STEP, 1 / now) * (error * error - self.squared_error[q])
        return error / float(self.squared_error[q]) ** 0.5 if self.squared_error[q] else 0.0

    def _shares(self, x: Tensor) -> Tensor:
        """By rarity. By count, as in the other heads, a newborn unit would take each step from the proven ones."""
        shares, mass = full(self.gvf.weights, len(x), 0.0), 0.0
        for k in range(len(x)):
            shares[k] = 1 / (RAREST + self.pool.activity(int(x[k])))
            mass += float(shares[k])
        multiply(shares, 1 / mass)
        return shares

    def _signal(self, source: Tensor, values: Tensor, reward: float) -> float:
        if source[0] == ENTRY:
            return float(values[source[1]])
        if source[0] == FEATURE:
            return 1.0 if self.state.signals[0, source[1]] else 0.0
        return reward if source[0] == REWARD else 0.0

    def cut(self) -> None:
        self.gvf.trace.cut()
        for q in range(self.count):
            last = self.record[q, (self.steps - 1) % RECORD]
            last[KNOWN] *= last[GOING_ON] == 0

    def weight(self, q: int, i: int) -> float:
        return float(self.gvf.weights[q, i, 0])

    def realised(self, q: int) -> Tensor:
        """Recent predictions, beside the returns that followed them: [steps, 2]."""
        pairs, total, to_come = [], 0.0, 1.0
        for predicted, cumulant, going_on, known in self.record[q].roll(-self.steps, 0).flip(0).tolist():
            total, to_come = (cumulant + going_on * total, going_on * to_come) if known else (0.0, 1.0)
            if to_come <= UNSETTLED:
                pairs.append((predicted, total))
        return torch.tensor(pairs[::-1], dtype=torch.float64).reshape(-1, 2)

    def forget(self, i: int) -> None:
        self.gvf.forget(i)
        self.step_sizes.forget(i)

    def dismiss(self, i: int) -> None:
        """These heads go on reading it."""
