"""Expectation models of the actions (§3.2)."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import (
    FOREVER,
    add_at,
    add_scaled,
    dot,
    full,
    largest,
    least,
    multiply,
    shares,
    total,
)
from tenure.agent.learning.gvf import GVF
from tenure.agent.learning.step_sizes import SLOWEST, StepSizes
from tenure.agent.models.model import ExpectationModels
from tenure.agent.state.cell import BIAS, Cell
from tenure.agent.state.frozen import Frozen
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.sightings import Sightings
from tenure.agent.state.tenure import NOBODY
from tenure.agent.values.value import ERROR_STEP

CHANGE_META_STEP, REWARD_META_STEP = 0.05, 0.3  # how fast a gain tunes itself
MEMORY_STEP = 0.005  # the least step size of a generated memory, in the model of the reward
AVERAGING = 10.0  # times 1 / tries, down to which a gain of `change` falls as outcomes are random
REFRESH_STEP = 0.05
# Steps for which a worth is reused, for each feature of the state, since each then matters less: that of a rare
# feature, and how many more for one that is always on, which changes slowly.
CROWD, STALENESS = 0.1, 0.3


class ActionModels(ExpectationModels):
    """A linear model of each action, each part of which is a GVF that stops after one step.

    - `reward`: r̂.
    - `change`: x̂ - x for each tenured feature. Most features outlast a step, so weights of zero are a good start.
    - `rest`: the value that the untenured features will hold, which the paper takes to be zero.
    """

    state: Cell
    pool: Pool
    history: History
    sightings: Sightings
    frozen: Frozen

    def __init__(self, actions: int, step: float, **parts: Part) -> None:
        super().__init__(actions, **parts)
        self.step = step  # a gain at first, and the least for an action whose outcome is sure
        features, places = self.pool.size, len(self.tenure.holder)
        self.reward = GVF(actions, features, 1)
        self.change = GVF(actions, features, places)
        self.rest = GVF(actions, features, 1)
        self.reward_steps = StepSizes(actions, features, step, 1.0, REWARD_META_STEP)
        self.change_steps = StepSizes(actions, features, step / 2, 1.0, CHANGE_META_STEP)
        self.visits = torch.zeros(actions, features)
        self.endings = torch.zeros(actions, dtype=torch.int64)  # episodes that each action has ended
        self.worth = torch.zeros(features, actions)  # each feature's term of each backed-up value, cached
        self.stamp = torch.full((features,), -FOREVER)  # when it was computed
        self.squared_error = scalar(0.0)
        self.change_error = scalar(0.0)  # the last, squared, for each feature that was on
        self.reward_error = scalar(0.0)  # the last

    def learn(self, action: int, x: Tensor, reward: float, y: Tensor) -> float:
        """Learns from one step. Returns the surprise: the error in the backed-up value."""
        if not self.frozen.models:
            add_at(self.visits[action], x, 1)
            self.endings[action] += len(y) == 0
        split, sure = shares(self.pool.count, x, 2), self.step * self.sureness()
        tries = max(1.0, least(self.visits[action], self.settled(x)))
        floor = max(sure, 1 / tries)  # on the gains
        errors = self.reward.scalar_error(action, x, reward, 1.0, y)
        surprise = self.reward_error = float(errors[0])
        if not self.frozen.values:
            self.reward.update(action, x, self._reward_steps(action, x, split, floor), errors, 1.0)

        modelled = self._modelled(x)
        errors = self.change_errors(action, modelled, y)
        self.change_error = dot(errors, errors) / len(x)
        error = dot(self.prices(self.value.discount), errors)
        if not self.frozen.models:
            parts = shares(self.pool.count, modelled, 2)
            steps = self.change_steps.adapt(action, modelled, parts, error, floor)
            most = max(self.step * self.sightings.usually_sure(), SLOWEST, AVERAGING / tries)
            for k in range(len(steps)):
                steps[k] = min(float(steps[k]), float(parts[k]) * most)
            self.correct(action, modelled, steps, errors)

        multiply(split, 0.0 if self.frozen.values else max(floor, self.step))
        surprise += error + self.value.discount * self.rest.fit(action, x, split, self.untenured_value(y))
        self.squared_error += max(ERROR_STEP, 1 / self.history.now) * (surprise * surprise - self.squared_error)
        return surprise

    def _is_modelled(self, i: int) -> bool:
        """Whether `change` reads feature i. A grid has too many relations for all to have a weight for every place."""
        return not self.pool.is_relation(i) or self.tenure.holds(i)

    def _modelled(self, x: Tensor) -> Tensor:
        out, size = full(x, len(x), 0), 0
        for i in x:
            out[size] = i
            size += self._is_modelled(int(i))
        return out[:size]

    def sureness(self) -> float:
        return self.sightings.last_sure

    def _reward_steps(self, action: int, x: Tensor, split: Tensor, floor: float) -> Tensor:
        """α for each of x. By rarity alone, conjunctions of noise would leave a lasting memory almost nothing."""
        steps = self.reward_steps.adapt(action, x, split, self.reward_error, floor)
        for k in range(len(x)):
            if self.pool.first_memory <= x[k] < self.state.first_gated:
                steps[k] = max(MEMORY_STEP, float(steps[k]))
        return steps

    def change_errors(self, action: int, x: Tensor, y: Tensor) -> Tensor:
        """x′ - x̂ [places]."""
        cumulants = full(self.worth, self.tenure.used, 0.0)
        add_at(cumulants, self.tenure.places(y), 1)
        add_at(cumulants, self.tenure.places(x), -1)
        return self.change.error(action, x, cumulants, 1.0, y)

    def correct(self, action: int, x: Tensor, steps: Tensor, errors: Tensor) -> None:
        self.change.update(action, x, steps, errors, 1.0)

    def refresh(self, action: int, x: Tensor, y: Tensor) -> None:
        """Replays a step for `rest`, which holds values that planning changes."""
        steps = shares(self.pool.count, x, 2)
        multiply(steps, REFRESH_STEP)
        self.rest.fit(action, x, steps, self.untenured_value(y))

    def has_ended(self) -> bool:
        """Whether any episode has terminated."""
        return bool(self.endings[largest(self.endings)] > 0)

    def is_settled(self, i: int) -> bool:
        """Untenured conjunctions and relations come and go: a new one does not make a first visit."""
        return not self.pool.is_passing(i) or self.tenure.holds(i)

    def settled(self, x: Tensor) -> Tensor:
        out, size = full(x, len(x), 0), 0
        for i in x:
            out[size] = i
            size += self.is_settled(int(i))
        return out[:size]

    def project(self, action: int, x: Tensor) -> Tensor:
        """x̂ [places]. Clipped, it would sum to more than is on, and walking into a wall would gain value."""
        expected = total(self.change.weights[action], self._modelled(x), self.tenure.used)
        add_at(expected, self.tenure.places(x), 1)
        return expected

    def project_expected(self, action: int, expected: Tensor, places: Tensor) -> Tensor:
        """x̂ of these `places`, from an earlier x̂ of them. Only analysis looks further than one step ahead."""
        return expected + expected @ self.change.weights[action, self.tenure.holders(places)][:, places]

    def chance(self, action: int, x: Tensor, place: int) -> float:
        """x̂ for one place."""
        expected = 0.0
        for i in x:
            expected += float(self.change.weights[action, i, place]) + (1.0 if self.tenure.place[i] == place else 0.0)
        return min(1.0, max(0.0, expected))

    def expected_reward(self, o: int, x: Tensor) -> float:
        return self.reward.predict(o, x)

    def duration(self, o: int, x: Tensor) -> float:
        return 1.0

    def expected_features(self, o: int, x: Tensor) -> Tensor:
        expected = total(self.change.weights[o], x, self.tenure.used)
        add_at(expected, self.tenure.places(x), 1)
        multiply(expected, self.value.discount)
        return expected

    def expected_rest(self, o: int, x: Tensor) -> float:
        return self.value.discount * self.rest.predict(o, x)

    def ahead(self, x: Tensor, prices: Tensor) -> Tensor:
        """pricesᵀx̂ for every action: [actions]. This is the one look-ahead, whatever is being planned."""
        values = self._unchanged(x, prices)
        for i in x:
            for action in range(self.count):
                values[action] += self.term(action, i, prices)
        return values

    def ahead_by(self, worth: Tensor, x: Tensor, prices: Tensor) -> Tensor:
        """The same from each feature's `term`, as kept in `worth` [features, actions]."""
        values = self._unchanged(x, prices)
        add_scaled(values, total(worth, x, self.count), 1.0)
        return values

    def _unchanged(self, x: Tensor, prices: Tensor) -> Tensor:
        value = 0.0
        for i in x:
            if self.tenure.place[i] != NOBODY:
                value += float(prices[self.tenure.place[i]])
        return full(self.worth, self.count, value)

    def all_backed_up(self, x: Tensor, prices: Tensor, cached: bool) -> Tensor:
        """b(s, a) for every action: [actions]. `prices` is γ w."""
        values = self.ahead_by(self.worth, x, prices) if cached else self.ahead(x, prices)
        for action in range(self.count):
            direct = 0.0 if cached else self.expected_reward(action, x) + self.expected_rest(action, x)
            values[action] += direct - self.value.step_cost
        return values

    def reprice(self, x: Tensor, prices: Tensor) -> None:
        """Renews the cached worths of x that have grown stale."""
        for i in x:
            if self.history.now - self.stamp[i] >= self.shelf_life(i, len(x)):
                self.stamp[i] = self.history.now
                for action in range(self.count):
                    self.worth[i, action] = self._worth(action, i, prices)

    def shelf_life(self, i: int, active: int) -> int:
        return int(active * (CROWD + STALENESS * self.pool.count[i] / self.pool.count[BIAS]))

    def term(self, action: int, i: int, prices: Tensor) -> float:
        """Feature i's part in the expected change of pricesᵀx."""
        if self.tenure.place[i] == NOBODY and (not self.visits[action, i] or self.pool.is_relation(i)):
            return 0.0
        return dot(self.change.weights[action, i], prices)

    def familiarity(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """For each action: its tries with the least familiar feature of x, and the squared share of x with none."""
        settled, tries, untried = self.settled(x), full(self.worth, self.count, 0.0), full(self.worth, self.count, 0.0)
        for action in range(self.count):
            tries[action] = least(self.visits[action], settled)
            untried[action] = 0.0 if tries[action] else self.untried(action, settled)
        return tries, untried

    def untried(self, action: int, settled: Tensor) -> float:
        count = 0
        for i in settled:
            count += int(self.visits[action, i] == 0)
        return min(1.0, count / max(1, len(settled) - 1)) ** 2

    def reward_weight(self, action: int, i: int) -> float:
        return float(self.reward.weights[action, i, 0])

    def gain(self, i: int) -> float:
        """The mean of feature i's gains."""
        gain = 0.0
        for a in range(self.count):
            gain += float(self.reward_steps.gain[a, i] + self.change_steps.gain[a, i]) / (2 * self.count)
        return gain

    def _worth(self, action: int, i: int, prices: Tensor) -> float:
        direct = self.reward.weights[action, i, 0] + self.value.discount * self.rest.weights[action, i, 0]
        return float(direct) + self.term(action, i, prices)

    def seat(self, i: int, place: int) -> None:
        """Feature i is predicted to be off for now, since `rest` still holds its value."""
        for action in range(self.count):
            self.change.weights[action, i, place] = -1
        self.stamp[i] = -FOREVER

    def vacate(self, i: int, place: int) -> None:
        """Its head is folded into `rest`, which leaves every backed-up value as it was."""
        weight = self.value.weight(i)
        for action in range(self.count):
            self.change.weights[action, i, place] += 1
            for k in range(len(self.stamp)):
                if k == i or (self.visits[action, k] and self._is_modelled(k)):
                    self.rest.weights[action, k, 0] += weight * self.change.weights[action, k, place]
                    self.change.weights[action, k, place] = 0
            if self.pool.is_relation(i):
                self.change.weights[action, i] = 0
        self.stamp[i] = -FOREVER

    def forget(self, i: int) -> None:
        self.reward.forget(i)
        if not self.pool.is_relation(i):  # whose weights `vacate` has cleared, if it had any
            self.change.forget(i)
        self.rest.forget(i)
        self.reward_steps.forget(i)
        self.change_steps.forget(i)
        for action in range(self.count):
            self.visits[action, i] = self.worth[i, action] = 0
        self.stamp[i] = -FOREVER
