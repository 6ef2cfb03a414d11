"""What is known about each feature (§1.4)."""

import math

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import FOREVER, PER_FEATURE, add_at, at_most, full, multiply, put
from tenure.agent.state.cell import BIAS, LITERALS, Cell
from tenure.agent.state.chronicle import RELATION, RETIRED, Chronicle
from tenure.agent.state.encoder import Encoder
from tenure.agent.state.history import History

HORIZON = 10000.0  # steps over which activity is counted


class Pool(Part):
    """The statistics of every feature, and which of them the heads read.

    The heads read the bias, the observation and conjunctions of it from birth. What looks into the past could mislead
    them, so the last action and reward are only parents, and a unit with memory waits on probation to be admitted.
    """

    encoder: Encoder
    state: Cell
    history: History
    chronicle: Chronicle

    def __init__(self, **parts: Part) -> None:
        super().__init__(**parts)
        self.size = self.state.size
        self.first_memory = self.state.first_memory
        self.source = -1 - torch.arange(self.state.first_unit)  # the entry that a feature comes from, if any
        self.source[self.state.first_input : self.state.first_relation] = self.encoder.entry
        self.ids = torch.arange(self.state.size)  # for life; a slot gets a new one with each unit
        self.born = torch.zeros(self.state.size, dtype=torch.int64)
        self.read_from = torch.full((self.state.size,), FOREVER)  # the first remembered time at which heads may read it
        self.read_from[BIAS] = 0
        self.read_from[self.state.first_input : self.state.first_relation] = self.encoder.fine * FOREVER
        self.last_on = torch.zeros(self.state.size, dtype=torch.int64)
        self.on_before = torch.zeros(self.state.size, dtype=torch.int64)  # the time before that
        self.count = torch.zeros(self.state.size, dtype=torch.float64)  # of the steps on, fading over HORIZON
        self.company = torch.zeros_like(self.count)  # the other features on at those steps, likewise
        self.dependants = torch.zeros(self.state.size, dtype=torch.int64)
        self.made = scalar(0)
        self.replaced = scalar(0)

    def record(self, on: Tensor) -> None:
        """Counts the features of the history's newest state."""
        add_at(self.count, on, 1)
        add_at(self.company, on, len(on) - 1)
        for i in on:
            self.on_before[i] = self.last_on[i]
        put(self.last_on, on, self.history.now)

    def fade(self, steps: int) -> None:
        multiply(self.count, 1 - steps / HORIZON)
        multiply(self.company, 1 - steps / HORIZON)

    def recall(self, time: int) -> Tensor:
        """x at a remembered time, with today's relations and conjunctions: a new one learns at once from the past."""
        return at_most(self.everything(time), self.read_from, FOREVER - 1)

    def everything(self, time: int) -> Tensor:
        """The same, with the features that the heads do not read."""
        return self.state.completed(self.given(time))

    def given(self, time: int) -> Tensor:
        """The same, without the conjunctions. A unit with memory is there only if it had been born."""
        return self.state.related(at_most(self.history.on(time), self.born, time))

    def is_read(self, i: int) -> bool:
        return bool(self.read_from[i] < FOREVER)

    def is_conjunction(self, i: int) -> bool:
        return bool(self.state.first_unit <= i < self.first_memory)

    def is_relation(self, i: int) -> bool:
        return bool(self.state.first_relation <= i < self.state.first_unit)

    def is_passing(self, i: int) -> bool:
        """Whether it is a relation or a conjunction. Those are read from birth, and come and go."""
        return bool(self.state.first_relation <= i < self.first_memory)

    def age(self, i: int) -> int:
        return self.history.now - int(self.born[i])

    def activity(self, i: int) -> float:
        """The share of recent steps on which feature i was on."""
        if not self.born[i]:
            return float(self.count[i] / self.count[BIAS])
        return min(1.0, float(self.count[i]) / (HORIZON * -math.expm1(-(self.age(i) + 2) / HORIZON)))

    def create(self, i: int, literals: Tensor, reset: int, hold: int) -> None:
        """Puts a new unit in slot i, unread."""
        if not self.state.is_empty(i):
            self._count_dependants(i, -1)
        self._renew(i)
        self.state.wire(i, literals, reset, hold)
        self._count_dependants(i, 1)
        by_id = full(literals, LITERALS, 0)
        for k in range(LITERALS):
            by_id[k] = self._by_id(int(literals[k]))
        self.chronicle.note_birth(int(self.ids[i]), by_id, self._by_id(reset), hold)

    def relate(self, i: int, key: int) -> None:
        """Puts a new relation in slot i, unread."""
        self._renew(i)
        self.state.relate(i, key)
        self.chronicle.note_birth(int(self.ids[i]), full(self.born, LITERALS, 0), key, RELATION)

    def _renew(self, i: int) -> None:
        if not self.state.is_empty(i):
            self.replaced += 1
            self.chronicle.note(RETIRED, int(self.ids[i]), -1)
        self.ids[i], self.born[i], self.read_from[i] = self.state.size + self.made, self.history.now + 1, FOREVER
        self.count[i] = self.company[i] = self.last_on[i] = self.on_before[i] = 0
        self.made += 1

    def start_reading(self, i: int, count: float) -> None:
        """From now on feature i is in x. It counts as having been on at least `count` times."""
        self.read_from[i], self.count[i] = self.born[i], max(count, float(self.count[i]))

    def stop_reading(self, i: int) -> None:
        self.read_from[i] = FOREVER

    def _by_id(self, literal: int) -> int:
        return PER_FEATURE * int(self.ids[literal // PER_FEATURE]) + literal % PER_FEATURE

    def _count_dependants(self, i: int, change: int) -> None:
        unit = i - self.state.first_unit
        self.dependants[self.state.resets[unit] // PER_FEATURE] += change
        for k in range(LITERALS):
            self.dependants[self.state.literals[unit, k] // PER_FEATURE] += change
