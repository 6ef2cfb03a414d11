"""A GIF of an environment's first frames."""

import math
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

from tenure.scripts.run.errors import RunError

_FRAMES = 300
_PIXELS = 512
_CHANNELS = (1, 3, 4)
_OVERSHOOT = 2  # values up to this are taken for a scale that ends at 1


class Gif(gym.Wrapper):
    """Keeps the picture after each of the first resets and steps."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            raise RunError("gif needs an environment that renders as rgb_array")
        self._frames: list[np.ndarray] = []

    def reset(self, **kwargs: Any) -> Any:
        return self._draw(self.env.reset(**kwargs))

    def step(self, action: Any) -> Any:
        return self._draw(self.env.step(action))

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        duration = max(20, 1000 // (self.metadata.get("render_fps") or 10))  # browsers slow down anything faster
        black, white = _scale(self._frames)
        levels = (np.clip((frame - np.float32(black)) * (255 / (white - black)), 0, 255) for frame in self._frames)
        first, *rest = (Image.fromarray(frame.round().astype(np.uint8)) for frame in levels)
        first.save(path, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)

    def _draw(self, result: Any) -> Any:
        if len(self._frames) < _FRAMES:
            self._frames.append(_small(_pixels(self.env.render())))
        return result


def _pixels(rendered: Any) -> np.ndarray:
    """[rows, columns, 3], from grey, RGB or RGBA, with the channels last or first."""
    frame = np.atleast_3d(rendered) if np.ndim(rendered) == 2 else np.asarray(rendered)
    if frame.ndim == 3 and frame.shape[2] not in _CHANNELS:
        frame = frame.transpose(1, 2, 0)
    if frame.ndim != 3 or frame.shape[2] not in _CHANNELS:
        raise ValueError(f"render must give a picture, not a {type(rendered).__name__} of shape {np.shape(rendered)}")
    return frame.repeat(3, 2) if frame.shape[2] == 1 else frame[..., :3]


def _small(frame: np.ndarray) -> np.ndarray:
    if frame.dtype == np.uint8:
        image = Image.fromarray(frame)
        image.thumbnail((_PIXELS, _PIXELS))
        return np.asarray(image)
    stride = math.ceil(max(frame.shape) / _PIXELS)
    return np.nan_to_num(frame[::stride, ::stride].astype(np.float32), posinf=0, neginf=0)


def _scale(frames: list[np.ndarray]) -> tuple[float, float]:
    """The values of black and white. They are judged over all the frames, since one alone may just be dark."""
    if all(frame.dtype == np.uint8 for frame in frames):
        return 0, 255
    least, most = min(float(frame.min()) for frame in frames), max(float(frame.max()) for frame in frames)
    white = 1 if most <= _OVERSHOOT else 255 if most <= 255 * _OVERSHOOT else most
    return (-white if least < -white / 2 else 0), white
