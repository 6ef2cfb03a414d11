"""The policy that acts."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import add_scaled, largest, shares, softmax
from tenure.agent.options.pursuit import Pursuit
from tenure.agent.planning.curiosity import Curiosity
from tenure.agent.planning.habituation import Habituation
from tenure.agent.planning.planner import Planner
from tenure.agent.state.cell import NO_ACTION

ACTOR_STEP = 3.0  # on δ in spans
CURIOSITY_WEIGHT = 2.0  # logits per step of detour, per usual gap of lateness
MOST_LATE = 3.0  # usual gaps
EPSILON = 0.005


class Behaviour(Part):
    """The planner's policy, or that of the option being followed, with curiosity, habituation and ε."""

    def __init__(self, planner: Planner, pursuit: Pursuit, inputs: int) -> None:
        super().__init__()
        self.planner, self.actor, self.value, self.random = planner, planner.actor, planner.value, planner.random
        self.pursuit, self.drought = pursuit, pursuit.drought
        self.habituation = Habituation(inputs, self.actor.actions, planner.models.determinism)
        self.curiosity = Curiosity(planner.search)
        self.policy = torch.zeros(self.actor.actions)  # the last one, before ε
        self.chance = scalar(1.0)  # of the last action
        self.chose = scalar(0)  # whether the actor had a part in it

    def arrive(self, inputs: Tensor, action: int, reward: float, terminated: bool) -> None:
        """`action` led to `reward` and the observation `inputs`; NO_ACTION begins an episode."""
        if action == NO_ACTION or reward > self.value.rate:
            self.habituation.end_bout(False)
        elif terminated:  # where every reward is a cost, an unpaid end is no failure
            self.habituation.end_bout(self.value.scale.most_reward >= 0)
        if not terminated:  # a last observation that looks like the one before must not clear its counts
            self.habituation.arrive(inputs, action)

    def act(self, x: Tensor, greedy: bool) -> int:
        logits, actions = self.planner.logits(x, not greedy, self.training != 0), len(self.policy)
        self.chose = not (self.training and self.pursuit.steer(x, logits))
        lateness = min(MOST_LATE, self.drought.lateness())
        if self.training and self.chose and self.planner.backups and self.planner.search.sparse and lateness:
            add_scaled(logits, self.curiosity.detours(x), -CURIOSITY_WEIGHT * lateness)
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
            self.actor.trace.cut()
            return
        steps, error = shares(self.value.pool.count, x, 1), ACTOR_STEP * self.value.scale.in_spans(error)
        self.actor.learn(0, x, steps, self.policy, action, error, 1 - self.value.discount, 1.0)
