"""The list of actions that a space allows."""

import itertools
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from tenure.agent.spaces.description import COARSE, CODES, describe, is_whole

MAX_ACTIONS = 128
BOX_GRID = 5  # evenly spaced values of each dimension of a Box of actions, ends included


class Actions:
    """The actions of a space, numbered from 0. A product is enumerated, and a real dimension gets a grid."""

    def __init__(self, space: spaces.Space) -> None:
        if isinstance(space, spaces.Tuple | spaces.Dict):
            raise ValueError(f"the action space {space} is not supported; wrap it as one MultiDiscrete or Box")
        describe(space)
        self._actions = [
            combination[0]
            if isinstance(space, spaces.Discrete)
            else np.array(combination, space.dtype).reshape(space.shape or ())
            for combination in itertools.product(*_choices(space))
        ]
        self._indices = {_key(action): index for index, action in enumerate(self._actions)}

    def __len__(self) -> int:
        return len(self._actions)

    def __getitem__(self, index: int) -> Any:
        action = self._actions[index]
        return action if isinstance(action, int) else action.copy()

    def index(self, action: Any) -> int:
        """The number of `action`."""
        if (index := self._indices.get(_key(action))) is None:
            raise ValueError(f"{action!r} is not one of the agent's {len(self)} actions")
        return index


def _key(action: Any) -> tuple[Any, ...]:
    return tuple(np.asarray(action).ravel().tolist())


def _choices(space: Any) -> Sequence[Sequence[Any]]:
    """The values of each entry of an action."""
    if isinstance(space, spaces.Box):
        return _box_choices(space)
    if isinstance(space, spaces.MultiBinary):
        starts, counts = [0] * math.prod(space.shape), [2] * math.prod(space.shape)
    else:  # as Python's integers, which cannot overflow
        starts = np.ravel(space.start).tolist()
        counts = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()
    _limit(space, math.prod(counts))
    ranges = [range(start, start + count) for start, count in zip(starts, counts, strict=True)]
    if any(values[-1] > np.iinfo(space.dtype).max for values in ranges):
        raise ValueError(f"the action space {space} has actions that {space.dtype} cannot hold; give it a wider dtype")
    return [list(map(int, getattr(space, CODES)))] if hasattr(space, CODES) else ranges


def _box_choices(space: Any) -> Sequence[Sequence[Any]]:
    bounds = list(zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True))
    if not space.is_bounded() or not all(math.isfinite(high - low) for low, high in bounds):
        raise ValueError(f"the action space {space} is unbounded, so it has no grid; give it finite bounds")
    count = math.prod(high - low + 1 for low, high in bounds) if is_whole(space) and not hasattr(space, COARSE) else 0
    if 0 < count <= MAX_ACTIONS:
        return [range(low, high + 1) for low, high in bounds]
    grids = np.linspace(space.low.ravel().astype(float), space.high.ravel().astype(float), BOX_GRID, axis=1)
    number = int if is_whole(space) else space.dtype.type
    choices = [  # a large integer or a long double may round to a float beyond the bounds
        sorted({min(max(number(value), low), high) for value in grid})
        for grid, (low, high) in zip(grids, bounds, strict=True)
    ]
    _limit(space, kept := math.prod(map(len, choices)))
    if count:
        warnings.warn(
            f"the action space {space} has {count:,} actions, over the limit of {MAX_ACTIONS}, so the agent takes only "
            f"a grid of {kept}; wrap the environment to offer those that matter",
            stacklevel=1,
        )
    return choices


def _limit(space: spaces.Space, count: int) -> None:
    if count > MAX_ACTIONS:
        raise ValueError(
            f"the action space {type(space).__name__} of shape {space.shape} has {count:,} actions, over the "
            f"limit of {MAX_ACTIONS}; wrap the environment to offer fewer"
        )
