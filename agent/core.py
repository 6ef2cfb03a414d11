"""One step of the whole agent."""

import math

from torch import Tensor

from tenure.agent.config import AgentConfig
from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import at_most
from tenure.agent.kernels.random import Random
from tenure.agent.learning.actor import Actor
from tenure.agent.learning.predictions import Predictions, Question
from tenure.agent.learning.value import LAMBDA, Value
from tenure.agent.options.curator import OptionCurator
from tenure.agent.options.options import Options
from tenure.agent.options.pursuit import Pursuit
from tenure.agent.planning.behaviour import Behaviour
from tenure.agent.planning.logistic import LogisticModels
from tenure.agent.planning.models import Models
from tenure.agent.planning.planner import Planner
from tenure.agent.planning.search_control import SearchControl
from tenure.agent.printed import PRINTED
from tenure.agent.state.cell import NO_ACTION, UNKNOWN_ACTION, Cell
from tenure.agent.state.curator import Curator
from tenure.agent.state.encoder import Encoder
from tenure.agent.state.gated import Descent
from tenure.agent.state.generator import Generator
from tenure.agent.state.nursery import Nursery
from tenure.agent.state.observations import Entry
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.state.utility import Utility

REVIEW = 32  # steps between reviews of the features and the options
SAMPLE, GREEDY = -3, -4  # ways to choose an action, beside being given one


class Core(Part):
    """The parts, and the order in which they run. It deals in numbers only; `Agent` deals in spaces and files."""

    def __init__(
        self, entries: list[Entry], actions: int, questions: list[Question], config: AgentConfig, seed: int
    ) -> None:
        super().__init__()
        state = config.state
        value, models, options, planner = PRINTED if config.as_printed else (Value, Models, Options, Planner)
        if config.planning.models == "logistic":
            models = LogisticModels
        self.generates, self.rates = state.generate and not state.generator.rule, not state.utility.rule
        self.random = Random(seed)
        self.encoder = Encoder(entries)
        self.state = Cell(self.encoder.size, actions, state.capacity, state.gradient.units, seed)
        self.pool = Pool(self.encoder, self.state)
        self.tenure = Tenure(self.state.size, state.places)
        self.value = value(self.pool, config.objective == "average", config.discount)
        self.actor = Actor(1, self.state.size, actions, LAMBDA)
        self.questions = Predictions(self.pool, questions)
        self.descent = Descent(self.state.gated, actions + len(questions), state.gradient.rule)
        self.models = models(self.pool, self.tenure, self.value, actions)
        self.search = SearchControl(self.models, self.random)
        self.options = options(self.search, config.options)
        self.option_curator = OptionCurator(self.options, config.options.curate)
        self.pursuit = Pursuit(self.option_curator, config.options.follow)
        self.planner = planner(self.options, self.actor, config.planning.backups)
        self.behaviour = Behaviour(self.planner, self.pursuit, self.encoder.size)
        self.utility = Utility(self.options, self.actor, self.questions)
        self.curator = Curator(self.behaviour, self.questions)
        self.nursery = Nursery(self.curator, state.replace)
        self.generator = Generator(self.nursery)
        self.steps = scalar(0)  # learned from
        self.action = scalar(NO_ACTION)
        self.recorded = scalar(0)  # whether the history has the state in which that action was taken

    def advance(
        self, values: Tensor, reward: float, first: bool, terminated: bool, ended: bool, choice: int
    ) -> tuple[int, int]:
        """Takes in an observation's entries, learns and plans. Returns the next action, and the count of steps."""
        if not first and self.action == NO_ACTION:
            raise RuntimeError("no episode is under way; call start(observation) first")
        inputs = self.encoder.encode(values, self.training != 0)
        on = self.state.update(inputs, NO_ACTION if first else self.action, reward)
        self.behaviour.arrive(inputs, NO_ACTION if first else self.action, reward, terminated)
        if self.training:
            self.pool.record(on)
            self.curator.welcome(self.pool.recall(self.pool.history.now))
            if self.recorded and not first:
                self._learn(values, reward, terminated, ended)
            else:
                self._cut()
            if self.state.gated.count:
                self.descent.follow(on[: len(on) - self._units_among(on)], first)
        self.recorded = self.training
        response = self.questions.answer(on)
        if ended:
            self.action = NO_ACTION
        elif choice > SAMPLE or response != NO_ACTION:
            self.action = choice if choice > SAMPLE else response
            self.behaviour.obey()
        else:
            self.action = self.behaviour.act(at_most(on, self.pool.read_from, self.pool.history.now), choice == GREEDY)
        return self.action, self.steps

    def _units_among(self, on: Tensor) -> int:
        count = 0
        for i in on:
            count += int(i >= self.state.first_unit)
        return count

    def _learn(self, values: Tensor, reward: float, terminated: bool, ended: bool) -> None:
        history, action, novelty = self.pool.history, self.action, 0.0
        self.steps += 1
        self.pool.chronicle.step = self.steps
        history.link(action, terminated)
        x, y = self.pool.recall(history.now - 1), self.pool.recall(history.now)
        if terminated:
            y = y[:0]
        error = self.value.learn(x, reward, y)
        if not math.isfinite(error):
            raise FloatingPointError
        if action != UNKNOWN_ACTION:
            self.behaviour.learn(x, action, error)
            novelty = self._learn_models(x, action, reward, y, ended)
        for q in range(self.questions.count):
            error = self.questions.learn(q, action, values, reward, terminated)
            self.descent.learn(self.models.actions + q, error)
            novelty = max(novelty, error * error)
        if self.steps == 1 or self.steps % REVIEW == 0:
            self.search.review()
        if self.generates:
            self.generator.propose(novelty)
        if self.steps % REVIEW == 0:
            self._review()
        if self.value.scale.span:  # until the first reward, every value is zero
            self.planner.plan(reward > max(0.0, self.value.rate))
            if self.options.count:
                self.options.plan(self.planner.backups)

    def _learn_models(self, x: Tensor, action: int, reward: float, y: Tensor, ended: bool) -> float:
        """Returns the squared surprise, over its mean."""
        surprise = self.models.learn(action, x, reward, y)
        novelty = surprise * surprise / self.models.squared_error if surprise * surprise else 0.0
        self.search.observe(x, action, y, self.value.scale.in_spans(surprise))
        if self.options.count:
            self.options.learn(x, action, self.behaviour.chance, reward, y, self.pursuit.option)
        self.pursuit.observe(x, action, reward, ended)
        self.descent.learn(action, self.value.scale.in_spans(surprise))
        if self.value.scale.reward:
            admitted = self.curator.test(action, surprise, novelty > 1)
            if self.generates and admitted != NOBODY:
                self.generator.specialise(admitted)
        return novelty

    def _review(self) -> None:
        if self.rates:
            self.utility.review()
        self.pool.fade(REVIEW)
        self.curator.tester.fade(REVIEW)
        self.behaviour.curiosity.fade(REVIEW)
        self.curator.review()
        self.option_curator.review(REVIEW)

    def _cut(self) -> None:
        """This state does not follow from the last one that was learned from."""
        self.value.cut()
        self.actor.trace.cut()
        self.questions.cut()
        self.options.cut()
