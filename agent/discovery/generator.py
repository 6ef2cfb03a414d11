"""The generate of generate-and-test."""

from torch import Tensor

from tenure.agent.discovery.nursery import Nursery
from tenure.agent.discovery.utility import Utility
from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import full
from tenure.agent.kernels.random import Random
from tenure.agent.state.cell import ALWAYS, BIAS, FOREVER, LAGGED, LITERALS, NEGATED, NEVER, PER_FEATURE, Cell
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY

PROPOSE = 0.08  # the chance per step of a conjunction, and of a memory, at the usual surprise
SMALLER = 0.35  # the chance that a conjunction has two literals instead of three
LARGER = 0.15  # and four
NEGATION = 0.05  # the chance that its last literal is negated
FINER = 0.2  # the weight of a fine bin as a parent
FAVOUR = 0.3  # how much more often a parent of high utility is drawn
HIGH_UTILITY = 0.01
RAREST_PARENT = 0.001  # a lower activity makes one no likelier
PLAIN = 4.0  # how much likelier a memory is to be combined for having one input, and for never ending
LONGEST_DELAY = 8
LONGEST_TRACE = 64
LOOK_BACK = 250  # steps in which the parent of a trace or a latch was on
RESETTING = 0.3  # the chance that a latch has a reset
LASTING_MEMORY = 0.1  # the activity above which an admitted unit is specialised
PAIR, DELAY, TRACE, LATCH, COMBINATION = range(5)  # kinds of memory


class Generator(Part):
    """Proposes units that would have been on just before a surprise. Rare and useful features are likelier parents."""

    nursery: Nursery
    utility: Utility
    state: Cell
    pool: Pool
    history: History
    random: Random

    def propose(self, novelty: float) -> None:
        """`novelty` is the last step's squared surprise, over its mean."""
        if self.random.chance(PROPOSE * novelty):
            self._remember(self.history.now - 1)
        if self.random.chance(PROPOSE * novelty + self._is_bare(self.history.now - 1)):
            self._conjoin(self.history.now - 1)

    def specialise(self, i: int) -> None:
        """Joins a newly admitted unit to the place where it told.

        Steps go to the rarest features, so a memory that is on for long learns little of that place by itself.
        """
        if i < self.state.first_gated and self.pool.activity(i) > LASTING_MEMORY:
            self._unit(self._rare(self.history.now - 1, False), False, i, True, 1, NEVER)

    def _is_bare(self, time: int) -> bool:
        """Whether no conjunction was on. Such a state gets one at once, surprising or not."""
        bare = True
        for i in self.history.on(time):
            bare &= not (self.pool.is_conjunction(i) and self.pool.born[i] <= time)
        return bare

    def _conjoin(self, time: int) -> None:
        """A conjunction of features from different entries of the observation."""
        pool, literals, draw = self.pool, full(self.pool.born, LITERALS, ALWAYS), self.random.uniform()
        size = 2 if draw < SMALLER else 4 if draw > 1 - LARGER else 3
        for k in range(size):
            negated = k == size - 1 and self.random.chance(NEGATION)
            literals[k] = self._literal(time, negated, literals)
        first = int(literals[0]) // PER_FEATURE
        if first != BIAS and (literals[1] != ALWAYS or not pool.is_read(first)):
            self.nursery.add(literals, NEVER, 1)

    def _literal(self, time: int, negated: bool, literals: Tensor) -> int:
        """One more that was true at `time`. A negated one was false at some other time."""
        pool, chosen, mass = self.pool, ALWAYS, 0.0
        for feature in self.history.on(self.history.now - self.random.below(self.history.reach()) if negated else time):
            i = int(feature)
            if self.state.first_input <= i < self.state.first_unit and not (negated and self.state.signals[1, i]):
                weight = (1 - pool.activity(i)) * (self._favour(i) if pool.is_read(i) else FINER)
                for literal in literals:
                    weight *= bool(pool.source[literal // PER_FEATURE] != pool.source[i])
                mass += weight
                if self.random.uniform() * mass < weight:
                    chosen = PER_FEATURE * i + NEGATED * negated
        return chosen

    def _favour(self, i: int) -> float:
        utility = float(self.utility.performance[i])
        return 1 + FAVOUR * utility / (utility + HIGH_UTILITY)

    def _remember(self, time: int) -> None:
        kind, now = self.random.below(COMBINATION + 1), self._rare(time, False)
        if kind == PAIR:
            lag = self.random.below(3) > 0
            self._unit(now, False, self._rare(time - lag, lag), lag, 1, NEVER)
        elif kind == DELAY:
            depth = 1 + self.random.below(LONGEST_DELAY)
            i = self._rare(time - depth, False)
            for _ in range(depth):
                i = self._unit(i, True, i, True, 1, NEVER)
        elif kind == COMBINATION:
            self._unit(self._telling(time), True, self._telling(time), True, 1, NEVER)
        else:
            a = b = self._recent(time)
            if a != NOBODY and self.random.chance(0.5):
                b = self._any(int(self.pool.last_on[a]))
            hold, reset = int(2 * (LONGEST_TRACE / 2) ** self.random.uniform()), NEVER
            if kind == LATCH:
                hold, other = FOREVER, self._recent(time)
                if other != NOBODY and other != a and self.random.chance(RESETTING):
                    reset = PER_FEATURE * other + LAGGED * (other >= self.state.first_unit)
            lag = a >= self.state.first_unit
            i = self._unit(a, lag, b, lag, hold, reset)
            if self.random.chance(0.5):
                self._unit(now, False, i, True, 1, NEVER)

    def _unit(self, a: int, lag_a: bool, b: int, lag_b: bool, hold: int, reset: int) -> int:
        if a == NOBODY or b == NOBODY:
            return NOBODY
        literals = full(self.pool.born, LITERALS, ALWAYS)
        literals[0] = PER_FEATURE * a + LAGGED * lag_a
        if a != b or lag_a != lag_b:
            literals[1] = PER_FEATURE * b + LAGGED * lag_b
        observed = self.state.first_input
        if hold == 1 and not (lag_a or lag_b) and min(a, b) >= observed:  # it would have no memory
            return NOBODY
        return self.nursery.add(literals, reset, hold)

    def _is_parent(self, i: int, units: bool) -> bool:
        return i != BIAS and (
            i < self.state.first_unit or (units and i >= self.pool.first_memory and self.pool.is_read(i))
        )

    def _rarity(self, i: int) -> float:
        p = self.pool.activity(i)
        return (1 - p) / (p + RAREST_PARENT)

    def _rare(self, time: int, units: bool) -> int:
        """A feature that was on at `time`."""
        chosen, mass = NOBODY, 0.0
        for feature in self.pool.everything(max(time, 1)):
            if self._is_parent(int(feature), units):
                weight = self._rarity(int(feature))
                mass += weight
                if self.random.uniform() * mass < weight:
                    chosen = int(feature)
        return chosen

    def _recent(self, time: int) -> int:
        """A feature that was on not long before `time`."""
        chosen, mass = NOBODY, 0.0
        for i in range(self.state.size):
            if self.pool.last_on[i] > max(0, time - LOOK_BACK) and self._is_parent(i, True):
                weight = self._rarity(i)
                mass += weight
                if self.random.uniform() * mass < weight:
                    chosen = i
        return chosen

    def _any(self, time: int) -> int:
        """A feature that was on at `time`, and is not generated."""
        base = self.history.on(time)
        size = 0
        for i in base:
            size += int(i < self.state.first_unit)
        return int(base[1 + self.random.below(size - 1)])

    def _telling(self, time: int) -> int:
        """A latch or a trace that was on at `time`, admitted or not: two may explain together what neither does alone.

        The one that is on half the time is the likeliest, and the simple one likelier than the elaborate.
        """
        pool, chosen, mass = self.pool, NOBODY, 0.0
        for feature in pool.everything(time):
            i, unit = int(feature), int(feature) - self.state.first_unit
            if i >= pool.first_memory and self.state.holds[unit] > 1:
                p = pool.activity(i)
                weight = (p * (1 - p)) ** 2 * (PLAIN if self.state.literals[unit, 1] == ALWAYS else 1.0)
                weight *= PLAIN if self.state.holds[unit] == FOREVER and self.state.resets[unit] == NEVER else 1.0
                mass += weight
                if self.random.uniform() * mass < weight:
                    chosen = i
        return chosen
