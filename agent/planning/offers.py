"""What the options are worth, read from their models whenever a backup or a choice needs it."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import largest, multiply
from tenure.agent.kernels.random import Random
from tenure.agent.models.options import OptionModels
from tenure.agent.options.options import Options
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.planning.search_control import Sweeping
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.sources import Sources
from tenure.agent.values.value import Value

LEAST_PROMISE = 0.25  # of a source, for it to be worth a journey rather than a search
HALF_LOST = 0.03  # the lost share of income at which options and v have an equal say
LEAST_SWAY = 0.1  # below which no offer is worth the cost of reading it


class Offers(Part):
    """An option that ends at a source offers Φ(s, o) = hope · E[γᴷ xⁱ]: its model of arrival, at today's price.

    So when one source ends and another begins, every state's offer changes at once, while v needs many sweeps. Offers
    count for as much as v is out of date, and are never written into it.

    Attributes:
        best: o(s) of §2.1, for each landmark.
    """

    options: Options
    subproblems: Subproblems
    option_models: OptionModels
    sources: Sources
    search: Sweeping
    value: Value
    tenure: Tenure
    random: Random

    def __init__(self, **parts: Part) -> None:
        super().__init__(**parts)
        self.best = torch.zeros(len(self.tenure.holder), dtype=torch.int64)
        self.evaluations, self.wins = scalar(0), scalar(0)

    def winner(self, x: Tensor) -> tuple[int, float]:
        """The option with the best offer, or NOBODY; and its sway over the choice, from 0 to 1."""
        lost, winner, most = self.sources.lost(), NOBODY, 0.0
        need = lost**2 / (lost**2 + HALF_LOST**2)
        if need < LEAST_SWAY:
            return NOBODY, 0.0
        z = self.tenure.places(x)
        for option in range(self.options.count):
            goal = int(self.subproblems.goal[option])
            if self.options.serves_source(option) and self.sources.promise(goal) > LEAST_PROMISE:
                offer = self.sources.hope(goal) * self.subproblems.arrival(option, z)
                if offer > most and self.subproblems.arrives(option):
                    winner, most = option, offer
        return winner, need * (winner != NOBODY)

    def after_actions(self, option: int, x: Tensor) -> Tensor:
        """Each action's backed-up offer, as a share of the best one's: [actions]."""
        z, goal = self.tenure.places(x), int(self.subproblems.goal[option])
        values = self.subproblems.action_values(option, x)
        multiply(values, self.sources.hope(goal) * (1 - self.subproblems.reached(option, z)))
        for place in z:
            if self.sources.exists(int(place)):
                action = self.sources.action[place]
                values[action] = max(float(values[action]), self.sources.hope(int(place)))
        top = float(values[largest(values)])
        multiply(values, 1 / top if top > 0 else 0.0)
        return values

    def challenge(self, x: Tensor, prices: Tensor, values: Tensor, challenger: int) -> tuple[int, float]:
        """Raises `values` [actions] by eq. 5 for the stored best option and one other, each behind its first action.

        Returns the better of the two, or NOBODY, and by how much it beats every action.
        """
        top, winner, best = float(values[largest(values)]), NOBODY, 0.0
        for option in (int(self.best[self.search.landmark(x)]), challenger):
            if option in (NOBODY, winner) or not self.options.exists(option):
                continue
            if not self.option_models.is_trusted(option):
                continue
            z = self.tenure.places(x)
            if self.subproblems.stopping(option, z) <= 0.5:
                value = self.value.capped(self.value.predict(x) + self.option_models.offer(option, z, prices))
                action = largest(self.subproblems.preferences(option, z))
                values[action] = max(float(values[action]), value)
                if winner == NOBODY or value > best:
                    winner, best = option, value
        return winner, best - top

    def contest(self, x: Tensor, prices: Tensor, values: Tensor) -> None:
        """A `challenge` by a random option, whose result is kept."""
        winner, lead = self.challenge(x, prices, values, self.random.below(self.options.count))
        if winner != NOBODY:
            self.best[self.search.landmark(x)] = winner
            self.note(winner, lead > 0)

    def note(self, option: int, won: bool) -> None:
        """The option was evaluated in a backup."""
        self.evaluations += 1
        if won:
            self.wins += 1
            self.options.note_win(option)
