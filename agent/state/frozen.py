"""What an agent has been told to leave as it is."""

from tenure.agent.kernels.part import Part, scalar


class Frozen(Part):
    """One flag for each kind of knowledge. What is frozen is still used, and the rest goes on learning."""

    def __init__(self) -> None:
        super().__init__()
        self.features, self.options, self.models, self.values = scalar(0), scalar(0), scalar(0), scalar(0)
