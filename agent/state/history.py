"""The recent stream, as features: where planning and replay draw states, and generation draws parents."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, blank, scalar
from tenure.agent.state.cell import NO_ACTION

RECENT = 2000  # states, which are kept however many features they have
USUAL_WIDTH = 128  # features of a state that there is room for; if states have more, fewer of them are kept


def room(length: int, most_active: int) -> int:
    """How many features a history can hold."""
    return max(length * min(most_active, USUAL_WIDTH), (min(length, RECENT) + 1) * most_active)


class History(Part):
    """A ring of the last `length` states, and the step taken from each. Time counts the states recorded, from 1."""

    def __init__(self, length: int, most_active: int, dims: int, choices: int) -> None:
        super().__init__()
        self.length, self.now, self.oldest = length, scalar(0), scalar(1)
        self.features = blank(room(length, most_active), dtype="int32")
        self.starts = torch.zeros(length, dtype=torch.int64)  # in `features`, before it wraps round
        self.sizes = torch.zeros(length, dtype=torch.int32)
        self.allowed = torch.ones(length, choices, dtype=torch.bool)
        self.actions = torch.full((length, dims), NO_ACTION, dtype=torch.int16)  # set once the step has been seen
        self.rewards = torch.zeros(length)
        self.terminal = torch.zeros(length, dtype=torch.bool)

    def record(self, on: Tensor, legal: Tensor) -> None:
        space, last = len(self.features), self.now % self.length
        start = int(self.starts[last] + self.sizes[last])
        if start % space + len(on) > space:
            start += space - start % space
        self.now += 1
        self.oldest = max(self.oldest, self.now - self.length + 1)
        while self.oldest < self.now and self.starts[self.oldest % self.length] + space < start + len(on):
            self.oldest += 1
        row = self.now % self.length
        self.starts[row], self.sizes[row], self.actions[row, 0] = start, len(on), NO_ACTION
        kept = self.on(self.now)
        for k in range(len(on)):
            kept[k] = on[k]
        for a in range(len(legal)):
            self.allowed[row, a] = legal[a]

    def link(self, chosen: Tensor, reward: float, terminated: bool) -> None:
        """Notes the step that led to the newest state."""
        row = (self.now - 1) % self.length
        for dim in range(len(chosen)):
            self.actions[row, dim] = chosen[dim]
        self.rewards[row], self.terminal[row] = reward, terminated

    def on(self, time: int) -> Tensor:
        start = self.starts[time % self.length] % len(self.features)
        return self.features[start : start + self.sizes[time % self.length]]

    def legal(self, time: int) -> Tensor:
        return self.allowed[time % self.length]

    def chosen(self, time: int) -> Tensor:
        return self.actions[time % self.length]

    def action(self, time: int) -> int:
        """The choice whose model learns from that step: dimensions take turns, so that more of them cost no more."""
        chosen = self.chosen(time)
        return int(chosen[time % len(chosen)] if chosen[0] >= 0 else chosen[0])

    def reward(self, time: int) -> float:
        return float(self.rewards[time % self.length])

    def terminated(self, time: int) -> bool:
        return bool(self.terminal[time % self.length])

    def has_step(self, time: int) -> bool:
        """Whether the state is remembered, with a known action and its outcome."""
        return bool(self.oldest <= time < self.now and self.actions[time % self.length, 0] >= 0)

    def reach(self) -> int:
        """How many states are remembered."""
        return self.now - self.oldest + 1

    def recent(self) -> int:
        return min(self.reach(), RECENT)
