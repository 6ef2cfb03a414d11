"""What the models expect in a state, and how that decides the action. The agent is a probe's frozen copy."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from tenure.agent.agent import Agent
from tenure.agent.models.options import FIRST_PLACE, REST, REWARD

HEAVIEST = 5  # features that an account lists for each candidate


class Expectations:
    """A candidate is an action's index, or "option N" with an option's id.

    Attributes:
        options: the slot of each option, by that name.
        tenured: the features that hold places, and `places` those places.
    """

    def __init__(self, agent: Agent, option_ids: dict[int, int]) -> None:
        self._agent = agent
        self.options = {f"option {id}": slot for slot, id in option_ids.items()}
        self.candidates: list[int | str] = [*range(agent.choices.count), *self.options]
        self.places = (agent.tenure.holder >= 0).nonzero()[:, 0]
        self.tenured = agent.tenure.holder[self.places]

    def rewards(self, x: Tensor) -> list[float]:
        """r̂ of each action."""
        models, origin = self._agent.models, self._agent.value.origin
        return [models.expected_reward(a, x) + origin for a in range(models.count)]

    def features(self, candidate: int | str, x: Tensor) -> Tensor:
        """x̂ of the tenured features: after an action, or discounted at an option's end."""
        if isinstance(candidate, str):
            return self._agent.option_models.expected_features(self.options[candidate], x)[self.places]
        return self._agent.models.project(candidate, x)[self.places].clamp(0, 1)

    def rollout(self, x: Tensor, plan: Sequence[int | str]) -> Iterator[tuple[float, float, Tensor]]:
        """The reward, v and x̂ after each candidate in turn. From the second on, the models are fed their own x̂."""
        agent, expected = self._agent, torch.zeros(0)
        for step, candidate in enumerate(plan):
            if candidate not in self.candidates:
                raise ValueError(f"a plan's steps must be among {self.candidates}, not {candidate!r}")
            if isinstance(candidate, str):
                given = expected if step else torch.isin(self.tenured, x).float()
                heads = given @ agent.option_models.gvf.weights[self.options[candidate], self.places]
                reward, expected = float(heads[REWARD]), given + heads[FIRST_PLACE + self.places]
            elif step:
                reward = float(expected @ agent.models.reward.weights[candidate, self.tenured, 0]) + agent.value.origin
                expected = agent.models.project_expected(int(candidate), expected, self.places)
            else:
                reward, expected = self.rewards(x)[candidate], self.features(candidate, x)
            expected = expected.clamp(0, 1)
            yield reward, float(expected @ agent.value.gvf.weights[0, self.tenured, 0]), expected

    def account(self, x: Tensor, legal: Tensor) -> Iterator[dict[str, Any]]:
        """For each candidate, the parts of its backed-up value, and each feature's term of it."""
        agent, models, optimism = self._agent, self._agent.models, self._agent.optimism
        prices, policy = models.prices(agent.value.discount), agent.choices.policy(agent.planner.logits(x, legal, True))
        hopes = optimism.weight() * optimism.backed_up(x, optimism.prices(), models.familiarity(x)[1], False)
        for a, (reward, replayed) in enumerate(zip(self.rewards(x), agent.replay.values(x).tolist(), strict=True)):
            terms = {int(i): float(models.all_backed_up(i[None], prices, False)[a]) + agent.value.step_cost for i in x}
            value = float(models.all_backed_up(x, prices, False)[a]) - reward
            yield _row(reward, value, float(hopes[a]), terms) | {"replayed": replayed, "probability": float(policy[a])}
        z = agent.tenure.places(x)
        for option in self.options.values():
            heads = agent.option_models.gvf.weights[option]
            ends = heads[z, FIRST_PLACE : FIRST_PLACE + agent.tenure.used] @ models.prices(1.0) + heads[z, REST]
            terms = dict(zip(agent.tenure.holders(z).tolist(), (ends + heads[z, REWARD]).tolist(), strict=True))
            terms = {int(i): terms.get(int(i), 0.0) + agent.value.weight(int(i)) for i in x}
            reward = agent.option_models.expected_reward(option, x)
            reward += agent.value.origin * agent.option_models.duration(option, x)
            offer = agent.sources.hope(int(agent.subproblems.goal[option])) * agent.subproblems.arrival(option, z)
            yield _row(reward, agent.option_models.backed_up(option, x) - reward, offer, terms)


def _row(reward: float, value: float, optimism: float, terms: dict[int, float]) -> dict[str, Any]:
    heaviest = sorted(terms.items(), key=lambda term: -abs(term[1]))[:HEAVIEST]
    return {"reward": reward, "value": value, "backed_up": reward + value, "optimism": optimism, "features": heaviest}
