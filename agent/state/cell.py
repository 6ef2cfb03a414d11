"""The state-update function u (§1.2)."""

from typing import NamedTuple

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import (
    FOREVER,
    NEGATED,
    PER_FEATURE,
    above,
    conjoined,
    fire,
    full,
    hand_on,
    joined,
    outside,
    put,
    with_running,
)
from tenure.agent.state import registers
from tenure.agent.state.choices import Choices
from tenure.agent.state.encoder import Encoder
from tenure.agent.state.filters import Filters
from tenure.agent.state.gated import GatedUnits
from tenure.agent.state.relations import NOTHING, Relations

BIAS, FIRST_STEP, NEGATIVE_REWARD, ZERO_REWARD, POSITIVE_REWARD, HIGH_REWARD, FIRST_ACTION = range(7)
NO_ACTION = -1  # the last action on an episode's first step
UNKNOWN_ACTION = -2  # in a recorded stream that has none

LITERALS = 4  # in a unit's conjunction, at most
ALWAYS, NEVER = PER_FEATURE * BIAS, PER_FEATURE * BIAS + NEGATED
MEAN_STEP = 0.001  # of the mean that makes a reward high
MEMORY_SHARE = 3  # one slot in this many is for a unit with memory; the others are for conjunctions


class State(NamedTuple):
    """All that u carries from one step to the next, for a batch."""

    on: Tensor  # [B, features]
    timers: Tensor  # [B, units], and then the bits of each filter's trace
    hidden: Tensor  # [B, gated units]


class Cell(Part):
    """Sₜ = u(Sₜ₋₁, Oₜ, Aₜ₋₁, Rₜ) (eq. 1): a recurrent network of binary features, with a fixed capacity.

    The features are, in order: a bias, the first step, the last reward, the last action, the observation, the
    filters' bins, the relations, the conjunctions, the units with memory and the gated ones.

    A unit fires when all its literals are true, and stays on for `hold` steps or until its reset is true. A literal is
    a feature or its negation, now or a step ago; units read other units a step ago. So a conjunction holds for 1 step,
    a delay has a lagged literal, a trace holds for several, a latch for ever.
    """

    choices: Choices
    encoder: Encoder
    filters: Filters
    relations: Relations

    def __init__(self, capacity: int, gated: int, seed: int, **parts: Part) -> None:
        super().__init__(**parts)
        self.first_input, self.first_relation = FIRST_ACTION + self.choices.count, self.relations.first
        self.first_unit = self.first_relation + self.relations.count
        self.first_gated = self.first_unit + capacity
        self.first_memory = self.first_gated - capacity // MEMORY_SHARE
        self.first_filter = len(self.encoder.first) - len(self.filters.entry)  # among the entries
        self.size = self.first_gated + gated
        self.literals = torch.full((capacity + gated, LITERALS), ALWAYS)
        self.resets = torch.full((capacity + gated,), NEVER)
        self.holds = torch.zeros(capacity + gated, dtype=torch.int64)  # 0 for an empty slot, or a gated unit's
        self.gated = GatedUnits(self.first_unit, gated, seed)
        self.mean_reward = scalar(0.0)
        self.signals = torch.zeros(2, self.size, dtype=torch.bool)  # what is on now, and a step ago
        self.timers = torch.zeros(capacity + gated, dtype=torch.int64)

    def forward(
        self, inputs: Tensor, actions: Tensor, rewards: Tensor, state: State | None = None
    ) -> tuple[Tensor, State]:
        """Runs u over a batch of sequences, and changes nothing.

        Takes encoded observations [B, T, inputs], the index of the last action [B, T] (-1 begins an episode) and the
        last reward [B, T]; a factored action is its choices, [B, T, dims]. Returns the features [B, T, size] and the
        state after them. The gated features carry the gradient of their h.
        """
        on, timers, hidden = state or State(*(part.new_zeros(len(inputs), part.shape[1]) for part in self.present()))
        timers, traces = timers[:, : len(self.holds)], timers[:, len(self.holds) :].clone()
        actions, (inputs, bits) = torch.atleast_3d(actions), inputs.bool().tensor_split([self.encoder.size], -1)
        going = actions[..., :1] != NO_ACTION
        signs = torch.stack([rewards < 0, rewards == 0, rewards > 0, rewards.double() > self.mean_reward], -1)
        taken = (actions[..., None] == torch.arange(self.choices.count, device=actions.device)).any(2)
        bases = torch.cat([torch.ones_like(going), ~going, signs & going, taken, inputs], -1)
        bases = torch.nn.functional.pad(bases, (0, self.relations.count))
        features = []
        for base, goes, reals in zip(bases.unbind(1), going.unbind(1), _from_bits(bits).unbind(1), strict=True):
            for b in range(len(base) if self.filters.used or self.relations.used else 0):
                outputs = self.filters.run(reals[b], traces[b].view(torch.float64), not goes[b])
                base[b, self._derived(base[b].nonzero()[:, 0], outputs, False)] = True
            timers = timers * goes
            signals = torch.stack([torch.cat([base, torch.zeros_like(timers, dtype=torch.bool)], -1), on & goes], 1)
            fire(signals, self.literals, self.resets, self.holds, timers)
            for b in range(len(base)):
                self._tick(signals[b], timers[b])
            hidden = self.gated(base.float(), hidden * goes)
            timers[:, self.first_gated - self.first_unit :] = hidden > 0
            on = torch.cat([base, timers > 0], -1)
            features.append(on + torch.nn.functional.pad(hidden - hidden.detach(), (self.first_gated, 0)))
        return torch.stack(features, 1), State(on, torch.cat([timers, traces], 1), hidden)

    def width(self) -> int:
        """Of an input of `forward`."""
        return self.encoder.size + 64 * len(self.filters.entry)

    def encoded(self, values: Tensor) -> Tensor:
        """The entries of one observation as an input of `forward`: their features, and the bits that filters read."""
        inputs = torch.zeros(self.encoder.size, dtype=torch.bool, device=self.holds.device)
        inputs[self.encoder.encode(values, 0, False)] = True
        bits = values.to(inputs.device)[self.filters.entry].view(torch.int64)[:, None] >> _places(inputs) & 1
        return torch.cat([inputs, bits.bool().ravel()])

    def present(self) -> State:
        """A copy of the online state, as a batch of one."""
        timers = torch.cat([self.timers, self.filters.traces.view(torch.int64)])
        return State(self.signals[:1].clone(), timers[None], self.gated.hidden[None].clone())

    def update(self, inputs: Tensor, values: Tensor, chosen: Tensor, reward: float, learn: bool) -> Tensor:
        """One online step, from the observation's features and entries. Returns all the features that are on."""
        now, before, first = self.signals[0], self.signals[1], bool(chosen[0] == NO_ACTION)
        base, size = full(inputs, len(inputs) + len(chosen) + 3, BIAS), 2
        if first:
            now[:], self.timers[:] = False, 0
            base[1] = FIRST_STEP
        else:
            base[1] = ZERO_REWARD + (reward > 0) - (reward < 0)
            for a in chosen[: 0 if chosen[0] == UNKNOWN_ACTION else len(chosen)]:
                base[size], size = FIRST_ACTION + a, size + 1
            if reward > self.mean_reward:
                base[size], size = HIGH_REWARD, size + 1
            if learn:
                self.mean_reward += MEAN_STEP * (reward - self.mean_reward)
        for k in range(len(inputs)):
            base[size + k] = self.first_input + inputs[k]
        base = base[: size + len(inputs)]
        base = joined(base, self._derived(base, self.filters.update(values, first), learn))
        hand_on(now, before)
        put(now, base, True)
        fire(self.signals, self.literals, self.resets, self.holds, self.timers)
        self._tick(self.signals, self.timers)
        if self.gated.count:
            self.gated.update(base, first)
            for j in range(self.gated.count):
                self.timers[self.first_gated - self.first_unit + j] = self.gated.hidden[j] > 0
        on = with_running(base, self.timers, self.first_unit)
        put(now, on, True)
        return on

    def _derived(self, base: Tensor, outputs: Tensor, learn: bool) -> Tensor:
        """The bins of the filters' `outputs`, and the relations."""
        bins = self.encoder.encode(outputs, self.first_filter, learn)
        for k in range(len(bins)):
            bins[k] += self.first_input
        return joined(bins, self.relations.among(base))

    def _tick(self, signals: Tensor, timers: Tensor) -> None:
        for unit in above(self.holds, FOREVER):
            reset, hold = int(self.resets[unit]), int(self.holds[unit])
            timers[unit] = registers.tick(signals, self.literals[unit], reset, hold, int(timers[unit]))

    def essentials(self, on: Tensor) -> Tensor:
        """`on` without its relations and conjunctions, which follow from the rest."""
        return outside(on, self.first_relation, self.first_memory)

    def related(self, essentials: Tensor) -> Tensor:
        """With today's relations put back."""
        return joined(essentials, self.relations.among(essentials))

    def completed(self, related: Tensor) -> Tensor:
        """And with today's conjunctions."""
        count = self.first_memory - self.first_unit
        return conjoined(related, self.literals[:count], self.holds[:count], self.first_unit)

    def is_empty(self, i: int) -> bool:
        if i < self.first_unit:
            return bool(i >= self.first_relation and self.relations.keys[i - self.first_relation] == NOTHING)
        return bool(i < self.first_gated and not self.holds[i - self.first_unit])

    def family(self, i: int) -> tuple[int, int]:
        """The first of the categories that feature i is one of, and their number; that is 0 for any other feature."""
        if FIRST_ACTION <= i < self.first_input:
            return FIRST_ACTION, self.choices.count
        if not self.first_input <= i < self.first_relation:
            return i, 0
        entry = self.encoder.entry[i - self.first_input]
        return self.first_input + int(self.encoder.first[entry]), int(self.encoder.categories[entry])

    def relate(self, feature: int, key: int) -> None:
        """Makes `feature` a new relation."""
        self.relations.wire(feature, key)
        self.signals[0, feature] = self.signals[1, feature] = False

    def wire(self, feature: int, literals: Tensor, reset: int, hold: int) -> None:
        """Makes `feature` a new unit, which is off."""
        unit = feature - self.first_unit
        for k in range(LITERALS):
            self.literals[unit, k] = literals[k]
        self.resets[unit], self.holds[unit], self.timers[unit] = reset, hold, 0
        self.signals[0, feature] = self.signals[1, feature] = False

    def find(self, literals: Tensor, reset: int, hold: int) -> int:
        """The feature that is wired so, or -1."""
        for unit in range(len(self.holds)):
            if self.literals[unit, 0] == literals[0]:
                same = self.holds[unit] == hold and self.resets[unit] == reset
                for k in range(1, LITERALS):
                    same = same and self.literals[unit, k] == literals[k]
                if same:
                    return self.first_unit + unit
        return -1


def _places(like: Tensor) -> Tensor:
    return torch.arange(64, device=like.device)


def _from_bits(bits: Tensor) -> Tensor:
    """[..., 64 n] bits as [..., n] float64."""
    words = bits.reshape(*bits.shape[:-1], bits.shape[-1] // 64, 64).long() << _places(bits)
    return words.sum(-1).view(torch.float64)
