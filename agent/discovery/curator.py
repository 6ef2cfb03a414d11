"""Curation of features (§1.4, §5.4): who is read by the heads, and who has tenure."""

import torch
from torch import Tensor

from tenure.agent.discovery.changes import Changes
from tenure.agent.discovery.tester import Tester
from tenure.agent.discovery.utility import RARITY_WORTH, Utility
from tenure.agent.kernels.part import Part, scalar
from tenure.agent.learning.head import REPLACED, SEATED, UNREAD, VACATED
from tenure.agent.state.cell import BIAS, LITERALS, Cell
from tenure.agent.state.chronicle import ADMITTED, DEMOTED, DISMISSED, TENURED, Chronicle
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.sightings import Sightings
from tenure.agent.state.tenure import NOBODY, Tenure

CHALLENGE = 10.0  # the ratio of utilities that takes a place from its holder
LEAST_ROOM, ADMITTED_SHARE = 48, 3  # the heads read so many units with memory, or one in so many if that is more
SETTLING = 10000  # steps after its admission in which a unit does not have to make room for another
APPRENTICESHIP = 200  # steps before a conjunction can get tenure
DECLINE = 0.01  # a unit with less than this much of the mean utility gives its place up
FIRST_UTILITY = 0.1  # of a newly admitted unit


class Curator(Part):
    """An input has tenure from first sight, if need be in place of the least useful holder.

    A unit with memory has it from admission, while there are free places. Otherwise the most useful candidate at each
    review gets a free place, or takes that of a far less useful holder.
    """

    tester: Tester
    utility: Utility
    changes: Changes
    sightings: Sightings
    state: Cell
    pool: Pool
    history: History
    chronicle: Chronicle
    tenure: Tenure

    def __init__(self, **parts: Part) -> None:
        super().__init__(**parts)
        self.admitted_at = torch.zeros(self.pool.size, dtype=torch.int64)
        self.admitted = scalar(0)
        self.dismissed = scalar(0)

    def welcome(self, x: Tensor) -> None:
        for feature in x:
            i = int(feature)
            if self.pool.count[i] == 1 and i < self.state.first_relation and not self.tenure.holds(i):
                weakest = self._weakest() if self.tenure.vacancy() == NOBODY else NOBODY
                if weakest != NOBODY:
                    self.demote(weakest)
                self.utility.assume(i, RARITY_WORTH)
                self.promote(i)

    def _weakest(self) -> int:
        """The least useful holder of a place. The bias holds the first for life."""
        weakest = NOBODY
        for holder in self.tenure.holder[1 : self.tenure.used]:
            if holder == NOBODY or self.tenure.is_secure(int(holder)):
                continue
            if weakest == NOBODY or self.utility.performance[holder] < self.utility.performance[weakest]:
                weakest = int(holder)
        return weakest

    def review(self) -> None:
        pool, tenure, utility = self.pool, self.tenure, self.utility.performance
        worst, mean = self._weakest(), 0.0
        for holder in tenure.holder[1 : tenure.used]:
            if holder != NOBODY:
                mean += float(utility[holder]) / (tenure.granted - tenure.revoked)
        best, most, floor = NOBODY, 0.0, DECLINE * min(mean - RARITY_WORTH, FIRST_UTILITY)
        for i in range(BIAS + 1, pool.size):
            if not pool.is_read(i) or not pool.count[i] or tenure.is_secure(i):
                continue
            declined = utility[i] < floor and pool.age(i) > APPRENTICESHIP
            if i >= pool.first_memory and (declined or self.tester.is_harmful(i)):
                self.dismiss(i)
            elif tenure.holds(i):
                if declined and pool.is_passing(i):
                    self.demote(i)
            elif utility[i] > most and (not pool.is_passing(i) or self._is_distinguished(i, mean)):
                best, most = i, float(utility[i])
        if best == NOBODY:
            return
        if tenure.vacancy() == NOBODY and worst != NOBODY and most > CHALLENGE * utility[worst]:
            self.demote(worst)
        self.seat(best)

    def _is_distinguished(self, i: int, mean: float) -> bool:
        """Where many features are on at a time, a model that also predicts their conjunctions only gets worse."""
        grown = self.pool.age(i) > APPRENTICESHIP and self.utility.performance[i] > mean
        return bool(grown and (self.pool.is_relation(i) or self.sightings.width <= LITERALS))

    def promote(self, i: int) -> bool:
        """Grants tenure, if there is a free place."""
        place = self.tenure.vacancy()
        if place != NOBODY:
            self.tenure.grant(i, place)
            self.chronicle.note(TENURED, int(self.pool.ids[i]), NOBODY)
        return place != NOBODY

    def seat(self, i: int) -> None:
        """Promotes a feature that the heads have been reading."""
        if self.promote(i):
            self.changes.add(SEATED, i, int(self.tenure.place[i]))

    def entrench(self, i: int) -> None:
        """Feature i is read, and has tenure, for life."""
        if i >= self.pool.first_memory and not self.pool.is_read(i):
            self.admit(i)
        self.pool.start_reading(i, 0.0)
        if not self.tenure.holds(i):
            self.promote(i)
        self.tenure.entrench(i)

    def demote(self, i: int) -> None:
        self.changes.add(VACATED, i, int(self.tenure.place[i]))
        self.tenure.revoke(i)
        self.chronicle.note(DEMOTED, int(self.pool.ids[i]), NOBODY)

    def test(self, action: int, surprise: float, notable: bool) -> int:
        """Admits the unit that best explains the last step's surprise, if that was `notable`. Returns it, or NOBODY."""
        pool, passed = self.pool, self.tester.observe(action, surprise)
        if passed == NOBODY or not notable or not self.make_room():
            return NOBODY
        for rival in self.history.on(self.history.now - 1):  # its evidence was probably of the same error
            if rival >= pool.first_memory and not pool.is_read(int(rival)):
                self.tester.halve(int(rival), action)
        self.admit(passed)
        return passed

    def admit(self, i: int) -> None:
        """Lets the heads read a unit with memory."""
        pool = self.pool
        pool.start_reading(i, 0.0)
        self.admitted_at[i] = self.history.now
        self.utility.assume(i, max(FIRST_UTILITY, float(self.utility.performance[i])))
        self.chronicle.note(ADMITTED, int(pool.ids[i]), NOBODY)
        self.promote(i)
        self.admitted += 1

    def has_room(self) -> bool:
        slots = self.pool.size - self.pool.first_memory
        return self.admitted - self.dismissed < max(LEAST_ROOM, slots // ADMITTED_SHARE)

    def make_room(self) -> bool:
        """Whether another unit can be admitted. A newcomer has small weights, so it would always be the one to go."""
        if self.has_room():
            return True
        pool, worst = self.pool, NOBODY
        for i in range(pool.first_memory, pool.size):
            settled = (
                pool.is_read(i) and not self.tenure.is_secure(i) and self.history.now - self.admitted_at[i] > SETTLING
            )
            if settled and (worst == NOBODY or self.utility.performance[i] < self.utility.performance[worst]):
                worst = i
        if worst != NOBODY:
            self.dismiss(worst)
        return worst != NOBODY

    def dismiss(self, i: int) -> None:
        """Puts an admitted unit back on probation."""
        if self.tenure.holds(i):
            self.demote(i)
        self.changes.add(UNREAD, i, NOBODY)
        self.pool.stop_reading(i)
        self.utility.assume(i, 0.0)
        self.tester.clear(i)
        self.chronicle.note(DISMISSED, int(self.pool.ids[i]), NOBODY)
        self.dismissed += 1

    def erase(self, i: int) -> None:
        """Removes a unit that is about to be replaced."""
        if self.tenure.holds(i):
            self.demote(i)
        if i >= self.pool.first_memory:
            self.tester.clear(i)
        self.utility.clear(i)
        self.changes.add(REPLACED, i, NOBODY)
