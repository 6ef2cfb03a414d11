"""Where reward comes from, and whether it still does."""

import math

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import multiply
from tenure.agent.learning.head import Head
from tenure.agent.state.cell import NO_ACTION
from tenure.agent.state.history import History
from tenure.agent.state.tenure import Tenure

RETURNING = 1000.0  # steps untried, over which a source becomes as likely to be live as not
RECENT = 30.0  # payments over which income is counted: about as many as planning needs to follow a change
PRIOR_INCOME = 2.0  # payments, so that the loss of one lucky one is not the loss of everything
SURELY = 0.9  # the belief from which a miss counts as noise in the payment too, or noise could never be learned


class Sources(Head):
    """A source is a place with an action that has paid there. It is live, and pays about its mean m, or it pays 0.

    Each try moves the belief that it is live by Bayes' rule, with the payment's own variance σ²:

        log odds += m (R - m / 2) / σ²

    So one miss is enough where payments have been sure, and a run of them is needed where they come by chance.
    """

    history: History
    tenure: Tenure

    def __init__(self, **parts: Part) -> None:
        super().__init__(**parts)
        places = len(self.tenure.holder)
        self.action = torch.full((places,), NO_ACTION)
        self.mean = torch.zeros(places, dtype=torch.float64)
        self.spread = torch.zeros(places, dtype=torch.float64)  # σ² / m²
        self.tries = torch.zeros(places, dtype=torch.float64)  # while live
        self.belief = torch.zeros(places, dtype=torch.float64)  # at the last try
        self.tried_at = torch.zeros(places, dtype=torch.int64)
        self.income = torch.zeros(places, dtype=torch.float64)  # a count of recent payments
        self.total, self.gone = scalar(0.0), scalar(0.0)  # all of that income, and the part that is believed ended
        self.last, self.paid_at = scalar(0), scalar(0)  # the last payment's place and time

    def exists(self, place: int) -> bool:
        return bool(self.action[place] != NO_ACTION)

    def lost(self) -> float:
        """The share of the recent income that is believed to have ended. So much of v is out of date."""
        return max(0.0, self.gone) / (self.total + PRIOR_INCOME)

    def promise(self, place: int) -> float:
        """How far to count on the source, from 0 to 1. Once the last to pay has ended, each may be the next."""
        searching = self.belief[self.last] < 0.5 and self.tried_at[place] < self.paid_at
        return max(self._kept(place) * float(self.belief[place]), 0.5 if searching else 0.0)

    def hope(self, place: int) -> float:
        return self.promise(place) * float(self.mean[place])

    def _kept(self, place: int) -> float:
        """How much of what its last try showed still holds."""
        return math.exp((int(self.tried_at[place]) - self.history.now) / RETURNING)

    def learn(self, z: Tensor, landmark: int, focus: float, action: int, payment: float) -> None:
        """`action` was taken where the places z were on, and got this `payment`, or 0.

        The `landmark` gets the credit, as far as it stands for just that state: its `focus`.
        """
        for place in z:
            if self.action[place] == action:
                self._try(int(place), payment)
        if not payment:
            return
        if self.action[landmark] != action:
            self._close(landmark)
            self.action[landmark], self.mean[landmark], self.spread[landmark] = action, payment, 1.0
            self.tries[landmark], self.belief[landmark], self.tried_at[landmark] = 1, 1, self.history.now
        kept, self.last, self.paid_at = 1 - 1 / RECENT, landmark, self.history.now
        multiply(self.income, kept)
        self.income[landmark] += focus
        self.total, self.gone = kept * self.total + 1, kept * self.gone + focus * (1 - float(self.belief[landmark]))

    def _try(self, place: int, payment: float) -> None:
        prior = 0.5 + self._kept(place) * (float(self.belief[place]) - 0.5)
        share = payment / float(self.mean[place])
        log_odds = math.log(prior / (1 - prior)) + (share - 0.5) / float(self.spread[place])
        belief = 0.5 + 0.5 * math.tanh(log_odds / 2)
        self.gone += float(self.income[place] * (self.belief[place] - belief))
        self.belief[place], self.tried_at[place] = belief, self.history.now
        weight = 1.0 if prior > SURELY else belief
        self.tries[place] += weight
        step = weight / float(self.tries[place] + 1)
        self.spread[place] += step * ((share - 1) ** 2 - self.spread[place])
        self.mean[place] += step * (payment - self.mean[place])

    def _close(self, place: int) -> None:
        self.gone -= float(self.income[place] * (1 - self.belief[place]))
        self.action[place] = NO_ACTION
        self.mean[place] = self.spread[place] = self.tries[place] = self.belief[place] = self.income[place] = 0

    def vacate(self, i: int, place: int) -> None:
        self._close(place)
