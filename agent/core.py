"""The agent's parts, and one step of the whole."""

import math
from typing import Any

import torch
from torch import Tensor

from tenure.agent import plugins
from tenure.agent.config import AgentConfig
from tenure.agent.discovery.changes import Changes
from tenure.agent.discovery.curator import Curator
from tenure.agent.discovery.descent import Descent
from tenure.agent.discovery.filter_trials import FilterTrials
from tenure.agent.discovery.generator import Generator
from tenure.agent.discovery.memories import Memories
from tenure.agent.discovery.nursery import Nursery
from tenure.agent.discovery.option_curator import OptionCurator
from tenure.agent.discovery.parents import Parents
from tenure.agent.discovery.surveyor import Surveyor
from tenure.agent.discovery.tester import Tester
from tenure.agent.discovery.utility import Utility
from tenure.agent.kernels.part import Part, Revision, scalar
from tenure.agent.kernels.primitives import at_most, full
from tenure.agent.kernels.random import Random
from tenure.agent.learning.actor import Actor
from tenure.agent.learning.head import CUT, Head, Heads
from tenure.agent.models.actions import ActionModels
from tenure.agent.models.logistic import LogisticModels
from tenure.agent.models.options import OptionModels
from tenure.agent.options.options import Options
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.planning.behaviour import Behaviour
from tenure.agent.planning.habits import Habits
from tenure.agent.planning.offers import Offers
from tenure.agent.planning.optimism import Optimism
from tenure.agent.planning.option_planner import OptionPlanner
from tenure.agent.planning.planner import Planner
from tenure.agent.planning.replay import Replay
from tenure.agent.planning.search_control import Sweeping
from tenure.agent.printed import PRINTED
from tenure.agent.state.cell import FIRST_ACTION, NO_ACTION, UNKNOWN_ACTION, Cell
from tenure.agent.state.choices import Choices
from tenure.agent.state.chronicle import Chronicle
from tenure.agent.state.encoder import Encoder
from tenure.agent.state.filters import Filters
from tenure.agent.state.frozen import Frozen
from tenure.agent.state.history import History
from tenure.agent.state.layout import Layout
from tenure.agent.state.pool import Pool
from tenure.agent.state.relations import Relations
from tenure.agent.state.sightings import Sightings
from tenure.agent.state.tenure import NOBODY, Tenure
from tenure.agent.values.predictions import Predictions, Question
from tenure.agent.values.scale import Scale
from tenure.agent.values.sources import Sources
from tenure.agent.values.value import Value

REVIEW = 32  # steps between reviews of the features and the options
SAMPLE, GREEDY = -3, -4  # ways to choose an action, beside being given one
REVISED = Value, ActionModels, Subproblems, OptionModels, Planner, plugins.Backup


class Core(Part):
    """The only place that sees every part. It deals in numbers only; `Agent` deals in spaces and files.

    Attributes:
        heads: every `Head` that has been assigned to the core, as one.
    """

    def __init__(
        self,
        layout: Layout,
        feature_type: plugins.FeatureType,
        questions: list[Question],
        config: AgentConfig,
        seed: int,
    ) -> None:
        super().__init__()
        state, learning, planning, options = config.state, config.learning, config.planning, config.options
        build, bootstrapping = self.build, learning.trace_decay
        value, models, subproblems, option_models, planner, backup = PRINTED if config.as_printed else REVISED
        if planning.models == "logistic":
            models = LogisticModels
        self.generates, self.rates = state.generate and not state.generator.rule, not state.utility.rule
        self.steps = scalar(0)  # learned from
        self.action = torch.full((len(layout.actions),), NO_ACTION)  # its choice in each dimension
        self.failed = scalar(0)  # whether the last episode terminated, where that is no relief from costs
        self.recorded = scalar(0)  # whether the history has the state in which that action was taken
        self.random = Random(seed)
        self.frozen, self.layout = Frozen(), layout

        self.choices = Choices(list(map(len, layout.actions)))
        actions, dims = self.choices.count, self.choices.dims
        self.feature_type = feature_type
        self.encoder = Encoder(layout)
        self.filters = Filters(layout.filters)
        self.relations = Relations(layout, FIRST_ACTION + actions)
        self.state = build(Cell, state.capacity, state.gradient.units, seed)
        most_active = 3 + dims + self.encoder.most_active + self.state.size - self.state.first_memory
        self.history = History(planning.history, most_active, dims, actions)
        self.chronicle = Chronicle()
        further = sum(len(layout.tilings) - 1 for entry in layout.observed if not entry.labels)
        self.sightings = Sightings(self.encoder.size, actions, further)
        self.pool = build(Pool)
        self.tenure = Tenure(self.state.size, state.places)

        self.scale = Scale(config.discount)
        self.value = build(value, config.objective == "average", config.discount, learning.value_step, bootstrapping)
        self.actor = Actor(1, self.state.size, actions, bootstrapping)
        self.habits = Habits(actions)
        self.sources = build(Sources)
        self.questions = build(Predictions, questions)

        self.models = build(models, actions, learning.model_step)
        self.option_models = build(option_models, options.count, options.off_policy)

        respectful = options.subproblem == "reward_respecting"
        self.subproblems = build(
            subproblems, options.count, options.bonus, respectful, options.off_policy, options.stopping
        )
        self.options = build(Options, learning.option_step)

        myopic = config.discount < AgentConfig.discount  # a horizon that was shortened is meant
        self.replay = build(Replay, planning.replays, 1.0 if myopic else planning.foresight)
        self.search = build(Sweeping, options.count)
        needed = self.parts_for(plugins.SearchControl)
        self.search_control = plugins.make(
            plugins.SearchControl, "planning.search_control", planning.search_control, **needed
        )
        self.backup = plugins.make(
            plugins.Backup if planning.backup.rule else backup, "planning.backup", planning.backup
        )
        self.optimism = build(Optimism, planning.optimism, learning.value_step, bootstrapping)
        self.option_planner = build(OptionPlanner, options.plan)
        self.offers = build(Offers)
        self.planner = build(planner, planning.backups, options.back_up and options.count > 0)
        self.behaviour = build(Behaviour, options.follow, learning.policy_step)

        self.changes = Changes(self.state.size)
        self.descent = Descent(actions + len(questions), state.gradient.rule, self.state.gated)
        self.utility = build(Utility)
        self.tester = build(Tester)
        self.curator = build(Curator)
        self.nursery = build(Nursery, state.replace, state.maturity)
        self.parents = build(Parents)
        self.memories = build(Memories)
        self.generator = build(Generator, state.generation_rate)
        self.surveyor = build(Surveyor, state.generation_rate)
        self.filter_trials = build(FilterTrials)
        self.option_curator = build(OptionCurator, options.curate)

    def __setattr__(self, name: str, value: Any) -> None:
        new = isinstance(value, Head) and name not in self._modules
        super().__setattr__(name, value)
        if new:
            vars(self)["heads"] = Heads(earlier=self.heads, last=value) if "heads" in vars(self) else value
            Revision.count += bool(self._compiled_names)

    def advance(
        self, values: Tensor, legal: Tensor, given: Tensor, reward: float, first: bool, terminated: bool, ended: bool
    ) -> tuple[int, int]:
        """Takes in an observation's entries, learns, plans, and takes the `given` action or chooses a `legal` one.

        Returns that action's first choice, and the count of steps.
        """
        if not first and self.action[0] == NO_ACTION:
            raise RuntimeError("no episode is under way; call start(observation) first")
        self.encoder.check(values)
        self.feature_type.fill(values)
        if first:
            self.action[0] = NO_ACTION
        grows = bool(self.training and not self.frozen.features)
        inputs = self.encoder.encode(values, 0, grows)
        on = self.state.update(inputs, values, self.action, reward, grows)
        payment = 0.0 if first else self.value.payment(self.value.from_origin(reward))
        if payment or (first and not self.failed):  # a bout outlasts a failure, so as not to fail the same way twice
            self.sightings.begin_bout(self.history.now + 1)
        self.failed = terminated and self.scale.most_reward >= 0
        self.sightings.arrive(inputs, int(self.action[0]))
        if self.training:
            self._remember(on, legal)
            if self.recorded and not first:
                self.history.link(self.action, reward, terminated)
                x, y = self.pool.recall(self.history.now - 1), self._read(on[:0] if terminated else on)
                novelty, surprise = self._learn(x, y, values, reward, payment)
                self._discover(x, novelty, surprise)
                self._plan(payment)
            else:
                self.heads.notify(CUT, NOBODY, NOBODY)
            if grows and self.generates:
                self.filter_trials.observe(values, first)
            self.descent.follow(on, first)
        self.recorded = self.training
        self.habits.note(self.action, first)
        chosen = self._act(on, legal, given, ended)
        for dim in range(len(chosen)):
            self.action[dim] = chosen[dim]
        return int(chosen[0]), self.steps

    def _read(self, on: Tensor) -> Tensor:
        """x: those of the present features that the heads read."""
        return at_most(on, self.pool.read_from, self.history.now)

    def _remember(self, on: Tensor, legal: Tensor) -> None:
        self.history.record(self.state.essentials(on), legal)
        self.pool.record(on)
        if not self.frozen.features:
            self.curator.welcome(self._read(on))
            self.apply_changes()

    def _learn(self, x: Tensor, y: Tensor, values: Tensor, reward: float, payment: float) -> tuple[float, float]:
        """Every head learns from the last step (§4, §5).

        Returns the largest squared error over its mean, and the models' surprise in spans.
        """
        self.steps += 1
        self.chronicle.tick()
        action, earned = self.history.action(self.history.now - 1), reward - self.value.origin
        error, novelty, surprise = self.value.learn(x, earned, y), 0.0, 0.0
        if not math.isfinite(error):
            raise FloatingPointError
        self.heads.witness(x, action, reward, y)
        if action != UNKNOWN_ACTION:
            hope = self.optimism.learn(x, action, y)
            if not self.frozen.values:
                self.behaviour.learn(x, self.action, error, hope)
            surprise = self.models.learn(action, x, earned, y)
            self.search.record(x, action, y, self.scale.in_spans(surprise))
            self.search_control.observe(self.history.now - 1, self.scale.in_spans(surprise))
            self.sources.learn(self.tenure.places(x), self.search.landmark(x), self.search.focus, action, payment)
            if not self.frozen.options:
                self.options.learn(x, self.action, self.behaviour.chance, earned, error, y, self.behaviour.option)
                if payment:
                    self.option_curator.credit(x, self.scale.in_spans(payment))
            if not self.frozen.features:
                novelty = self._test(action, surprise, hope)
        for q in range(self.questions.count):
            error = self.questions.learn(q, action, values, reward, len(y) == 0)
            if not self.frozen.features:
                self.descent.learn(self.models.count + q, error)
            novelty = max(novelty, error * error)
        return novelty, self.scale.in_spans(surprise)

    def _test(self, action: int, surprise: float, hope: float) -> float:
        """Discovery takes in the step's errors (§1.4). Returns the squared error to generate by, over its mean."""
        self.descent.learn(action, self.scale.in_spans(surprise))
        if not self.scale.reward:  # there is only hope to be wrong about
            return hope * hope / self.optimism.squared_error if hope * hope else 0.0
        novelty = surprise * surprise / self.models.squared_error if surprise * surprise else 0.0
        admitted = self.curator.test(action, surprise, novelty > 1)
        if self.generates and admitted != NOBODY:
            self.memories.follow_up(admitted)
        self.apply_changes()
        return novelty

    def _discover(self, x: Tensor, novelty: float, surprise: float) -> None:
        """Generate, and every so often review (§1.4, §5.4)."""
        if self.generates and not self.frozen.features:
            self.surveyor.propose(surprise)
            self.generator.propose(x, novelty)
            self.apply_changes()
        if self.steps % REVIEW == 0:
            if self.rates:
                self.utility.review()
            self.pool.fade(REVIEW)
            self.tester.fade(REVIEW)
            if not self.frozen.features:
                self.curator.review()
                self.apply_changes()
            if not self.frozen.options:
                self.option_curator.review(REVIEW)

    def apply_changes(self) -> None:
        """Tells every head what discovery has decided."""
        for row in self.changes.rows[: self.changes.count]:
            self.heads.notify(int(row[0]), int(row[1]), int(row[2]))
        self.changes.clear()

    def _plan(self, payment: float) -> None:
        if payment:
            self.search.rewind()
        if self.planner.reliance() and self.scale.span and not self.frozen.values:
            self.replay.rehearse()
        self.planner.plan()
        self.option_planner.plan(self.planner.backups)

    def _act(self, on: Tensor, legal: Tensor, given: Tensor, ended: bool) -> Tensor:
        response = self.questions.answer(on)
        if ended:
            return full(given, 1, NO_ACTION)
        if given[0] > SAMPLE or (response != NO_ACTION and legal[response]):
            self.behaviour.obey()
            return given if given[0] > SAMPLE else full(given, 1, response)
        return self.behaviour.act(self._read(on), legal, bool(given[0] == GREEDY))
