"""The options that exist, and how they learn from real steps."""

import torch
from torch import Tensor

from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import multiply, shares
from tenure.agent.learning.head import Head
from tenure.agent.models.options import OptionModels
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.state.choices import Choices
from tenure.agent.state.chronicle import OPTION_BORN, OPTION_RETIRED, Chronicle
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.sources import Sources

LEAST_RATIO, LARGEST_RATIO = 0.03, 2.0  # of ρ; below the first, a step is not worth the cost of a model's update
TURN = 32  # real steps from which one option learns, before the next one does


class Options(Head):
    """Each option is a subproblem and a model. They learn in turns, so that more of them cost a step no more."""

    subproblems: Subproblems
    option_models: OptionModels
    sources: Sources
    choices: Choices
    pool: Pool
    history: History
    chronicle: Chronicle
    tenure: Tenure

    def __init__(self, step: float, **parts: Part) -> None:
        super().__init__(**parts)
        self.step, self.count = step, self.option_models.count
        self.ids = torch.zeros(self.count, dtype=torch.int64)
        self.born = torch.zeros(self.count, dtype=torch.int64)
        self.usefulness = torch.zeros(self.count, dtype=torch.float64)  # recent payments where it ends, in spans
        self.wins = torch.zeros(self.count, dtype=torch.int64)  # of backups
        self.made = scalar(0)
        self.learner = scalar(0)

    def exists(self, option: int) -> bool:
        return bool(self.subproblems.goal[option] != NOBODY)

    def is_named(self, option: int) -> bool:
        """Whether its goal is one of the user's."""
        return self.exists(option) and bool(self.tenure.for_life[self.subproblems.goal[option]])

    def serves_source(self, option: int) -> bool:
        return self.exists(option) and self.sources.exists(int(self.subproblems.goal[option]))

    def learn(
        self, x: Tensor, chosen: Tensor, chance: float, reward: float, advantage: float, y: Tensor, followed: int
    ) -> None:
        """The option that was `followed`, or the one whose turn it is, learns from an action that had this `chance`."""
        if not self.count:
            return
        z, arrival, action = self.tenure.places(x), self.tenure.places(y), self.history.action(self.history.now - 1)
        for option in range(self.count):
            if self.serves_source(option):
                self.subproblems.check(option, z, action, reward, advantage, arrival)
        option = followed if followed != NOBODY else self.history.now // TURN % self.count
        if option != self.learner:
            self.cut()
            self.learner = option
        if not self.exists(option):
            return
        target = self.choices.chance(self.subproblems.policy(option, z), chosen)
        stopping = self.subproblems.stopping(option, z)
        ratio, steps = min(LARGEST_RATIO, target / chance), self.step_sizes(z, self.step)
        self.subproblems.learn(option, z, steps, chosen, ratio, reward, advantage, arrival)
        if ratio < LEAST_RATIO:
            self.option_models.cut_option(option)
        else:
            self.option_models.learn(option, x, steps, reward, y, stopping, target, ratio)

    def step_sizes(self, z: Tensor, step: float) -> Tensor:
        steps = shares(self.pool.count, self.tenure.holders(z), 2)
        multiply(steps, step)
        return steps

    def credit(self, option: int, payment: float) -> None:
        self.usefulness[option] += payment

    def note_win(self, option: int) -> None:
        self.wins[option] += 1

    def fade(self, factor: float) -> None:
        multiply(self.usefulness, factor)

    def adopt(self, option: int, place: int, usefulness: float) -> None:
        """The option starts afresh, for the feature that holds `place`."""
        if self.exists(option):
            self.retire(option, int(self.tenure.holder[self.subproblems.goal[option]]))
        self.subproblems.aim(option, place)
        self.ids[option], self.born[option], self.usefulness[option] = self.made, self.history.now, usefulness
        self.made += 1
        self.chronicle.note(OPTION_BORN, int(self.pool.ids[self.tenure.holder[place]]), int(self.ids[option]))

    def retire(self, option: int, i: int) -> None:
        """Ends the option for feature i."""
        self.chronicle.note(OPTION_RETIRED, int(self.pool.ids[i]), int(self.ids[option]))
        self.subproblems.clear(option)
        self.option_models.clear(option)
        self.usefulness[option], self.wins[option] = 0, 0

    def vacate(self, i: int, place: int) -> None:
        for option in range(self.count):
            if self.subproblems.goal[option] == place:
                self.retire(option, i)

    def cut(self) -> None:
        if self.count:
            self.subproblems.cut_option(self.learner)
            self.option_models.cut_option(self.learner)
