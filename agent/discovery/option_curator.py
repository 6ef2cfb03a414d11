"""Curation of options (§5.4): which features have one."""

import torch
from torch import Tensor

from tenure.agent.discovery.utility import Utility
from tenure.agent.kernels.part import Part
from tenure.agent.learning.head import Head
from tenure.agent.models.options import OptionModels
from tenure.agent.options.options import Options
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.planning.search_control import MODELS, OPTIONS, Sweeping
from tenure.agent.state.history import History
from tenure.agent.state.pool import HORIZON, Pool
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.sources import Sources

NEAR = 6.0  # steps from a payment, within which an option's end gets the credit
COMMON = 0.2  # a feature with more activity than this needs no option
RARE = 0.005  # and one with less than this gives it too little to learn from
YOUTH = 500  # steps in which a new option's values spread; it cannot be replaced, and counts as near
TRIAL = 10000  # steps in which it must earn something
WORTHLESS = 0.01  # usefulness
BROKEN = 5.0  # doubt


class OptionCurator(Head):
    """An option goes to the landmark of a state that pays, or else to a tenured feature that is useful and seldom on.

    Its usefulness is the payments made where it ends. It is replaced when a landmark has paid more than that, and
    retired if it earns nothing or its model has gone wrong.
    """

    options: Options
    subproblems: Subproblems
    option_models: OptionModels
    sources: Sources
    search: Sweeping
    utility: Utility
    pool: Pool
    history: History
    tenure: Tenure

    def __init__(self, curate: bool, **parts: Part) -> None:
        super().__init__(**parts)
        self.curate = curate
        self.merit = torch.zeros(len(self.tenure.holder), dtype=torch.float64)  # payments that no option ends near

    def credit(self, x: Tensor, payment: float) -> None:
        """A step from x was paid, in spans. The option that ends there, or near, gets the credit."""
        z, nearest, least = self.tenure.places(x), NOBODY, NEAR
        for option in range(self.options.count):
            if not self.options.exists(option):
                continue
            if self.subproblems.reached(option, z):
                nearest, least = option, -1.0
            elif self.options.serves_source(option):
                distance = self.subproblems.distance(option, z)
                live = self.sources.belief[self.subproblems.goal[option]] > 0.5
                if live and self.history.now - self.options.born[option] < YOUTH:
                    distance = min(distance, NEAR)
                if distance <= least:
                    nearest, least = option, distance
        if nearest != NOBODY:
            self.options.credit(nearest, payment)
            return
        landmark, option = self.search.landmark(x), self._weakest()
        self.merit[landmark] += payment
        if option != NOBODY and self.merit[landmark] > self.options.usefulness[option]:
            self.adopt(option, landmark)

    def _weakest(self) -> int:
        weakest, usefulness = NOBODY, self.options.usefulness
        for option in range(self.options.count):
            if not self.options.exists(option):
                return option
            grown = (
                self.curate
                and not self.options.is_named(option)
                and self.history.now - self.options.born[option] >= YOUTH
            )
            if grown and (weakest == NOBODY or usefulness[option] < usefulness[weakest]):
                weakest = option
        return weakest

    def review(self, steps: int) -> None:
        vacant, fading = NOBODY, 1 - steps / HORIZON
        self.options.fade(fading)
        for option in range(self.options.count):
            idle = self.history.now - self.options.born[option] > TRIAL and self.options.usefulness[option] < WORTHLESS
            if not self.options.exists(option):
                vacant = option
            elif self.options.is_named(option):
                if not self.option_models.doubt[option] < BROKEN:
                    self.option_models.clear(option)
            elif (self.curate and idle) or not self.option_models.doubt[option] < BROKEN:
                self.merit[self.subproblems.goal[option]] = -1
                self.options.retire(option, int(self.tenure.holder[self.subproblems.goal[option]]))
        chosen, most = NOBODY, 0.0
        for place in range(self.tenure.used):
            self.merit[place] *= fading
            i = int(self.tenure.holder[place])
            if vacant == NOBODY or i == NOBODY or self.merit[place] < -WORTHLESS:
                continue
            activity = self.pool.activity(i)
            if RARE < activity < COMMON and self.utility.performance[i] > most * activity and not self._is_served(i):
                chosen, most = place, float(self.utility.performance[i]) / activity
        if chosen != NOBODY:
            self.adopt(vacant, chosen)

    def _is_served(self, i: int) -> bool:
        """Whether feature i has an option, or a twin of it has: one that has been on at the same steps."""
        pool, served = self.pool, False
        for place in self.subproblems.goal:
            if place != NOBODY:
                k = self.tenure.holder[place]
                served |= bool(pool.last_on[k] == pool.last_on[i] and pool.count[k] == pool.count[i])
        return served

    def adopt(self, option: int, place: int) -> None:
        self.options.adopt(option, place, max(0.0, float(self.merit[place])))
        self.merit[place] = 0
        self.search.changed(OPTIONS + option, place, 1.0)
        self.search.changed(MODELS, place, 1.0)

    def vacate(self, i: int, place: int) -> None:
        self.merit[place] = 0
