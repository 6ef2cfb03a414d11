"""What an agent makes of a given history."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from gymnasium import Env

from tenure.agent.agent import Agent
from tenure.agent.analysis.probe import Probe


class Replay(NamedTuple):
    """Tables whose index starts with `t`, the position in the history. Features and options go by id."""

    values: pd.Series
    features: pd.DataFrame  # a column per feature: whether it is on
    predictions: pd.DataFrame  # a column per declared question
    probabilities: pd.DataFrame  # a column per action
    backed_up: pd.DataFrame  # a column per action: b(s, a)
    options: pd.DataFrame  # by (t, option): its likeliest action, stopping, and its model's reward, duration and value
    projections: pd.DataFrame  # by (t, option), a column per tenured feature: its expectation at the option's end


class OptionRun(NamedTuple):
    """Both tables have the columns `projected` and `actual`."""

    outcome: pd.DataFrame  # reward, duration and value
    features: pd.DataFrame  # the tenured features at the end, with their definitions
    actions: list[Any]
    end: str  # stopped, terminated, truncated or limit


def replay(
    agent: Agent,
    observations: Sequence[Any],
    rewards: Sequence[float] | None = None,
    actions: Sequence[Any] | None = None,
) -> Replay:
    """Shows the agent an episode from its start, in the arguments of `Agent.watch`, and reads it at each step."""
    probe = Probe(agent)
    states, _ = probe.episode(observations, rewards, actions)
    times, ids = pd.RangeIndex(len(states), name="t"), pd.Index(probe.ids, name="feature")
    choices = pd.RangeIndex(len(probe.actions), name="action")
    pairs = pd.MultiIndex.from_product([times, probe.option_ids.values()], names=["t", "option"])
    options, ends = [], []
    for on in states:
        for option in probe.option_ids:
            *heads, end = probe.project(option, on)
            options.append((int(probe.option_policy(option, on).argmax()), probe.stopping(option, on), *heads))
            ends.append(end)
    known, tenured = (probe.statistics.exists | states.any(0)).numpy(), probe.statistics.tenured.numpy()
    return Replay(
        pd.Series([probe.value(on) for on in states], times, name="value"),
        pd.DataFrame(states.numpy()[:, known], times, ids[known]),
        pd.DataFrame([probe.answers(on) for on in states], times, list(agent.config.predictions)),
        pd.DataFrame([probe.policy(on) for on in states], times, choices),
        pd.DataFrame([probe.backed_up(on) for on in states], times, choices),
        pd.DataFrame(options, pairs, ["action", "stopping", "reward", "duration", "value"]),
        pd.DataFrame(np.reshape(ends, (-1, len(ids)))[:, tenured], pairs, ids[tenured]),
    )


def run_option(
    agent: Agent,
    option: int,
    env: Env,
    observations: Sequence[Any],
    rewards: Sequence[float] | None = None,
    actions: Sequence[Any] | None = None,
    *,
    seed: int = 0,
    limit: int = 1000,
) -> OptionRun:
    """Steps `env`, which stands where the history ends, by the option with this id until it stops.

    The actual figures are discounted as the model's are: Σ γᵏ R, Σ γᵏ and γᴷ x_K, and b = Σ γᵏ (R - R̄) + γᴷ v(x_K).
    They are one sample of what the model expects. `seed` draws the option's actions and its stopping.
    """
    if limit < 0:
        raise ValueError(f"limit must be at least 0, not {limit}")
    agent.check_spaces(env.observation_space, env.action_space)
    probe, random = Probe(agent), np.random.default_rng(seed)
    slots = {id: slot for slot, id in probe.option_ids.items()}
    if option not in slots:
        raise ValueError(f"there is no option {option}; the agent has the ids {sorted(slots)}")
    slot, (states, state) = slots[option], probe.episode(observations, rewards, actions)
    projection = probe.project(slot, states[-1])
    steps = list(islice(probe.run_option(slot, env, state, random), limit))
    on, end = steps[-1].on if steps else states[-1], "stopped"
    if steps and (steps[-1].terminated or steps[-1].truncated):
        end = "terminated" if steps[-1].terminated else "truncated"
    elif len(steps) == limit and random.random() >= probe.stopping(slot, on):
        end = "limit"
    weights = probe.discount ** np.arange(len(steps) + 1)
    total, duration = float(weights[:-1] @ [step.reward for step in steps]), float(weights[:-1].sum())
    weight = 0.0 if end == "terminated" else float(weights[-1])
    value = total - probe.rate * duration + weight * probe.value(on)
    outcome = {"projected": projection[:3], "actual": (total, duration, value)}
    described, tenured = probe.describe_features(), probe.statistics.tenured.nonzero()[:, 0].tolist()
    features = pd.DataFrame(
        [(described[i][0], float(projection.features[i]), weight * float(on[i])) for i in tenured],
        pd.Index([probe.ids[i] for i in tenured], name="id"),
        ["definition", "projected", "actual"],
    )
    features = features.sort_values("projected", ascending=False, kind="stable")
    return OptionRun(
        pd.DataFrame(outcome, ["reward", "duration", "value"]), features, [step.action for step in steps], end
    )
