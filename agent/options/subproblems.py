"""From features to options (§5.2)."""

import math

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import add_scaled, dot, full
from tenure.agent.learning.actor import Actor
from tenure.agent.learning.gvf import GVF
from tenure.agent.learning.head import Head
from tenure.agent.learning.off_policy import OffPolicyGVF
from tenure.agent.models.actions import ActionModels
from tenure.agent.models.options import OPTION_LAMBDA
from tenure.agent.state.choices import Choices
from tenure.agent.state.sightings import Sightings
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.scale import Scale
from tenure.agent.values.value import Value

OPTION_DISCOUNT = 0.97
STEP_COST = 0.002  # in units of κ; without one, nothing makes an option end
OPTION_ACTOR_STEP = 10.0
FIRMNESS = 4.0  # logits that a planned policy takes from an action for each step that it loses
MOST_FIRM = 8.0
SHORTFALL_STEP = 0.02
MOST_SHORTFALL = 0.4  # of an option that is counted on to arrive
SHORT_CAP = 3.0  # steps' worth of progress that one step can gain or lose, so that a jump is no disaster
STOPPINGS = ("value", "learned", "mixed")
BY_VALUE, LEARNED, MIXED = range(len(STOPPINGS))
STOPPING_STEP = 30.0
STOPPING_TEMPERATURE = 0.02  # in units of κ


class Subproblems(Head):
    """For each option, the subproblem of reaching one tenured feature i (eq. 14), solved by an actor and a critic.

    The critic u is in units of κ, with a discount and a step cost, without which nothing makes an option end:

        C = A / κ - cost + γ β′ xⁱ′

    If `respectful`, A = R - R̄ + γ v(s′) - v(s). That is eq. 16, with u holding vⁱ - v, so that it need not follow every
    change in v. Otherwise A = min(R, 0): the option heeds penalties, but stays valid when the rewards move. For the
    same reason its γ is 0 after a payment: what follows one, such as a new start, moves with it.

    An option stops where xⁱ ≥ u (eq. 20), or by learned weights, or by the sum of the two. Its own weights are for the
    tenured features only: `z` is their places.
    """

    models: ActionModels
    choices: Choices
    sightings: Sightings
    tenure: Tenure
    value: Value
    scale: Scale

    def __init__(
        self, count: int, bonus: float, respectful: bool, off_policy: str, stopping: str, **parts: Part
    ) -> None:
        super().__init__(**parts)
        self.rule, places = STOPPINGS.index(stopping), len(self.tenure.holder)
        self.bonus, self.respectful, actions = bonus, respectful, self.models.count
        self.goal = torch.full((count,), NOBODY)  # the place of each option's feature
        self.shortfall = torch.ones(count, dtype=torch.float64)  # the share of promised progress that it fails to make
        self.critic = OffPolicyGVF(count, places, 1, OPTION_LAMBDA, off_policy)  # u: the value of going on
        self.surplus = GVF(count, places, 1)  # max(0, u - xⁱ), which is linear so that it can be taken of x̂
        self.stopper = GVF(count, places, 1)  # the logit of β
        self.actor = Actor(count, places, actions, OPTION_LAMBDA)

    def kappa(self) -> float:
        return self.bonus * self.scale.span

    def cumulant(self, reward: float, advantage: float) -> float:
        """`advantage` is R - R̄ + γ v(s′) - v(s), or its expectation."""
        return self.scale.in_spans(advantage if self.respectful else min(reward, 0.0)) / self.bonus - STEP_COST

    def discount(self, reward: float) -> float:
        return OPTION_DISCOUNT if self.respectful else OPTION_DISCOUNT * (1 - self.payment(reward))

    def payment(self, reward: float) -> float:
        """From 0 for a usual reward to 1 for the largest."""
        return min(1.0, max(0.0, self.scale.in_spans(self.value.payment(reward))))

    def reached(self, option: int, z: Tensor) -> float:
        """xⁱ."""
        for place in z:
            if place == self.goal[option]:
                return 1.0
        return 0.0

    def lead(self, option: int, z: Tensor) -> float:
        """By how much stopping beats going on. Nothing can beat the feature itself, whatever the critic's error."""
        return self.reached(option, z) - min(self.critic.predict(option, z), OPTION_DISCOUNT)

    def arrival(self, option: int, z: Tensor) -> float:
        """E[γᴷ xⁱ], less the costs on the way."""
        return max(0.0, min(1.0, self.reached(option, z) + self.surplus.predict(option, z)))

    def arrives(self, option: int) -> bool:
        """Whether real steps by its policy have been bringing it as much nearer as it expected."""
        return bool(self.shortfall[option] < MOST_SHORTFALL)

    def check(self, option: int, z: Tensor, action: int, reward: float, advantage: float, arrival: Tensor) -> None:
        """Takes a real step into the shortfall, if it is the one that the option would have taken."""
        value = self.arrival(option, z)
        promising = STEP_COST < value < 1  # where the way is blocked, the value only tends to 0
        if promising and not self.payment(reward) and not self.choices.gaps(self.preferences(option, z))[action]:
            earned = self.cumulant(reward, advantage) + OPTION_DISCOUNT * self.arrival(option, arrival)
            shortfall = min(max((value - earned) / self._one_step(value), -SHORT_CAP), SHORT_CAP)
            shortfall += self.sightings.last_sure * (abs(shortfall) - shortfall)  # only chance may average out
            self.shortfall[option] += SHORTFALL_STEP * (shortfall - self.shortfall[option])

    def _one_step(self, value: float) -> float:
        """What a wasted step takes from this value."""
        return (1 - OPTION_DISCOUNT) * max(value, 0.0) + STEP_COST

    def distance(self, option: int, z: Tensor) -> float:
        """The steps to the feature that the critic's value implies."""
        floor = STEP_COST / (1 - OPTION_DISCOUNT)
        value = min(1.0, max(0.0, self.critic.predict(option, z)))
        return math.log((value + floor) / (1 + floor)) / math.log(OPTION_DISCOUNT)

    def stopping(self, option: int, z: Tensor) -> float:
        """β."""
        if self.rule == BY_VALUE:
            return 1.0 if self.lead(option, z) >= 0 else 0.0
        logit = self.stopper.predict(option, z)
        if self.rule == MIXED:
            logit += self.lead(option, z) / STOPPING_TEMPERATURE
        return 0.5 + 0.5 * math.tanh(logit / 2)

    def policy(self, option: int, z: Tensor) -> Tensor:
        return self.choices.policy(self.preferences(option, z))

    def preferences(self, option: int, z: Tensor) -> Tensor:
        return self.actor.preferences(option, z)

    def going_on(self, option: int, z: Tensor) -> float:
        """The critic's value."""
        return self.critic.predict(option, z)

    def learn(
        self,
        option: int,
        z: Tensor,
        steps: Tensor,
        chosen: Tensor,
        ratio: float,
        reward: float,
        advantage: float,
        arrival: Tensor,
    ) -> None:
        """Learns from a real step to the places `arrival` (eq. 16-18). `ratio` is ρ."""
        policy, stopping = self.policy(option, z), self.stopping(option, arrival)
        discount = self.discount(reward)
        cumulants = full(
            steps, 1, self.cumulant(reward, advantage) + discount * stopping * self.reached(option, arrival)
        )
        stopping = 1 - discount * (1 - stopping) if len(arrival) else 1.0
        target = self.choices.chance(policy, chosen)
        errors = self.critic.learn(option, z, steps, cumulants, stopping, arrival, target, ratio)
        self.actor.learn(option, z, steps, policy, chosen, OPTION_ACTOR_STEP * float(errors[0]), stopping, ratio)
        self._fit_stopping(option, z, steps)

    def prices(self, option: int) -> Tensor:
        """What one unit of each expected feature is worth to the option: [places]."""
        prices = self.models.blank(self.tenure.used)
        add_scaled(prices, self.surplus.weights[option].ravel()[: len(prices)], 1.0)
        prices[self.goal[option]] += 1
        return prices

    def action_values(self, option: int, x: Tensor) -> Tensor:
        """The subproblem's backed-up values (§6): [actions]."""
        return self._backed_up(x, self.models.ahead(x, self.prices(option)))

    def _backed_up(self, x: Tensor, ahead: Tensor) -> Tensor:
        for a in range(len(ahead)):
            reward = self.models.expected_reward(a, x)
            advantage = self.models.backed_up(a, x) - self.value.predict(x) if self.respectful else 0.0
            ahead[a] = self.cumulant(reward, advantage) + self.discount(reward) * min(1.0, max(0.0, float(ahead[a])))
        return ahead

    def plan(self, option: int, x: Tensor, z: Tensor, steps: Tensor, legal: Tensor) -> float:
        """A backup at x, whose places are z. Returns the change in what arriving there is worth."""
        return self._improve(option, z, steps, self.action_values(option, x), legal)

    def plan_from(self, option: int, x: Tensor, z: Tensor, steps: Tensor, legal: Tensor, expected: Tensor) -> float:
        """The same, given each action's x̂ [actions, places]."""
        prices, ahead = self.prices(option), self.models.blank(len(expected))
        for a in range(len(ahead)):
            ahead[a] = dot(prices, expected[a])
        return self._improve(option, z, steps, self._backed_up(x, ahead), legal)

    def _improve(self, option: int, z: Tensor, steps: Tensor, values: Tensor, legal: Tensor) -> float:
        """Moves the critic towards the best of the backed-up `values` [actions], and the policy towards its action."""
        self.choices.bar(values, legal)
        top, gaps = self.choices.top(values), self.choices.gaps(values)
        self.critic.fit(option, z, steps, top)
        one_step = self._one_step(top)
        for a in range(len(values)):
            values[a] = -min(MOST_FIRM, FIRMNESS * float(gaps[a]) / one_step)
        self.actor.shift(option, z, steps, values)
        return self._fit_stopping(option, z, steps)

    def _fit_stopping(self, option: int, z: Tensor, steps: Tensor) -> float:
        lead = self.lead(option, z)
        if self.rule != BY_VALUE:  # the gradient of the cross-entropy with eq. 20
            error = (1.0 if lead >= 0 else 0.0) - self.stopping(option, z)
            self.stopper.fit(option, z, steps, self.stopper.predict(option, z) + STOPPING_STEP * error)
        return self.surplus.fit(option, z, steps, max(0.0, -lead))

    def cut_option(self, option: int) -> None:
        self.critic.cut(option)
        self.actor.trace.decay(option, 0.0)

    def aim(self, option: int, place: int) -> None:
        self.goal[option] = place

    def clear(self, option: int) -> None:
        self.goal[option], self.shortfall[option] = NOBODY, 1
        self.critic.clear(option)
        self.surplus.clear(option)
        self.stopper.clear(option)
        self.actor.clear(option)

    def vacate(self, i: int, place: int) -> None:
        self.critic.forget(place)
        self.surplus.forget(place)
        self.stopper.forget(place)
        self.actor.forget(place)
