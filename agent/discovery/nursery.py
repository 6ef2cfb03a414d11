"""Where a new unit goes, and which one it replaces."""

import math

from torch import Tensor

from tenure.agent.discovery.curator import Curator
from tenure.agent.discovery.tester import Tester
from tenure.agent.discovery.utility import Utility
from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import LAGGED, NEGATED, PER_FEATURE, full
from tenure.agent.kernels.random import Random
from tenure.agent.state.cell import ALWAYS, BIAS, LITERALS, NEVER, Cell
from tenure.agent.state.pool import Pool
from tenure.agent.state.sightings import Sightings
from tenure.agent.state.tenure import NOBODY, Tenure

NEWBORN = 0.5  # a conjunction's first count, over its rarest parent's, so that it does not take the whole of every step
FIRST_COUNT = 10.0  # and a relation's
DRAWS = 16  # slots that are compared for each new unit


class Nursery(Part):
    """A new unit takes an empty slot, or that of a weak unit that is mature, untenured and nobody's parent."""

    curator: Curator
    tester: Tester
    utility: Utility
    sightings: Sightings
    state: Cell
    pool: Pool
    tenure: Tenure
    random: Random

    def __init__(self, replace: bool, maturity: int, **parts: Part) -> None:
        super().__init__(**parts)
        self.replace, self.maturity = replace, maturity

    def add(self, literals: Tensor, reset: int, hold: int) -> int:
        """The unit that is wired so, made now if need be; NOBODY if there is no room."""
        pool = self.pool
        for k in range(1, LITERALS):  # in one order, so that a duplicate is found
            for j in range(k, 0, -1):
                if literals[j] > literals[j - 1]:
                    literals[j], literals[j - 1] = int(literals[j - 1]), int(literals[j])
        i = self.state.find(literals, reset, hold)
        if i != NOBODY:
            return i
        memory, rarest = hold > 1 or reset != NEVER, math.inf
        for k in range(LITERALS):
            parent = int(literals[k]) // PER_FEATURE
            if parent:
                memory |= bool(literals[k] & LAGGED) or parent < self.state.first_input
            if not literals[k] & NEGATED:
                rarest = min(rarest, float(pool.count[parent]))
        if memory:
            i = self._slot(pool.first_memory, self.state.first_gated, literals, reset)
        else:
            i = self._slot(self.state.first_unit, pool.first_memory, literals, reset)
        if i != NOBODY:
            self.curator.erase(i)
            pool.create(i, literals, reset, hold)
            if not memory:
                pool.start_reading(i, NEWBORN * min(rarest, float(pool.count[BIAS])))
                if self.sightings.width <= LITERALS:
                    self.curator.seat(i)
        return i

    def relate(self, key: int) -> int:
        """Makes the relation with this key. Returns it, or NOBODY if there is no room."""
        pool = self.pool
        i = self._slot(self.state.first_relation, self.state.first_unit, full(pool.born, LITERALS, ALWAYS), NEVER)
        if i != NOBODY:
            self.curator.erase(i)
            pool.relate(i, key)
            pool.start_reading(i, FIRST_COUNT)
        return i

    def _slot(self, first: int, end: int, literals: Tensor, reset: int) -> int:
        pool, chosen, least = self.pool, NOBODY, math.inf
        if end > first and self.state.is_empty(end - 1):
            for i in range(first, end):
                if self.state.is_empty(i):
                    return i
        draws, mean = min(DRAWS, 4 * (end - first)) if self.replace else 0, 0.0
        for _ in range(draws):
            i = first + self.random.below(end - first)
            if self.tenure.holds(i) or (i >= pool.first_memory and pool.is_read(i)):
                continue
            promise = float(self.utility.performance[i]) + (self.tester.evidence(i) if i >= pool.first_memory else 0.0)
            mean += promise / draws
            kept = pool.age(i) < self.maturity or pool.dependants[i] > 0 or reset // PER_FEATURE == i
            for k in range(LITERALS):
                kept = kept or literals[k] // PER_FEATURE == i
            if promise < least and not kept:
                chosen, least = i, promise
        return chosen if least <= mean else NOBODY  # or a flood of proposals would replace each unit as it matures
