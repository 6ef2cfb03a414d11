"""The one place where analysis reads the agent's parts."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import Env
from torch import Tensor, nn

from tenure.agent.agent import Agent
from tenure.agent.analysis.expectations import Expectations
from tenure.agent.kernels.primitives import PER_FEATURE
from tenure.agent.masks import MaskFinder
from tenure.agent.models.options import DURATION
from tenure.agent.rules import feature_statistics
from tenure.agent.spaces import Actions
from tenure.agent.state.cell import BIAS, NO_ACTION, UNKNOWN_ACTION, State
from tenure.agent.state.layout import BINS
from tenure.agent.state.names import base_names, relation_name, unit_kind, unit_name

GIVEN = ("observation", "built-in")  # the kinds of feature that are not generated
LONGEST_PARENT = 120  # characters; a longer definition appears in its children's by id
RECENT_STATES = 100  # over which an option's length is averaged


class Projection(NamedTuple):
    """What an option's model expects, each part discounted as the agent's objective is."""

    reward: float
    duration: float
    value: float  # b(s, o)
    features: np.ndarray  # [slots] at the option's end; NaN for a feature without tenure


class OptionStep(NamedTuple):
    action: Any
    reward: float
    on: Tensor  # the state that followed
    terminated: bool
    truncated: bool


class Probe:
    """A frozen copy of an agent, so that no question can disturb the original.

    Features and options are addressed by slot here. `on` is a state: whether each feature is on, [slots].
    """

    def __init__(self, agent: Agent) -> None:
        self._agent = copy.deepcopy(agent, {id(agent.rules): nn.Identity()}).cpu().eval()
        self.actions = Actions(agent.action_space)
        self.statistics = feature_statistics(self._agent)
        self.ids: list[int] = self._agent.pool.ids.tolist()
        self.discount = float(self._agent.value.discount)
        self.rate = float(self._agent.value.rate + self._agent.value.origin)  # R̄
        options, goals, holder = self._agent.options, self._agent.subproblems.goal, self._agent.tenure.holder
        live = [option for option in range(options.count) if options.exists(option)]
        self.option_ids = {option: int(options.ids[option]) for option in live}
        self.goals = {option: int(holder[goals[option]]) for option in live}

    def describe_features(self) -> dict[int, tuple[str, str, tuple[int, ...]]]:
        """The definition, the kind and the parents' ids of each slot that holds a feature."""
        agent, cell = self._agent, self._agent.state
        names = base_names(agent.layout, agent.filters, agent.encoder.moments)
        found: dict[int, tuple[str, str, tuple[int, ...]]] = {
            slot: (name, "observation" if slot >= cell.first_input else "built-in", ())
            for slot, name in enumerate(names)
        }
        for slot in range(
            cell.first_relation - len(agent.layout.tilings) * BINS * agent.layout.filters, cell.first_relation
        ):
            found[slot] = names[slot], "filter", ()
        for slot, key in enumerate(agent.relations.keys[: agent.relations.used].tolist(), cell.first_relation):
            kind = "tile" if agent.relations.is_tile(key) else "relation"
            found[slot] = relation_name(agent.layout, agent.relations, key, names), kind, ()
        for slot in range(cell.first_gated, cell.size):
            found[slot] = f"gated unit {slot - cell.first_gated}", "gated", ()

        def name(slot: int) -> str:
            known = slot in found and (slot < cell.first_unit or len(found[slot][0]) <= LONGEST_PARENT)
            return found[slot][0] if known else f"#{self.ids[slot]}"

        wiring = zip(cell.literals.tolist(), cell.resets.tolist(), cell.holds.tolist(), strict=True)
        units = sorted(enumerate(wiring, cell.first_unit), key=lambda unit: self.ids[unit[0]])  # parents first
        for slot, (literals, reset, hold) in units:
            if hold:
                parents = dict.fromkeys(self.ids[literal // PER_FEATURE] for literal in (*literals, reset))
                parents.pop(BIAS, None)
                found[slot] = unit_name(literals, reset, hold, name), unit_kind(literals, hold), tuple(parents)
        return found

    def describe_option(self, option: int) -> dict[str, Any]:
        agent, options = self._agent, self._agent.options
        going = [z for z in self._recent_places if agent.subproblems.stopping(option, z) < 0.5]
        durations = [agent.option_models.project(option, z)[DURATION] for z in going]
        return {
            "kappa": float(agent.subproblems.kappa()),
            "age": agent.history.now - int(options.born[option]),
            "length": float(np.mean(durations)) if durations else 0.0,
            "doubt": float(agent.option_models.doubt[option]),
            "trusted": agent.option_models.is_trusted(option),
            "usefulness": float(options.usefulness[option]),
            "backups_won": int(options.wins[option]),
        }

    @cached_property
    def expectations(self) -> Expectations:
        return Expectations(self._agent, self.option_ids)

    def symbols(self) -> dict[str, Tensor]:
        """For each picture in the observation, the patch that each symbol stands for."""
        vocabularies: Any = self._agent.vocabularies
        return {name: vocabularies[k].images() for k, name in enumerate(self._agent._observations.pictures)}

    @cached_property
    def _recent_places(self) -> list[Tensor]:
        pool, now, reach = self._agent.pool, self._agent.history.now, self._agent.history.recent()
        return [self._places(pool.recall(time)) for time in range(now, now - reach, -max(1, reach // RECENT_STATES))]

    def realised(self, question: int) -> np.ndarray:
        """Recent predictions beside the returns that followed: [steps, 2]."""
        return self._agent.questions.realised(question).numpy()

    @torch.no_grad()
    def follow(
        self,
        observations: Sequence[Any],
        rewards: Sequence[float],
        actions: Sequence[list[int]],
        state: State | None = None,
    ) -> tuple[Tensor, State]:
        """u over observations, each with the reward and the action's choices before it. Returns `on` [T, slots]."""
        inputs = self._agent.encode(observations)
        paid = torch.tensor([rewards], dtype=torch.float64)
        on, state = self._agent.state(inputs[None], torch.tensor([actions]), paid, state)
        return on[0] > 0.5, state

    def episode(
        self, observations: Sequence[Any], rewards: Sequence[float] | None = None, actions: Sequence[Any] | None = None
    ) -> tuple[Tensor, State]:
        """The same from an episode's start, with the arguments of `Agent.watch`."""
        last = len(observations) - 1
        if last < 0:
            raise ValueError("a history needs at least one observation")
        for name, given in (("rewards", rewards), ("actions", actions)):
            if given is not None and len(given) not in (last, last + 1):
                raise ValueError(f"{last + 1} observations need {last} {name}, not {len(given)}")
        dims = self._agent.choices.dims
        taken = [[UNKNOWN_ACTION] * dims] * last if actions is None else map(self.actions.chosen, actions[:last])
        paid = [0.0] * last if rewards is None else map(float, rewards[:last])
        return self.follow(observations, [0.0, *paid], [[NO_ACTION] * dims, *taken])

    @torch.no_grad()
    def starts(self, observations: Sequence[Any]) -> Tensor:
        """The state at the start of an episode that begins with each observation: [observations, slots]."""
        inputs, first = self._agent.encode(observations)[:, None], torch.full((len(observations), 1), NO_ACTION)
        return self._agent.state(inputs, first, torch.zeros(first.shape))[0][:, 0] > 0.5

    def value(self, on: Tensor) -> float:
        return self._agent.value.predict(self.read(on))

    def answers(self, on: Tensor) -> list[float]:
        questions = self._agent.questions
        return [questions.gvf.predict(q, on.nonzero()[:, 0]) for q in range(questions.count)]

    def legal(self, mask: Any) -> Tensor:
        return torch.from_numpy(self.actions.everything if mask is None else self.actions.legal(mask))

    def policy(self, on: Tensor, mask: Any = None) -> np.ndarray:
        """π [actions], before ε, the habits and what the present bout has shown."""
        return self._agent.choices.policy(self._agent.planner.logits(self.read(on), self.legal(mask), True)).numpy()

    def backed_up(self, on: Tensor) -> np.ndarray:
        """b(s, a) [actions], by the action models alone."""
        models = self._agent.models
        return models.all_backed_up(self.read(on), models.prices(self.discount), False).numpy()

    def option_policy(self, option: int, on: Tensor, mask: Any = None) -> np.ndarray:
        preferences = self._agent.subproblems.preferences(option, self._places(on))
        self._agent.choices.bar(preferences, self.legal(mask))
        return self._agent.choices.policy(preferences).numpy()

    def stopping(self, option: int, on: Tensor) -> float:
        return self._agent.subproblems.stopping(option, self._places(on))

    def run_option(
        self, option: int, env: Env, state: State, random: np.random.Generator, mask: Any = None
    ) -> Iterator[OptionStep]:
        """Steps `env`, which stands at `state` with this `mask`, until the option stops or the episode ends."""
        on, ended, find_mask = state.on[0] > 0.5, False, MaskFinder(env)
        while not ended and random.random() >= self.stopping(option, on):
            chosen, policy = [], self.option_policy(option, on, mask).astype(float)
            for first, end in pairwise(self._agent.choices.first.tolist()):
                chosen.append(first + int(random.choice(end - first, p=policy[first:end] / policy[first:end].sum())))
            observation, reward, terminated, truncated, info = env.step(self.actions[chosen])
            (on,), state = self.follow([observation], [float(reward)], [chosen], state)
            ended, mask = terminated or truncated, find_mask(observation, info)
            yield OptionStep(self.actions[chosen], float(reward), on, terminated, truncated)

    def project(self, option: int, on: Tensor) -> Projection:
        models, places, x = self._agent.option_models, self._agent.tenure.place, self.read(on)
        features = torch.where(places >= 0, models.expected_features(option, x)[places], torch.nan).numpy()
        duration = models.duration(option, x)
        reward = models.expected_reward(option, x) + self._agent.value.origin * duration
        return Projection(reward, duration, models.backed_up(option, x), features)

    def read(self, on: Tensor) -> Tensor:
        return (on & self.statistics.read).nonzero()[:, 0]

    def _places(self, on: Tensor) -> Tensor:
        places = self._agent.tenure.place[on]
        return places[places >= 0]
