"""Tenure (§1.4): a fixed number of places, each of which is one output of every model."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import full, take

NOBODY = -1


class Tenure(Part):
    """Who holds which place. Places are handed out in order, so the models need only compute the first `used`."""

    def __init__(self, features: int, places: int) -> None:
        super().__init__()
        self.place = torch.full((features,), NOBODY)
        self.holder = torch.full((places,), NOBODY)
        self.for_life = torch.zeros(places, dtype=torch.bool)  # held by a goal that the user has named
        self.used = scalar(0)
        self.granted = scalar(0)
        self.revoked = scalar(0)

    def holds(self, i: int) -> bool:
        return bool(self.place[i] != NOBODY)

    def has_run_out(self) -> bool:
        """Whether every place has been handed out, so that features may have had to go without."""
        return self.used == len(self.holder)

    def places(self, x: Tensor) -> Tensor:
        """The places of those of the features x that have one."""
        z, size = full(x, len(x), 0), 0
        for i in x:
            z[size] = self.place[i]
            size += int(self.place[i] != NOBODY)
        return z[:size]

    def holders(self, z: Tensor) -> Tensor:
        return take(self.holder, z)

    def vacancy(self) -> int:
        """A free place, or NOBODY."""
        if self.granted - self.revoked < len(self.holder):
            for place in range(len(self.holder)):
                if self.holder[place] == NOBODY:
                    return place
        return NOBODY

    def grant(self, i: int, place: int) -> None:
        self.place[i], self.holder[place] = place, i
        self.used = max(self.used, place + 1)
        self.granted += 1

    def entrench(self, i: int) -> None:
        self.for_life[self.place[i]] = True

    def is_secure(self, i: int) -> bool:
        return self.holds(i) and bool(self.for_life[self.place[i]])

    def revoke(self, i: int) -> None:
        self.holder[self.place[i]] = NOBODY
        self.place[i] = NOBODY
        self.revoked += 1
