"""A record of births, promotions and retirements."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.state.cell import LITERALS

EVENTS = ("born", "admitted", "dismissed", "tenured", "demoted", "retired", "option born", "option retired")
BORN, ADMITTED, DISMISSED, TENURED, DEMOTED, RETIRED, OPTION_BORN, OPTION_RETIRED = range(len(EVENTS))
# Columns. A birth gives the unit's wiring, in literals over its parents' ids.
STEP, EVENT, FEATURE, OPTION, HOLD, RESET, FIRST_LITERAL = range(7)
RELATION = 0  # the hold in a relation's birth, whose reset is its key
KEPT = 4096  # events


class Chronicle(Part):
    """A ring of the last events. Whoever wants them all reads `since` often enough."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = torch.zeros(KEPT, FIRST_LITERAL + LITERALS, dtype=torch.int64)
        self.count = scalar(0)
        self.time = scalar(0)  # the steps that the agent has learned from

    def tick(self) -> None:
        self.time += 1

    def note(self, event: int, feature: int, option: int) -> None:
        """Adds a row for the feature and the option with these ids. An option of -1 is none."""
        row = self.rows[self.count % KEPT]
        row[:] = -1
        row[STEP], row[EVENT], row[FEATURE], row[OPTION] = self.time, event, feature, option
        self.count += 1

    def note_birth(self, feature: int, literals: Tensor, reset: int, hold: int) -> None:
        row = self.rows[self.count % KEPT]
        self.note(BORN, feature, -1)
        row[HOLD], row[RESET] = hold, reset
        for k in range(LITERALS):
            row[FIRST_LITERAL + k] = literals[k]

    def since(self, count: int) -> Tensor:
        """The rows after the first `count`, as far as they are still kept."""
        return self.rows[torch.arange(max(count, self.count - KEPT), self.count) % KEPT]
