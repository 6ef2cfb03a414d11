"""What the spaces and the settings decide about the features that are not generated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tenure.agent.state.observations import Entry

BINS = 32  # of each tiling of a real entry
# Each tiling's bin width and shift in bins. Widths are on the scale of asinh(z-score), so outliers stay in range.
READ_TILINGS = [(1.5 / 2**level, shift / 3) for level in range(3) for shift in range(3)]
FINE_TILINGS = [(1.5 / 2**level, 0.0) for level in (3, 4)]  # no head reads these until generation finds a use for one
FEW_TILINGS = [(0.75, 0.0), (0.75, 0.5)]
MANY_REALS = 128  # above which each has only those few
CROSSED = range(2, 6)  # the tilings that tiles are made of; finer ones would seldom be met twice
MOST_KINDS = 64


class Kind(NamedTuple):
    """A kind of thing on a grid: one category of one channel."""

    name: str
    grid: int
    entries: np.ndarray  # [rows, columns]: the entry of each cell
    code: int


@dataclass
class Layout:
    """Attributes:
    observed: the observation's entries, and after them those of a user's feature type.
    grids: the entries of each array that is a grid, [rows, columns, channels].
    actions: the name of each choice in each dimension of the action.
    filters, relations: the most that the settings allow.
    """

    observed: list[Entry]
    grids: list[np.ndarray]
    actions: list[list[str]]
    filters: int
    relations: int

    def __post_init__(self) -> None:
        reals = sum(not entry.labels for entry in self.observed)
        self.tilings = FEW_TILINGS if reals > MANY_REALS else READ_TILINGS + FINE_TILINGS
        self.crossed = range(len(FEW_TILINGS)) if reals > MANY_REALS else CROSSED
        self.tiled = reals > 1 and self.relations > 0
        self.filters = min(self.filters, 2 * reals)
        self.entries = self.observed + [Entry(f"filter {j}", []) for j in range(self.filters)]
        self.kinds = [kind for grid in range(len(self.grids)) for kind in self._kinds(grid)][:MOST_KINDS]
        cells = max((kind.entries.size for kind in self.kinds), default=0)
        if not self.tiled:
            self.relations = min(self.relations, 4 * cells * len(self.kinds) ** 2)

    def sizes(self) -> list[int]:
        """How many features each entry has."""
        return [len(entry.labels) or len(self.tilings) * BINS for entry in self.entries]

    def _kinds(self, grid: int) -> list[Kind]:
        """The first category is the background."""
        kinds = []
        for channel, cells in enumerate(np.moveaxis(self.grids[grid], -1, 0)):
            entries = [self.observed[k] for k in cells.flat]
            name = _shared_name([entry.name for entry in entries], channel)
            labels = min((entry.labels for entry in entries), key=len)
            kinds += [Kind(f"{name}={labels[code]}", grid, cells, code) for code in range(1, len(labels))]
        return kinds


def _shared_name(names: list[str], channel: int) -> str:
    """What the names of a channel's cells have in common: their last word, or else their array."""
    if len(last := {name.rpartition(" ")[2] for name in names}) == 1:
        return last.pop()
    array, _, index = names[0].rpartition("[")
    if not array:
        return f"channel {channel}"
    places = zip(index[:-1].split(","), names[-1].rpartition("[")[2][:-1].split(","), strict=False)
    return f"{array}[{','.join(first if first == end else ':' for first, end in places)}]"
