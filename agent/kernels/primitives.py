"""The operations that a step spends its time in, defined in plain torch. `loops` has the Numba form of each.

A state is sparse and binary, so `x` is always a vector of the indices of the features that are on.
"""

import torch
from torch import Tensor

TRACE_FLOOR = 1e-5  # an eligibility below this is dropped, which keeps a trace sparse
AMOUNT_FLOOR = 0.005  # and likewise an expected feature, which keeps a projection sparse
LAGGED, NEGATED, PER_FEATURE = 1, 2, 4  # a literal is PER_FEATURE · feature, plus either flag or both
FOREVER = 1 << 40  # the longest hold


def full(like: Tensor, size: int, value: float) -> Tensor:
    """A vector of `size` equal values, with the dtype and device of `like`."""
    return like.new_full((size,), value)


def take(values: Tensor, x: Tensor) -> Tensor:
    return values[x]


def put(values: Tensor, x: Tensor, value: float) -> None:
    values[x] = value


def add_at(values: Tensor, x: Tensor, amount: float) -> None:
    values[x] += amount


def at_most(x: Tensor, values: Tensor, limit: int) -> Tensor:
    """Those of the features `x` whose value is at most `limit`."""
    return x[values[x] <= limit].long()


def above(values: Tensor, limit: int) -> Tensor:
    """The indices of the values that are above `limit`."""
    return (values > limit).nonzero()[:, 0]


def joined(a: Tensor, b: Tensor) -> Tensor:
    return torch.cat([a.long(), b])


def outside(x: Tensor, first: int, end: int) -> Tensor:
    """Those of `x` that are not in that range."""
    return x[(x < first) | (x >= end)]


def least(values: Tensor, x: Tensor) -> float:
    return float(values[x].min())


def dot(a: Tensor, b: Tensor) -> float:
    """Over the length of `b`."""
    return float((a[: len(b)] * b).sum())  # unlike @, this takes two dtypes


def add_scaled(target: Tensor, source: Tensor, factor: float) -> None:
    target[: len(source)] += factor * source


def largest(values: Tensor) -> int:
    """The first index of the largest value."""
    return int(values.argmax())


def greatest(values: Tensor) -> float:
    """The largest of values that are not below zero."""
    return float(values.max())


def clip(values: Tensor, low: float, high: float) -> None:
    values.clamp_(low, high)


def multiply(values: Tensor, factor: float) -> None:
    values *= factor


def softmax(logits: Tensor) -> Tensor:
    return logits.softmax(0)


def total(weights: Tensor, x: Tensor, width: int) -> Tensor:
    """xᵀW, for the first `width` columns of W [features, heads]."""
    return weights[x, :width].sum(0)


def first_total(weights: Tensor, x: Tensor) -> float:
    """xᵀw, for the first column w of `weights` [features, heads]."""
    return float(weights[x, 0].sum())


def add_to_head(weights: Tensor, head: int, x: Tensor, steps: Tensor, error: float) -> None:
    weights[x, head] += steps * error


def mix(weights: Tensor, amounts: Tensor, width: int) -> Tensor:
    """amountsᵀW for the first `width` columns, where an amount of at most `AMOUNT_FLOOR` counts as 0."""
    return (amounts * (amounts > AMOUNT_FLOOR)) @ weights[: len(amounts), :width]


def blend(target: Tensor, keep: Tensor, source: Tensor, gain: Tensor) -> None:
    """target = keep · target + gain · source, with one factor of each kind per column."""
    target.copy_(keep * target + gain * source)


def add_outer(weights: Tensor, x: Tensor, steps: Tensor, errors: Tensor) -> None:
    """W[x] += steps ⊗ errors."""
    weights[x, : len(errors)] += torch.outer(steps, errors)


def scale_rows(weights: Tensor, x: Tensor, steps: Tensor, decay: float) -> None:
    """W[x] *= 1 - decay · steps."""
    weights[x] *= 1 - decay * steps[:, None]


def shares(counts: Tensor, x: Tensor, power: int) -> Tensor:
    """1 / countᵖ for each of `x`, scaled to sum to 1."""
    weights = counts[x].clamp(min=1) ** -power
    return (weights / weights.sum()).float()


def root_shares(counts: Tensor, x: Tensor) -> Tensor:
    """The same for p = 1/2."""
    weights = counts[x].clamp(min=1).rsqrt()
    return (weights / weights.sum()).float()


def enlist(listed: Tensor, size: int, member: Tensor, x: Tensor) -> int:
    """Appends to `listed[:size]` those of `x` that are not members yet, and returns the new size."""
    new = x[~member[x]]
    listed[size : size + len(new)] = new
    member[new] = True
    return size + len(new)


def add_traced(weights: Tensor, listed: Tensor, z: Tensor, errors: Tensor) -> None:
    """W[listed] += z[listed] · errors, where z [features, ·] or errors [·] has width 1."""
    weights[listed, : max(z.shape[1], len(errors))] += z[listed] * errors


def fade(z: Tensor, listed: Tensor, member: Tensor, factor: float) -> int:
    """z[listed] *= factor. Rows that have faded leave the list; returns how many stay."""
    z[listed] *= factor
    stays = z[listed].abs().amax(1) >= TRACE_FLOOR
    kept, dropped = listed[stays], listed[~stays]
    z[dropped], member[dropped] = 0, False
    listed[: len(kept)] = kept
    return len(kept)


def hand_on(now: Tensor, before: Tensor) -> None:
    """What is on now becomes what was on before."""
    before.copy_(now)
    now.fill_(False)


def is_true(signals: Tensor, literal: int) -> bool:
    """`signals` [2, features] is what is on now and a step ago."""
    return bool(signals[literal & LAGGED, literal // PER_FEATURE]) != bool(literal & NEGATED)


def conjoined(x: Tensor, literals: Tensor, holds: Tensor, first: int) -> Tensor:
    """`x`, followed by the units that it alone makes true. They are numbered from `first`, and have no lags."""
    on = torch.zeros(first, dtype=torch.bool, device=x.device)
    on[x[x < first]] = True
    true = (on[literals // PER_FEATURE] != (literals & NEGATED).bool()).all(-1) & (holds > 0)
    return torch.cat([x, first + true.nonzero()[:, 0]])


def fire(signals: Tensor, literals: Tensor, resets: Tensor, holds: Tensor, timers: Tensor) -> None:
    """Sets the timer of each unit whose literals are all true, clears it on a reset, and otherwise counts it down.

    signals [..., 2, features] is what is on now and a step ago; literals [units, size] and resets [units] are
    4 · feature + 2 · negated + lag; holds [units]; timers [..., units]. A hold above `FOREVER` is skipped.
    """
    truth = torch.cat([signals, ~signals], -2).transpose(-1, -2).flatten(-2)
    running = torch.where(truth[..., resets], 0, (timers - 1).clamp(min=0))
    timers.copy_(torch.where(holds > FOREVER, timers, torch.where(truth[..., literals].all(-1), holds, running)))


def with_running(x: Tensor, timers: Tensor, first: int) -> Tensor:
    """`x`, followed by the units whose timers are running; the units are numbered from `first`."""
    return torch.cat([x, first + (timers > 0).nonzero()[:, 0]])
