"""Turns an observation's entries into binary features."""

import math

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import full
from tenure.agent.state.layout import BINS, READ_TILINGS, Layout
from tenure.agent.state.moments import LARGEST, Moments


class BadEntry(Exception):
    """The entry with this index is not finite, or is not one of its categories."""


class Encoder(Part):
    """One feature for each category of an entry, and for each bin of each tiling of a real entry.

    Real entries are standardised by their moments, so a space's bounds play no part.
    """

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        entries, sizes = layout.entries, torch.tensor(layout.sizes(), dtype=torch.int64)
        self.size = int(sizes.sum())
        self.first = sizes.cumsum(0) - sizes
        self.categories = torch.tensor([len(entry.labels) for entry in entries], dtype=torch.int64)
        self.start = torch.tensor([entry.start for entry in entries], dtype=torch.int64)
        self.sparse = torch.tensor([entry.sparse for entry in entries], dtype=torch.bool)
        self.tilings = torch.tensor(layout.tilings, dtype=torch.float64)
        self.most_active = sum(1 if entry.labels else len(layout.tilings) for entry in entries)
        self.entry = torch.arange(len(entries)).repeat_interleave(sizes)  # of each feature
        within = torch.arange(self.size) - self.first[self.entry]
        self.fine = (self.categories[self.entry] == 0) & (within >= len(READ_TILINGS) * BINS)
        self.moments = Moments(len(entries))

    def check(self, values: Tensor) -> None:
        for k in range(len(values)):
            code = values[k] - self.start[k]
            if not abs(code) < LARGEST or (
                self.categories[k] and not (0 <= code < self.categories[k] and code == int(code))
            ):
                raise BadEntry(k)

    def encode(self, values: Tensor, first: int, learn: bool) -> Tensor:
        """The features that are on for the `values` of the entries from `first`. If `learn`, the moments follow."""
        x, size = full(self.first, self.most_active, 0), 0
        for k in range(first, first + len(values)):
            value = float(values[k - first])
            if self.categories[k]:
                code = int(value) - int(self.start[k])
                if code or not self.sparse[k]:
                    x[size] = self.first[k] + code
                    size += 1
                continue
            if learn:
                self.moments.take(k, value)
            squashed = math.asinh(self.moments.standard(k, value))
            for tiling in range(len(self.tilings)):
                position = squashed / self.tilings[tiling, 0] + self.tilings[tiling, 1] + BINS // 2
                x[size] = self.first[k] + tiling * BINS + int(min(max(float(position), 0.0), BINS - 1.0))
                size += 1
        return x[:size]

    def standard(self, k: int, value: float) -> float:
        """The z-score of a value of entry k."""
        return self.moments.standard(k, value)
