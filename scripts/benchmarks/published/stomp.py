"""Planning with a reward-respecting option on the rooms of Sutton et al. (2023).

Planning starts from weights of zero, and applies eq. 4 at step 1 to the two rooms, in shuffled sweeps or independent
draws. A look-ahead is one b(s, o). Exact rows load the true models, and their references are computed from the paper's
description. Learned rows take the models and the option from a random walk, and their references are read by eye from
its figure 1. Here the option's model enters every backup at face value, which it does not in the whole agent.
"""

from collections.abc import Callable, Iterable

import numpy as np

from tenure.envs.stomp_rooms import StompRooms
from tenure.scripts.benchmarks.published import exact
from tenure.scripts.benchmarks.published.result import Result, first
from tenure.scripts.benchmarks.published.rig import LEARN_MODELS, LEARN_OPTION, Rig
from tenure.scripts.benchmarks.published.stream import record, task

START_VALUES = {"two_rooms": 0.842943, "four_rooms": 0.725118}
LEVELS = (0.42, 0.80)  # of the mean start value
LEARNING_STEPS = 100_000  # as published: half for the option and half for its model, which here learn together
SWEEPS = 60
ORDERS = 40  # of planning, for each seed

Ordering = Callable[[np.random.Generator, np.ndarray], np.ndarray]


def shuffled(random: np.random.Generator, states: np.ndarray) -> np.ndarray:
    return random.permuted(np.tile(states, (SWEEPS, 1)), axis=1).ravel()


def independent(random: np.random.Generator, states: np.ndarray) -> np.ndarray:
    return random.choice(states, SWEEPS * len(states))


def exact_rig(env: StompRooms, option: exact.Option | None = None) -> Rig:
    rig = Rig(env)
    rig.set_models(env.transitions, env.expected_rewards())
    if option:
        rig.aim(env.hallways[0], option)
        rig.set_option_model(exact.model(env, option))
    return rig


def learned_rigs(env: StompRooms, seeds: range, steps: int = LEARNING_STEPS) -> list[Rig]:
    rigs = [Rig(env, seed) for seed in seeds]
    for rig, seed in zip(rigs, seeds, strict=True):
        rig.aim(env.hallways[0])
        rig.watch(record(env, steps, seed), LEARN_MODELS | LEARN_OPTION)
    return rigs


def start_value(env: StompRooms) -> float:
    """Where planning with exact action models ends."""
    return exact_rig(env).iterate(np.tile(np.flatnonzero(~env.terminal), 5 * SWEEPS), env.start)[-1]


def curve(
    env: StompRooms, rigs: Iterable[Rig], seeds: range, with_option: bool, ordering: Ordering = shuffled
) -> tuple[np.ndarray, np.ndarray]:
    """Look-aheads, and the mean start value after them. Every backup costs one for each action and option."""
    runs, states = [], np.flatnonzero(~env.terminal)
    for rig, seed in zip(rigs, seeds, strict=False):
        random = np.random.default_rng(seed)
        runs += [rig.iterate(ordering(random, states), env.start, with_option) for _ in range(ORDERS)]
    return (env.transitions.shape[1] + with_option) * np.arange(1, len(runs[0]) + 1), np.mean(runs, 0)


def stomp(seeds: range) -> Result:
    result = Result(xlabel="look-aheads", ylabel="mean start value", xlim=(0, 6000), ylim=(0, 0.9))
    for layout, value in START_VALUES.items():
        env = task("StompRooms-v0", layout=layout)
        best = env.optimal_values()[env.start]
        result.add(f"{layout}: start value", best, ".6f", str(value))
        result.add(f"{layout}: error of planning with exact models", abs(start_value(env) - best), ".0e")
    env = task("StompRooms-v0")
    option, values = exact.reward_respecting(env, env.hallways[0])
    result.add("start value of the hallway subtask", values[env.start], ".6f", f"{0.99**11:.6f}")

    respecting = [exact_rig(env, option)] * len(seeds)
    shortest = [exact_rig(env, exact.shortest_path(env, env.hallways[0]))] * len(seeds)
    learned = learned_rigs(env, seeds)
    for name, rigs, with_option, ordering, references in (
        ("exact actions", respecting, False, shuffled, ("2,748", "3,452")),
        ("exact option", respecting, True, shuffled, ("880", "1,375")),
        ("exact actions, independent draws", respecting, False, independent, ("4,584", "6,576")),
        ("exact option, independent draws", respecting, True, independent, ("1,380", "2,700")),
        ("exact shortest-path option", shortest, True, shuffled, ("", "")),
        ("learned actions", learned, False, shuffled, ("2,850", "3,500")),
        ("learned option", learned, True, shuffled, ("1,150", "2,000")),
    ):
        look_aheads, means = curve(env, rigs, seeds, with_option, ordering)
        for level, reference in zip(LEVELS, references, strict=True):
            result.add(f"{name}: look-aheads to {level:.2f}", first(look_aheads, means >= level), ",.0f", reference)
        if name.startswith("learned"):
            result.add(f"{name}: last start value", means[-1], ".3f", "0.843")
        if ordering is shuffled and name != "exact actions":
            result.curves[name] = look_aheads, means
    return result
