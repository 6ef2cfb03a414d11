"""The backup (§2), and the policy that it feeds."""

import math

from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import add_scaled, dot, largest, multiply
from tenure.agent.learning.actor import Actor
from tenure.agent.models.actions import ActionModels
from tenure.agent.planning.offers import Offers
from tenure.agent.planning.optimism import Optimism
from tenure.agent.planning.plugins import Backup, SearchControl
from tenure.agent.planning.replay import Replay
from tenure.agent.planning.search_control import VALUE, Sweeping
from tenure.agent.state.cell import BIAS
from tenure.agent.state.choices import Choices
from tenure.agent.state.frozen import Frozen
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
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
LEAST_TEMPERATURE, NOISE_TEMPERATURE = 0.005, 0.1  # τ where q has its share, and what a span of error in v adds
REPLAY_SHARE = 0.8  # of q in an action's merit, where features overlap
OFFER = 4.0  # spans that the best offer counts for, which makes a wasted step cost about ten logits


class Planner(Part):
    """Approximate value iteration on remembered states. v and u each move towards Σ π(a|s) b(s, a), where

        π = softmax(θᵀx - min((max m - m) / τ, conviction √(1 + tries)))
        m = (1 - sway) ((1 - lost) ((1 - share) bᵥ + share · q) + weight · bᵤ) + sway · Φ

    So the models act at once, θ learns what they get wrong, and one bad outcome rules no action out.
    """

    models: ActionModels
    replay: Replay
    choices: Choices
    pool: Pool
    history: History
    frozen: Frozen
    optimism: Optimism
    offers: Offers
    search: Sweeping
    search_control: SearchControl
    backup: Backup
    sources: Sources
    sightings: Sightings
    actor: Actor
    value: Value
    scale: Scale
    tenure: Tenure

    def __init__(self, backups: int, with_options: bool, **parts: Part) -> None:
        super().__init__(**parts)
        self.backups, self.with_options = backups, with_options
        self.done, self.change = scalar(0), scalar(0.0)  # backups, and how far the last one moved v

    def plan(self) -> None:
        """Makes this step's backups."""
        for _ in range(self.backups):
            self.back_up_at(self.search_control.choose())

    def back_up_at(self, time: int) -> None:
        """A backup at a remembered state, if a known action was taken there."""
        history = self.history
        if history.has_step(time):
            x = self.pool.recall(time)
            if not self.frozen.values:
                self.models.refresh(
                    history.action(time), x, x[:0] if history.terminated(time) else self.pool.recall(time + 1)
                )
            self.back_up(x, history.legal(time))
            self.search_control.backed_up(time, self.scale.in_spans(self.change))

    def reliance(self) -> float:
        """On q, from 0 to 1. Where a landmark stands for one state, the models hold all that the history has shown."""
        return 1 - self.search.focus if self.replay.steps else 0.0

    def back_up(self, x: Tensor, legal: Tensor) -> Tensor:
        """Backs up v and u at x, and returns the logits of π there."""
        if not self.backups:
            return self.logits(x, legal, True)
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
        logits = self._logits(x, legal, tries, merits, hopes, option, sway)

        policy, step = self.choices.policy(logits), PLAN_STEP * (2 / max(2, len(x))) ** CROWDING
        multiply(policy, 1 / self.choices.dims)
        self.choices.bar(values, legal)
        v = self.value.predict(x)
        self.change = change = step * (self.backup.target(v, policy, values, merits) - v)
        hope = step * (dot(policy, hopes) - self.optimism.predict(x))
        self.value.shift(x, change)
        self.optimism.shift(x, hope)
        urgency = (1 - self.sources.lost()) * abs(change) + self.optimism.weight() * abs(hope)
        self.search.changed(VALUE, self.search.landmark(x), urgency / self.optimism.span())
        self.done += 1
        return logits

    def logits(self, x: Tensor, legal: Tensor, optimistic: bool) -> Tensor:
        """The logits of π [actions], with no backup."""
        if not self.backups:
            nothing = self.models.blank(self.choices.count)
            return self._logits(x, legal, self.models.familiarity(x)[0], self._copy(nothing), nothing, NOBODY, 0.0)
        (tries, untried), prices = self.models.familiarity(x), self.models.prices(self.value.discount)
        merits, option, sway = self.action_values(x, tries, prices, False), NOBODY, 0.0
        hopes = self.optimism.backed_up(x, self.optimism.prices(), untried, False)
        multiply(hopes, 1.0 * optimistic)
        if self.with_options:
            self.offers.challenge(x, prices, merits, NOBODY)
            option, sway = self.offers.winner(x)
        return self._logits(x, legal, tries, merits, hopes, option, sway)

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

    def _logits(
        self, x: Tensor, legal: Tensor, tries: Tensor, values: Tensor, hopes: Tensor, option: int, sway: float
    ) -> Tensor:
        share, span, merits = REPLAY_SHARE * self.reliance(), self.optimism.span(), self.models.blank(len(values))
        kept = (1 - self.sources.lost()) / span
        add_scaled(merits, values, (1 - share) * kept)
        if share:
            add_scaled(merits, self.replay.values(x), share * kept)
        add_scaled(merits, hopes, self.optimism.weight() / span)
        sure = self.sightings.last_sure
        warmth = min(1.0, max(COLDEST, sure, abs(float(merits[largest(merits)]))))
        if option != NOBODY:
            multiply(merits, 1 - sway)
            add_scaled(merits, self.offers.after_actions(option, x), OFFER * sway)
        self.choices.bar(merits, legal)
        self.choices.bar(values, legal)
        logits, gaps = self.actor.preferences(0, x), self.choices.gaps(merits)
        temperature = AVERAGE_TEMPERATURE if self.value.average else TEMPERATURE * warmth
        noise = LEAST_TEMPERATURE + NOISE_TEMPERATURE * math.sqrt(self.value.squared_error) / span
        temperature += self.reliance() * (noise - temperature)
        conviction = CONVICTION + SURE_CONVICTION * self.search.focus * sure
        for a in range(len(logits)):
            logits[a] -= min(float(gaps[a]) / temperature, conviction * math.sqrt(1 + tries[a]))
        self.choices.bar(logits, legal)
        return logits
