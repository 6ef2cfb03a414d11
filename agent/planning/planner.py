"""The backup (§2), and the policy that it feeds."""

import math

from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import add_scaled, dot, largest, multiply, softmax
from tenure.agent.learning.actor import Actor
from tenure.agent.models.actions import ActionModels
from tenure.agent.planning.offers import Offers
from tenure.agent.planning.optimism import Optimism
from tenure.agent.planning.search_control import VALUE, SearchControl
from tenure.agent.state.cell import BIAS
from tenure.agent.state.sightings import Sightings
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.scale import Scale
from tenure.agent.values.sources import Sources
from tenure.agent.values.value import Value

PLAN_STEP = 0.9  # for a state of two features
CROWDING = 0.68  # the power of their number by which it falls
TEMPERATURE, AVERAGE_TEMPERATURE = 0.02, 0.01  # τ under each objective, in spans
COLDEST = 0.35  # of τ, where outcomes are random: chance narrows the gaps between actions, and explores by itself
CONVICTION = 4.0  # the most logits that the models can take from an action that has not been tried
SURE_CONVICTION = 10.0  # and further logits, where they have one feature to learn from and one outcome to learn
ENDING = 0.5  # the chance of going on, below which what follows an action counts for less
OFFER = 4.0  # spans that the best offer counts for, which makes a wasted step cost about ten logits


class Planner(Part):
    """Approximate value iteration on remembered states. v and u each move towards Σ π(a|s) b(s, a), where

        π = softmax(θᵀx - min((max m - m) / τ, conviction √(1 + tries)))
        m = (1 - sway) ((1 - lost) bᵥ + weight · bᵤ) + sway · Φ

    So the models act at once, θ learns what they get wrong, and one bad outcome rules no action out.
    """

    models: ActionModels
    optimism: Optimism
    offers: Offers
    search: SearchControl
    sources: Sources
    sightings: Sightings
    actor: Actor
    value: Value
    scale: Scale
    tenure: Tenure

    def __init__(self, backups: int, with_options: bool, **parts: Part) -> None:
        super().__init__(**parts)
        self.backups, self.with_options = backups, with_options
        self.done = scalar(0)

    def plan(self) -> None:
        """Makes this step's backups."""
        for _ in range(self.backups):
            x = self.search.next_state()
            if len(x):
                self.back_up(x)

    def back_up(self, x: Tensor) -> Tensor:
        """Backs up v and u at x, and returns the logits of π there."""
        if not self.backups:
            return self.actor.preferences(0, x)
        tries, untried = self.models.familiarity(x)
        prices, hopes = self.models.prices(self.value.discount), self.optimism.prices()
        if self.scale.span:  # until the first reward, every worth is zero
            self.models.reprice(x, prices)
        self.optimism.reprice(x, hopes)
        values, hopes = self.action_values(x, tries, prices, True), self.optimism.backed_up(x, hopes, untried, True)
        merits, option, sway = self._copy(values), NOBODY, 0.0
        if self.with_options:
            self.offers.contest(x, prices, merits)
            option, sway = self.offers.winner(x)
        if option != NOBODY:
            self.offers.note(option, sway > 0.5)
        logits = self._logits(x, tries, merits, hopes, option, sway)

        policy, step = softmax(logits), PLAN_STEP * (2 / max(2, len(x))) ** CROWDING
        change = step * (self.target(policy, values, merits) - self.value.predict(x))
        hope = step * (dot(policy, hopes) - self.optimism.predict(x))
        self.value.shift(x, change)
        self.optimism.shift(x, hope)
        urgency = (1 - self.sources.lost()) * abs(change) + self.optimism.weight() * abs(hope)
        self.search.changed(VALUE, self.search.landmark(x), urgency / self.optimism.span())
        self.done += 1
        return logits

    def target(self, policy: Tensor, values: Tensor, with_options: Tensor) -> float:
        """Of v. A max over a wrong model could only raise it, and an option's value would go stale in it."""
        return dot(policy, values)

    def logits(self, x: Tensor, optimistic: bool) -> Tensor:
        """The logits of π [actions], with no backup."""
        if not self.backups:
            return self.actor.preferences(0, x)
        (tries, untried), prices = self.models.familiarity(x), self.models.prices(self.value.discount)
        merits, option, sway = self.action_values(x, tries, prices, False), NOBODY, 0.0
        hopes = self.optimism.backed_up(x, self.optimism.prices(), untried, False)
        multiply(hopes, 1.0 * optimistic)
        if self.with_options:
            self.offers.challenge(x, prices, merits, NOBODY)
            option, sway = self.offers.winner(x)
        return self._logits(x, tries, merits, hopes, option, sway)

    def action_values(self, x: Tensor, tries: Tensor, prices: Tensor, cached: bool) -> Tensor:
        """bᵥ(s, a) [actions], within what is possible."""
        v, values = self.value.predict(x), self.models.all_backed_up(x, prices, cached)
        for a in range(len(values)):
            if not tries[a]:
                values[a] = v
            elif self.models.endings[a] and not self.value.average:
                values[a] = self._within_episode(a, x, float(values[a]))
            values[a] = self.value.capped(float(values[a]))
        return values

    def _within_episode(self, action: int, x: Tensor, value: float) -> float:
        """An action that ends the episode is worth its reward, whatever the model makes of the features after it.

        The bias is on in every state but a terminal one, so its x̂ is the chance of going on.
        """
        room = self.models.chance(action, x, int(self.tenure.place[BIAS])) / ENDING
        if room >= 1:
            return value
        reward, scale = self.models.expected_reward(action, x), self.scale
        return min(max(value, reward + room * scale.low), reward + room * scale.high)

    def _copy(self, values: Tensor) -> Tensor:
        copy = self.models.blank(len(values))
        add_scaled(copy, values, 1.0)
        return copy

    def _logits(self, x: Tensor, tries: Tensor, values: Tensor, hopes: Tensor, option: int, sway: float) -> Tensor:
        lost, span, merits = self.sources.lost(), self.optimism.span(), self.models.blank(len(values))
        add_scaled(merits, values, (1 - lost) / span)
        add_scaled(merits, hopes, self.optimism.weight() / span)
        sure = self.sightings.last_sure
        warmth = min(1.0, max(COLDEST, sure, abs(float(merits[largest(merits)]))))
        if option != NOBODY:
            multiply(merits, 1 - sway)
            add_scaled(merits, self.offers.after_actions(option, x), OFFER * sway)
        logits, top = self.actor.preferences(0, x), float(merits[largest(merits)])
        temperature = AVERAGE_TEMPERATURE if self.value.average else TEMPERATURE * warmth
        conviction = CONVICTION + SURE_CONVICTION * self.search.focus * sure
        for a in range(len(logits)):
            logits[a] -= min((top - float(merits[a])) / temperature, conviction * math.sqrt(1 + tries[a]))
        return logits
