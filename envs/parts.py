"""What the built-in environments share: named spaces, layers, argument checks and drawing."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # north, east, south, west, as (row, column)

WALL, FLOOR, AGENT, GOAL, SIGNAL = range(5)
_PALETTE = np.array([(60, 60, 70), (235, 235, 235), (215, 60, 50), (60, 170, 80), (240, 190, 40)], np.uint8)
_TILE_PIXELS = 16

SpaceT = TypeVar("SpaceT", bound=gym.Space)


def named(space: SpaceT, names: Sequence[str], labels: Sequence[Sequence[str]] | None = None) -> SpaceT:
    """Give a leaf space a name for each entry, in C order, and optionally a label for each category of each entry."""
    vars(space)["names"] = list(names)
    if labels is not None:
        vars(space)["labels"] = [list(categories) for categories in labels]
    return space


def named_bits(names: Sequence[str]) -> gym.spaces.MultiBinary:
    """One bit per name, labelled off and on."""
    return named(gym.spaces.MultiBinary(len(names)), names, [("off", "on")] * len(names))


def layers(env: gym.Env) -> list[Any]:
    """An environment's wrappers, outermost first, and then the environment itself."""
    return [env, *layers(env.env)] if isinstance(env, gym.Wrapper) else [env]


def require_count(name: str, value: Any, least: int) -> None:
    """Refuse an argument that is not a whole number of at least `least`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


class TiledEnv(gym.Env):
    """An environment that renders as a grid of coloured tiles."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(self, render_mode: str | None) -> None:
        self.render_mode = render_mode

    def _tiles(self) -> np.ndarray:
        """The picture, [rows, columns], in the codes WALL to SIGNAL."""
        raise NotImplementedError

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return _PALETTE[self._tiles()].repeat(_TILE_PIXELS, 0).repeat(_TILE_PIXELS, 1)
