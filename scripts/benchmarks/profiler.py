"""Where a training run's time goes, by part of the step.

A step is one compiled call, which no Python profiler sees into. So the methods in `PARTS` are wrapped to read a clock,
and the step is compiled again with them. A moment counts for the innermost wrapped method that is running.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import numba
import numpy as np
import torch

from tenure.agent import Agent
from tenure.agent.kernels.loops import give_form
from tenure.scripts.run.loop import Transition
from tenure.scripts.run.training import Training

# By path from the agent. What `advance` does outside the other methods is the bookkeeping of the state.
PARTS = {
    "encode": ["encoder.encode"],
    "state": ["advance"],
    "learn": ["_learn"],
    "plan": ["_plan"],
    "curate": ["_discover", "curator.test", "curator.welcome"],
    "act": ["behaviour.act"],
}
NAMES = ("log", "environment", "call", *PARTS)  # time counts for the first unless something else is running

# A ledger holds each name's nanoseconds, and then these. The first two are C's struct timespec.
_SECONDS, _NANOSECONDS, _SINCE, _RUNNING = range(len(NAMES), len(NAMES) + 4)
_MONOTONIC = time.CLOCK_MONOTONIC  # reading the CPU clock is a system call, which would take as long as some parts
_clock_gettime = numba.types.ExternalFunction("clock_gettime", numba.intc(numba.intc, numba.uintp))


def _now(ledger: Any) -> int:
    return time.clock_gettime_ns(_MONOTONIC)


def _compiled_now(ledger: Any) -> int:
    _clock_gettime(_MONOTONIC, ledger[_SECONDS:].ctypes.data)
    return ledger[_SECONDS] * 1_000_000_000 + ledger[_NANOSECONDS]


give_form(_now, _compiled_now)


def _switch(ledger: Any, name: int) -> int:
    """Credits the time since the last switch to what was running, and returns that."""
    now, running = _now(ledger), int(ledger[_RUNNING])
    ledger[running] += now - ledger[_SINCE]
    ledger[_SINCE], ledger[_RUNNING] = now, name
    return running


def _timed(method: Callable[..., Any], name: int) -> Callable[..., Any]:
    """A part's method, in a form that Numba can still compile."""

    def timed(self: Any, *arguments: Any) -> Any:
        outer = _switch(self.ledger, name)
        result = method(self, *arguments)
        _switch(self.ledger, outer)
        return result

    return timed


def _timed_in_python(method: Callable[..., Any], name: int, ledger: np.ndarray) -> Callable[..., Any]:
    def timed(*arguments: Any, **keywords: Any) -> Any:
        outer = _switch(ledger, name)
        result = method(*arguments, **keywords)
        _switch(ledger, outer)
        return result

    return timed


@contextmanager
def timing(root: torch.nn.Module, parts: Mapping[str, list[str]]) -> Iterator[np.ndarray]:
    """Times the methods of `root` and its parts, and yields their ledger."""
    ledger = torch.zeros(_RUNNING + 1, dtype=torch.int64)
    with ExitStack() as patches:
        for name, paths in parts.items():
            for path, _, method in (path.rpartition(".") for path in paths):
                part = root.get_submodule(path)
                timed = _timed(getattr(type(part), method), NAMES.index(name))
                patches.enter_context(mock.patch.object(type(part), method, timed))
                patches.enter_context(mock.patch.dict(vars(part), ledger=ledger))  # not a buffer, so never saved
        yield ledger.numpy()


def profile(training: Training, watch: Callable[[Transition], None]) -> dict[str, float]:
    """Runs `training`, and returns each name's share of the time from the end of its first step to that of its last."""
    agent, spent = training.agent, []
    with timing(agent, PARTS) as ledger, ExitStack() as patches:
        for name, owner, methods in (
            ("environment", type(training.env), ("reset", "step")),
            ("call", Agent, ("start", "step")),
            ("encode", type(agent._observations), ("flatten",)),
        ):
            for method in methods:
                timed = _timed_in_python(getattr(owner, method), NAMES.index(name), ledger)
                patches.enter_context(mock.patch.object(owner, method, timed))

        def watch_and_read(transition: Transition) -> None:
            watch(transition)
            if transition.step in (1, training.settings.steps):
                _switch(ledger, 0)
                spent.append(ledger[: len(NAMES)].copy())

        training.run(watch_and_read)
    between = spent[-1] - spent[0]
    return dict(zip(NAMES, (between / between.sum()).tolist(), strict=True))
