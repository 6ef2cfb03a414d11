"""Planning with features that overlap: four offset tilings of the two rooms.

With learned models the values settle only as fast as the models learn. Until then a policy that is greedy on b alone
can loop, which the agent's futility and its actor are there to break.
"""

import numpy as np

from tenure.envs.stomp_rooms import StompRooms
from tenure.scripts.benchmarks.published import exact
from tenure.scripts.benchmarks.published.result import Result
from tenure.scripts.benchmarks.published.rig import LEARN_MODELS, PLAN_VALUES, Rig
from tenure.scripts.benchmarks.published.stream import record, task

TIMES = np.linspace(0, 500_000, 51).astype(int)  # at which the values are read


def planned(env: StompRooms, seed: int, exact_models: bool, times: np.ndarray = TIMES) -> tuple[np.ndarray, float]:
    """The default planner during a random walk: v [times, states], and the true start value of its greedy policy."""
    rig, stream = Rig(env, seed, bias=True), record(env, times[-1], seed)
    if exact_models:
        rig.set_models(env.transitions, env.expected_rewards())
    values = []
    for start, stop in zip([0, *times], times, strict=False):
        rig.watch(stream.between(start, stop), PLAN_VALUES | (0 if exact_models else LEARN_MODELS))
        values.append(rig.values())
    return np.array(values), env.values(exact.greedy(rig.backed_up()))[env.start]


def iterated_error(env: StompRooms, seed: int, step_size: float, backups: int) -> float:
    """The largest error in v after eq. 4 with exact models, at states drawn uniformly."""
    rig = Rig(env, seed)
    rig.set_models(env.transitions, env.expected_rewards())
    rig.iterate(np.random.default_rng(seed).choice(np.flatnonzero(~env.terminal), backups), env.start, False, step_size)
    return float(np.nan_to_num(np.abs(rig.values() - env.optimal_values()).max(), nan=np.inf, posinf=np.inf))


def tilings(seeds: range) -> Result:
    """The planner's backup is soft, so a gap is from where it settles with a feature per cell, not from the optimum."""
    result = Result(xlabel="real steps", ylabel="largest gap in v", yscale="log")
    tabular = None
    for name, overlap, exact_models in (
        ("cells, exact models", False, True),
        ("tilings, exact models", True, True),
        ("tilings, learned models", True, False),
    ):
        env = task("StompRooms-v0", tilings=overlap)
        values, returns = map(np.array, zip(*(planned(env, seed, exact_models) for seed in seeds), strict=True))
        tabular = values[0, -1] if tabular is None else tabular
        errors = np.abs(values - tabular).max(2)
        result.add(f"{name}: start value", np.median(values[:, -1, env.start]), ".3f")
        result.add(f"{name}: largest gap, worst seed", errors[:, -1].max(), ".4f")
        result.add(f"{name}: greedy return, worst seed", returns.min(), ".3f", "0.843")
        if overlap:
            result.curves[name] = TIMES, np.median(errors, 0)
    for step_size in (1.0, 0.1):
        error = np.median([iterated_error(env, seed, step_size, 400_000) for seed in seeds])
        result.add(f"tilings, eq. 4 at step {step_size}: largest error", error, ".3g")
    return result
