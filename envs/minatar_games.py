"""A MinAtar game with named cells, a run that its seed alone decides, and frames that can be saved."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np

from tenure.envs.parts import named

_CELL_PIXELS = 16


class MinAtarGame(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Leaves the observation as it is: bits [row, column, channel]."""

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._game = env.get_wrapper_attr("game")
        channels = {index: name for name, index in self._game.env.channels.items()}
        cells = np.ndindex(tuple(self._game.state_shape()))
        names = [f"row {row} column {column} {channels[channel]}" for row, column, channel in cells]
        self.observation_space = named(copy.deepcopy(env.observation_space), names, [("off", "on")] * len(names))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self._game.last_action = 0  # or the last action of the run before could stick
        return self.env.reset(seed=seed, options=options)

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return self.env.render()
        frame = np.asarray(self.unwrapped.render())  # a pixel per cell, from 0 to 1, which Gymnasium's checker rejects
        return (255 * frame).astype(np.uint8).repeat(_CELL_PIXELS, 0).repeat(_CELL_PIXELS, 1)
