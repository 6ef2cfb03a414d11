"""The tracking task of Sutton (1992), for the agent's self-tuning step sizes.

The target sums 5 of 20 normal inputs with signs, and one sign flips every 20 examples. Every input is tuned in full at
each example. Inside the agent the active features share one meta step, so its own is larger.
"""

import numpy as np

from tenure.scripts.benchmarks.published.result import Result
from tenure.scripts.benchmarks.published.rig import Tracker

INPUTS, RELEVANT, PERIOD = 20, 5, 20
SETTLING, MEASURED = 20_000, 10_000  # examples
FIRST_STEP = 0.05  # as published
META_STEP = 0.015  # as if the inputs shared one of 0.3
OTHER_META_STEPS = (0.005, 0.05, 0.3)
FIXED_STEPS = (0.02, 0.03, 0.04, 0.05, 0.06)


def track(seed: int, first_step: float, meta_step: float) -> tuple[float, np.ndarray]:
    """The mean squared error after settling, and the step sizes [examples, inputs]."""
    random, examples = np.random.default_rng(seed), SETTLING + MEASURED
    flips = np.eye(RELEVANT)[random.integers(RELEVANT, size=examples // PERIOD)]
    signs = (1 - 2 * flips).cumprod(0).repeat(PERIOD, 0)
    inputs = random.standard_normal((examples, INPUTS))
    targets = (signs * inputs[:, :RELEVANT]).sum(1)
    errors, steps = Tracker(INPUTS, first_step, meta_step).learn(inputs, targets)
    return float(np.mean(errors[SETTLING:] ** 2)), steps


def idbd(seeds: range) -> Result:
    result = Result(xlabel="examples", ylabel="step size", ylim=(0, 0.2))
    fixed = min(np.mean([track(seed, step, 0.0)[0] for seed in seeds]) for step in FIXED_STEPS)
    errors, runs = zip(*(track(seed, FIRST_STEP, META_STEP) for seed in seeds), strict=True)
    result.add("squared error, best fixed step", fixed, ".2f", "3.5")
    result.add("squared error, tuned steps", np.mean(errors), ".2f", "1.5")
    for meta_step in OTHER_META_STEPS:
        error = np.mean([track(seed, FIRST_STEP, meta_step)[0] for seed in seeds])
        result.add(f"squared error, tuned with a meta step of {meta_step}", error, ".2f")
    for name, steps in zip(("relevant", "irrelevant"), np.split(np.mean(runs, 0), [RELEVANT], 1), strict=True):
        result.add(f"step of the {name} inputs", steps[SETTLING:].mean(), ".3f")
        result.curves[f"{name} inputs"] = np.arange(len(steps)), steps.mean(1)
    return result
