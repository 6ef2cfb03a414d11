"""The generate of generate-and-test."""

from torch import Tensor

from tenure.agent.discovery.memories import Memories
from tenure.agent.discovery.nursery import Nursery
from tenure.agent.discovery.utility import Utility
from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import NEGATED, PER_FEATURE, full
from tenure.agent.kernels.random import Random
from tenure.agent.state.cell import ALWAYS, BIAS, LITERALS, NEVER, Cell
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool

SMALLER = 0.35  # the chance that a conjunction has two literals instead of three
LARGER = 0.15  # and four
NEGATION = 0.05  # the chance that its last literal is negated
FINER = 0.2  # the weight of a fine bin as a parent
FAVOUR = 0.3  # how much more often a parent of high utility is drawn
HIGH_UTILITY = 0.01


class Generator(Part):
    """Proposes units that would have been on just before a surprise. Rare and useful features are likelier parents."""

    memories: Memories
    nursery: Nursery
    utility: Utility
    state: Cell
    pool: Pool
    history: History
    random: Random

    def __init__(self, rate: float, **parts: Part) -> None:
        super().__init__(**parts)
        self.rate = rate

    def propose(self, x: Tensor, novelty: float) -> None:
        """The last step was from x, and `novelty` is its squared surprise, over the mean of that."""
        if self.random.chance(self.rate * novelty):
            self.memories.propose(self.history.now - 1)
        if self.random.chance(self.rate * novelty + (self.rate > 0 and self._is_bare(x))):
            self._conjoin(self.history.now - 1)

    def _is_bare(self, x: Tensor) -> bool:
        """Whether no conjunction was on. Such a state gets one at once, surprising or not."""
        covered = False
        for i in x:
            covered |= self.pool.is_conjunction(int(i))
        return not covered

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
        for feature in pool.given(self.history.now - self.random.below(self.history.recent()) if negated else time):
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
