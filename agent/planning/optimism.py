"""The one source of optimism."""

import math

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import FOREVER, add_scaled, multiply, shares
from tenure.agent.learning.gvf import GVF
from tenure.agent.learning.head import Head
from tenure.agent.models.actions import ActionModels
from tenure.agent.planning.search_control import Sweeping
from tenure.agent.state.history import RECENT, History
from tenure.agent.state.pool import HORIZON, Pool
from tenure.agent.state.sightings import Sightings
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.scale import Scale
from tenure.agent.values.sources import Sources
from tenure.agent.values.value import ERROR_STEP

HOPE_DISCOUNT = 0.97
DARING = 400.0  # units that the largest avoidable cost counts for in the unknown, until something has paid
FIRST_SPAN = 0.05  # in units: the scale of choices where there is hope alone
YIELDING = 3.0  # the power of the lost share of income with which hope takes over again
PATIENCE = 3  # times longer that its worths are reused, while it counts for little
FUTILITY = 9.0  # logits taken from an action per unit of log(1 + repeats)


class Optimism(Head):
    """u(s): a GVF of what is new, over the tenured features. It is planned through the action models, beside v.

    Its cumulant is `hope` for an observation that is new to the bout, and up to as much again for features that are.
    An action that has not been tried is worth all that u can be:

        bᵤ(s, a) = h · most + (1 - h) (ĉ + γ u(x̂)),    h = (the share of x with which a is untried)²

    Attributes:
        news: the chance that each action shows a new observation.
        unit: the largest reward, or the span if that is more; 1 before there is any.
    """

    models: ActionModels
    sightings: Sightings
    search: Sweeping
    sources: Sources
    scale: Scale
    pool: Pool
    history: History
    tenure: Tenure

    def __init__(self, hope: float, step: float, bootstrapping: float, **parts: Part) -> None:
        super().__init__(**parts)
        self.hope, self.step = hope, step
        self.gvf = GVF(1, len(self.tenure.holder), 1, bootstrapping)
        self.news = GVF(1, self.pool.size, self.models.count)
        self.worth = torch.zeros(self.pool.size, self.models.count)  # as the models' own, at these prices
        self.stamp = torch.full((self.pool.size,), -FOREVER)  # when each was computed
        self.unit, self.has_unit = scalar(1.0), scalar(0)
        self.squared_error = scalar(0.0)

    def predict(self, x: Tensor) -> float:
        return self.gvf.predict(0, self.tenure.places(x))

    def span(self) -> float:
        """The scale of choices."""
        return max(self.scale.span, FIRST_SPAN * self.unit)

    def weight(self) -> float:
        """Of u beside v. Hope rules until there is real value, and again once the income that gave it is lost."""
        blind = self.scale.least_reward == self.scale.most_reward <= 0 and not self.models.has_ended()
        return 1 + (1.0 if blind else self.sources.lost() ** YIELDING) * (self.span() / (FIRST_SPAN * self.unit) - 1)

    def _share(self) -> float:
        """Of the span, that hope now decides."""
        return self.weight() * FIRST_SPAN * self.unit / self.span()

    def futility(self, action: int) -> float:
        """In logits: what the present bout has shown of an action here, long before u could learn it."""
        return FUTILITY * self.sightings.sure(action) * math.log1p(self.sightings.repeats(action))

    def prices(self) -> Tensor:
        """What one unit of each expected feature adds to bᵤ: [places]."""
        prices, (bonus, since) = self.models.blank(self.tenure.used), self._unseen()
        for place in range(self.tenure.used):
            i = self.tenure.holder[place]
            if i != NOBODY:
                prices[place] = HOPE_DISCOUNT * self.gvf.weights[0, place, 0] + bonus * (self.pool.last_on[i] < since)
        return prices

    def _for_news(self) -> float:
        return self.hope * self.unit * self.sightings.newsworthiness()

    def _unseen(self) -> tuple[float, int]:
        """The hope in one feature that has not been on since some time, and that time.

        It falls with the square of the number of entries, or a wide view would hold the agent in one room.
        """
        return self.hope * self.unit / self.sightings.entries**2, max(self.sightings.began, self.history.now - RECENT)

    def reprice(self, x: Tensor, prices: Tensor) -> None:
        """Renews the cached worths of x that have grown stale."""
        patience = 1 if self._share() > 0.5 else PATIENCE
        for i in x:
            if self.history.now - self.stamp[i] >= patience * self.models.shelf_life(i, len(x)):
                self.stamp[i] = self.history.now
                for action in range(self.models.count):
                    self.worth[i, action] = self.models.term(action, i, prices)

    def backed_up(self, x: Tensor, prices: Tensor, untried: Tensor, cached: bool) -> Tensor:
        """bᵤ(s, a): [actions]. `untried` is h."""
        values = self.models.ahead_by(self.worth, x, prices) if cached else self.models.ahead(x, prices)
        add_scaled(values, self.news.predict_all(0, x), self._for_news())
        most = self._most()
        for a in range(len(values)):
            values[a] = untried[a] * most + (1 - untried[a]) * min(max(float(values[a]), 0.0), 2 * most)
        return values

    def _most(self) -> float:
        """What the unknown is worth. Where only costs are known, it must outweigh those of the way to it.

        That part grows with time and with the focus: at once, or where features overlap, it would swamp the values.
        """
        best = self.scale.most_reward
        costs = self.search.focus * max(0.0, best - self.scale.least_reward) if best <= 0 else 0.0
        return self.hope * (self.unit + DARING * min(1.0, self.history.now / HORIZON) * costs) / (1 - HOPE_DISCOUNT)

    def learn(self, x: Tensor, action: int, y: Tensor) -> float:
        """Learns from a real step, before the models have counted it. Returns δ."""
        self._rescale()
        new, steps = 1.0 if self.sightings.new and len(y) else 0.0, shares(self.pool.count, x, 2)
        multiply(steps, self.models.step)
        self.news.fit_head(0, action, x, steps, new)

        z, arrival, (bonus, since) = self.tenure.places(x), self.tenure.places(y), self._unseen()
        cumulant, stopping = self._for_news() * new, 1 - HOPE_DISCOUNT
        for i in self.tenure.holders(arrival):
            cumulant += bonus if self.pool.on_before[i] < since else 0.0
        errors, steps = self.gvf.scalar_error(0, z, cumulant, stopping, arrival), self._shares(z)
        multiply(errors, 1 - self.models.untried(action, self.models.settled(x)))  # a first try was worth its while
        multiply(steps, self.step)
        self.gvf.update(0, z, steps, errors, stopping)
        self.squared_error += ERROR_STEP * (float(errors[0]) ** 2 - self.squared_error)
        return float(errors[0])

    def _rescale(self) -> None:
        """The first reward gives what has been hoped so far its unit."""
        if self.scale.span and not self.has_unit:
            multiply(self.gvf.weights.ravel(), self.scale.span)
            multiply(self.worth.ravel(), self.scale.span)
            self.has_unit = 1
        if self.scale.span:
            self.unit = max(self.scale.span, self.scale.most_reward)

    def _shares(self, z: Tensor) -> Tensor:
        return shares(self.pool.count, self.tenure.holders(z), 1)

    def shift(self, x: Tensor, change: float) -> None:
        """u(s) += change, for planning."""
        z = self.tenure.places(x)
        self.gvf.move(0, 0, z, self._shares(z), change)

    def forget(self, i: int) -> None:
        self.news.forget(i)
        self.worth[i], self.stamp[i] = 0, -FOREVER

    def vacate(self, i: int, place: int) -> None:
        self.gvf.forget(place)

    def cut(self) -> None:
        self.gvf.trace.cut()
