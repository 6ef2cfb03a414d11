"""Boredom with an action that has just been tried here, to no avail."""

import math

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.models.determinism import Determinism
from tenure.agent.state.cell import NO_ACTION

ROWS = 4096  # of the table; a collision forgets the older observation
HASH_RANGE = 1 << 48
FAILURES = 256  # bouts for which a failure is remembered
HABITUATION = 9.0  # logits taken from an action per unit of log(1 + repeats)
UNKNOWN = 0  # an outcome


class Habituation(Part):
    """Counts each action's repeats at each observation within a bout. A bout ends with its episode or with a reward.

    After an episode that terminates unpaid, the counts carry over, so that the agent does not fail the same way twice.
    Trying again is futile only if it brings the same outcome, so the penalty fades as the world proves to be random.
    """

    determinism: Determinism

    def __init__(self, inputs: int, actions: int, **parts: Part) -> None:
        super().__init__(**parts)
        self.salt = torch.randint(HASH_RANGE, (inputs,), generator=torch.Generator().manual_seed(0))
        self.keys = torch.zeros(ROWS, dtype=torch.int64)
        self.bouts = torch.zeros(ROWS, dtype=torch.int64)  # in which each row was last used
        self.repeats = torch.zeros(ROWS, actions)
        self.outcomes = torch.zeros(ROWS, actions, dtype=torch.int64)
        self.failures = torch.full((FAILURES,), -1)  # recent bouts that ended unpaid
        self.bout, self.here = scalar(0), scalar(0)

    def end_bout(self, failed: bool) -> None:
        if failed:
            self.failures[self.bout % FAILURES] = self.bout
        self.bout += 1

    def arrive(self, inputs: Tensor, action: int) -> None:
        """`action` led to the observation `inputs`."""
        key = 1
        for i in inputs:
            key += int(self.salt[i])
        if action > NO_ACTION and self.bouts[self.here] == self.bout:
            if self.training and self.outcomes[self.here, action] != UNKNOWN:
                self.determinism.observe(bool(self.outcomes[self.here, action] == key))
            self.outcomes[self.here, action] = key
        self.here = here = key % ROWS
        last = int(self.bouts[here])
        if self.keys[here] != key or last != self.bout:
            kept = self.training and self.keys[here] == key and self.failures[last % FAILURES] == last
            if not kept:
                self.repeats[here] = 0
            self.outcomes[here] = UNKNOWN
        self.keys[here], self.bouts[here] = key, self.bout

    def penalty(self, action: int) -> float:
        """In logits."""
        return HABITUATION * self.determinism.degree() * math.log1p(self.repeats[self.here, action])

    def count(self, action: int) -> None:
        self.repeats[self.here, action] += 1
