"""The two parts of planning that a user can replace. Their methods are a public interface."""

from typing import Any

from torch import Tensor

from tenure.agent.kernels.part import Part
from tenure.agent.kernels.primitives import dot
from tenure.agent.kernels.random import Random
from tenure.agent.planning.search_control import Sweeping
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.values.value import Value


class SearchControl(Part):
    """Which remembered state to back up next (§5.4). States go by their time, which counts observations from 1.

    Override `choose`, and any of `setup`, `observe` and `backed_up`.

    Attributes:
        length: the most states that are remembered, so `time % length` can index a tensor of your own.
    """

    _search: Sweeping
    _value: Value
    _pool: Pool
    _history: History
    _random: Random

    def __init__(self, arguments: dict[str, Any], **parts: Part) -> None:
        super().__init__(**parts)
        self.length = self._history.length
        self.setup(**arguments)

    def setup(self) -> None:
        """Takes the arguments of the settings. Keep state in tensors, which are saved with the run."""

    def choose(self) -> int:
        """A time. One with no remembered step is skipped."""
        return self.default()

    def observe(self, time: int, surprise: float) -> None:
        """A real step was taken at `time`, and its backed-up value was off by `surprise` spans."""

    def backed_up(self, time: int, change: float) -> None:
        """The backup at `time` moved v by `change` spans."""

    def default(self) -> int:
        """What the built-in prioritised sweeping would choose."""
        return self._search.choose()

    def now(self) -> int:
        return self._history.now

    def oldest(self) -> int:
        return self._history.oldest

    def uniform(self) -> float:
        """A number in [0, 1) from the agent's own stream, which resumes exactly."""
        return self._random.uniform()

    def reward_at(self, time: int) -> float:
        """Of the step from that state, or 0 if there is none."""
        return self._history.reward(time) if self._history.has_step(time) else 0.0

    def value_at(self, time: int) -> float:
        """v of that state, or 0 if it is not remembered."""
        return self._value.predict(self._pool.recall(time)) if self.oldest() <= time <= self.now() else 0.0


class Backup(Part):
    """What a backup moves v(s) towards (§2). Override `target`, and `setup` if it takes arguments."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        super().__init__()
        self.setup(**arguments)

    def setup(self) -> None:
        """Takes the arguments of the settings. Keep state in tensors, which are saved with the run."""

    def target(self, value: float, policy: Tensor, actions: Tensor, with_options: Tensor) -> float:
        """`value` is v(s), and the rest are [actions]: π, b(s, a), and that or the value of an option which begins so.

        A masked action has the value -1e30. The default is Σ π b: a max over a wrong model could only raise v, and an
        option's value would go stale in it.
        """
        return dot(policy, actions)
