"""The Numba form of each of the `primitives`, which is where they are documented."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload
from numpy import ndarray as Array

from tenure.agent.kernels import primitives
from tenure.agent.kernels.inner import INNER_OPTIONS


def give_form(function: Any, loop: Callable[..., Any]) -> None:
    """Makes compiled code call `loop` in place of `function`."""

    def choose(*_: Any) -> Callable[..., Any]:
        return loop

    vars(choose)["__signature__"] = inspect.signature(loop)
    function.numba_form = loop
    overload(function, jit_options=INNER_OPTIONS)(choose)


def _form(loop: Callable[..., Any]) -> Callable[..., Any]:
    give_form(getattr(primitives, loop.__name__), loop)
    return loop


@_form
def full(like: Array, size: int, value: float) -> Array:
    out = np.empty(size, like.dtype)
    for k in range(size):
        out[k] = value
    return out


@_form
def take(values: Array, x: Array) -> Array:
    out = np.empty(len(x), values.dtype)
    for k in range(len(x)):
        out[k] = values[x[k]]
    return out


@_form
def put(values: Array, x: Array, value: float) -> None:
    for i in x:
        values[i] = value


@_form
def add_at(values: Array, x: Array, amount: float) -> None:
    for i in x:
        values[i] += amount


@_form
def at_most(x: Array, values: Array, limit: int) -> Array:
    out, size = np.empty(len(x), np.int64), 0
    for i in x:
        out[size] = i
        size += values[i] <= limit
    return out[:size]


@_form
def above(values: Array, limit: int) -> Array:
    out, size = np.empty(len(values), np.int64), 0
    for k in range(len(values)):
        if values[k] > limit:
            out[size] = k
            size += 1
    return out[:size]


@_form
def joined(a: Array, b: Array) -> Array:
    out = np.empty(len(a) + len(b), np.int64)
    for k in range(len(a)):
        out[k] = a[k]
    for k in range(len(b)):
        out[len(a) + k] = b[k]
    return out


@_form
def outside(x: Array, first: int, end: int) -> Array:
    out, size = np.empty(len(x), np.int64), 0
    for i in x:
        out[size] = i
        size += (i < first) | (i >= end)
    return out[:size]


@_form
def least(values: Array, x: Array) -> float:
    out = values[x[0]]
    for i in x:
        out = min(out, values[i])
    return float(out)


@_form
def dot(a: Array, b: Array) -> float:
    out = np.float32(0)
    for j in range(len(b)):
        out += a[j] * b[j]
    return np.float64(out)


@_form
def add_scaled(target: Array, source: Array, factor: float) -> None:
    for j in range(len(source)):
        target[j] += np.float32(factor) * source[j]


@_form
def largest(values: Array) -> int:
    best, top = 0, values[0]
    for k in range(1, len(values)):
        if values[k] > top:
            best, top = k, values[k]
    return best


@_form
def greatest(values: Array) -> float:
    bits, top = values.view(np.int32), np.int32(0)  # such floats are ordered as their bits are, which vectorises
    for k in range(len(bits)):
        top = max(top, bits[k])
    return np.float64(np.int32(top).view(np.float32))


@_form
def clip(values: Array, low: float, high: float) -> None:
    for k in range(len(values)):
        value = values[k] if values[k] > np.float32(low) else np.float32(low)
        values[k] = value if value < np.float32(high) else np.float32(high)


@_form
def multiply(values: Array, factor: float) -> None:
    for k in range(len(values)):
        values[k] *= factor


@_form
def softmax(logits: Array) -> Array:
    out, top, mass = np.empty(len(logits), logits.dtype), logits[0], 0.0
    for logit in logits:
        top = max(top, logit)
    for a in range(len(logits)):
        out[a] = np.exp(logits[a] - top)
        mass += out[a]
    for a in range(len(logits)):
        out[a] /= mass
    return out


@_form
def total(weights: Array, x: Array, width: int) -> Array:
    out = np.zeros(width, np.float32)
    for i in x:
        for j in range(width):
            out[j] += weights[i, j]
    return out


@_form
def first_total(weights: Array, x: Array) -> float:
    out = np.float32(0)
    for i in x:
        out += weights[i, 0]
    return np.float64(out)


@_form
def add_to_head(weights: Array, head: int, x: Array, steps: Array, error: float) -> None:
    for k in range(len(x)):
        weights[x[k], head] += steps[k] * np.float32(error)


@_form
def mix(weights: Array, amounts: Array, width: int) -> Array:
    out = np.zeros(width, np.float32)
    for i in range(len(amounts)):
        amount = amounts[i]
        if amount > primitives.AMOUNT_FLOOR:
            for j in range(width):
                out[j] += amount * weights[i, j]
    return out


@_form
def blend(target: Array, keep: Array, source: Array, gain: Array) -> None:
    for i in range(len(target)):
        for j in range(len(keep)):
            target[i, j] = keep[j] * target[i, j] + gain[j] * source[i, j]


@_form
def add_outer(weights: Array, x: Array, steps: Array, errors: Array) -> None:
    for k in range(len(x)):
        i, step = x[k], steps[k]
        if step:
            for j in range(len(errors)):
                weights[i, j] += step * errors[j]


@_form
def scale_rows(weights: Array, x: Array, steps: Array, decay: float) -> None:
    for k in range(len(x)):
        i, factor = x[k], np.float32(1 - decay * steps[k])
        for j in range(weights.shape[1]):
            weights[i, j] *= factor


@_form
def shares(counts: Array, x: Array, power: int) -> Array:
    out, mass = np.empty(len(x), np.float32), 0.0
    for k in range(len(x)):
        share = 1 / max(1.0, counts[x[k]])
        out[k] = share * share if power == 2 else share
        mass += out[k]
    for k in range(len(x)):
        out[k] /= mass
    return out


@_form
def root_shares(counts: Array, x: Array) -> Array:
    out, mass = np.empty(len(x), np.float32), np.float32(0)
    for k in range(len(x)):
        out[k] = max(1.0, counts[np.uint64(x[k])])
    for k in range(len(x)):
        out[k] = np.float32(1) / np.sqrt(out[k])
        mass += out[k]
    for k in range(len(x)):
        out[k] /= mass
    return out


@_form
def enlist(listed: Array, size: int, member: Array, x: Array) -> int:
    for i in x:
        if not member[i]:
            listed[size], member[i] = i, True
            size += 1
    return size


@_form
def add_traced(weights: Array, listed: Array, z: Array, errors: Array) -> None:
    if len(errors) == 1:
        for i in listed:
            for j in range(z.shape[1]):
                weights[i, j] += z[i, j] * errors[0]
    else:
        for i in listed:
            for j in range(len(errors)):
                weights[i, j] += z[i, 0] * errors[j]


@_form
def fade(z: Array, listed: Array, member: Array, factor: float) -> int:
    size = 0
    for i in listed:
        stays = False
        for j in range(z.shape[1]):
            z[i, j] *= np.float32(factor)
            stays |= abs(z[i, j]) >= primitives.TRACE_FLOOR
        if stays:
            listed[size] = i
            size += 1
        else:
            z[i], member[i] = 0, False
    return size


@_form
def hand_on(now: Array, before: Array) -> None:
    for i in range(len(now)):
        before[i] = now[i]
    for i in range(len(now)):
        now[i] = False


@_form
def is_true(signals: Array, literal: int) -> bool:
    return signals[literal & 1, np.uint64(literal >> 2)] != (literal >> 1 & 1)


@_form
def conjoined(x: Array, literals: Array, holds: Array, first: int) -> Array:
    on, out, size = np.zeros(first, np.uint8), np.empty(len(x) + len(holds), np.int64), len(x)
    for k in range(size):
        out[k] = x[k]
        if x[k] < first:
            on[x[k]] = 1
    for unit in range(len(holds)):
        if not holds[unit]:  # slots are filled in order
            break
        true = 1
        for k in range(4):
            true &= on[np.uint64(literals[unit, k] >> 2)] ^ (literals[unit, k] >> 1)
        out[size] = first + unit
        size += true
    return out[:size]


_true: Any = primitives.is_true  # which Numba replaces by the form above


@_form
def fire(signals: Array, literals: Array, resets: Array, holds: Array, timers: Array) -> None:
    for unit in range(len(timers)):
        if not 0 < holds[unit] <= primitives.FOREVER:
            continue
        fires = _true(signals, literals[unit, 0]) & _true(signals, literals[unit, 1])  # no branch to mispredict
        if fires and _true(signals, literals[unit, 2]) & _true(signals, literals[unit, 3]):
            timers[unit] = holds[unit]
        elif timers[unit]:
            timers[unit] = 0 if _true(signals, resets[unit]) else timers[unit] - 1


@_form
def with_running(x: Array, timers: Array, first: int) -> Array:
    out, size = np.empty(len(x) + len(timers), np.int64), len(x)
    for k in range(size):
        out[k] = x[k]
    for unit in range(len(timers)):
        out[size] = first + unit
        size += timers[unit] > 0
    return out[:size]
