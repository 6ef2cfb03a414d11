"""The policy that acts."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import full, multiply, shares
from tenure.agent.kernels.random import Random
from tenure.agent.learning.actor import Actor
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.planning.habits import Habits
from tenure.agent.planning.offers import Offers
from tenure.agent.planning.optimism import Optimism
from tenure.agent.planning.option_planner import OptionPlanner
from tenure.agent.planning.planner import Planner
from tenure.agent.state.cell import ZERO_REWARD
from tenure.agent.state.choices import Choices
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.sources import Sources
from tenure.agent.values.value import Value

EPSILON = 0.005
EARLY = 500.0  # steps after which ε has fallen to a half, where every step is rewarded
SWAYED = 0.7  # of the futility, which an option with full sway overrules: its way may cross ground just searched


class Behaviour(Part):
    """The planner's policy, or that of the option which wins the backup if options are followed; and ε."""

    planner: Planner
    option_planner: OptionPlanner
    offers: Offers
    optimism: Optimism
    subproblems: Subproblems
    sources: Sources
    actor: Actor
    habits: Habits
    value: Value
    choices: Choices
    pool: Pool
    history: History
    tenure: Tenure
    random: Random

    def __init__(self, follow: bool, step: float, **parts: Part) -> None:
        super().__init__(**parts)
        self.follow, self.step = follow, step
        self.policy = torch.zeros(self.actor.actions)  # the last one, before ε
        self.chance = scalar(1.0)  # of the last action
        self.chose = scalar(0)  # whether the actor had a part in it
        self.option = scalar(NOBODY)  # that won the last choice
        self.steps_followed = scalar(0)

    def act(self, x: Tensor, legal: Tensor, greedy: bool) -> Tensor:
        """A choice in each dimension."""
        if greedy and not self.training:
            return self._likeliest(self.habits.add_to(self.planner.logits(x, legal, False)))
        option, sway = self.offers.winner(x) if self.follow or self.planner.with_options else (NOBODY, 0.0)
        self.option = option if sway > 0.5 else NOBODY
        self.chose = self.option == NOBODY
        if self.training and option != NOBODY and self.option_planner.is_active():
            self.option_planner.back_up(option, x, legal)  # so that a wrong value cannot hold the agent in a loop
        logits = self.planner.back_up(x, legal) if self.training else self.planner.logits(x, legal, not greedy)
        if self.follow and self.option != NOBODY:
            z = self.tenure.places(x)
            if self.subproblems.stopping(option, z) < 0.5 and not self._is_paying(z):
                logits = self.subproblems.preferences(option, z)
                self.steps_followed += self.training
        heed = (1 - SWAYED * sway) * (1 - self._density())  # where rewards are dense, q knows if standing still pays
        for a in range(len(logits)):
            logits[a] -= heed * self.optimism.futility(a)
        self.choices.bar(self.habits.add_to(logits), legal)
        policy = self.choices.policy(logits)
        for a in range(len(policy)):
            self.policy[a] = policy[a]
        chosen = self._draw(policy, legal)
        if greedy:
            chosen, self.chance = self._likeliest(policy), 1.0
        return chosen

    def _is_paying(self, z: Tensor) -> bool:
        """Whether a source that is probably live lies on the way. Its action then wins."""
        paying = False
        for place in z:
            paying |= self.sources.exists(int(place)) and self.sources.promise(int(place)) >= 0.5
        return paying

    def _likeliest(self, logits: Tensor) -> Tensor:
        chosen = full(self.choices.first, self.choices.dims, 0)
        for dim in range(len(chosen)):
            chosen[dim] = self.choices.best(logits, dim)
        return chosen

    def _density(self) -> float:
        """How far choices rest on q, and every step has a reward to teach it."""
        return self.planner.reliance() * (1 - self.pool.activity(ZERO_REWARD)) if self.history.now else 0.0

    def _epsilon(self) -> float:
        """Where rewards are dense, optimism yields long before q is known."""
        if not self.training:
            return EPSILON
        return max(EPSILON, self._density() / (1 + (self.history.now / EARLY) ** 2))

    def _draw(self, policy: Tensor, legal: Tensor) -> Tensor:
        first, chosen, self.chance = self.choices.first, full(self.choices.first, self.choices.dims, 0), 1.0
        epsilon = self._epsilon()
        for dim in range(len(chosen)):
            draw, allowed, chance = self.random.uniform(), 0, 1.0
            for a in range(first[dim], first[dim + 1]):
                allowed += int(legal[a])
            for a in range(first[dim], first[dim + 1]):
                if draw >= 0 and legal[a]:
                    chosen[dim], chance = a, (1 - epsilon) * float(policy[a]) + epsilon / allowed
                    draw -= chance
            self.chance *= chance
        return chosen

    def obey(self) -> None:
        """Someone else chose this action, by a policy that the agent does not know."""
        self.chose, self.chance, self.option = False, 1.0, NOBODY

    def learn(self, x: Tensor, chosen: Tensor, error: float, hope: float) -> None:
        """The actor learns from the δ of u as well as v's, or it would unlearn what hope leads the agent to do."""
        if not self.chose:
            self.actor.cut()
            return
        error = self.step * (1 - self.sources.lost()) * (error + self.optimism.weight() * hope) / self.optimism.span()
        ratio, steps = min(1.0, self.choices.chance(self.policy, chosen) / self.chance), shares(self.pool.count, x, 1)
        multiply(steps, (1 - self._density()) / len(chosen))  # beside a well-taught q, the actor only adds noise
        self.actor.learn(0, x, steps, self.policy, chosen, error, 1 - self.value.discount, ratio)
        self.habits.learn(self.policy, chosen, error * ratio)
