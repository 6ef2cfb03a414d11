"""How fast an option's model becomes right: with planning (§6) or without, and under each off-policy correction.

Both learn the hallway option's model while another policy acts. Emphatic TD needs far smaller steps than the agent
takes. The other corrections cannot be told apart, partly because ρ is capped under each. Tree backup is the default,
since its trace never grows and it needs no second set of weights.
"""

import numpy as np

from tenure.agent.learning.off_policy import METHODS
from tenure.envs.stomp_rooms import StompRooms
from tenure.scripts.benchmarks.published import exact
from tenure.scripts.benchmarks.published.result import Result, first
from tenure.scripts.benchmarks.published.rig import LEARN_MODELS, LEARN_OPTION, PLAN_OPTION, Rig
from tenure.scripts.benchmarks.published.stream import Stream, record, task

TIMES = np.unique(np.geomspace(100, 200_000, 120).astype(int))  # at which the error is measured
LEVELS = (0.5, 0.25)  # of the error
LEARNED = LEARN_MODELS | LEARN_OPTION
PLANNED = LEARNED | PLAN_OPTION
CORRECTION_TIMES = np.linspace(0, 50_000, 11).astype(int)[1:]
EXPLORATION = 0.3  # of the behaviour that otherwise heads for the goal


def gaps(rig: Rig, truth: exact.Model) -> np.ndarray:
    """|r̂ - r| + ‖x̂ - E[γᴷ x_K]‖₁ / ‖x‖₁ for the option: [states]."""
    model, features = rig.option_model(), rig.design[:, 1:]
    misplaced = np.abs(model.arrival - truth.arrival @ features).sum(1) / features.sum(1).max()
    return np.abs(model.reward - truth.reward) + misplaced


def model_errors(env: StompRooms, seed: int, work: int, times: np.ndarray = TIMES) -> np.ndarray:
    """The mean gap of the exact hallway option's model at each of the `times`, over the states in which it goes on."""
    option = exact.reward_respecting(env, env.hallways[0])[0]
    truth, rig, stream = exact.model(env, option), Rig(env, seed), record(env, times[-1], seed)
    rig.aim(env.hallways[0], option)
    errors = []
    for start, stop in zip([0, *times], times, strict=False):
        rig.watch(stream.between(start, stop), work)
        errors.append(gaps(rig, truth)[truth.duration > 0].mean())
    return np.array(errors)


def option_models(seeds: range) -> Result:
    result = Result(xlabel="real steps", ylabel="error of the option's model", xscale="log")
    for layout in ("two_rooms", "four_rooms"):
        env = task("StompRooms-v0", layout=layout)
        for name, work in ((f"{layout}, learned", LEARNED), (f"{layout}, planned", PLANNED)):
            runs = [model_errors(env, seed, work) for seed in seeds]
            for level in LEVELS:
                result.add(f"{name}: steps to {level}", np.median([first(TIMES, run <= level) for run in runs]), ",.0f")
            result.add(f"{name}: last error", np.median(runs, 0)[-1], ".3f")
            result.curves[name] = TIMES, np.median(runs, 0)
    return result


def corrected_errors(env: StompRooms, stream: Stream, method: str) -> np.ndarray:
    """Learns an option and its model. The mean gap over the stream's states, at each of `CORRECTION_TIMES`."""
    rig, errors = Rig(env, off_policy=method), []
    rig.aim(env.hallways[0])
    for start, stop in zip([0, *CORRECTION_TIMES], CORRECTION_TIMES, strict=False):
        rig.watch(stream.between(start, stop), LEARN_OPTION)
        errors.append(gaps(rig, exact.model(env, rig.option()))[stream.states].mean())
    return np.nan_to_num(errors, nan=np.inf, posinf=np.inf)


def corrections(seeds: range) -> Result:
    result = Result(xlabel="real steps", ylabel="error of the option's model, tilings", yscale="log")
    for name, tilings, exploration in (
        ("cells, random walk", False, 1.0),
        ("tilings, heading for the goal", True, EXPLORATION),
    ):
        env = task("StompRooms-v0", layout="four_rooms", tilings=tilings)
        best = exact.greedy(env.expected_rewards() + env.discount * env.transitions @ env.optimal_values())
        behaviour = (1 - exploration) * best + exploration / best.shape[1]
        streams = [record(env, CORRECTION_TIMES[-1], seed, behaviour) for seed in seeds]
        for method in METHODS:
            errors = np.median([corrected_errors(env, stream, method) for stream in streams], 0)
            result.add(f"{name}: {method}", errors[-1], ".3g")
            if tilings:
                result.curves[method] = CORRECTION_TIMES, errors
    return result
