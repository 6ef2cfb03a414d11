"""One job of a benchmark: a task, a setting and a seed."""

import dataclasses
import functools
import hashlib
import importlib.resources
import json
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

import gymnasium as gym
import hydra
import numpy as np
import torch

from tenure.agent import Agent, AgentConfig
from tenure.conf.settings import TrainSettings
from tenure.scripts.benchmarks import peers
from tenure.scripts.benchmarks.metrics import PREDICTION_ERROR
from tenure.scripts.benchmarks.tasks import TASKS, Task
from tenure.scripts.run.command import typed
from tenure.scripts.run.folder import versions, write_text
from tenure.scripts.run.loop import Position, RunError, Transition, interact, make_env, seed_globals

RANDOM = "random"


@dataclass(frozen=True)
class Job:
    task_name: str
    task: Task
    setting: str
    run: TrainSettings  # the environment, the agent, the steps and the seed

    @classmethod
    def compose(cls, task_name: str, setting: str) -> Self:
        """A job with its settings checked, and its task's own step budget."""
        task = TASKS[task_name]
        words = [] if setting in (RANDOM, *peers.PEERS) else setting.split()
        stated = [word if "=" in word else f"agent={word}" for word in words]
        run = typed(TrainSettings, hydra.compose("train", task.overrides.split() + stated))
        if task.metric == PREDICTION_ERROR and not words:
            raise RunError(f"{task_name} measures a prediction, which {setting} does not make")
        if task.reward_shift and setting in peers.PEERS:
            raise RunError(f"{task_name} shifts the rewards, which the peer {setting} does not take")
        AgentConfig.from_dict(dataclasses.asdict(run.agent))
        return cls(task_name, task, setting, dataclasses.replace(run, steps=task.steps))

    def replace(self, **settings: Any) -> Self:
        """This job with other settings of tenure-train."""
        return dataclasses.replace(self, run=dataclasses.replace(self.run, **settings))

    @property
    def peer(self) -> str | None:
        return self.setting if self.setting in peers.PEERS else None

    def environment(self) -> AbstractContextManager[gym.Env]:
        """Readies this process as tenure-train would, and makes the task."""
        torch.set_num_threads(1)
        seed_globals(self.run.seed)
        return closing(make_env(self.run.env.id, self.run.env.kwargs))

    def result_file(self, folder: Path) -> Path:
        """Named for all that decides the result: a changed agent never reads a stale one, and its peers keep theirs."""
        run = dataclasses.asdict(self.run)
        if self.peer:
            learner = peers.identity(self.peer, self.run.env.id)
        else:
            learner = [run["agent"], run["masks"], self.setting == RANDOM, source()]
        decisive = [run["env"], run["steps"], self.task.reward_scale, self.task.reward_shift, learner]
        digest = hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()[:12]
        return folder / f"{self.task_name}-{self.peer or 'tenure'}-{digest}-{self.run.seed}.json"


@functools.cache
def source() -> list[Any]:
    """The package versions, and a digest of the code and presets that train and measure Tenure."""
    patterns = {"agent": "*.py", "envs": "*.py", "scripts": "*.py", "conf": "agent/*.yaml"}
    folders = {Path(str(importlib.resources.files(f"tenure.{name}"))): pattern for name, pattern in patterns.items()}
    files = [file for folder, pattern in folders.items() for file in sorted(folder.rglob(pattern))]
    return [versions(), hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()]


class RandomPolicy:
    def __init__(self, action_space: gym.Space, seed: int) -> None:
        self._actions = action_space
        self._actions.seed(seed + 1)  # the environment's generator has the seed itself

    def start(self, observation: Any, mask: Any = None) -> Any:
        if mask is not None and isinstance(self._actions, gym.spaces.Discrete):
            return self._actions.sample(np.asarray(mask, np.int8))
        return self._actions.sample()

    def step(self, reward: float, observation: Any, terminated: bool, truncated: bool, mask: Any = None) -> Any:
        return None if terminated or truncated else self.start(observation, mask)


class ScaledRewards:
    """An agent that is paid in another currency than the one in which it is measured."""

    def __init__(self, agent: Agent, scale: float, shift: float = 0.0) -> None:
        self._agent, self._scale, self._shift = agent, scale, shift

    def start(self, observation: Any, mask: Any = None) -> Any:
        return self._agent.start(observation, mask)

    def step(self, reward: float, observation: Any, terminated: bool, truncated: bool, mask: Any = None) -> Any:
        return self._agent.step(reward * self._scale + self._shift, observation, terminated, truncated, mask)


def with_predictions(stream: Iterator[Transition], agent: Agent) -> Iterator[Transition]:
    """The stream with the agent's answers in each step's info, for a metric to read."""
    return (step._replace(info=step.info | {"predictions": agent.predictions()}) for step in stream)


def measure(job: Job, result_file: Path) -> None:
    """Train as tenure-train would, with no run folder, until the metric has its answer. A peer uses all its steps."""
    run, metric, scale = job.run, job.task.metric, job.task.reward_scale
    assert run.steps is not None
    result: dict[str, Any] = {"task": job.task_name, "setting": job.setting, "seed": run.seed, "diverged": False}
    began = time.process_time()
    with job.environment() as env:
        agent, skipped = None, 0
        try:
            if job.peer:
                taken: list[Transition] = []
                peers.train(job.peer, dataclasses.asdict(run.env), run.steps, run.seed, taken.append, scale)
                stream = iter(taken)
            elif job.setting == RANDOM:
                skipped = int(metric.unread * run.steps)  # it learns nothing, so it can start where the metric does
                stream = interact(RandomPolicy(env.action_space, run.seed), env, Position(run.seed, skipped), run.masks)
            else:
                agent = Agent(env.observation_space, env.action_space, run.agent, run.seed)
                stream = interact(
                    ScaledRewards(agent, scale, job.task.reward_shift), env, Position(run.seed), run.masks
                )
                if run.agent.predictions:
                    stream = with_predictions(stream, agent)
            values = metric.measure(islice(stream, run.steps - skipped), run.steps)
        except FloatingPointError:
            values, result["diverged"] = [None] * len(metric.figures), True
    result["figures"] = {figure.name: value for figure, value in zip(metric.figures, values, strict=True)}
    result["statistics"] = {} if agent is None else agent.statistics()
    result["cpu_seconds"] = round(time.process_time() - began, 1)
    write_text(result_file, json.dumps(result, indent=2))
