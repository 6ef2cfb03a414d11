"""Curation of features (§1.4, §5.4): who is read by the heads, and who has tenure."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.learning.predictions import Predictions
from tenure.agent.planning.behaviour import Behaviour
from tenure.agent.state.cell import BIAS, FOREVER
from tenure.agent.state.chronicle import ADMITTED, DEMOTED, DISMISSED, TENURED
from tenure.agent.state.tenure import NOBODY
from tenure.agent.state.tester import Tester
from tenure.agent.state.utility import RARITY_WORTH

CHALLENGE = 10.0  # the ratio of utilities that takes a place from its holder
MOST_ADMITTED = 48  # units with memory that the heads read
SETTLING = 10000  # steps after its admission in which a unit does not have to make room for another
APPRENTICESHIP = 200  # steps before a conjunction can get tenure
DECLINE = 0.01  # a unit with less than this much of the mean utility gives its place up
FIRST_UTILITY = 0.1  # of a newly admitted unit


class Curator(Part):
    """An input has tenure from first sight, if need be in place of the least useful holder.

    A unit with memory has it from admission, while there are free places. Otherwise the most useful candidate at each
    review gets a free place, or takes that of a far less useful holder.
    """

    def __init__(self, behaviour: Behaviour, predictions: Predictions) -> None:
        super().__init__()
        self.behaviour, self.predictions, self.models = behaviour, predictions, behaviour.planner.models
        self.pool, self.tenure, self.search = self.models.pool, self.models.tenure, behaviour.planner.search
        self.tester = Tester(self.models)
        self.admitted_at = torch.zeros(self.pool.cell.size, dtype=torch.int64)
        self.admitted = scalar(0)
        self.dismissed = scalar(0)

    def welcome(self, x: Tensor) -> None:
        for feature in x:
            i = int(feature)
            if self.pool.count[i] == 1 and i < self.pool.cell.first_unit and not self.tenure.holds(i):
                weakest = self._weakest() if self.tenure.vacancy() == NOBODY else NOBODY
                if weakest != NOBODY:
                    self.demote(weakest)
                self.pool.utility[i] = RARITY_WORTH
                self.promote(i)

    def _weakest(self) -> int:
        """The least useful holder of a place. The bias holds the first for life."""
        weakest = NOBODY
        for holder in self.tenure.holder[1 : self.tenure.used]:
            if holder != NOBODY and (weakest == NOBODY or self.pool.utility[holder] < self.pool.utility[weakest]):
                weakest = int(holder)
        return weakest

    def review(self) -> None:
        pool, tenure, utility = self.pool, self.tenure, self.pool.utility
        worst, mean = self._weakest(), 0.0
        for holder in tenure.holder[1 : tenure.used]:
            if holder != NOBODY:
                mean += float(utility[holder]) / (tenure.granted - tenure.revoked)
        best, most, floor = NOBODY, 0.0, DECLINE * min(mean - RARITY_WORTH, FIRST_UTILITY)
        for i in range(BIAS + 1, pool.cell.size):
            if not pool.is_read(i) or not pool.count[i]:
                continue
            declined = utility[i] < floor and pool.age(i) > APPRENTICESHIP
            if i >= pool.first_memory and (declined or self.tester.is_harmful(i)):
                self.dismiss(i)
            elif tenure.holds(i):
                if declined and pool.is_conjunction(i):
                    self.demote(i)
            elif utility[i] > most and (not pool.is_conjunction(i) or self._is_distinguished(i, mean)):
                best, most = i, float(utility[i])
        if best == NOBODY:
            return
        if tenure.vacancy() == NOBODY and worst != NOBODY and most > CHALLENGE * utility[worst]:
            self.demote(worst)
        if self.promote(best):
            self.models.open_place(best)

    def _is_distinguished(self, conjunction: int, mean: float) -> bool:
        """Where many features are on at a time, a model that also predicts their conjunctions only gets worse."""
        grown = self.pool.age(conjunction) > APPRENTICESHIP and self.pool.utility[conjunction] > mean
        return bool(grown and self.search.sparse)

    def promote(self, i: int) -> bool:
        """Grants tenure, if there is a free place."""
        place = self.tenure.vacancy()
        if place != NOBODY:
            self.tenure.grant(i, place)
            self.pool.chronicle.note(TENURED, int(self.pool.ids[i]))
        return place != NOBODY

    def demote(self, i: int) -> None:
        place = int(self.tenure.place[i])
        self.models.close_place(i)
        self.behaviour.pursuit.curator.vacate(place)
        self.search.vacate(place)
        self.behaviour.curiosity.gvf.forget(place)
        self.tenure.revoke(i)
        self.pool.chronicle.note(DEMOTED, int(self.pool.ids[i]))

    def test(self, action: int, surprise: float, notable: bool) -> int:
        """Admits the unit that best explains the last step's surprise, if that was `notable`. Returns it, or NOBODY."""
        pool, passed = self.pool, self.tester.observe(action, surprise)
        if passed == NOBODY or not notable or not self.make_room():
            return NOBODY
        for rival in pool.history.on(pool.history.now - 1):  # its evidence was probably of the same error
            if rival >= pool.first_memory and not pool.is_read(int(rival)):
                self.tester.halve(int(rival), action)
        self.admit(passed)
        return passed

    def admit(self, i: int) -> None:
        """Lets the heads read a unit with memory."""
        pool = self.pool
        pool.read_from[i], self.admitted_at[i] = pool.born[i], pool.history.now
        pool.utility[i] = max(FIRST_UTILITY, float(pool.utility[i]))
        pool.chronicle.note(ADMITTED, int(pool.ids[i]))
        self.promote(i)
        self.admitted += 1

    def make_room(self) -> bool:
        """Whether another unit can be admitted. A newcomer has small weights, so it would always be the one to go."""
        if self.admitted - self.dismissed < MOST_ADMITTED:
            return True
        pool, worst = self.pool, NOBODY
        for i in range(pool.first_memory, pool.cell.size):
            settled = pool.is_read(i) and pool.history.now - self.admitted_at[i] > SETTLING
            if settled and (worst == NOBODY or pool.utility[i] < pool.utility[worst]):
                worst = i
        if worst != NOBODY:
            self.dismiss(worst)
        return worst != NOBODY

    def dismiss(self, i: int) -> None:
        """Puts an admitted unit back on probation."""
        self._unread(i)
        self.tester.clear(i)
        self.pool.chronicle.note(DISMISSED, int(self.pool.ids[i]))
        self.dismissed += 1

    def erase(self, i: int) -> None:
        """Removes a unit that is about to be replaced from every head."""
        if self.pool.is_read(i):
            self._unread(i)
        if i >= self.pool.first_memory:
            self.tester.clear(i)
        self.predictions.forget(i)

    def _unread(self, i: int) -> None:
        if self.tenure.holds(i):
            self.demote(i)
        self.models.value.forget(i)
        self.behaviour.actor.forget(i)
        self.models.forget(i)
        self.pool.read_from[i], self.pool.utility[i] = FOREVER, 0
