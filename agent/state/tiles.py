"""Features of two or three real entries at once."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import full
from tenure.agent.state.layout import BINS, Layout

JOINT_TILINGS = 48  # of observed entries only: tiles of filters are mostly noise, and take the others' slots
SIDE = 16  # the middle bins of an entry, which are those that a tile can have
MARGIN = (BINS - SIDE) // 2


class Tiles(Part):
    """A tile is a cell of a random joint tiling. Unlike a conjunction it is looked up, so thousands cost little.

    A strip is the bins of one entry at one width and shift, and a joint tiling crosses three strips, of at least two
    entries. Each tile has a number below `count`. Features go by their index in the cell.
    """

    def __init__(self, layout: Layout, firsts: list[int], features: int) -> None:
        super().__init__()
        reals = [firsts[k] for k, entry in enumerate(layout.observed) if not entry.labels]
        widths, tilings = len(layout.crossed), JOINT_TILINGS * layout.tiled
        self.count = tilings * SIDE**3
        self.first = torch.tensor([i + BINS * t + MARGIN for i in reals for t in layout.crossed], dtype=torch.int64)
        self.strip = torch.full((features,), len(self.first), dtype=torch.int32)  # of each feature; the last is none
        self.strip[self.first[:, None] + torch.arange(SIDE)] = torch.arange(len(self.first), dtype=torch.int32)[:, None]
        self.crossed = torch.zeros(tilings, 3, dtype=torch.int64)  # the strips of each joint tiling
        for strips in self.crossed:
            lead = torch.randint(len(reals), (1,))
            entries = torch.cat([lead, (lead + torch.randint(1, len(reals), (2,))) % len(reals)])
            strips.copy_(widths * entries + torch.randint(widths, (3,)))

    def true(self, x: Tensor) -> Tensor:
        """The numbers of the tiles that hold among the features x."""
        found, size = full(self.first, len(self.crossed), 0), 0
        if not self.count:
            return found
        on = full(self.first, len(self.first) + 1, 0)
        for i in x:
            if i < len(self.strip):
                on[self.strip[i]] = i
        for tiling in range(len(self.crossed)):
            number, inside = tiling, True
            for k in range(3):
                strip = self.crossed[tiling, k]
                number, inside = number * SIDE + int(on[strip] - self.first[strip]), inside and bool(on[strip])
            found[size] = number
            size += inside
        return found[:size]

    def bins(self, number: int) -> list[int]:
        """The features that a tile is the conjunction of."""
        firsts = self.first[self.crossed[number // SIDE**3]].tolist()
        return sorted({first + number // SIDE ** (2 - k) % SIDE for k, first in enumerate(firsts)})
