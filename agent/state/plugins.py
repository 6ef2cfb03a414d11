"""A type of feature of the user's own. Its methods are a public interface."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from tenure.agent.kernels.part import Part
from tenure.agent.state.observations import Entry


class FeatureType(Part):
    """Binary functions of the observation. They join its features: read, conjoined, remembered and given tenure."""

    def __init__(self, entries: list[Entry], arguments: dict[str, Any]) -> None:
        super().__init__()
        names = self.setup([entry.name for entry in entries], **arguments)
        if isinstance(names, str) or not isinstance(names, Sequence) or len(set(map(str, names))) < len(names):
            raise ValueError(f"setup must return a list with a different name for each feature, not {names!r:.80}")
        self._entries, self._observed = [Entry(str(name), ["off", "on"], 0, True) for name in names], len(entries)

    def setup(self, entries: list[str]) -> Sequence[str]:
        """Takes the names of the observation's entries, and the settings' arguments. Returns its features' names."""
        return []

    def compute(self, values: Tensor, on: Tensor) -> None:
        """Sets `on[k] = 1` for each feature that is on. `values` is the observation's entries, as float64."""

    def fill(self, values: Tensor) -> None:
        """`values` ends with room for these features."""
        on = values[self._observed :]
        self.compute(values[: self._observed], on)
        for k in range(len(on)):
            on[k] = 1 if on[k] else 0
