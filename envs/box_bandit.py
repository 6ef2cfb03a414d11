"""A contextual bandit whose action has too many combinations to list."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from tenure.envs.parts import require_count


class BoxBandit(gym.Env):
    """Each context has a target, drawn uniformly from the action's Box. Each episode is one step.

    The reward is 1 less the squared distance to the target over that of a random action on average. So the random
    policy earns 0, and the best one 1.
    """

    def __init__(self, dims: int = 8, contexts: int = 4) -> None:
        require_count("dims", dims, 1)
        require_count("contexts", contexts, 1)
        self.observation_space, self.action_space = spaces.Discrete(contexts), spaces.Box(-1, 1, (dims,))
        self._targets = np.random.default_rng(0).uniform(-1, 1, (contexts, dims))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        super().reset(seed=seed)
        self._context = int(self.np_random.integers(len(self._targets)))
        return self._context, {}

    def step(self, action: np.ndarray) -> tuple[int, float, bool, bool, dict]:
        target = self._targets[self._context]
        return self._context, float(1 - np.sum((action - target) ** 2) / np.sum(1 / 3 + target**2)), True, False, {}
