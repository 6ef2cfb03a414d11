"""Curation of options (§5.4): which features have one."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.options.options import Options
from tenure.agent.planning.search_control import OPTIONS
from tenure.agent.state.cell import FOREVER, NO_ACTION
from tenure.agent.state.chronicle import OPTION, OPTION_BORN, OPTION_RETIRED
from tenure.agent.state.pool import HORIZON
from tenure.agent.state.tenure import NOBODY

NEAR = 6.0  # steps from a payment, within which an option's end gets the credit
COMMON = 0.2  # a feature with more activity than this needs no option
RARE = 0.005  # and one with less than this gives it too little to learn from
YOUTH = 500  # steps in which a new option's values spread; it cannot be replaced, and counts as near
TRIAL = 10000  # steps in which it must earn something
WORTHLESS = 0.01  # usefulness
BROKEN = 5.0  # doubt


class OptionCurator(Part):
    """An option goes to the landmark of a state that pays, or else to a tenured feature that is useful and seldom on.

    Its usefulness is what it gains in backups, and the payments made where it ends. It is replaced when a landmark has
    paid more than that, and retired if it earns nothing or its model has gone wrong.
    """

    def __init__(self, options: Options, curate: bool) -> None:
        super().__init__()
        self.options, self.subproblems, self.curate = options, options.subproblems, curate
        self.pool, self.tenure, self.search = options.pool, options.tenure, options.search
        self.merit = torch.zeros(len(self.tenure.holder), dtype=torch.float64)  # payments that no option ends near
        self.ids = torch.zeros(options.count, dtype=torch.int64)
        self.born = torch.zeros(options.count, dtype=torch.int64)
        self.paying_action = torch.full((options.count,), NO_ACTION)  # the last that paid where its feature was on
        self.tried = torch.full((options.count,), -FOREVER)  # when it was last followed in vain, in this drought
        self.made = scalar(0)

    def credit(self, x: Tensor, action: int, payment: float) -> int:
        """`action` in x was paid, in spans. Returns the option that ends there, or near, or NOBODY."""
        z, nearest, least = self.tenure.places(x), NOBODY, NEAR
        for option in range(self.options.count):
            if not self.options.exists(option):
                continue
            if self.subproblems.reached(option, z):
                nearest, least, self.paying_action[option] = option, -1.0, action
            elif self.paying_action[option] != NO_ACTION and self.tried[option] < 0:
                distance = self.subproblems.distance(option, z)
                if self.pool.history.now - self.born[option] < YOUTH:
                    distance = min(distance, NEAR)
                if distance <= least:
                    nearest, least = option, distance
        if nearest != NOBODY:
            self.options.usefulness[nearest] += payment
            return nearest
        landmark, option = self.search.landmark(x), self._weakest()
        self.merit[landmark] += payment
        if option == NOBODY or self.merit[landmark] <= self.options.usefulness[option]:
            return NOBODY
        self.adopt(option, landmark)
        self.paying_action[option] = action
        return option

    def _weakest(self) -> int:
        weakest, usefulness = NOBODY, self.options.usefulness
        for option in range(self.options.count):
            if not self.options.exists(option):
                return option
            grown = self.curate and self.pool.history.now - self.born[option] >= YOUTH
            if grown and (weakest == NOBODY or usefulness[option] < usefulness[weakest]):
                weakest = option
        return weakest

    def review(self, steps: int) -> None:
        vacant, fading = NOBODY, 1 - steps / HORIZON
        for option in range(self.options.count):
            self.options.usefulness[option] *= fading
            idle = self.pool.history.now - self.born[option] > TRIAL and self.options.usefulness[option] < WORTHLESS
            if not self.options.exists(option):
                vacant = option
            elif (self.curate and idle) or not self.options.models.doubt[option] < BROKEN:
                self.merit[self.subproblems.goal[option]] = -1
                self.retire(option)
        chosen, most = NOBODY, 0.0
        for place in range(self.tenure.used):
            self.merit[place] *= fading
            i = int(self.tenure.holder[place])
            if vacant == NOBODY or i == NOBODY or self.merit[place] < -WORTHLESS:
                continue
            activity = self.pool.activity(i)
            if RARE < activity < COMMON and self.pool.utility[i] > most * activity and not self._is_served(i):
                chosen, most = place, float(self.pool.utility[i]) / activity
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

    def option_for(self, place: int) -> int:
        for option in range(self.options.count):
            if self.subproblems.goal[option] == place:
                return option
        return NOBODY

    def adopt(self, option: int, place: int) -> None:
        if self.options.exists(option):
            self.retire(option)
        self.subproblems.goal[option], self.options.usefulness[option] = place, max(0.0, float(self.merit[place]))
        self.ids[option], self.born[option], self.merit[place] = self.made, self.pool.history.now, 0
        self.made += 1
        self.search.changed(OPTIONS, place, 1.0)
        self._note(OPTION_BORN, option)

    def retire(self, option: int) -> None:
        self._note(OPTION_RETIRED, option)
        self.subproblems.clear(option)
        self.options.models.clear(option)
        self.options.usefulness[option], self.options.wins[option], self.paying_action[option] = 0, 0, NO_ACTION

    def _note(self, event: int, option: int) -> None:
        feature = self.tenure.holder[self.subproblems.goal[option]]
        self.pool.chronicle.note(event, int(self.pool.ids[feature]))[OPTION] = self.ids[option]

    def vacate(self, place: int) -> None:
        """The holder of `place` is losing tenure."""
        if self.option_for(place) != NOBODY:
            self.retire(self.option_for(place))
        self.merit[place] = 0
        self.subproblems.vacate(place)
        self.options.models.vacate(place)
