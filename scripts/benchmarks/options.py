"""Whether a trained agent's options do what they are for."""

import copy
from collections.abc import Iterator
from itertools import islice
from statistics import fmean

import numpy as np
import torch
from gymnasium import Env

from tenure.agent import Agent
from tenure.agent.analysis.probe import Probe
from tenure.scripts.benchmarks.jobs import Job
from tenure.scripts.benchmarks.metrics import Figure
from tenure.scripts.run.loop import Position, interact

FIGURES = (
    Figure("steps that an option lasts", ".1f"),
    Figure("share of starts from which the option reaches its feature"),
    Figure("the same for the main policy"),
    Figure("the option's share of the starts from which either does"),
    Figure("share of backups won by options", ".3f"),
)
_STARTS, _BETWEEN_STARTS, _LIMIT = 10, 7, 30


def _trials(agent: Agent, env: Env, position: Position, seed: int) -> Iterator[tuple[int, bool, bool]]:
    """From states of the frozen agent's life: each option's length and success, and the main policy's success."""
    probe, random, life = Probe(agent), np.random.default_rng(seed), interact(agent, env, position)
    for _ in range(_STARTS):
        list(islice(life, _BETWEEN_STARTS))
        while position.action is None:
            next(life)
        start, state = copy.deepcopy(env), agent.state.present()
        seen = torch.zeros_like(state.on[0])
        for transition in islice(life, _LIMIT):
            seen |= agent.state.present().on[0]
            if transition.episode:
                break
        for option, feature in probe.goals.items():
            if not state.on[0, feature]:
                steps = list(islice(probe.run_option(option, copy.deepcopy(start), state, random), _LIMIT))
                yield len(steps), bool(steps and steps[-1].on[feature]), bool(seen[feature])


def measure(job: Job) -> list[float | None]:
    """Trains, and returns a value for each of `FIGURES`."""
    run, position = job.run, Position(job.run.seed)
    with job.environment() as env:
        agent = Agent(env.observation_space, env.action_space, run.agent, run.seed)
        for _ in islice(interact(agent, env, position), run.steps):
            pass
        trials = list(_trials(agent.eval(), env, position, run.seed))
    means = map(fmean, zip(*trials, strict=True)) if trials else [None] * 3
    possible = [reached for _, reached, seen in trials if reached or seen]
    return [*means, fmean(possible) if possible else None, agent.statistics()["planning/share_won_by_options"]]
