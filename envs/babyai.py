"""Keeps BabyAI's level generator off the terminal."""

from contextlib import redirect_stdout
from typing import Any

import gymnasium as gym


class QuietLevel(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """A level prints a line for each layout that it draws and rejects. This drops them."""

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        with redirect_stdout(None):
            return self.env.reset(seed=seed, options=options)
