"""Following an option."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.random import Random
from tenure.agent.models.actions import ActionModels
from tenure.agent.models.determinism import Determinism
from tenure.agent.options.options import Options
from tenure.agent.options.subproblems import MOST_FIRM, Subproblems
from tenure.agent.planning.drought import Drought
from tenure.agent.planning.option_planner import OptionPlanner
from tenure.agent.state.cell import FOREVER, NO_ACTION
from tenure.agent.state.history import History
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.value import Value

RETRY = 1000  # steps of one drought before an option that did not pay is followed again
LOYALTY = 2000  # steps for which one that paid is repeated, by when the planner has caught up
PATIENCE = 2.0  # expected durations, after which an option is interrupted
GRACE = 10  # further steps
FAITH = 0.1  # the share of searches that must pay, for every one to be made
LEAST_FAITH = 0.02  # the chance of following an option when none ever pays
LUCK = 0.15  # how much of the belief in options is left in a wholly random world
SUCCESS_STEP = 0.02
LURE = 20.0  # logits for an action on the way that is expected to pay


class Pursuit(Part):
    """Lose, shift; win, stay. When reward is overdue, the agent follows the nearest option whose end once paid.

    There it repeats the action that paid. If such a shift ends the drought, it repeats the option while that pays.
    Options are followed only as often as shifts have been paying.
    An option is interrupted by a payment, by an episode's end, or when it lasts far longer than its critic expects.
    """

    options: Options
    subproblems: Subproblems
    option_planner: OptionPlanner
    models: ActionModels
    drought: Drought
    determinism: Determinism
    value: Value
    history: History
    tenure: Tenure
    random: Random

    def __init__(self, follow: bool, **parts: Part) -> None:
        super().__init__(**parts)
        self.follow = follow
        self.tried = torch.full((self.options.count,), -FOREVER)  # when each was last followed in vain, in this drought
        self.option = scalar(NOBODY)
        self.deadline = scalar(0)  # FOREVER until the option has begun
        self.loyal_until = scalar(0)
        self.last_paid = scalar(NOBODY)
        self.success = scalar(FAITH)
        self.steps = scalar(0)  # on which an option acted

    def observe(self, x: Tensor, action: int, reward: float, ended: bool) -> bool:
        """Returns whether the step was paid."""
        value, now, option = self.value, self.history.now, self.option
        paid, late = reward > max(0.0, value.rate), self.drought.lateness() > 0
        self.drought.observe(paid)
        shifted = late and option != NOBODY and option != self.last_paid
        if option != NOBODY:
            arrived = self.subproblems.reached(option, self.tenure.places(x)) > 0
            if paid or ended or now > self.deadline or (arrived and action == self.options.paying_action[option]):
                self._end(paid, shifted)
        if paid and shifted:
            self.loyal_until = now + LOYALTY
        return paid

    def stay(self, option: int) -> None:
        """The last payment was made where this option ends."""
        self.last_paid = option
        self.tried[:] = -FOREVER
        if self.history.now < self.loyal_until:
            self.option, self.deadline = option, FOREVER

    def steer(self, x: Tensor, logits: Tensor) -> bool:
        """Overwrites the logits if an option is to act in x, and says whether one is."""
        if self.option == NOBODY and self.drought.lateness():
            self._search(self.tenure.places(x))
        option = self.option
        if option == NOBODY:
            return False
        z, paying_action = self.tenure.places(x), int(self.options.paying_action[option])
        arrived = self.subproblems.reached(option, z)
        if paying_action == NO_ACTION or (not arrived and self._stops(option, x, z)):  # the first if it has retired
            self.option = NOBODY
            return False
        if self.deadline == FOREVER:
            self.deadline = self.history.now + int(PATIENCE * self.subproblems.distance(option, z) + GRACE)
        preferences = self.subproblems.preferences(option, z)
        for a in range(len(logits)):
            logits[a] = -MOST_FIRM * (a != paying_action) if arrived else float(preferences[a])
            logits[a] += LURE * self.subproblems.payment(self.models.expected_reward(a, x))
        self.steps += 1
        return True

    def _stops(self, option: int, x: Tensor, z: Tensor) -> bool:
        """Backs the option up first, so that a wrong model cannot hold it in a loop."""
        self.option_planner.reconsider(option, x)
        return self.random.chance(self.subproblems.stopping(option, z))

    def _search(self, z: Tensor) -> None:
        nearest, nearness = NOBODY, 0.0
        for option in range(self.options.count):
            if self.options.paying_action[option] != NO_ACTION and self.history.now - self.tried[option] > RETRY:
                value = max(self.subproblems.reached(option, z), self.subproblems.going_on(option, z))
                if value > nearness:
                    nearest, nearness = option, value
        if nearest != NOBODY:
            self.tried[nearest] = self.history.now
            if self._is_willing():
                self.option, self.deadline = nearest, FOREVER

    def _is_willing(self) -> bool:
        """In a random world, droughts come and go by luck, so shifts must pay more often to be believed."""
        belief = (self.success / FAITH) ** 2 * max(LUCK, self.determinism.degree())
        return self.follow and self.random.chance(LEAST_FAITH + belief)

    def _end(self, paid: bool, shifted: bool) -> None:
        if shifted:
            self.success += SUCCESS_STEP * (paid - self.success)
        if not paid:
            self.loyal_until, self.tried[self.option] = 0, self.history.now
        self.option = NOBODY
