"""Units whose timer holds more than a countdown: long delays, counts, and symbols to compare with.

Such a unit's `hold` is its kind plus a number n. Its timer is 1 + its content while it is on, and -content otherwise.
"""

from torch import Tensor

from tenure.agent.kernels.primitives import FOREVER, LAGGED, PER_FEATURE, is_true

DELAY = 2 * FOREVER  # on n steps after its literals were true
COUNT = 3 * FOREVER  # on once they have been true n times since its reset
# On while one entry of n categories is what another was when the reset was last true. Its two literals are the first
# categories of those entries, and the remembered one's is lagged.
SAME = 4 * FOREVER
LONGEST_DELAY = 62  # the bits that a timer has room for


def tick(signals: Tensor, literals: Tensor, reset: int, hold: int, timer: int) -> int:
    """The unit's next timer. `signals` [2, features] is what is on now and a step ago."""
    content, n, fires = timer - 1 if timer > 0 else -timer, hold % FOREVER, True
    for literal in literals:
        fires = fires and is_true(signals, int(literal))
    if hold < COUNT:
        on, content = content & 1 == 1, content >> 1 | int(fires) << (n - 1)
    elif hold < SAME:
        content = min(n, (0 if is_true(signals, reset) else content) + int(fires))
        on = content == n
    else:
        earlier = 0 if literals[0] & LAGGED else 1
        if is_true(signals, reset):
            content = 1 + _category(signals[1], int(literals[earlier]) // PER_FEATURE, n)
        on = content == 1 + _category(signals[0], int(literals[1 - earlier]) // PER_FEATURE, n)
    return content + 1 if on else -content


def _category(on: Tensor, first: int, count: int) -> int:
    category = 0
    for code in range(count):
        category += code * int(on[first + code])
    return category
