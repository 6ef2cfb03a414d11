"""The agent-environment loop, which knows nothing of logs, files or budgets."""

import math
import os
import random
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import gymnasium as gym
import numpy as np

from tenure.agent.masks import MaskFinder
from tenure.envs import make
from tenure.scripts.run.errors import RunError


class Actor(Protocol):
    """What the loop needs of an agent."""

    def start(self, observation: Any, mask: Any = None, /) -> Any: ...

    def step(self, reward: float, observation: Any, terminated: bool, truncated: bool, mask: Any = None, /) -> Any: ...


@dataclass
class Position:
    """Where a run stands between two steps. With the agent and the environment, it is all of the run's state."""

    reset_seed: int | None  # for the next reset only
    step: int = 0
    action: Any = None  # chosen and not yet taken; None between episodes
    episode_return: float = 0.0
    episode_length: int = 0


class Episode(NamedTuple):
    total: float
    length: int


class Transition(NamedTuple):
    step: int  # counts from 1
    reward: float
    info: dict[str, Any]
    episode: Episode | None  # the episode that this step ended


def seed_globals(seed: int) -> None:
    """Seed the generators that an environment falls back on when it ignores its own."""
    import torch  # here, so that an id can be checked without it

    seed_plain(seed)
    torch.default_generator.manual_seed(seed % 2**64)


def seed_plain(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


def find_user_modules() -> None:
    """Let the current folder's environments and rules be imported."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # last, so that the user's files shadow no library


def make_env(id: str, kwargs: dict[str, Any]) -> gym.Env:
    """`make`, with `module:Id` found in the current folder, and any failure as a `RunError`."""
    find_user_modules()
    with making(id):
        return make(id, **kwargs)


@contextmanager
def making(id: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        vector = re.search("Vector|VecEnv|vector_entry_point|num_envs", str(error))
        remedy = "; the agent learns from one stream, so name one environment, not a vector of them" if vector else ""
        raise RunError(f"cannot make the environment {id}: {type(error).__name__}: {error}{remedy}") from error


def interact(agent: Actor, env: gym.Env, position: Position, masks: bool = True) -> Iterator[Transition]:
    """Step for ever from `position`, which is kept up to date. Between two items, everything can be saved."""
    find_mask = MaskFinder(env) if masks else lambda *_: None
    while True:
        step = position.step + 1
        try:
            if position.action is None:
                observation, info = ask(env.reset, seed=position.reset_seed)
                position.reset_seed, position.episode_return, position.episode_length = None, 0.0, 0
                position.action = agent.start(observation, ask(find_mask, observation, info))
            observation, reward, terminated, truncated, info = ask(env.step, position.action)
            reward = _finite(reward)
            mask = None if terminated else ask(find_mask, observation, info)
            position.action = agent.step(reward, observation, terminated, truncated, mask)
        except (RunError, ValueError) as error:
            raise RunError(f"step {step}: {error}") from error
        position.step = step
        position.episode_return += reward
        position.episode_length += 1
        episode = Episode(position.episode_return, position.episode_length) if terminated or truncated else None
        yield Transition(step, reward, info, episode)


def _finite(reward: Any) -> float:
    try:
        if math.isfinite(number := reward.item() if isinstance(reward, np.ndarray) else reward):
            return float(number)
    except (TypeError, ValueError):
        pass
    raise RunError(f"the environment's reward must be one finite number, not {reward!r}")


def ask(method: Any, *args: Any, **kwargs: Any) -> Any:
    """Calls an environment's method. What that raises becomes a `RunError` that says where."""
    try:
        return method(*args, **kwargs)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{os.path.basename(frame.filename)}, line {frame.lineno}"
        raise RunError(f"the environment raised {type(error).__name__}: {error} ({place})") from error
