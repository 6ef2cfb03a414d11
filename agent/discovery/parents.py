"""Draws the features that a new unit with memory is made from."""

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import FOREVER
from tenure.agent.kernels.random import Random
from tenure.agent.state.cell import ALWAYS, BIAS, NEVER, Cell
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY

RAREST_PARENT = 0.001  # a lower activity makes one no likelier
PLAIN = 4.0  # how much likelier a memory is to be combined for having one input, and for never ending
LOOK_BACK = 250  # steps in which the parent of a trace or a latch was on


class Parents(Part):
    """Rare features are likelier. Each draw gives NOBODY if there is none to draw."""

    state: Cell
    pool: Pool
    history: History
    random: Random

    def _is_parent(self, i: int, units: bool) -> bool:
        return i != BIAS and (
            i < self.state.first_unit or (units and i >= self.pool.first_memory and self.pool.is_read(i))
        )

    def _rarity(self, i: int) -> float:
        p = self.pool.activity(i)
        return (1 - p) / (p + RAREST_PARENT)

    def rare(self, time: int, units: bool) -> int:
        """A feature that was on at `time`."""
        chosen, mass = NOBODY, 0.0
        for feature in self.pool.everything(max(time, self.history.oldest)):
            if self._is_parent(int(feature), units):
                weight = self._rarity(int(feature))
                mass += weight
                if self.random.uniform() * mass < weight:
                    chosen = int(feature)
        return chosen

    def recent(self, time: int) -> int:
        """A feature that was on not long before `time`."""
        chosen, mass = NOBODY, 0.0
        for i in range(self.state.size):
            if self.pool.last_on[i] > max(0, time - LOOK_BACK) and self._is_parent(i, True):
                weight = self._rarity(i)
                mass += weight
                if self.random.uniform() * mass < weight:
                    chosen = i
        return chosen

    def beside(self, time: int) -> int:
        """A feature that was on at `time`, and is not generated."""
        base = self.history.on(max(time, self.history.oldest))
        size = 0
        for i in base:
            size += int(i < self.state.first_unit)
        return int(base[1 + self.random.below(size - 1)])

    def telling(self, time: int) -> int:
        """A latch or a trace that was on at `time`, admitted or not: two may explain together what neither does alone.

        The one that is on half the time is the likeliest, and the simple one likelier than the elaborate.
        """
        pool, chosen, mass = self.pool, NOBODY, 0.0
        for feature in pool.everything(time):
            i, unit = int(feature), int(feature) - self.state.first_unit
            if i >= pool.first_memory and 1 < self.state.holds[unit] <= FOREVER:
                p = pool.activity(i)
                weight = (p * (1 - p)) ** 2 * (PLAIN if self.state.literals[unit, 1] == ALWAYS else 1.0)
                weight *= PLAIN if self.state.holds[unit] == FOREVER and self.state.resets[unit] == NEVER else 1.0
                mass += weight
                if self.random.uniform() * mass < weight:
                    chosen = i
        return chosen
