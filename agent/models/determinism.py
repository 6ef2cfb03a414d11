"""How far the world repeats itself."""

from tenure.agent.kernels.part import Part, scalar

DETERMINISM_STEP = 0.002
DETERMINISM_POWER = 4.0  # so that a little chance goes a long way


class Determinism(Part):
    """The share of repeated actions, at one observation, that had the same outcome as the time before.

    In a deterministic world an error is never noise, so the models must not slow down; and trying again is futile.
    """

    def __init__(self) -> None:
        super().__init__()
        self.share = scalar(1.0)

    def observe(self, same: bool) -> None:
        self.share += DETERMINISM_STEP * (same - self.share)

    def degree(self) -> float:
        return self.share**DETERMINISM_POWER
