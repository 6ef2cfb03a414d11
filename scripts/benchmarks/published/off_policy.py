"""Collision (Ghiassian and Sutton, 2021) and Baird's counterexample, for each of the agent's off-policy corrections.

On Collision, each rule's step size is the best power of two on other seeds, and the references are read by eye from
the paper's plots. On Baird's, emphatic TD is stable in expectation, but its follow-on trace has unbounded variance.
"""

import numpy as np

from tenure.agent.learning.off_policy import METHODS
from tenure.envs.off_policy import OffPolicyEnv
from tenure.scripts.benchmarks.published.result import Result
from tenure.scripts.benchmarks.published.rig import Predictor
from tenure.scripts.benchmarks.published.stream import Stream, record, task

COLLISION_STEPS = 20_000
STEP_SIZES = 2.0 ** -np.arange(3, 13)
TUNING_SEEDS = range(10)
PUBLISHED = {("rho", 0): 0.32, ("emphatic", 0): 0.12, ("rho", 1): 0.10, ("emphatic", 1): 0.10}
PUBLISHED |= {("vtrace", 1): 0.16, ("tree_backup", 1): 0.16}
BAIRD_STEPS = 20_000
BAIRD_STEP_SIZE = 2.0**-7


def value_errors(env: OffPolicyEnv, weights: np.ndarray) -> np.ndarray:
    """The root of the squared error, weighted as the behaviour visits the states, for each row of `weights`."""
    with np.errstate(all="ignore"):
        errors = np.sqrt((weights @ env.features.T - env.values(env.target)) ** 2 @ env.occupancy(env.behaviour))
    return np.where(np.isnan(errors), np.inf, errors)


def bellman_errors(env: OffPolicyEnv, weights: np.ndarray) -> np.ndarray:
    """Likewise for the expected δ under the target. If the features can fit any values, TDRC minimises this."""
    (moves, rewards), values = env.chain(env.target), weights @ env.features.T
    return np.sqrt((rewards + env.discount * values @ moves.T - values) ** 2 @ env.occupancy(env.behaviour))


def collision_runs(seeds: range) -> list[tuple[OffPolicyEnv, Stream]]:
    """Each run has its own features."""
    envs = [task("Collision-v0", feature_seed=seed) for seed in seeds]
    return [(env, record(env, COLLISION_STEPS, seed, env.behaviour)) for env, seed in zip(envs, seeds, strict=True)]


def collision_errors(
    runs: list[tuple[OffPolicyEnv, Stream]], method: str, bootstrapping: float, step_sizes: np.ndarray
) -> np.ndarray:
    """The mean over the runs of the root value error: [step sizes, steps]."""
    errors = np.zeros((len(step_sizes), COLLISION_STEPS))
    for env, stream in runs:
        predictor = Predictor(env, method, bootstrapping)
        errors += [value_errors(env, predictor.weights(stream, step_size)) for step_size in step_sizes]
    return errors / len(runs)


def collision(seeds: range) -> Result:
    result = Result(xlabel="steps", ylabel="root value error", ylim=(0, 0.8))
    tuning, runs = collision_runs(TUNING_SEEDS), collision_runs(seeds)
    for bootstrapping in (0, 1):
        for method in METHODS:
            best = STEP_SIZES[[collision_errors(tuning, method, bootstrapping, STEP_SIZES).mean(1).argmin()]]
            errors, name = collision_errors(runs, method, bootstrapping, best)[0], f"{method}, λ {bootstrapping}"
            published = PUBLISHED.get((method, bootstrapping))
            result.add(
                f"{name}, step 2^{np.log2(best[0]):.0f}", errors.mean(), ".3f", f"{published:.2f}" if published else ""
            )
            if published:
                result.curves[name] = np.arange(COLLISION_STEPS)[::50], errors[::50]
    return result


def baird(seeds: range) -> Result:
    env, result = task("Baird-v0"), Result(xlabel="steps", ylabel="root value error", yscale="log")
    streams = [record(env, BAIRD_STEPS, seed, env.behaviour) for seed in seeds]
    result.add("at the start", value_errors(env, env.first_weights[None])[0], ".3g")
    for method in METHODS:
        predictor = Predictor(env, method, 0.0)
        runs = np.array([predictor.weights(stream, BAIRD_STEP_SIZE, env.first_weights) for stream in streams])
        errors, published = np.median(value_errors(env, runs), 0), {"rho": "diverges", "tdrc": "stable"}.get(method, "")
        result.add(method, errors[-1], ".3g", published)
        if method == "tdrc":
            for when, t in (("at the start", 0), ("at the end", -1)):
                result.add(f"tdrc, root Bellman error {when}", np.median(bellman_errors(env, runs[:, t])), ".3g")
        result.curves[method] = np.arange(BAIRD_STEPS), errors
    return result
