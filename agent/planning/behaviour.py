"""The policy that acts."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import largest, shares, softmax
from tenure.agent.kernels.random import Random
from tenure.agent.learning.actor import Actor
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.planning.offers import Offers
from tenure.agent.planning.optimism import Optimism
from tenure.agent.planning.option_planner import OptionPlanner
from tenure.agent.planning.planner import Planner
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.sources import Sources
from tenure.agent.values.value import Value

ACTOR_STEP = 3.0  # on δ in spans
EPSILON = 0.005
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
    value: Value
    pool: Pool
    tenure: Tenure
    random: Random

    def __init__(self, follow: bool, **parts: Part) -> None:
        super().__init__(**parts)
        self.follow = follow
        self.policy = torch.zeros(self.actor.actions)  # the last one, before ε
        self.chance = scalar(1.0)  # of the last action
        self.chose = scalar(0)  # whether the actor had a part in it
        self.option = scalar(NOBODY)  # that won the last choice
        self.steps_followed = scalar(0)

    def act(self, x: Tensor, greedy: bool) -> int:
        if greedy and not self.training:
            return largest(self.planner.logits(x, False))
        option, sway = self.offers.winner(x) if self.follow or self.planner.with_options else (NOBODY, 0.0)
        self.option = option if sway > 0.5 else NOBODY
        self.chose = self.option == NOBODY
        if self.training and option != NOBODY and self.option_planner.planned:
            self.option_planner.back_up(option, x)  # so that a wrong value cannot hold the agent in a loop
        logits = self.planner.back_up(x) if self.training else self.planner.logits(x, not greedy)
        if self.follow and self.option != NOBODY:
            z = self.tenure.places(x)
            if self.subproblems.stopping(option, z) < 0.5 and not self._is_paying(z):
                logits = self.subproblems.preferences(option, z)
                self.steps_followed += self.training
        for a in range(len(logits)):
            logits[a] -= (1 - SWAYED * sway) * self.optimism.futility(a)
        return self._draw(softmax(logits), greedy)

    def _is_paying(self, z: Tensor) -> bool:
        """Whether a source that is probably live lies on the way. Its action then wins."""
        paying = False
        for place in z:
            paying |= self.sources.exists(int(place)) and self.sources.promise(int(place)) >= 0.5
        return paying

    def _draw(self, policy: Tensor, greedy: bool) -> int:
        draw, action = self.random.uniform(), 0
        for a in range(len(policy)):
            self.policy[a] = policy[a]
            if draw >= 0:
                action, self.chance = a, (1 - EPSILON) * float(policy[a]) + EPSILON / len(policy)
                draw -= self.chance
        if greedy:
            action, self.chance = largest(policy), 1.0
        return action

    def obey(self) -> None:
        """Someone else chose this action, by a policy that the agent does not know."""
        self.chose, self.chance, self.option = False, 1.0, NOBODY

    def learn(self, x: Tensor, action: int, error: float, hope: float) -> None:
        """The actor learns from the δ of v and that of u, as the policy weighs them."""
        if not self.chose:
            self.actor.cut()
            return
        error = ACTOR_STEP * (1 - self.sources.lost()) * (error + self.optimism.weight() * hope) / self.optimism.span()
        self.actor.learn(0, x, shares(self.pool.count, x, 1), self.policy, action, error, 1 - self.value.discount, 1.0)
