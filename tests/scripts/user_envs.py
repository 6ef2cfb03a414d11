"""A user's own module of environments: no render_mode, no rendering, and a mishap on request."""

import os
import random
import signal
from pathlib import Path

import gymnasium as gym
import numpy as np


class Coin(gym.Env):
    """Call the coin that is shown, seven times an episode. The coin comes from the global generators."""

    observation_space = gym.spaces.Box(0, 1, (1,))
    action_space = gym.spaces.Discrete(2, start=5)

    def __init__(self, mishap=None, at=150):
        self.mishap, self.at, self.lifetime = mishap, at, 0
        if mishap == "lambda":
            self.unpicklable = lambda: None

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.toss(), {}

    def toss(self):
        self.coin = random.randrange(2) ^ np.random.randint(2)
        return np.float32([self.coin])

    def step(self, action):
        assert action in self.action_space
        self.time += 1
        self.lifetime += 1
        reward, observation = float(action == 5 + self.coin), self.toss()
        info = {"text": "ignored", "time": self.time, "coin": self.coin}
        info |= {"late": np.float32(2)} if self.lifetime > 100 else {}
        if self.lifetime == self.at:
            if self.mishap == "raise":
                raise KeyError("the cable came out")
            if self.mishap == "nan_reward":
                reward = np.nan
            if self.mishap == "inf_observation":
                observation[0] = np.inf
            if self.mishap and self.mishap.startswith("SIG"):
                with Path("signalled").open("a") as record:
                    record.write("once\n")
                for name in self.mishap.split("+"):
                    os.kill(os.getpid(), signal.Signals[name])
        return observation, reward, self.time == 7, False, info


class ForgetfulCoin(Coin, gym.utils.EzPickle):
    def __init__(self):
        Coin.__init__(self)
        gym.utils.EzPickle.__init__(self)


class Camera(Coin):
    observation_space = gym.spaces.Box(0, 255, (480, 640, 3), np.uint8)


class Keyboard(Coin):
    action_space = gym.spaces.MultiBinary(200)


class Markup(Coin):
    observation_space = gym.spaces.Box(0, 1, (1,))
    observation_space.names = ["<script>alert(1)</script> `$x$`"]


class Strict(gym.Env):
    """Raises on an illegal move. Its mask is in the `place` named, and at step `at` it is `bad` instead."""

    action_space = gym.spaces.Discrete(3)

    def __init__(self, place="info", bad=None, at=50):
        self.place, self.bad, self.at, self.lifetime = place, bad, at, 0
        mask = {"action_mask": gym.spaces.MultiBinary(3)} if place == "observation" else {}
        self.observation_space = gym.spaces.Dict(light=gym.spaces.Discrete(2), **mask)
        if place == "method":
            self.action_masks = self.legal

    def legal(self):
        return self.bad if self.bad is not None and self.lifetime == self.at else self.mask

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.mask = self.np_random.permutation(np.int8([1, 0, 0]))
        shown = {self.place: {"action_mask": self.legal()}}
        return {"light": 0} | shown.get("observation", {}), shown.get("info", {})

    def step(self, action):
        if not self.mask[action]:
            raise ValueError("an illegal move")
        self.lifetime += 1
        observation, info = self.reset()
        return observation, float(action), self.lifetime % 7 == 0, False, info


for env in (Coin, ForgetfulCoin, Camera, Keyboard, Markup, Strict):
    gym.register(f"{env.__name__}-v0", env)
