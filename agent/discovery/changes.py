"""What discovery has decided, on its way to the heads."""

import torch

from tenure.agent.kernels.part import Part, scalar

PER_FEATURE = 4  # the most changes that one decision can make to a feature


class Changes(Part):
    """Rows of a kind of change, a feature and a place. It is empty between steps."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.rows = torch.zeros(PER_FEATURE * features, 3, dtype=torch.int64)
        self.count = scalar(0)

    def add(self, change: int, i: int, place: int) -> None:
        row = self.rows[self.count]
        row[0], row[1], row[2] = change, i, place
        self.count += 1

    def clear(self) -> None:
        for k in range(self.count):
            self.rows[k] = 0
        self.count = 0
