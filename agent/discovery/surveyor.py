"""Generation of relations."""

import torch
from torch import Tensor

from tenure.agent.discovery.nursery import Nursery
from tenure.agent.kernels.part import Part
from tenure.agent.kernels.random import Random
from tenure.agent.state.history import History
from tenure.agent.state.relations import NOTHING, Relations

CENSUS_STEP = 0.005
NEARLY_ALWAYS = 0.9
RELATE = 1000.0  # relations proposed for a squared surprise of one span, as a multiple of the rate of generation
MOST_AT_ONCE = 8


class Surveyor(Part):
    """Proposes relations that held just before a surprise. An anchor is a kind that nearly always has one thing.

    The surprise counts by its size in spans, so a world that the state already explains gets few relations. Tiles
    only work where they cover the states, so they also come one a step until the slots are full.
    """

    nursery: Nursery
    relations: Relations
    history: History
    random: Random

    def __init__(self, rate: float, **parts: Part) -> None:
        super().__init__(**parts)
        self.rate = rate
        self.lone = torch.zeros(self.relations.kinds, dtype=torch.float64)  # the share of recent steps with just one
        self.present = torch.ones(self.relations.kinds, dtype=torch.float64)  # and with any
        self.anchors = torch.zeros(self.relations.kinds, dtype=torch.bool)

    def propose(self, surprise: float) -> None:
        if not self.relations.count:
            return
        x = self.history.on(self.history.now - 1)
        self._count(self.relations.census(x))
        wanted = min(MOST_AT_ONCE, int(self.rate * RELATE * surprise * surprise + self.random.uniform()))
        if self.rate and self.relations.has_room_for_tiles():
            wanted = max(1, wanted)
        if not wanted:
            return
        keys = self.relations.true(x, self.anchors)
        start = self.random.below(len(keys))
        for k in range(len(keys)):
            key = int(keys[(start + k) % len(keys)])
            if wanted and self.relations.slots[key] == NOTHING and self._is_telling(key):
                self.nursery.relate(key)
                wanted -= 1

    def _count(self, census: Tensor) -> None:
        for kind in range(len(census)):
            self.lone[kind] += CENSUS_STEP * (int(census[kind] == 1) - self.lone[kind])
            self.present[kind] += CENSUS_STEP * (int(census[kind] > 0) - self.present[kind])
            self.anchors[kind] = self.lone[kind] > NEARLY_ALWAYS

    def _is_telling(self, key: int) -> bool:
        if self.relations.is_tile(key):
            return True
        anchor, kind, _, _ = self.relations.meaning(key)
        return anchor != NOTHING or bool(self.present[kind] < NEARLY_ALWAYS)
