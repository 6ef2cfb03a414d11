"""Planning (§2), and the policy that it feeds."""

import math

from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import dot, largest, softmax
from tenure.agent.learning.actor import Actor
from tenure.agent.options.options import Options
from tenure.agent.planning.search_control import VALUE
from tenure.agent.state.cell import BIAS, NO_ACTION
from tenure.agent.state.tenure import NOBODY

PLAN_STEP = 0.9  # for a state of two features
CROWDING = 0.68  # the power of their number by which it falls
TEMPERATURE, AVERAGE_TEMPERATURE = 0.02, 0.01  # τ under each objective, in spans
COLDEST = 0.35  # of those
NOVELTY = 4.0  # logits added to an action never tried here
CONVICTION = 4.0  # the most logits that the model can take from such an action
ENDING = 0.5  # the chance of going on, below which what follows an action counts for less
URGENT_SHARE, UNIFORM_SHARE = 0.6, 0.15  # of the planned states, where states are sparse; the rest are recent
RUN = 16  # the mean length of a run of recent states, which are planned from backwards


class Planner(Part):
    """Approximate value iteration on remembered states: v(s) moves towards Σ π(a|s) b(s, a), where

        π = softmax(θᵀx - loss + novelty / (1 + tries)),    loss = min((max b - b) / τ, conviction √(1 + tries))

    So the model acts at once, θ learns what the model gets wrong, and one bad outcome rules no action out.
    """

    def __init__(self, options: Options, actor: Actor, backups: int) -> None:
        super().__init__()
        self.options, self.actor, self.backups = options, actor, backups
        self.search, self.models, self.random = options.search, options.search.models, options.search.random
        self.value, self.pool = self.models.value, self.models.pool
        self.done = scalar(0)
        self.cursor = scalar(0)  # the remembered time that was last planned from

    def backed_up(self, x: Tensor, tries: Tensor, learn: bool) -> Tensor:
        """b(s, a) [actions]. An option stands behind its first action, and raises its value if it can."""
        v, prices = self.value.predict(x), self.models.prices()
        values = self.models.backed_up(x, prices, learn)
        for a in range(len(values)):
            if not tries[a]:
                values[a] = v
            elif self.models.endings[a] and not self.value.average:
                values[a] = self._within_episode(a, x, float(values[a]))
        self.options.challenge(x, v, prices, values, learn)
        for a in range(len(values)):
            values[a] = self.value.capped(float(values[a]))
        return values

    def _within_episode(self, action: int, x: Tensor, value: float) -> float:
        """An action that ends the episode is worth its reward, whatever the model makes of the features after it.

        The bias is on in every state but a terminal one, so its x̂ is the chance of going on.
        """
        room = self.models.chance(action, x, int(self.models.tenure.place[BIAS])) / ENDING
        if room >= 1:
            return value
        reward, scale = self.models.reward.predict(action, x), self.value.scale
        return min(max(value, reward + room * scale.low), reward + room * scale.high)

    def logits(self, x: Tensor, novelty: bool, learn: bool) -> Tensor:
        """The logits of π [actions]. If `learn`, this is also a backup of x."""
        logits, scale = self.actor.preferences(0, x), self.value.scale
        if not self.backups:
            return logits
        tries = self.models.tries(x)
        values = self.backed_up(x, tries, learn)
        top = float(values[largest(values)])
        temperature = self._temperature(top)
        for a in range(len(logits)):
            loss = min(scale.in_spans(top - float(values[a])) / temperature, CONVICTION * math.sqrt(1 + tries[a]))
            logits[a] += novelty * NOVELTY / (1 + tries[a]) - loss
        if learn:
            step = PLAN_STEP * (2 / max(2, len(x))) ** CROWDING
            change = step * (self.target(logits, values) - self.value.predict(x))
            self.value.shift(x, change)
            self.search.changed(VALUE, self.search.landmark(x), scale.in_spans(change))
            self.done += 1
        return logits

    def _temperature(self, top: float) -> float:
        """τ. Chance narrows the gaps between actions, and explores by itself, so a random world gets a lower one."""
        warmth = max(COLDEST, self.models.determinism.degree())
        if self.value.average:
            return AVERAGE_TEMPERATURE * warmth
        return TEMPERATURE * min(1.0, max(warmth, abs(self.value.scale.in_spans(top))))

    def target(self, logits: Tensor, values: Tensor) -> float:
        return dot(softmax(logits), values)

    def plan(self, paid: bool) -> None:
        """Makes this step's backups. After a payment, the recent states are those that led to it."""
        if paid:
            self.cursor = self.pool.history.now
        for _ in range(self.backups):
            draw, landmark = self.random.uniform() if self.search.sparse else 1.0, NOBODY
            if draw < URGENT_SHARE:
                landmark = self.search.most_urgent(VALUE)
            elif draw < URGENT_SHARE + UNIFORM_SHARE:
                landmark = self.search.uniform()
            x = self._recent() if landmark == NOBODY else self.search.state(landmark)
            if len(x):
                self.logits(x, True, True)

    def _recent(self) -> Tensor:
        """A state of the history; no features if no known action was taken there."""
        history = self.pool.history
        self.cursor -= 1
        if self.cursor <= history.now - history.reach() or self.random.chance(1 / RUN):
            self.cursor = history.now - self.random.below(history.reach())
        time = self.cursor
        x = self.pool.recall(time)
        if history.action(time) <= NO_ACTION:
            return x[:0]
        y = self.pool.recall(time + 1)
        self.models.refresh(history.action(time), x, y[:0] if history.terminated(time) else y)
        return x
