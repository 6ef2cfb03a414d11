"""The numbers in an environment's `info`, by name."""

import dataclasses
import functools
import logging
import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

MOST_NUMBERS = 256  # of one array or list; more are a picture or a history, and each would be a column
_DEEPEST = 8  # which also ends a structure that holds itself
_NUMBERS = (float, int, np.floating, np.integer, np.bool_, Real)

log = logging.getLogger("tenure")


def numbers(value: Any, name: str = "info", depth: int = 0) -> Iterator[tuple[str, float]]:
    """Named like `info/parts/speed` and `info/position[0]`. NaN means that there is no number this time."""
    if isinstance(value, dict | Mapping):
        for key, inner in value.items() if depth < _DEEPEST else ():
            yield from numbers(inner, f"{name}/{_one_line(key)}", depth + 1)
    elif isinstance(value, _NUMBERS):
        if not math.isnan(number := float(value)):
            yield name, number
    elif hasattr(value, "_asdict") or (dataclasses.is_dataclass(value) and not isinstance(value, type)):
        fields = getattr(value, "_fields", None) or [field.name for field in dataclasses.fields(value)]
        yield from numbers({field: getattr(value, field) for field in fields}, name, depth)
    elif hasattr(value, "shape") and hasattr(value, "tolist"):  # an array or a tensor
        if (size := math.prod(value.shape)) > MOST_NUMBERS:
            _note_skipped(name)
        elif depth < _DEEPEST:
            yield from numbers(value.item() if size == 1 else value.tolist(), name, depth + 1)
    elif isinstance(value, list | tuple):
        if len(value) > MOST_NUMBERS:
            _note_skipped(name)
        elif depth < _DEEPEST:
            for index, inner in enumerate(value):
                yield from numbers(inner, f"{name}[{index}]", depth + 1)


def _one_line(key: Any) -> str:
    text = f"{key}"
    return text if text.isprintable() else " ".join(text.split())


@functools.cache
def _note_skipped(name: str) -> None:
    log.warning("warning: %s has over %d entries, and is not logged", name, MOST_NUMBERS)
