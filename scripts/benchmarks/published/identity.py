"""§3.3: under a linear value function, an expectation model gives the same backups as a distribution model.

Squashing the values breaks the identity, and a sample model only approaches it.
"""

import numpy as np
import torch

from tenure.agent.models.references import DistributionModel, SampleModel
from tenure.scripts.benchmarks.published.result import Result
from tenure.scripts.benchmarks.published.rig import Rig
from tenure.scripts.benchmarks.published.stream import record, task

STEPS = 20_000
DRAWS = np.array([1, 10, 100, 1000])


def gaps(seed: int) -> np.ndarray:
    """Root mean squared differences from the distribution model's b(s, a), on the four rooms seen through tilings.

    They are for the expectation model, for the same under the value function tanh(wᵀx), and for each of `DRAWS`.
    """
    env = task("StompRooms-v0", layout="four_rooms", tilings=True)
    distribution, rig = DistributionModel(*env.transitions.shape[:2]), Rig(env, seed)
    distribution.learn(*map(torch.from_numpy, record(env, STEPS, seed)[:4]))
    rewards = distribution.rewards().numpy()
    rig.set_models(distribution.chances().numpy(), rewards)
    rig.set_values(np.random.default_rng(seed).standard_normal(len(rewards)))

    values, expected = torch.from_numpy(rig.values()), rig.backed_up()
    squashed = rewards + env.discount * np.tanh((expected - rewards) / env.discount)
    linear, nonlinear = (distribution.backed_up(v, env.discount).numpy() for v in (values, values.tanh()))
    samples, generator = SampleModel(distribution), torch.Generator().manual_seed(seed)
    sampled = [samples.backed_up(values, env.discount, draws, generator).numpy() for draws in DRAWS]
    return np.sqrt(np.square([expected - linear, squashed - nonlinear, *(sampled - linear)]).mean((1, 2)))


def identity(seeds: range) -> Result:
    result = Result(xlabel="draws", ylabel="difference from the distribution model", xscale="log", yscale="log")
    linear, nonlinear, *sampled = np.mean([gaps(seed) for seed in seeds], 0)
    result.add("expectation model, linear values", linear, ".1e", "0")
    result.add("expectation model, squashed values", nonlinear, ".3f")
    for draws, gap in zip(DRAWS, sampled, strict=True):
        result.add(f"sample model, {draws:,} per backup", gap, ".3f")
    result.curves["sample model"] = DRAWS, np.array(sampled)
    result.curves["expectation model"] = DRAWS, np.full(len(DRAWS), linear)
    return result
