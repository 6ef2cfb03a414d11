"""MiniGrid's observation, declared as what it is: category codes, a direction and words."""

import math
import string
from collections.abc import Callable
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from minigrid import wrappers
from minigrid.core.mission import MissionSpace
from minigrid.envs.babyai import MoveTwoAcross
from minigrid.minigrid_env import MiniGridEnv

from tenure.envs.minigrid_images import DIRECTIONS, grid_space, one_hot_space, view_space
from tenure.envs.missions import mission_codes, mission_space
from tenure.envs.parts import layers, named

_REMEMBERED_VIEWS = 4096
_STOCK = ("minigrid.", "gymnasium.wrappers.common", "tenure.")  # modules that write no missions but MiniGrid's
_LETTERS = ("(none)", *string.ascii_lowercase, "space", "comma")  # FlatObsWrapper's


class _RememberedViews:
    """`MiniGridEnv.gen_obs`, which is nearly all of a step's cost, memoised on everything that it reads."""

    def __init__(self, env: MiniGridEnv) -> None:
        self.env = env
        self.images: dict[tuple, np.ndarray] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"env": self.env, "images": {}}

    def __call__(self) -> dict[str, Any]:
        env = self.env
        cells, width = env.grid.grid, env.grid.width
        left, top, right, bottom = view = tuple(map(int, env.get_view_exts()))
        left, right = max(left, 0), min(right, width)
        contents = [
            cell and cell.encode()
            for row in range(max(top, 0), min(bottom, env.grid.height))
            for cell in cells[row * width + left : row * width + right]
        ]
        key = (view, env.agent_dir, env.see_through_walls, env.carrying and env.carrying.encode(), *contents)
        image = self.images.get(key)
        if image is None:
            if len(self.images) == _REMEMBERED_VIEWS:
                self.images.clear()
            image = self.images[key] = type(env).gen_obs(env)["image"]
        return {"image": image.copy(), "direction": env.agent_dir, "mission": env.mission}


class _Declaration:
    """Finds MiniGrid's images and missions in a space, wherever subclasses and wrappers have put them."""

    def __init__(self, env: gym.Env) -> None:
        inner: Any = env.unwrapped
        image: Any = view_space(inner.agent_view_size)
        self._known: dict[Any, Any] = {space.shape: space for space in (grid_space(inner.width, inner.height), image)}
        for layer in reversed(layers(env)):  # an outer wrapper's meaning for a shape replaces an inner one's
            if isinstance(layer, wrappers.RGBImgObsWrapper | wrappers.RGBImgPartialObsWrapper):
                self._known.clear()
                continue
            if isinstance(layer, wrappers.FlatObsWrapper):
                letters = spaces.MultiDiscrete([len(_LETTERS)] * layer.maxStrLen)
                named(letters, [f"letter {k + 1}" for k in range(layer.maxStrLen)], [_LETTERS] * layer.maxStrLen)
                self._known[layer.observation_space.shape] = spaces.Dict(image=image, mission=letters)
                continue
            if isinstance(layer, wrappers.ViewSizeWrapper):
                image = view_space(layer.agent_view_size)
            elif isinstance(layer, wrappers.FullyObsWrapper):
                image = grid_space(inner.width, inner.height)
            elif isinstance(layer, wrappers.OneHotPartialObsWrapper):
                image = one_hot_space(image)
            self._known[image.shape] = self._known[math.prod(image.shape),] = image
        self._mission = mission_space(
            own_words=not all(type(layer).__module__.startswith(_STOCK) for layer in layers(env)),
            long=isinstance(inner, MoveTwoAcross) or not {"and", "seq"}.isdisjoint(getattr(inner, "instr_kinds", ())),
        )

    def __call__(self, space: Any, key: Any = None) -> Any:
        """`space` itself, if nothing in it is MiniGrid's."""
        if isinstance(space, spaces.Dict):
            first = [key for key in ("image", "direction", "mission") if key in space.spaces]
            parts = {key: self(space[key], key) for key in dict.fromkeys([*first, *space.spaces])}
            return space if all(parts[key] is space[key] for key in parts) else spaces.Dict(list(parts.items()))
        if isinstance(space, spaces.Tuple):
            items = [self(part) for part in space]
            return space if all(new is old for new, old in zip(items, space, strict=True)) else spaces.Tuple(items)
        if isinstance(space, MissionSpace | spaces.Text):
            return self._mission if key == "mission" else _renamed(self._mission)
        if key == "direction" and space == spaces.Discrete(len(DIRECTIONS)) and not hasattr(space, "names"):
            return named(spaces.Discrete(len(DIRECTIONS)), ["facing"], [DIRECTIONS])
        if isinstance(space, spaces.Box) and space.dtype.kind in "iu" and (space.high == 255).all():
            return self._image(space)
        return space

    def _image(self, box: spaces.Box) -> Any:
        """An image may have been flattened, and may be one of a stack of frames."""
        known = self._known.get(box.shape)
        if isinstance(known, spaces.Dict) or (known is not None and known.shape == box.shape):
            return known
        frames = 1 if known is not None else math.prod(box.shape[:1])
        known = known if known is not None else self._known.get(box.shape[1:])
        if known is None or isinstance(known, spaces.Dict):
            return box
        names = [f"frame {k + 1} " * (frames > 1) + name for k in range(frames) for name in known.names]
        counts = np.array(list(map(len, known.labels)) * frames).reshape(box.shape)
        return named(spaces.MultiDiscrete(counts), names, known.labels * frames)


def _renamed(words: spaces.MultiDiscrete) -> spaces.MultiDiscrete:
    """Without its names, so that its place in the observation names it."""
    space = spaces.MultiDiscrete(words.nvec)
    vars(space)["labels"] = vars(words)["labels"]
    return space


def _reader(space: Any) -> Callable[[Any], Any]:
    """Turns an observation, or a part of one, into a member of the `space` that was declared for it."""
    if isinstance(space, spaces.Dict):
        parts = [(key, _reader(part)) for key, part in space.items()]

        def read(value: Any) -> dict[Any, Any]:
            value = _unflattened(value, space["image"].shape) if isinstance(value, np.ndarray) else value
            return {key: part(value[key]) for key, part in parts}

        return read
    if isinstance(space, spaces.Tuple):
        items = list(map(_reader, space))
        return lambda value: tuple(item(part) for item, part in zip(items, value, strict=True))
    if isinstance(space, spaces.MultiDiscrete | spaces.MultiBinary):
        sizes = np.ravel(getattr(space, "nvec", 2)).tolist()
        return lambda value: np.array(
            mission_codes(value, len(sizes), sizes[0]) if isinstance(value, str) else value, space.dtype
        )
    return int if isinstance(space, spaces.Discrete) else lambda value: value


def _unflattened(flat: np.ndarray, shape: Any) -> dict[str, np.ndarray]:
    """FlatObsWrapper's observation is the image, and then each letter of the mission, one-hot."""
    image, bits = np.split(flat, [math.prod(shape)])
    return {"image": image.reshape(shape), "mission": bits.reshape(-1, len(_LETTERS) - 1) @ np.arange(1, len(_LETTERS))}


class MiniGridCodes(gym.ObservationWrapper, gym.utils.RecordConstructorArgs):
    """Images as the object, colour and state of each cell, missions as words, and all other entries as they are."""

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.ObservationWrapper.__init__(self, env)
        grid_env: Any = env.unwrapped
        # A user may compute the view another way.
        if type(grid_env).__module__.startswith("minigrid.") and "gen_obs" not in vars(grid_env):
            grid_env.gen_obs = _RememberedViews(grid_env)
        self.observation_space = _Declaration(env)(env.observation_space)

    def observation(self, observation: Any) -> Any:
        return self._read(observation)

    @cached_property
    def _read(self) -> Callable[[Any], Any]:
        return _reader(self.observation_space)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_read"}


def with_codes(env: gym.Env) -> gym.Env:
    """`env` itself, if it shows nothing of MiniGrid's any more."""
    coded = MiniGridCodes(env)
    return env if coded.observation_space is env.observation_space else coded
