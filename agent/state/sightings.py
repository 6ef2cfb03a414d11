"""Which observations have been seen in the present bout, and what was done at each."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.state.cell import NO_ACTION

ROWS = 4096  # of the table; a collision forgets the older observation
HASH_RANGE = 1 << 48
UNKNOWN = 0  # an outcome
FICKLE_STEP, USUAL_STEP = 0.25, 0.002  # for one action at one observation, and for the prior of all
SURENESS = 4.0  # the power of the share of like outcomes, so that a little chance goes a long way


class Sightings(Part):
    """A table of recent observations. A bout begins with each episode and with each payment.

    No one temperature or step size suits both certain and random worlds, so both follow how `sure` an action is.

    Attributes:
        began: the time at which the bout did.
        here, left: the rows of the present observation, and of the one before.
        new: whether the present observation is the first of its kind in the bout.
        novelty: the share of recent observations that were.
        width, entries: how many features it has, and how many entries they come from.
        further: the difference, which is that of its real entries.
        last_sure: how `sure` the last action was.
    """

    def __init__(self, inputs: int, actions: int, further: int) -> None:
        super().__init__()
        self.further = further
        self.salt = torch.randint(HASH_RANGE, (inputs,), generator=torch.Generator().manual_seed(0))
        self.keys = torch.zeros(ROWS, dtype=torch.int64)
        self.bouts = torch.zeros(ROWS, dtype=torch.int64)  # in which each row was last used
        self.tries = torch.zeros(ROWS, actions)  # of each action, in that bout
        self.outcomes = torch.zeros(ROWS, actions, dtype=torch.int64)  # the observation that it last led to
        self.fickle = torch.zeros(ROWS, actions)  # how often a second try has led to another one
        self.usual, self.novelty, self.entries = scalar(0.0), scalar(0.0), scalar(1)
        self.bout, self.began, self.here, self.left = scalar(0), scalar(0), scalar(0), scalar(0)
        self.new, self.width, self.last_sure = scalar(0), scalar(1), scalar(1.0)

    def begin_bout(self, time: int) -> None:
        self.bout += 1
        self.began = time

    def arrive(self, inputs: Tensor, action: int) -> None:
        """`action` led to the observation `inputs`."""
        key, last = 1, self.here
        for i in inputs:
            key += int(self.salt[i])
        if action > NO_ACTION:
            if self.training and self.outcomes[last, action] != UNKNOWN:
                differs = 1.0 if self.outcomes[last, action] != key else 0.0
                self.fickle[last, action] += FICKLE_STEP * (differs - self.fickle[last, action])
                self.usual += USUAL_STEP * (differs - self.usual)
            self.outcomes[last, action], self.last_sure = key, self.sure(action)
            self.tries[last, action] += 1
        self.left, self.here = last, key % ROWS
        here = self.here
        self.new, self.width = bool(self.keys[here] != key or self.bouts[here] != self.bout), max(1, len(inputs))
        self.entries = max(1, len(inputs) - self.further)
        if self.training:
            self.novelty += USUAL_STEP * (self.new - self.novelty)
        if self.keys[here] != key:
            self.fickle[here] = self.usual
        if self.new:
            self.tries[here], self.outcomes[here] = 0, UNKNOWN
            for a in range(self.fickle.shape[1] * self.training):  # or one that is never met twice would stay sure
                self.fickle[here, a] += USUAL_STEP * (self.usual - self.fickle[here, a])
        self.keys[here], self.bouts[here] = key, self.bout

    def sure(self, action: int) -> float:
        """From 1, if the action has always done the same at the present observation, to 0."""
        return (1 - float(self.fickle[self.here, action])) ** SURENESS

    def usually_sure(self) -> float:
        return (1 - self.usual) ** SURENESS

    def newsworthiness(self) -> float:
        """Where every observation is new, that one is says nothing, and hope for it would only put off the end."""
        return 1 - self.novelty**SURENESS

    def repeats(self, action: int) -> float:
        return float(self.tries[self.here, action])
