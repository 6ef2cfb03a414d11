"""The features in words."""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

from tenure.agent.kernels.primitives import FOREVER, LAGGED, NEGATED, PER_FEATURE
from tenure.agent.state.cell import ALWAYS, BIAS, NEVER
from tenure.agent.state.filters import Filters
from tenure.agent.state.layout import BINS, Layout
from tenure.agent.state.moments import Moments
from tenure.agent.state.registers import COUNT, DELAY, SAME
from tenure.agent.state.relations import NOTHING, Relations

_FIXED = ["bias", "first step", "reward<0", "reward=0", "reward>0", "reward>mean"]


def base_names(layout: Layout, filters: Filters | None = None, moments: Moments | None = None) -> list[str]:
    """A name for each feature before the relations.

    A real entry's bins move with its moments. They are named in z-scores, which is for life, or, given the
    `moments`, in the entry's own units as they now stand.
    """
    names = _FIXED + [f"last action{choice}" for choices in layout.actions for choice in choices]
    for k, entry in enumerate(layout.entries):
        j, tilings = k - len(layout.observed), tuple(layout.tilings)
        name = _filter_name(layout, filters, j) if filters is not None and 0 <= j < filters.used else entry.name
        if entry.labels:
            names += [f"{name}={label}" for label in entry.labels]
        elif moments is None or not moments.variance[k]:
            names += _bins(f"z({name})", 0.0, 1.0, tilings)
        else:
            names += _bins(name, float(moments.mean[k]), math.sqrt(moments.variance[k]), tilings)
    return names


def _filter_name(layout: Layout, filters: Filters, j: int) -> str:
    entry, decay = layout.entries[int(filters.entry[j])].name, float(filters.decay[j])
    trace = f"trace({entry}, {decay:g})"
    return trace if not filters.differs[j] else f"{entry} - {trace}" if decay else f"change({entry})"


@lru_cache(maxsize=2048)
def _bins(name: str, mean: float, deviation: float, tilings: tuple[tuple[float, float], ...]) -> list[str]:
    names = []
    for width, shift in tilings:
        edges = [mean + deviation * math.sinh((k - BINS // 2 - shift) * width) for k in range(1, BINS)]
        digits = 3 + max(0, math.ceil(math.log10(max(abs(mean) / deviation, 1.0))))
        shown = [f"{edge:.{digits}g}" for edge in edges]
        names += [f"{name}<{shown[0]}", *(f"{name} in {a}..{b}" for a, b in pairwise(shown)), f"{name}>{shown[-1]}"]
    return names


def relation_name(layout: Layout, relations: Relations, key: int, names: Sequence[str]) -> str:
    """`names` are the base names."""
    if relations.is_tile(key):
        return " AND ".join(names[i] for i in relations.tiles.bins(key - relations.first_tile))
    anchor, kind, rows, columns = relations.meaning(key)
    thing = layout.kinds[kind].name
    return (
        f"{thing} anywhere"
        if anchor == NOTHING
        else f"{thing} at [{rows:+},{columns:+}] from {layout.kinds[anchor].name}"
    )


def unit_kind(literals: Sequence[int], hold: int) -> str:
    if hold > FOREVER:
        return "match" if hold > SAME else "count" if hold > COUNT else "delay"
    lagged = any(literal & LAGGED for literal in literals)
    return "latch" if hold == FOREVER else "trace" if hold > 1 else "delay" if lagged else "conjunction"


def unit_name(literals: Sequence[int], reset: int, hold: int, name: Callable[[int], str]) -> str:
    """A unit's definition, given the `name` of each feature."""

    def phrase(literal: int) -> str:
        parent = name(literal // PER_FEATURE)
        return "NOT " * bool(literal & NEGATED) + (_later(parent, 1) if literal & LAGGED else _enclosed(parent))

    if hold > SAME:
        now, then = (
            name(literal // PER_FEATURE).rpartition("=")[0] for literal in sorted(literals[:2], key=LAGGED.__and__)
        )
        gate = reset // PER_FEATURE
        return f"{now} the same as {then} " + ("1 step ago" if gate == BIAS else f"at the last {_enclosed(name(gate))}")
    words = " AND ".join(phrase(literal) for literal in literals if literal != ALWAYS) or phrase(ALWAYS)
    if hold == 1:
        return words
    if hold > COUNT:
        return f"{_enclosed(words)} at least {hold - COUNT} times" + f" since {phrase(reset)}" * (reset != NEVER)
    if hold > DELAY:
        return _later(words, hold - DELAY)
    words = _enclosed(words) + (", held" if hold == FOREVER else f", held for {hold} steps")
    return words if reset == NEVER else f"{words} until {phrase(reset)}"


def _later(words: str, steps: int) -> str:
    """A chain of delays, or a delayed memory, reads as one span of time."""
    held = re.fullmatch(r"(.*), held(?: for (\d+) steps)?", words)
    if held and not held[1].endswith(" ago"):
        return _ago(held[1], f"{steps} to {int(held[2]) + steps - 1} steps" if held[2] else f"{steps} or more steps")
    if earlier := re.fullmatch(r"(.*?) (\d+)(?: to (\d+)|( or more))? steps? ago", _enclosed(words)):
        until = f" to {int(earlier[3]) + steps}" if earlier[3] else earlier[4] or ""
        return _ago(earlier[1], f"{int(earlier[2]) + steps}{until} steps")
    return _ago(_enclosed(words), f"{steps} step" + "s" * (steps > 1))


def _ago(words: str, span: str) -> str:
    return f"({words}) {span} ago" if words[-1:].isdigit() else f"{words} {span} ago"  # two numbers would run together


def _enclosed(words: str) -> str:
    """In parentheses, if it has parts."""
    outer, nested = words, 1
    while nested:
        outer, nested = re.subn(r"\([^()]*\)", "", outer)
    return f"({words})" if outer.startswith("NOT ") or " AND " in outer or ", held" in outer else words
