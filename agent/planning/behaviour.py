"""The policy that acts."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import add_scaled, largest, shares, softmax
from tenure.agent.kernels.random import Random
from tenure.agent.learning.actor import Actor
from tenure.agent.planning.curiosity import Curiosity
from tenure.agent.planning.drought import Drought
from tenure.agent.planning.habituation import Habituation
from tenure.agent.planning.planner import Planner
from tenure.agent.planning.pursuit import Pursuit
from tenure.agent.planning.search_control import SearchControl
from tenure.agent.state.cell import NO_ACTION
from tenure.agent.state.pool import Pool
from tenure.agent.values.scale import Scale
from tenure.agent.values.value import Value

ACTOR_STEP = 3.0  # on δ in spans
CURIOSITY_WEIGHT = 2.0  # logits per step of detour, per usual gap of lateness
MOST_LATE = 3.0  # usual gaps
EPSILON = 0.005


class Behaviour(Part):
    """The planner's policy, or that of the option being followed, with curiosity, habituation and ε."""

    planner: Planner
    search: SearchControl
    pursuit: Pursuit
    drought: Drought
    curiosity: Curiosity
    habituation: Habituation
    actor: Actor
    value: Value
    scale: Scale
    pool: Pool
    random: Random

    def __init__(self, **parts: Part) -> None:
        super().__init__(**parts)
        self.policy = torch.zeros(self.actor.actions)  # the last one, before ε
        self.chance = scalar(1.0)  # of the last action
        self.chose = scalar(0)  # whether the actor had a part in it

    def arrive(self, inputs: Tensor, action: int, reward: float, terminated: bool) -> None:
        """`action` led to `reward` and the observation `inputs`; NO_ACTION begins an episode."""
        if action == NO_ACTION or reward > self.value.rate:
            self.habituation.end_bout(False)
        elif terminated:  # where every reward is a cost, an unpaid end is no failure
            self.habituation.end_bout(self.scale.most_reward >= 0)
        if not terminated:  # a last observation that looks like the one before must not clear its counts
            self.habituation.arrive(inputs, action)

    def act(self, x: Tensor, greedy: bool) -> int:
        logits = self.planner.back_up(x, not greedy) if self.training else self.planner.logits(x, not greedy)
        if greedy and not self.training:
            return largest(logits)
        actions = len(self.policy)
        self.chose = not (self.training and self.pursuit.steer(x, logits))
        lateness = min(MOST_LATE, self.drought.lateness())
        if self.training and self.chose and self.planner.backups and self.search.sparse and lateness:
            add_scaled(logits, self.curiosity.plan_detours(x), -CURIOSITY_WEIGHT * lateness)
        for a in range(actions):
            logits[a] -= self.habituation.penalty(a)
        policy = softmax(logits)
        draw, action = self.random.uniform(), 0
        for a in range(actions):
            self.policy[a] = policy[a]
            if draw >= 0:
                action, self.chance = a, (1 - EPSILON) * float(policy[a]) + EPSILON / actions
                draw -= self.chance
        if greedy:
            action, self.chance = largest(policy), 1.0
        self.habituation.count(action)
        return action

    def obey(self) -> None:
        """Someone else chose this action, by a policy that the agent does not know."""
        self.chose, self.chance = False, 1.0

    def learn(self, x: Tensor, action: int, error: float) -> None:
        if not self.chose:
            self.actor.cut()
            return
        steps, error = shares(self.pool.count, x, 1), ACTOR_STEP * self.scale.in_spans(error)
        self.actor.learn(0, x, steps, self.policy, action, error, 1 - self.value.discount, 1.0)
