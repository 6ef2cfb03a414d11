"""The agent's parts, wired to small tasks. The experiments reach its internals only through this file."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from tenure.agent import Agent, AgentConfig
from tenure.agent.kernels.part import Part, scalar
from tenure.agent.kernels.primitives import add_scaled, dot, full, largest, take
from tenure.agent.kernels.runner import Runner
from tenure.agent.learning.off_policy import OffPolicyGVF
from tenure.agent.learning.step_sizes import StepSizes
from tenure.agent.models.actions import ActionModels
from tenure.agent.models.options import DURATION, FIRST_PLACE, REWARD, OptionModels
from tenure.agent.options.options import Options
from tenure.agent.options.subproblems import Subproblems
from tenure.agent.planning.option_planner import OptionPlanner
from tenure.agent.planning.planner import Planner
from tenure.agent.planning.search_control import Sweeping
from tenure.agent.state.cell import BIAS
from tenure.agent.state.history import History
from tenure.agent.state.pool import Pool
from tenure.agent.state.tenure import Tenure
from tenure.agent.values.scale import Scale
from tenure.agent.values.value import Value
from tenure.envs.finite import FiniteEnv
from tenure.envs.off_policy import OffPolicyEnv
from tenure.scripts.benchmarks.published.exact import Model, Option
from tenure.scripts.benchmarks.published.stream import Stream

# What runs at each step of a stream. Combine them with |.
LEARN_MODELS, LEARN_OPTION, PLAN_OPTION, PLAN_VALUES = 1, 2, 4, 8
FAMILIAR = 1e6  # visits, after which nothing is novel


def run(part: Part, method: str, *arguments: Any) -> None:
    """Calls a method in its compiled form."""
    Runner(part, method, public="").run(part, arguments)


class Dictated(Subproblems):
    """Subproblems whose option can be given by tables over the places, so that its model's target stays put."""

    own_policy, own_stopping = Subproblems.policy, Subproblems.stopping

    def add_tables(self, places: int, actions: int) -> None:
        self.given, self.policies, self.stoppings = scalar(0), torch.zeros(places, actions), torch.zeros(places)

    def policy(self, option: int, z: Tensor) -> Tensor:
        return self.policies[z[-1]] if self.given else self.own_policy(option, z)

    def stopping(self, option: int, z: Tensor) -> float:
        if self.given:
            return float(self.stoppings[z[-1]]) if len(z) else 1.0
        return self.own_stopping(option, z)


class Rig(Part):
    """The default agent with no generated features and no replay, every feature tenured, and one option at most.

    The published experiments have no bias feature, so the heads read it only if `bias`. `options` are
    settings under `agent.options`.

    Attributes:
        design: [states, places], the features of each state. A terminal state has none.
    """

    pool: Pool
    history: History
    tenure: Tenure
    scale: Scale
    value: Value
    models: ActionModels
    option_models: OptionModels
    subproblems: Dictated
    options: Options
    search: Sweeping
    planner: Planner
    option_planner: OptionPlanner

    def __init__(self, env: FiniteEnv, seed: int = 0, bias: bool = False, **options: Any) -> None:
        settings = {"discount": env.discount, "backend": "torch", "options": {"count": 1, **options}}
        state = {"capacity": 0, "places": 256, "relations": 0, "filters": 0}
        config = AgentConfig.from_dict({**settings, "state": state, "planning": {"replays": 0}})
        agent = Agent(env.observation_space, env.action_space, config, seed)
        agent.subproblems.__class__ = Dictated
        super().__init__(**{name: getattr(agent, name) for name in self.needs()})
        self.env, self.actions, self.first = env, env.transitions.shape[1], int(not bias)

        inputs = agent.encode(map(env.observe, range(len(env.starts))))
        self.holders = torch.cat([torch.tensor([BIAS]), agent.state.first_input + torch.arange(inputs.shape[1])])
        for place, feature in enumerate(self.holders.tolist()):
            self.tenure.grant(feature, place)
        on = torch.cat([torch.ones_like(inputs[:, :1]), inputs], 1)
        self.features = self.holders[on.nonzero()[:, 1]].reshape(len(on), -1)  # of each state, the bias first
        self.terminal, self.new_episode = torch.from_numpy(env.terminal), scalar(1)
        self.legal = torch.ones(self.actions, dtype=torch.bool)
        self.design = on.numpy() * ~env.terminal[:, None] * 1.0
        self.design[:, 0] *= bias

        self.subproblems.add_tables(len(self.tenure.holder), self.actions)

    def aim(self, state: int, option: Option | None = None) -> None:
        """The option's goal becomes the first feature of `state`. If `option` is given, it is used and not learned."""
        self.subproblems.goal[0] = self.tenure.place[self.features[state, 1]]
        if option:
            self.subproblems.given, places = 1, slice(1, self.tenure.used)
            self.subproblems.policies[places], self.subproblems.stoppings[places] = map(torch.from_numpy, option)

    def set_models(self, transitions: np.ndarray, rewards: np.ndarray) -> None:
        """Gives the action models the weights that best fit these tables. Every layout's features fit them exactly."""
        for action in range(self.actions):
            change = self._fit(transitions[:, action] @ self.design - self.design)
            self.models.change.weights[action, self.holders, : self.tenure.used] = change
            self.models.reward.weights[action, self.holders, 0] = self._fit(rewards[:, action])
        self.models.visits.fill_(FAMILIAR)

    def set_option_model(self, model: Model) -> None:
        weights = self.option_models.gvf.weights[0, : self.tenure.used]
        weights[:, REWARD], weights[:, DURATION] = self._fit(model.reward), self._fit(model.duration)
        weights[:, FIRST_PLACE : FIRST_PLACE + len(weights)] = self._fit(model.arrival @ self.design - self.design)

    def option_model(self) -> Model:
        """The option's model as it stands. Its `arrival` is [states, features], without the bias."""
        heads = self.design @ self.option_models.gvf.weights[0, : self.tenure.used].numpy()
        arrival = self.design + heads[:, FIRST_PLACE : FIRST_PLACE + self.tenure.used]
        return Model(heads[:, REWARD], heads[:, DURATION], arrival[:, 1:])

    def option(self) -> Option:
        """The option as it stands."""
        places = [self.tenure.places(x[self.first :]) for x in self.features]
        policy = np.array([self.subproblems.policy(0, z).tolist() for z in places])
        return Option(policy, np.array([self.subproblems.stopping(0, z) for z in places]))

    def values(self) -> np.ndarray:
        """v [states]."""
        return self.design @ self.value.gvf.weights[0, self.holders, 0].numpy()

    def set_values(self, values: np.ndarray) -> None:
        self.value.gvf.weights[0, self.holders, 0] = self._fit(values)

    def backed_up(self) -> np.ndarray:
        """b(s, a) by the action models: [states, actions]."""
        prices = self.models.prices(self.value.discount)
        values = [self.models.all_backed_up(x[self.first :], prices, False).tolist() for x in self.features]
        return np.array(values) * ~self.env.terminal[:, None]

    def _fit(self, targets: np.ndarray) -> Tensor:
        return torch.from_numpy(np.linalg.lstsq(self.design, targets)[0]).float()

    def watch(self, stream: Stream, work: int) -> None:
        """Takes in the steps, and does `work` after each. Nothing but planning changes v."""
        run(self, "compiled_watch", stream, work)

    def iterate(self, order: np.ndarray, watched: int, with_option: bool = False, step_size: float = 1.0) -> np.ndarray:
        """Applies eq. 4 from weights of zero to the states in `order`. Returns the value of `watched` after each."""
        self.value.gvf.clear(0)
        history = np.zeros(len(order))
        run(self, "compiled_iterate", order, watched, with_option, step_size, history)
        return history

    def compiled_watch(self, stream: Stream, work: int) -> None:
        for t in range(len(stream.states)):
            state, action, reward, arrival = stream.states[t], stream.actions[t], stream.rewards[t], stream.arrivals[t]
            if self.new_episode:
                self.history.record(self.features[state, self.first :], self.legal)
                self.pool.record(self.features[state])
                self.value.cut()
                self.scale.cut()
                self.options.cut()
            self.new_episode = int(self.terminal[arrival])
            self.history.record(self.features[arrival, self.first :], self.legal)
            self.pool.record(self.features[arrival])
            chosen = full(self.holders, 1, action)
            self.history.link(chosen, reward, bool(self.new_episode))
            x, y = self.features[state, self.first :], self.features[arrival, self.first :]
            if self.new_episode:
                y = y[:0]
            self.scale.observe(reward, 0.0, self.value.predict(x))
            surprise = self.models.learn(action, x, reward, y) if work & LEARN_MODELS else 0.0
            self.search.record(x, action, y, self.scale.in_spans(surprise))
            if work & LEARN_OPTION:
                self.options.learn(x, chosen, stream.chances[t], reward, 0.0, y, 0)
            if work & PLAN_VALUES:
                if reward > 0:
                    self.search.rewind()
                self.planner.plan()
            if work & PLAN_OPTION:
                self.option_planner.plan(self.planner.backups)

    def compiled_iterate(
        self, order: Tensor, watched: int, with_option: bool, step_size: float, history: Tensor
    ) -> None:
        for t in range(len(order)):
            x, prices = self.features[order[t], self.first :], self.models.prices(self.value.discount)
            v, values, z = self.value.predict(x), self.models.all_backed_up(x, prices, False), self.tenure.places(x)
            best = float(values[largest(values)])
            if with_option and self.subproblems.stopping(0, z) < 1:
                best = max(best, v + self.option_models.gain(self.option_models.project(0, z), prices))
            self.value.shift(x, step_size * (best - v))
            history[t] = self.value.predict(self.features[watched, self.first :])


class Predictor(Part):
    """One `OffPolicyGVF` on one task. A feature whose value is 2 is listed twice, which compiled code sums."""

    def __init__(self, env: OffPolicyEnv, method: str, bootstrapping: float) -> None:
        super().__init__()
        width = env.features.shape[1]
        listed = [np.repeat(np.arange(width), row) for row in env.features]
        self.features = torch.from_numpy(np.concatenate(listed))
        self.bounds = torch.from_numpy(np.cumsum([0, *map(len, listed)]))  # of each state's features
        self.target = torch.from_numpy(env.target)
        self.stopping = torch.from_numpy(1 - env.discount * ~env.terminal)
        self.gvf = OffPolicyGVF(1, width, 1, bootstrapping, method)

    def weights(self, stream: Stream, step_size: float | np.ndarray, first: float | np.ndarray = 0.0) -> np.ndarray:
        """Learns afresh from the weights `first`, and returns those before each step: [steps, features]."""
        width = self.gvf.weights.shape[1]
        history = np.zeros((len(stream.states), width), np.float32)
        step_sizes, weights = np.full(width, step_size, np.float32), np.full(width, first, np.float32)
        run(self, "compiled_learn", stream, step_sizes, weights, history)
        return history.astype(float)

    def compiled_learn(self, stream: Stream, step_sizes: Tensor, first: Tensor, history: Tensor) -> None:
        self.gvf.clear(0)
        weights = self.gvf.weights[0].ravel()
        add_scaled(weights, first, 1.0)
        for t in range(len(history)):
            add_scaled(history[t], weights, 1.0)
            state, action, arrival = stream.states[t], stream.actions[t], stream.arrivals[t]
            x = self.features[self.bounds[state] : self.bounds[state + 1]]
            y = self.features[self.bounds[arrival] : self.bounds[arrival + 1]]
            target, cumulants = float(self.target[state, action]), full(first, 1, stream.rewards[t])
            ratio = target / stream.chances[t]
            self.gvf.learn(0, x, take(step_sizes, x), cumulants, float(self.stopping[arrival]), y, target, ratio)


class Evaluator(Part):
    """The agent's `Value` with the bias and one feature for each state, at its own step size or a given one."""

    pool: Pool
    history: History
    value: Value

    def __init__(self, env: FiniteEnv, objective: str = "average", step_size: float | None = None) -> None:
        config = AgentConfig.from_dict({"objective": objective, "backend": "torch", "options": {"count": 0}})
        agent = Agent(env.observation_space, env.action_space, config)
        super().__init__(pool=agent.pool, history=agent.history, value=agent.value)
        self.legal = torch.ones(agent.choices.count, dtype=torch.bool)
        if step_size:
            self.value.step_sizes.gain.fill_(step_size)
            self.value.step_sizes.fastest = step_size
        self.features = torch.tensor([[BIAS, agent.state.first_input + state] for state in range(len(env.starts))])

    def learn(self, stream: Stream) -> tuple[np.ndarray, np.ndarray]:
        """R̄ [steps] and v [steps, states], after each step."""
        rates, values = np.zeros(len(stream.states)), np.zeros((len(stream.states), len(self.features)))
        run(self, "compiled_learn", stream, rates, values)
        return rates, values

    def compiled_learn(self, stream: Stream, rates: Tensor, values: Tensor) -> None:
        for t in range(len(rates)):
            x = self.features[stream.states[t]]
            self.history.record(x, self.legal)
            self.pool.record(x)
            self.value.learn(x, stream.rewards[t], self.features[stream.arrivals[t]])
            rates[t] = self.value.rate
            for state in range(len(self.features)):
                values[t, state] = self.value.predict(self.features[state])


class Tracker(Part):
    """The delta rule on real inputs, w += α δ x, where each input's α is its gain in `StepSizes`."""

    def __init__(self, inputs: int, first_step: float, meta_step: float) -> None:
        super().__init__()
        self.step_sizes = StepSizes(1, inputs, first_step, 1.0, meta_step)

    def learn(self, inputs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """δ [examples] and α [examples, inputs], from weights of zero."""
        errors, steps = np.zeros_like(targets), np.zeros_like(inputs)
        run(self, "compiled_learn", inputs, targets, errors, steps)
        return errors, steps

    def compiled_learn(self, inputs: Tensor, targets: Tensor, errors: Tensor, steps: Tensor) -> None:
        weights = full(inputs, inputs.shape[1], 0.0)
        for t in range(len(targets)):
            errors[t] = targets[t] - dot(weights, inputs[t])
            for i in range(len(weights)):
                self.step_sizes.tune(0, i, 1.0, float(errors[t] * inputs[t, i]))
                steps[t, i] = self.step_sizes.gain[0, i]
                weights[i] += steps[t, i] * errors[t] * inputs[t, i]
