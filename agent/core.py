"""The agent's parts, and one step of the whole."""

import math
from typing import Any

from torch import Tensor

from tenure.agent.config import AgentConfig
from tenure.agent.discovery.changes import Changes
from tenure.agent.discovery.curator import Curator
from tenure.agent.discovery.descent import Descent
from tenure.agent.discovery.generator import Generator
from tenure.agent.discovery.nursery import Nursery
from tenure.agent.discovery.option_curator import OptionCurator
from tenure.agent.discovery.tester import Tester
from tenure.agent.discovery.utility import Utility
from tenure.agent.kernels.part import Part, Revision, scalar
from tenure.agent.kernels.primitives import at_most
from tenure.agent.kernels.random import Random
from tenure.agent.learning.actor import Actor
from tenure.agent.learning.head import CUT, Head, Heads
from tenure.agent.models.actions import ActionModels
from tenure.agent.models.logistic import LogisticModels
from tenure.agent.models.options import OptionModels
from tenure.agent.options.options import Options
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.planning.behaviour import Behaviour
from tenure.agent.planning.offers import Offers
from tenure.agent.planning.optimism import Optimism
from tenure.agent.planning.option_planner import OptionPlanner
from tenure.agent.planning.planner import Planner
from tenure.agent.planning.search_control import SearchControl
from tenure.agent.printed import PRINTED
from tenure.agent.state.cell import NO_ACTION, UNKNOWN_ACTION, Cell
from tenure.agent.state.chronicle import Chronicle
from tenure.agent.state.encoder import Encoder
from tenure.agent.state.history import History
from tenure.agent.state.observations import Entry
from tenure.agent.state.pool import Pool
from tenure.agent.state.sightings import Sightings
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.predictions import Predictions, Question
from tenure.agent.values.scale import Scale
from tenure.agent.values.sources import Sources
from tenure.agent.values.value import LAMBDA, Value

REVIEW = 32  # steps between reviews of the features and the options
SAMPLE, GREEDY = -3, -4  # ways to choose an action, beside being given one
REVISED = Value, ActionModels, Subproblems, OptionModels, Planner


class Core(Part):
    """The only place that sees every part. It deals in numbers only; `Agent` deals in spaces and files.

    Attributes:
        heads: every `Head` that has been assigned to the core, as one.
    """

    def __init__(
        self, entries: list[Entry], actions: int, questions: list[Question], config: AgentConfig, seed: int
    ) -> None:
        super().__init__()
        state, options, build = config.state, config.options, self.build
        value, models, subproblems, option_models, planner = PRINTED if config.as_printed else REVISED
        if config.planning.models == "logistic":
            models = LogisticModels
        self.generates, self.rates = state.generate and not state.generator.rule, not state.utility.rule
        self.steps = scalar(0)  # learned from
        self.action = scalar(NO_ACTION)
        self.failed = scalar(0)  # whether the last episode terminated, where that is no relief from costs
        self.recorded = scalar(0)  # whether the history has the state in which that action was taken
        self.random = Random(seed)

        self.encoder = Encoder(entries)
        self.state = Cell(self.encoder.size, actions, state.capacity, state.gradient.units, seed)
        self.history = History(4 + self.encoder.most_active + self.state.size - self.state.first_unit)
        self.chronicle = Chronicle()
        self.sightings = Sightings(self.encoder.size, actions, self.encoder.most_active - len(entries))
        self.pool = build(Pool)
        self.tenure = Tenure(self.state.size, state.places)

        self.scale = Scale(config.discount)
        self.value = build(value, config.objective == "average", config.discount)
        self.actor = Actor(1, self.state.size, actions, LAMBDA)
        self.sources = build(Sources)
        self.questions = build(Predictions, questions)

        self.models = build(models, actions)
        self.option_models = build(option_models, options.count, options.off_policy)

        self.subproblems = build(
            subproblems, options.count, options.subproblem == "reward_respecting", options.off_policy, options.stopping
        )
        self.options = build(Options)

        self.search = build(SearchControl, options.count)
        self.optimism = build(Optimism)
        self.option_planner = build(OptionPlanner, options.plan)
        self.offers = build(Offers)
        self.planner = build(planner, config.planning.backups, options.back_up and options.count > 0)
        self.behaviour = build(Behaviour, options.follow)

        self.changes = Changes(self.state.size)
        self.descent = Descent(actions + len(questions), state.gradient.rule, self.state.gated)
        self.utility = build(Utility)
        self.tester = build(Tester)
        self.curator = build(Curator)
        self.nursery = build(Nursery, state.replace)
        self.generator = build(Generator)
        self.option_curator = build(OptionCurator, options.curate)

    def __setattr__(self, name: str, value: Any) -> None:
        new = isinstance(value, Head) and name not in self._modules
        super().__setattr__(name, value)
        if new:
            vars(self)["heads"] = Heads(earlier=self.heads, last=value) if "heads" in vars(self) else value
            Revision.count += bool(self._compiled_names)

    def advance(
        self, values: Tensor, reward: float, first: bool, terminated: bool, ended: bool, choice: int
    ) -> tuple[int, int]:
        """Takes in an observation's entries, learns and plans. Returns the next action, and the count of steps."""
        if not first and self.action == NO_ACTION:
            raise RuntimeError("no episode is under way; call start(observation) first")
        last = NO_ACTION if first else self.action
        inputs = self.encoder.encode(values, self.training != 0)
        on = self.state.update(inputs, last, reward)
        payment = 0.0 if first else self.value.payment(self.value.from_origin(reward))
        if payment or (first and not self.failed):  # a bout outlasts a failure, so as not to fail the same way twice
            self.sightings.begin_bout(self.history.now + 1)
        self.failed = terminated and self.scale.most_reward >= 0
        self.sightings.arrive(inputs, last)
        if self.training:
            self._remember(on)
            if self.recorded and not first:
                novelty = self._learn(values, last, reward, payment, terminated)
                self._discover(novelty)
                self._plan(payment)
            else:
                self.heads.notify(CUT, NOBODY, NOBODY)
            self.descent.follow(on, first)
        self.recorded = self.training
        self.action = self._act(on, ended, choice)
        return self.action, self.steps

    def _remember(self, on: Tensor) -> None:
        self.history.record(on)
        self.pool.record(on)
        self.curator.welcome(self.pool.recall(self.history.now))
        self.apply_changes()

    def _learn(self, values: Tensor, action: int, reward: float, payment: float, terminated: bool) -> float:
        """Every head learns from the last step (§4, §5). Returns the largest squared error, over its mean."""
        self.steps += 1
        self.chronicle.tick()
        self.history.link(action, terminated)
        x, y, novelty = self.pool.recall(self.history.now - 1), self.pool.recall(self.history.now), 0.0
        y, earned = y[:0] if terminated else y, reward - self.value.origin
        error = self.value.learn(x, earned, y)
        if not math.isfinite(error):
            raise FloatingPointError
        self.heads.witness(x, action, reward, y)
        if action != UNKNOWN_ACTION:
            hope = self.optimism.learn(x, action, y)
            self.behaviour.learn(x, action, error, hope)
            surprise = self.models.learn(action, x, earned, y)
            self.search.record(x, action, y, self.scale.in_spans(surprise))
            self.sources.learn(self.tenure.places(x), self.search.landmark(x), self.search.focus, action, payment)
            self.options.learn(x, action, self.behaviour.chance, earned, error, y, self.behaviour.option)
            novelty = self._test(x, action, payment, surprise, hope)
        for q in range(self.questions.count):
            error = self.questions.learn(q, action, values, reward, terminated)
            self.descent.learn(self.models.count + q, error)
            novelty = max(novelty, error * error)
        return novelty

    def _test(self, x: Tensor, action: int, payment: float, surprise: float, hope: float) -> float:
        """Discovery takes in the step's errors (§1.4). Returns the squared error to generate by, over its mean."""
        if payment:
            self.option_curator.credit(x, self.scale.in_spans(payment))
        self.descent.learn(action, self.scale.in_spans(surprise))
        if not self.scale.reward:  # there is only hope to be wrong about
            return hope * hope / self.optimism.squared_error if hope * hope else 0.0
        novelty = surprise * surprise / self.models.squared_error if surprise * surprise else 0.0
        admitted = self.curator.test(action, surprise, novelty > 1)
        if self.generates and admitted != NOBODY:
            self.generator.specialise(admitted)
        self.apply_changes()
        return novelty

    def _discover(self, novelty: float) -> None:
        """Generate, and every so often review (§1.4, §5.4)."""
        if self.generates:
            self.generator.propose(novelty)
            self.apply_changes()
        if self.steps % REVIEW == 0:
            if self.rates:
                self.utility.review()
            self.pool.fade(REVIEW)
            self.tester.fade(REVIEW)
            self.curator.review()
            self.apply_changes()
            self.option_curator.review(REVIEW)

    def apply_changes(self) -> None:
        """Tells every head what discovery has decided."""
        for row in self.changes.rows[: self.changes.count]:
            self.heads.notify(int(row[0]), int(row[1]), int(row[2]))
        self.changes.clear()

    def _plan(self, payment: float) -> None:
        if payment:
            self.search.rewind()
        self.planner.plan()
        self.option_planner.plan(self.planner.backups)

    def _act(self, on: Tensor, ended: bool, choice: int) -> int:
        response = self.questions.answer(on)
        if ended:
            return NO_ACTION
        if choice > SAMPLE or response != NO_ACTION:
            self.behaviour.obey()
            return choice if choice > SAMPLE else response
        return self.behaviour.act(at_most(on, self.pool.read_from, self.history.now), choice == GREEDY)
