"""The reward rate and the centred values of the two-loop task (Wan, Naik and Sutton, 2021)."""

import numpy as np

from tenure.scripts.benchmarks.published.result import Result
from tenure.scripts.benchmarks.published.rig import Evaluator
from tenure.scripts.benchmarks.published.stream import record, task

STEPS = 50_000
SMALL_STEP = 0.02
RATE, VALUES = 0.3, (-0.2, -1.4, -1.1, -0.8, -0.5, 0.6, 0.9, 1.2, 1.5)  # published, for the even policy


def evaluate(seeds: range, objective: str = "average", step_size: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The mean over the runs of R̄ [steps], and of v over their second halves [states]."""
    env = task("TwoLoops-v0")
    runs = [Evaluator(env, objective, step_size).learn(record(env, STEPS, seed)) for seed in seeds]
    rates, values = (np.mean(column, 0) for column in zip(*runs, strict=True))
    return rates, values[STEPS // 2 :].mean(0)


def two_loops(seeds: range) -> Result:
    result, (rates, values) = Result(xlabel="steps", ylabel="reward rate"), evaluate(seeds)
    result.add("rate", rates[STEPS // 2 :].mean(), ".3f", str(RATE))
    for state, published in enumerate(VALUES):
        result.add(f"value of state {state}", values[state], ".3f", str(published))
    error = np.abs(evaluate(seeds, step_size=SMALL_STEP)[1] - VALUES).max()
    result.add(f"largest error of a value, at a gain of {SMALL_STEP}", error, ".3f")
    result.curves["even policy"] = np.arange(STEPS), rates
    return result
