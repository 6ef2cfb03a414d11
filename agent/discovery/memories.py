"""Generation of units with memory."""

from tenure.agent.discovery.curator import Curator
from tenure.agent.discovery.nursery import Nursery
from tenure.agent.discovery.parents import LOOK_BACK, Parents
from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import FOREVER, LAGGED, PER_FEATURE, full
from tenure.agent.kernels.random import Random
from tenure.agent.state import registers
from tenure.agent.state.cell import ALWAYS, BIAS, LITERALS, NEVER, Cell
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY

SHORT_DELAY = 8  # steps, up to which a delay is also tried blindly
LONGEST = 64  # delay or trace
HIGHEST_COUNT = 16
RESETTING = 0.3  # the chance that a latch has a reset
LASTING_MEMORY = 0.1  # the activity above which an admitted unit is specialised
ALIKE = 4.0  # the ratio of activities within which one category is like another
PAIR, DELAY, TRACE, LATCH, COMBINATION, REGISTER = range(6)  # kinds of memory


class Memories(Part):
    """Proposes units that would have been on just before a surprise. Each waits on probation."""

    parents: Parents
    nursery: Nursery
    curator: Curator
    state: Cell
    pool: Pool
    history: History
    random: Random

    def propose(self, time: int) -> None:
        kind, now = self.random.below(REGISTER + 1), self.parents.rare(time, False)
        if kind == PAIR:
            lag = self.random.below(3) > 0
            self._unit(now, False, self.parents.rare(time - lag, lag), lag, 1, NEVER)
        elif kind == DELAY:
            depth = 1 + self.random.below(SHORT_DELAY)
            i = self.parents.rare(time - depth, False)
            self._delay(i, self._best_delay(i, time, depth) if self.random.chance(0.5) else depth)
        elif kind == COMBINATION:
            self._unit(self.parents.telling(time), True, self.parents.telling(time), True, 1, NEVER)
        elif kind == REGISTER and self.random.chance(0.5):
            count = int(2 * (HIGHEST_COUNT / 2) ** self.random.uniform())
            self._unit(now, False, now, False, registers.COUNT + count, NEVER)
        elif kind == REGISTER:
            self._compare(now, time)
        else:
            self._hold(now, time, kind == LATCH)

    def _hold(self, now: int, time: int, latch: bool) -> None:
        a = b = self.parents.recent(time)
        if a != NOBODY and self.random.chance(0.5):
            b = self.parents.beside(int(self.pool.last_on[a]))
        hold, reset = int(2 * (LONGEST / 2) ** self.random.uniform()), NEVER
        if latch:
            hold, other = FOREVER, self.parents.recent(time)
            if other != NOBODY and other != a and self.random.chance(RESETTING):
                reset = PER_FEATURE * other + LAGGED * (other >= self.state.first_unit)
        lag = a >= self.state.first_unit
        i = self._unit(a, lag, b, lag, hold, reset)
        if self.random.chance(0.5):
            self._unit(now, False, i, True, 1, NEVER)

    def _delay(self, i: int, depth: int) -> None:
        lag = depth > registers.LONGEST_DELAY
        if lag:
            i, depth = self._unit(i, False, i, False, registers.DELAY + depth // 2, NEVER), depth - depth // 2 - 1
        self._unit(i, lag or depth == 1, i, lag or depth == 1, 1 if depth == 1 else registers.DELAY + depth, NEVER)

    def _best_delay(self, i: int, time: int, otherwise: int) -> int:
        """The delay of feature i that best accounts for the recent rewards of the action that was taken at `time`."""
        history, action, mean, tries = self.history, self.history.action(time), 0.0, 0
        start = max(history.oldest, time - LOOK_BACK - LONGEST)
        on, sums = full(history.rewards, time + 1 - start, 0.0), full(history.rewards, LONGEST + 1, 0.0)
        for t in range(start, time + 1):
            for feature in history.on(t):
                on[t - start] += int(feature == i)
            if t >= start + LONGEST and history.action(t) == action:
                tries += 1
                mean += (history.reward(t) - mean) / tries
        for t in range(start + LONGEST, time + 1):
            if history.action(t) == action:
                for depth in range(1, LONGEST + 1):
                    sums[depth] += (history.reward(t) - mean) * on[t - start - depth]
        best = otherwise
        for depth in range(1, LONGEST + 1):
            best = depth if abs(sums[depth]) > abs(sums[best]) else best
        return best

    def _compare(self, now: int, time: int) -> None:
        """ "The same as": the entry of feature `now`, against one like it at the last sight of a recent feature."""
        gate = BIAS if self.random.chance(0.5) else self.parents.recent(time)
        if now == NOBODY or not 0 <= gate < self.state.first_unit:
            return
        earlier = self.parents.beside(int(self.pool.last_on[gate]))
        (a, count), (b, other) = self.state.family(earlier), self.state.family(now)
        if 1 < count == other <= LONGEST:
            self._unit(a, True, b, False, registers.SAME + count, PER_FEATURE * gate + LAGGED)

    def follow_up(self, i: int) -> None:
        """Unit i has just been admitted."""
        if i >= self.state.first_gated:
            return
        unit = i - self.state.first_unit
        literals, reset, hold = self.state.literals[unit], int(self.state.resets[unit]), int(self.state.holds[unit])
        if literals[1] == ALWAYS and reset == NEVER:
            self._generalise(int(literals[0]), ALWAYS, hold)
        elif literals[2] == ALWAYS and reset == NEVER and literals[1] // PER_FEATURE < self.state.first_input:
            self._generalise(int(literals[1]), int(literals[0]), hold)
        # Steps go to the rarest features, so a memory that is on for long learns little of one place by itself.
        if self.pool.activity(i) > LASTING_MEMORY:
            self._unit(self.parents.rare(self.history.now - 1, False), False, i, True, 1, NEVER)

    def _generalise(self, literal: int, beside: int, hold: int) -> None:
        """If one category or action is worth remembering so, alone or `beside` a literal, those like it are too."""
        pool, parent = self.pool, literal // PER_FEATURE
        first, count = self.state.family(parent)
        for sibling in range(first, first + count):
            alike = pool.count[parent] / ALIKE < pool.count[sibling] < pool.count[parent] * ALIKE
            if alike and count <= LONGEST and self.curator.has_room():
                one = literal + PER_FEATURE * (sibling - parent)
                two = one if beside == ALWAYS else beside
                i = self._unit(one // PER_FEATURE, one & LAGGED > 0, two // PER_FEATURE, two & LAGGED > 0, hold, NEVER)
                if i != NOBODY and not pool.is_read(i):
                    self.curator.admit(i)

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
