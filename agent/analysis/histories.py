"""What an agent makes of a given history."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from gymnasium import Env
from torch import Tensor

from tenure.agent.agent import Agent
from tenure.agent.analysis.probe import Probe
from tenure.agent.masks import MaskFinder


class _Tables(NamedTuple):
    values: pd.Series
    features: pd.DataFrame  # a column per feature: whether it is on
    predictions: pd.DataFrame  # a column per declared question
    probabilities: pd.DataFrame  # a column per action
    backed_up: pd.DataFrame  # a column per action: b(s, a)
    options: pd.DataFrame  # by (t, option): its likeliest action, stopping, and its model's reward, duration and value
    projections: pd.DataFrame  # by (t, option), a column per tenured feature: its expectation at the option's end


class Replay(_Tables):
    """Tables whose index starts with `t`, the position in the history. Features and options go by id.

    The models can be asked more. There features go by definition, and a candidate is an action's index or "option N".
    """

    _probe: Probe
    _states: list[Tensor]
    _masks: Sequence[Any]

    @cached_property
    def expected_rewards(self) -> pd.DataFrame:
        """A column per action: r̂(s, a)."""
        rewards = [self._probe.expectations.rewards(x) for x in self._states]
        return pd.DataFrame(rewards, self.values.index, self.backed_up.columns)

    @cached_property
    def expected_features(self) -> pd.DataFrame:
        """By (t, candidate), a column per tenured feature: x̂ after an action, or E[γᴷ x] at an option's end."""
        models = self._probe.expectations
        rows = [models.features(candidate, x).numpy() for x in self._states for candidate in models.candidates]
        pairs = pd.MultiIndex.from_product([self.values.index, models.candidates], names=["t", "candidate"])
        return pd.DataFrame(rows, pairs, self._tenured)

    def rollout(self, t: int, plan: Sequence[int | str]) -> pd.DataFrame:
        """Imagines the candidates of `plan` in turn from step t: the reward of each, and v and x̂ after it."""
        steps = self._probe.expectations.rollout(self._states[self._position(t)], plan)
        rows = [[candidate, *step[:2], *step[2].tolist()] for candidate, step in zip(plan, steps, strict=True)]
        return pd.DataFrame(
            rows, pd.RangeIndex(len(rows), name="step"), ["candidate", "reward", "value", *self._tenured]
        )

    def account(self, t: int) -> pd.DataFrame:
        """The decision at step t, by candidate. `backed_up` is `reward` plus `value`, and `optimism` is added to it."""
        models, t = self._probe.expectations, self._position(t)
        rows = list(models.account(self._states[t], self._probe.legal(self._masks[t])))
        for row in rows:
            row["features"] = [(self._definitions[slot], weight) for slot, weight in row["features"]]
        return pd.DataFrame(rows, pd.Index(models.candidates, name="candidate"))

    def _position(self, t: int) -> int:
        if not -len(self._states) <= t < len(self._states):
            raise ValueError(f"the history has the steps 0 to {len(self._states) - 1}, not {t}")
        return t

    @cached_property
    def _definitions(self) -> dict[int, str]:
        return {slot: words for slot, (words, *_) in self._probe.describe_features().items()}

    @cached_property
    def _tenured(self) -> pd.Index:
        return pd.Index([self._definitions[slot] for slot in self._probe.expectations.tenured.tolist()], name="feature")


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
    *,
    masks: Sequence[Any] | None = None,
) -> Replay:
    """Shows the agent an episode from its start, in the arguments of `Agent.watch`, and reads it at each step.

    `masks` has one for each observation. Without it, an observation's own `action_mask` is used.
    """
    masks = list(map(MaskFinder(), observations) if masks is None else masks)
    if len(masks) != len(observations):
        raise ValueError(f"{len(observations)} observations need as many masks, not {len(masks)}")
    if masks and masks[-1] is not None and not any(map(np.any, masks[-1])):  # the episode had ended
        masks[-1] = None
    probe = Probe(agent)
    states, _ = probe.episode(observations, rewards, actions)
    times, ids = pd.RangeIndex(len(states), name="t"), pd.Index(probe.ids, name="feature")
    choices = pd.RangeIndex(len(probe.actions), name="action")
    pairs = pd.MultiIndex.from_product([times, probe.option_ids.values()], names=["t", "option"])
    options, ends = [], []
    for on, mask in zip(states, masks, strict=True):
        for option in probe.option_ids:
            *heads, end = probe.project(option, on)
            options.append((int(probe.option_policy(option, on, mask).argmax()), probe.stopping(option, on), *heads))
            ends.append(end)
    known, tenured = (probe.statistics.exists | states.any(0)).numpy(), probe.statistics.tenured.numpy()
    walk = Replay(
        pd.Series([probe.value(on) for on in states], times, name="value"),
        pd.DataFrame(states.numpy()[:, known], times, ids[known]),
        pd.DataFrame([probe.answers(on) for on in states], times, list(agent.config.predictions)),
        pd.DataFrame(list(map(probe.policy, states, masks)), times, choices),
        pd.DataFrame([probe.backed_up(on) for on in states], times, choices),
        pd.DataFrame(options, pairs, ["action", "stopping", "reward", "duration", "value"]),
        pd.DataFrame(np.reshape(ends, (-1, len(ids)))[:, tenured], pairs, ids[tenured]),
    )
    walk._probe, walk._states, walk._masks = probe, list(map(probe.read, states)), masks
    return walk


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
    mask: Any = None,
) -> OptionRun:
    """Steps `env`, which stands where the history ends, by the option with this id until it stops.

    The actual figures are discounted as the model's are: Σ γᵏ R, Σ γᵏ and γᴷ x_K, and b = Σ γᵏ (R - R̄) + γᴷ v(x_K).
    They are one sample of what the model expects. `seed` draws the option's actions and its stopping.
    `mask` is the present one, which is needed only where it came in the info.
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
    mask = MaskFinder(env)(observations[-1]) if mask is None else mask
    steps = list(islice(probe.run_option(slot, env, state, random, mask), limit))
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
