"""Action values that are refitted from the history."""

from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import multiply, root_shares
from tenure.agent.kernels.random import Random
from tenure.agent.learning.gvf import GVF
from tenure.agent.learning.head import Head
from tenure.agent.state.choices import Choices
from tenure.agent.state.history import History
from tenure.agent.state.pool import HORIZON, Pool
from tenure.agent.values.value import Value

REPLAY_STEP = 0.2  # α of the shared head, at the shortest horizon: a longer one has noisier targets
OWN_STEP = 0.5  # of that, for a choice's own head: most of an error is in the state's value, and would blur the gaps
REPLAY_LAMBDA = 0.7
AVERAGE_DISCOUNT = 0.97  # stands in for the centring that keeps v from drifting under the average objective


class Replay(Head):
    """q(s, a): a GVF of the reward, with one head for each choice and one that they share.

    A remembered step is a sample model (§3.1) that needs no tenure. At each real step, a run of them is replayed
    backwards from a random time, with today's features, towards Peng's λ-return:

        G = R + γ ((1 - λ) maxₐ q(s′, a) + λ G′)
    """

    value: Value
    choices: Choices
    pool: Pool
    history: History
    random: Random

    def __init__(self, steps: int, foresight: float, **parts: Part) -> None:
        super().__init__(**parts)
        self.steps, self.foresight, self.since = steps, foresight, scalar(0)
        self.gvf = GVF(1, self.pool.size, self.choices.count + 1)

    def values(self, x: Tensor) -> Tensor:
        """[choices]."""
        heads, count = self.gvf.predict_all(0, x), self.choices.count
        for a in range(count):
            heads[a] += heads[count]
        return heads[:count]

    def discount(self) -> float:
        return AVERAGE_DISCOUNT if self.value.average else 1 - (1 - self.value.discount) / self._growth()

    def _growth(self) -> float:
        """Of the horizon, with experience: a long one needs more of it."""
        return 1.0 if self.value.average else min(self.foresight, max(1.0, (self.history.now - self.since) / HORIZON))

    def _best(self, values: Tensor, time: int) -> float:
        self.choices.bar(values, self.history.legal(time))
        return self._growth() * self.value.capped(self.choices.top(values) / self._growth())

    def rehearse(self) -> None:
        history, discount = self.history, self.discount()
        end = history.now - self.random.below(min(history.reach(), history.now - self.since) + self.steps) + self.steps
        target, going_on = 0.0, False
        for time in range(end - 1, end - 1 - self.steps, -1):
            if time < self.since or not history.has_step(time):
                going_on = False
                continue
            if not going_on and not history.terminated(time):
                target = self._best(self.values(self.pool.recall(time + 1)), time + 1)
            earned = history.reward(time) - self.value.origin - self.value.rate
            target = earned + (0.0 if history.terminated(time) else discount * target)
            x = self.pool.recall(time)
            values = self.values(x)
            self._fit(x, history.chosen(time), values, target)
            target, going_on = REPLAY_LAMBDA * target + (1 - REPLAY_LAMBDA) * self._best(values, time), True

    def _fit(self, x: Tensor, chosen: Tensor, values: Tensor, target: float) -> None:
        error, steps = target, root_shares(self.pool.count, x)
        for a in chosen:
            error -= float(values[a]) / len(chosen)
        multiply(steps, REPLAY_STEP / self._growth())
        for a in chosen:
            self.gvf.move(0, int(a), x, steps, error * OWN_STEP)
        self.gvf.move(0, self.choices.count, x, steps, error)

    def disregard_the_past(self) -> None:
        """The remembered rewards are those of another task."""
        self.since = self.history.now

    def weight(self, i: int, head: int) -> float:
        return float(self.gvf.weights[0, i, head])

    def forget(self, i: int) -> None:
        self.gvf.forget(i)
