"""Features that relate parts of the observation: things on a grid, wherever they are, and real entries."""

import numpy as np
import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import full
from tenure.agent.state.layout import Layout
from tenure.agent.state.tiles import Tiles

REACH = 9  # cells
NOTHING = -1  # no kind, no relation; and the anchor of "anywhere"


class Relations(Part):
    """A relation is "this kind, anywhere", "this kind, at this offset from the only thing of that kind", or a tile.

    Each possible one has a number, its key, and those that have been generated have a slot. Features go by their
    index in the cell, where the encoder's begin at `first_input` and the slots at `first`.
    """

    def __init__(self, layout: Layout, first_input: int) -> None:
        super().__init__()
        sizes = layout.sizes()
        firsts = first_input + np.cumsum([0, *sizes[:-1]])
        self.first, self.count, self.kinds = first_input + sum(sizes), layout.relations, len(layout.kinds)
        self.reach = min(REACH, max((max(kind.entries.shape) for kind in layout.kinds), default=1) - 1)
        self.side = 2 * self.reach + 1
        things = np.full((self.first, 3), NOTHING, np.int32)
        for number, kind in enumerate(layout.kinds):
            cells = np.indices(kind.entries.shape)
            things[firsts[kind.entries] + kind.code] = np.stack([np.full_like(cells[0], number), *cells], -1)
        self.things = torch.from_numpy(things)  # each feature's kind, row and column
        self.grid = torch.tensor([kind.grid for kind in layout.kinds], dtype=torch.int64)
        self.keys = torch.full((self.count,), NOTHING)
        self.tiles = Tiles(layout, firsts.tolist(), self.first)
        self.first_tile = (self.kinds + 1) * self.kinds * self.side**2  # among the keys
        self.slots = torch.full((self.first_tile + self.tiles.count,), NOTHING, dtype=torch.int32)
        self.anchors = torch.zeros(self.kinds, dtype=torch.bool)  # the kinds that some relation has been anchored on
        self.used = scalar(0)

    def key(self, anchor: int, kind: int, rows: int, columns: int) -> int:
        return (((anchor + 1) * self.kinds + kind) * self.side + rows + self.reach) * self.side + columns + self.reach

    def meaning(self, key: int) -> tuple[int, int, int, int]:
        """The arguments of `key`, for one that is no tile's."""
        pair, offset = key // self.side**2, key % self.side**2
        rows, columns = offset // self.side - self.reach, offset % self.side - self.reach
        return pair // self.kinds - 1, pair % self.kinds, rows, columns

    def is_tile(self, key: int) -> bool:
        return key >= self.first_tile

    def has_room_for_tiles(self) -> bool:
        return bool(self.tiles.count and self.used < self.count)

    def census(self, x: Tensor) -> Tensor:
        """How many things of each kind are among the features x."""
        counts = full(self.keys, self.kinds, 0)
        for i in x:
            if i < self.first and self.things[i, 0] != NOTHING:
                counts[self.things[i, 0]] += 1
        return counts

    def true(self, x: Tensor, anchors: Tensor) -> Tensor:
        """The keys that hold among the features x, for the kinds that `anchors` marks."""
        counts, tiles, lone, size = self.census(x), self.tiles.true(x), 0, 0
        for kind in range(self.kinds):
            lone += int(counts[kind] == 1 and anchors[kind])
        keys = full(self.keys, self.kinds + lone * len(x) + len(tiles), 0)
        for tile in tiles:
            keys[size] = self.first_tile + tile
            size += 1
        for kind in range(self.kinds):
            keys[size] = self.key(NOTHING, kind, 0, 0)
            size += int(counts[kind] > 0)
        for i in x[: len(x) * (lone > 0)]:
            anchor = int(self.things[i, 0]) if i < self.first else NOTHING
            if anchor == NOTHING or counts[anchor] != 1 or not anchors[anchor]:
                continue
            for j in x:
                kind = int(self.things[j, 0]) if j < self.first and j != i else NOTHING
                if kind != NOTHING and self.grid[kind] == self.grid[anchor]:
                    rows, columns = self.things[j, 1] - self.things[i, 1], self.things[j, 2] - self.things[i, 2]
                    keys[size] = self.key(anchor, kind, int(rows), int(columns))
                    size += int(max(abs(rows), abs(columns)) <= self.reach)
        return keys[:size]

    def among(self, x: Tensor) -> Tensor:
        """The generated relations that hold among the features x."""
        if not self.used:
            return self.keys[:0]
        found, size = self.true(x, self.anchors), 0
        for k in range(len(found)):
            slot = int(self.slots[found[k]])
            found[size] = self.first + slot
            size += slot != NOTHING
        return found[:size]

    def wire(self, i: int, key: int) -> None:
        """Makes feature i the relation with this key."""
        slot, anchor = i - self.first, NOTHING if self.is_tile(key) else self.meaning(key)[0]
        if self.keys[slot] != NOTHING:
            self.slots[self.keys[slot]] = NOTHING
        self.keys[slot], self.slots[key], self.used = key, slot, max(self.used, slot + 1)
        if anchor != NOTHING:
            self.anchors[anchor] = True
