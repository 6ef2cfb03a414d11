"""Planning (§2), and the policy that it feeds."""

import math

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import dot, largest, softmax
from tenure.agent.kernels.random import Random
from tenure.agent.learning.actor import Actor
from tenure.agent.models.actions import ActionModels
from tenure.agent.models.determinism import Determinism
from tenure.agent.models.options import OptionModels
from tenure.agent.options.options import TURN, Options
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.planning.search_control import VALUE, SearchControl
from tenure.agent.state.cell import BIAS, NO_ACTION
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.scale import Scale
from tenure.agent.values.value import Value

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

    models: ActionModels
    options: Options
    subproblems: Subproblems
    option_models: OptionModels
    search: SearchControl
    actor: Actor
    value: Value
    scale: Scale
    determinism: Determinism
    pool: Pool
    history: History
    tenure: Tenure
    random: Random

    def __init__(self, backups: int, with_options: bool, **parts: Part) -> None:
        super().__init__(**parts)
        self.backups, self.with_options = backups, with_options and self.options.count > 0
        self.best = torch.zeros(len(self.tenure.holder), dtype=torch.int64)  # o(s) of §2.1, for each landmark
        self.done = scalar(0)
        self.won_by_options = scalar(0)
        self.option_evaluations = scalar(0)
        self.cursor = scalar(0)  # the remembered time that was last planned from

    def _action_values(self, x: Tensor, tries: Tensor, prices: Tensor, cached: bool) -> Tensor:
        """b(s, a) [actions]."""
        v, values = self.value.predict(x), self.models.all_backed_up(x, prices, cached)
        for a in range(len(values)):
            if not tries[a]:
                values[a] = v
            elif self.models.endings[a] and not self.value.average:
                values[a] = self._within_episode(a, x, float(values[a]))
        return values

    def _challenge(self, x: Tensor, prices: Tensor, values: Tensor, challenger: int) -> tuple[int, float, int]:
        """Raises `values` by b(s, o) for the stored best option and one other (§2.1), each behind its first action.

        Returns the better of the two or NOBODY, its value, and how many were evaluated.
        """
        incumbent, winner, best, evaluated = int(self.best[self.search.landmark(x)]), NOBODY, -math.inf, 0
        for option in (incumbent, incumbent if challenger == NOBODY else challenger):
            if not self.options.exists(option) or not self.option_models.is_trusted(option):
                continue
            z = self.tenure.places(x)
            if option == incumbent == winner or self.subproblems.stopping(option, z) > 0.5:
                continue
            value = self.value.predict(x) + self.option_models.offer(option, z, prices)
            action = largest(self.subproblems.preferences(option, z))
            values[action] = max(float(values[action]), value)
            evaluated += 1
            if value > best:
                winner, best = option, value
        return winner, best, evaluated

    def _within_episode(self, action: int, x: Tensor, value: float) -> float:
        """An action that ends the episode is worth its reward, whatever the model makes of the features after it.

        The bias is on in every state but a terminal one, so its x̂ is the chance of going on.
        """
        room = self.models.chance(action, x, int(self.tenure.place[BIAS])) / ENDING
        if room >= 1:
            return value
        reward, scale = self.models.expected_reward(action, x), self.scale
        return min(max(value, reward + room * scale.low), reward + room * scale.high)

    def logits(self, x: Tensor, novelty: bool) -> Tensor:
        """The logits of π [actions]."""
        if not self.backups:
            return self.actor.preferences(0, x)
        tries, prices = self.models.tries(x), self.models.prices(self.value.discount)
        values = self._action_values(x, tries, prices, False)
        if self.with_options:
            self._challenge(x, prices, values, NOBODY)
        return self._logits(x, tries, values, novelty)

    def back_up(self, x: Tensor, novelty: bool) -> Tensor:
        """Backs up x, and returns the logits of π there."""
        if not self.backups:
            return self.actor.preferences(0, x)
        tries, prices = self.models.tries(x), self.models.prices(self.value.discount)
        self.models.reprice(x, prices)
        values, landmark = self._action_values(x, tries, prices, True), self.search.landmark(x)
        if self.with_options:
            top = float(values[largest(values)])
            winner, best, evaluated = self._challenge(x, prices, values, self.random.below(self.options.count))
            self.option_evaluations += evaluated
            if winner != NOBODY:
                self.best[landmark] = winner
            if best > top:
                self.won_by_options += 1
                self.options.credit(winner, min(1.0, self.scale.in_spans(best - top)) / TURN, 1)
        logits, step = self._logits(x, tries, values, novelty), PLAN_STEP * (2 / max(2, len(x))) ** CROWDING
        change = step * (self.target(logits, values) - self.value.predict(x))
        self.value.shift(x, change)
        self.search.changed(VALUE, landmark, self.scale.in_spans(change))
        self.done += 1
        return logits

    def _logits(self, x: Tensor, tries: Tensor, values: Tensor, novelty: bool) -> Tensor:
        """Caps the `values` on the way."""
        for a in range(len(values)):
            values[a] = self.value.capped(float(values[a]))
        logits, top = self.actor.preferences(0, x), float(values[largest(values)])
        temperature = self._temperature(top)
        for a in range(len(logits)):
            loss = min(self.scale.in_spans(top - float(values[a])) / temperature, CONVICTION * math.sqrt(1 + tries[a]))
            logits[a] += novelty * NOVELTY / (1 + tries[a]) - loss
        return logits

    def _temperature(self, top: float) -> float:
        """τ. Chance narrows the gaps between actions, and explores by itself, so a random world gets a lower one."""
        warmth = max(COLDEST, self.determinism.degree())
        if self.value.average:
            return AVERAGE_TEMPERATURE * warmth
        return TEMPERATURE * min(1.0, max(warmth, abs(self.scale.in_spans(top))))

    def target(self, logits: Tensor, values: Tensor) -> float:
        return dot(softmax(logits), values)

    def plan(self, paid: bool) -> None:
        """Makes this step's backups. After a payment, the recent states are those that led to it."""
        if paid:
            self.cursor = self.history.now
        for _ in range(self.backups):
            draw, landmark = self.random.uniform() if self.search.sparse else 1.0, NOBODY
            if draw < URGENT_SHARE:
                landmark = self.search.pop_urgent(VALUE)
            elif draw < URGENT_SHARE + UNIFORM_SHARE:
                landmark = self.search.draw()
            x = self._recent() if landmark == NOBODY else self.search.state(landmark)
            if len(x):
                self.back_up(x, True)

    def _recent(self) -> Tensor:
        """A state of the history; no features if no known action was taken there."""
        history = self.history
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
