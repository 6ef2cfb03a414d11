"""Tasks that are seen as noisy pictures."""

from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from minigrid.wrappers import ImgObsWrapper, RGBImgPartialObsWrapper

from tenure.envs.parts import require_count

_SIDE = 5
_ROWS, _COLUMNS = np.indices((_SIDE, _SIDE)) - _SIDE // 2
_SHAPES = np.array([_ROWS * _COLUMNS == 0, abs(_ROWS) == abs(_COLUMNS), np.maximum(abs(_ROWS), abs(_COLUMNS)) == 2])
_DARK, _LIGHT = 40, 220


def _noisy(random: np.random.Generator, pixels: np.ndarray, noise: float) -> np.ndarray:
    return (pixels + random.normal(0, noise, pixels.shape)).round().clip(0, 255).astype(np.uint8)


def _noisy_view(env: gym.Env, noise: float, pixels: np.ndarray) -> np.ndarray:
    return _noisy(env.np_random, pixels, noise)


def minigrid_pixels(task: str = "MiniGrid-DoorKey-5x5-v0", tile: int = 8, noise: float = 8, **kwargs: Any) -> gym.Env:
    """A MiniGrid task's partial view in RGB, `tile` pixels to a cell, with Gaussian noise."""
    env = ImgObsWrapper(RGBImgPartialObsWrapper(gym.make(task, **kwargs), tile))
    return gym.wrappers.TransformObservation(env, partial(_noisy_view, env, noise), env.observation_space)


class SpotTheShape(gym.Env):
    """A plus, a cross or a square, five pixels wide, lies at any pixel of a noisy picture. Naming it pays 1.

    Each episode is one step.
    """

    def __init__(self, size: int = 32, noise: float = 8) -> None:
        require_count("size", size, 12)
        self._size, self._noise = size, noise
        self.observation_space = spaces.Box(0, 255, (size, size, 3), np.uint8)
        self.action_space = spaces.Discrete(len(_SHAPES))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._shape = int(self.np_random.integers(len(_SHAPES)))
        row, column = self.np_random.integers(self._size - _SIDE + 1, size=2)
        self._pixels = np.full((self._size, self._size, 3), _DARK)
        self._pixels[row : row + _SIDE, column : column + _SIDE][_SHAPES[self._shape]] = _LIGHT
        return _noisy(self.np_random, self._pixels, self._noise), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        correct, picture = bool(action == self._shape), _noisy(self.np_random, self._pixels, self._noise)
        return picture, float(correct), True, False, {"correct": correct}
