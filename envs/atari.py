"""An Atari game that can be saved in mid-episode."""

import copy
from typing import Any

import gymnasium as gym


class AtariGame(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Pickling an ALE environment only builds a new one, and the emulator's own state leaves out the sticky action.

    So this keeps the state from the start of the episode, and plays the actions since then again.
    """

    keeps_state = True

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._start: tuple[Any, Any] | None = None
        self._actions: list[Any] = []

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        first = self.env.reset(seed=seed, options=options)
        game: Any = self.unwrapped
        self._start, self._actions = (game.ale.cloneState(include_rng=True), copy.deepcopy(game.np_random)), []
        return first

    def step(self, action: Any) -> Any:
        self._actions.append(action)
        return self.env.step(action)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._start is not None:
            game: Any = self.unwrapped
            game.reset()
            game.ale.restoreState(self._start[0])
            game.np_random = copy.deepcopy(self._start[1])
            for action in self._actions:
                game.step(action)
