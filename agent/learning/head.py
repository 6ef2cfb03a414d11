"""What every learner that reads the features has to be told."""

from torch import Tensor

from tenure.agent.kernels.part import Part

REPLACED, UNREAD, SEATED, VACATED, CUT = range(5)  # kinds of change


class Head(Part):
    """A part with weights for features, or for tenure's places. Each one that the core owns gets these calls."""

    def witness(self, x: Tensor, action: int, reward: float, y: Tensor) -> None:
        """A real step led from the features x to y, which are none at a termination."""

    def forget(self, i: int) -> None:
        """Slot i has a new feature."""

    def dismiss(self, i: int) -> None:
        """Feature i is back on probation, and so will be in no x."""
        self.forget(i)

    def seat(self, i: int, place: int) -> None:
        """Feature i, which has been read for a while, has got a place."""

    def vacate(self, i: int, place: int) -> None:
        """Feature i has lost its place."""

    def cut(self) -> None:
        """The next step will not follow from the last."""

    def notify(self, change: int, i: int, place: int) -> None:
        if change == REPLACED:
            self.forget(i)
        elif change == UNREAD:
            self.dismiss(i)
        elif change == SEATED:
            self.seat(i, place)
        elif change == VACATED:
            self.vacate(i, place)
        else:
            self.cut()


class Heads(Head):
    """Several heads as one. They are a chain, since compiled code cannot loop over parts of different classes."""

    earlier: Head
    last: Head

    def witness(self, x: Tensor, action: int, reward: float, y: Tensor) -> None:
        self.earlier.witness(x, action, reward, y)
        self.last.witness(x, action, reward, y)

    def notify(self, change: int, i: int, place: int) -> None:
        self.earlier.notify(change, i, place)
        self.last.notify(change, i, place)
