"""Each primitive's Numba form gives the result, and makes the changes, that its torch form does."""

import inspect
from functools import cache

import numba
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tenure.agent.kernels import loops, primitives
from tenure.agent.kernels.inner import JIT_OPTIONS
from tenure.agent.kernels.primitives import AMOUNT_FLOOR, FOREVER, PER_FEATURE, TRACE_FLOOR
from tenure.agent.state.cell import ALWAYS, LITERALS

from ..support import quick


class Draws:
    """Arguments for n features, of which x are on, and m heads, of which the first `width` are used."""

    def __init__(self, seed, n, m):
        self.random, self.n, self.m = np.random.default_rng(seed), n, m
        self.x = self.random.permutation(n)[: self.random.integers(n + 1)]
        self.some = self.random.permutation(n)[: self.random.integers(1, n + 1)]  # never empty
        self.width = int(self.random.integers(1, m + 1))
        self.member = np.isin(np.arange(n), self.x)

    def real(self, *shape):
        return self.random.normal(size=shape).astype(np.float32) if shape else float(self.random.normal())

    def whole(self, end, *shape):
        return self.random.integers(end, size=shape) if shape else int(self.random.integers(end))

    def around(self, floor, *shape):
        """Numbers on both sides of a floor, and zeros."""
        return self.real(*shape) * self.random.choice([0, floor, 1], shape).astype(np.float32)

    def units(self):
        signals, holds = self.whole(2, 2, self.n) > 0, self.random.choice([0, 1, 3, FOREVER], self.m)
        signals[0, 0] = True  # the bias
        literals = self.whole(PER_FEATURE * self.n, self.m, LITERALS)
        literals[self.whole(2, self.m, LITERALS) > 0] = ALWAYS
        resets = self.whole(PER_FEATURE * self.n, self.m)
        return signals, literals, resets, holds, np.minimum(holds, self.whole(4, self.m))

    def conjunctions(self):
        literals = self.units()[1] & ~primitives.LAGGED
        return np.union1d([0], self.x), literals, 1 * (np.arange(self.m) < self.width), self.n

    def traced(self):
        z, errors = ((self.n, self.width), 1) if self.whole(2) else ((self.n, 1), self.width)
        return self.real(self.n, self.m), self.x, self.real(*z), self.real(errors)


ARGUMENTS = {
    "full": lambda d: (d.real(d.n), d.whole(5), d.real()),
    "take": lambda d: (d.real(d.n), d.x),
    "put": lambda d: (d.real(d.n), d.x, d.real()),
    "add_at": lambda d: (d.real(d.n), d.x, d.real()),
    "at_most": lambda d: (d.x.astype(np.int32), d.whole(4, d.n), d.whole(4)),
    "least": lambda d: (d.real(d.n), d.some),
    "dot": lambda d: (d.real(d.m), d.real(d.width - 1)),
    "add_scaled": lambda d: (d.real(d.m), d.real(d.width), d.real()),
    "greatest": lambda d: (abs(d.real(d.n)),),
    "largest": lambda d: (d.real(d.n).round(),),  # with ties
    "clip": lambda d: (d.real(d.n), -abs(d.real()), abs(d.real())),
    "multiply": lambda d: (d.real(d.n), d.real()),
    "softmax": lambda d: (d.real(d.n) * 10 ** d.whole(4),),
    "total": lambda d: (d.real(d.n, d.m), d.x, d.width),
    "first_total": lambda d: (d.real(d.n, d.m), d.x),
    "add_to_head": lambda d: (d.real(d.n, d.m), d.whole(d.m), d.x, d.real(len(d.x)), d.real()),
    "above": lambda d: (d.whole(4, d.n), d.whole(4)),
    "joined": lambda d: (d.x.astype(np.int32), d.some),
    "outside": lambda d: (d.x, d.whole(5), 5 + d.whole(5)),
    "root_shares": lambda d: (d.random.exponential(3, d.n), d.some),
    "is_true": lambda d: (d.whole(2, 2, d.n) > 0, d.whole(PER_FEATURE * d.n)),
    "conjoined": Draws.conjunctions,
    "mix": lambda d: (d.real(d.n, d.m), d.around(AMOUNT_FLOOR, len(d.x)), d.width),
    "blend": lambda d: (d.real(d.n, d.m), d.real(d.m), d.real(d.n, d.m), d.real(d.m)),
    "add_outer": lambda d: (d.real(d.n, d.m), d.x, d.around(1, len(d.x)), d.real(d.width)),
    "scale_rows": lambda d: (d.real(d.n, d.m), d.x, d.real(len(d.x)), d.real()),
    "shares": lambda d: (d.random.exponential(3, d.n), d.some, 1 + d.whole(2)),
    "enlist": lambda d: (np.pad(d.x, (0, d.n - len(d.x))), len(d.x), d.member, d.some),
    "add_traced": Draws.traced,
    "fade": lambda d: (d.around(TRACE_FLOOR, d.n, d.width), d.x, d.member, d.whole(3) / 2),
    "hand_on": lambda d: (d.whole(2, d.n) > 0, d.whole(2, d.n) > 0),
    "fire": Draws.units,
    "with_running": lambda d: (d.x, d.whole(3, d.m), d.n),
}


@cache
def compiled(name):
    return numba.njit(getattr(loops, name), no_cfunc_wrapper=True, **JIT_OPTIONS)


@pytest.mark.parametrize("name", [name for name, _ in inspect.getmembers(primitives, inspect.isfunction)])
@quick
@given(seed=st.integers(0, 2**32), n=st.integers(1, 20), m=st.integers(1, 20))
def test_the_two_forms_agree(name, seed, n, m):
    arrays = ARGUMENTS[name](Draws(seed, n, m))
    tensors = [torch.tensor(item) if isinstance(item, np.ndarray) else item for item in arrays]
    plain, fast = getattr(primitives, name)(*tensors), compiled(name)(*arrays)
    for expected, actual in zip([plain, *tensors], [fast, *arrays], strict=True):
        actual = torch.from_numpy(actual) if isinstance(actual, np.ndarray) else actual
        torch.testing.assert_close(actual, expected, rtol=1e-5, atol=1e-5)


def test_a_dot_product_takes_statistics_and_weights_together():
    counts, weights = np.array([1.0, 2.0, 3.0]), np.float32([4, 5])
    assert primitives.dot(torch.tensor(counts), torch.tensor(weights)) == compiled("dot")(counts, weights) == 14
