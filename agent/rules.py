"""Rules of the user's own, for proposing features and for valuing them."""

import contextlib
import pkgutil
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from tenure.agent.config import RuleConfig, StateConfig
from tenure.agent.core import Core
from tenure.agent.kernels.primitives import FOREVER, LAGGED, NEGATED, PER_FEATURE
from tenure.agent.state.cell import ALWAYS, LITERALS, NEVER
from tenure.agent.state.pool import HORIZON

__all__ = ["Input", "Statistics", "Unit"]

_POSTPONED = ContextVar("postponed", default=False)


class Input(NamedTuple):
    """A feature, by its slot, as an input of a unit. A generated feature can only be read `lagged`."""

    slot: int
    lagged: bool = False
    negated: bool = False


class Unit(NamedTuple):
    """On for `hold` steps after all its `inputs` are true, or until `reset` is. A hold of None is for ever."""

    inputs: Sequence[Input]
    hold: int | None = 1
    reset: Input | None = None


@dataclass(frozen=True)
class Statistics:
    """What a rule may read: copies, each with one item per slot, but for `step`."""

    step: int
    exists: Tensor  # it is generated, or has been on
    generated: Tensor
    read: Tensor  # by the value, the policy and the models
    tenured: Tensor
    on: Tensor  # now
    replaced: Tensor  # the slot has had a new feature since the rule was last called
    age: Tensor  # in observations
    activity: Tensor  # the share of recent steps on which it was on
    variance: Tensor
    coactivity: Tensor  # the mean number of other features on at those steps
    utility: Tensor
    learning_utility: Tensor
    value_weight: Tensor
    policy_weights: Tensor  # [slots, actions]
    reward_weights: Tensor  # [slots, actions]


def feature_statistics(core: Core, since: int = 0) -> Statistics:
    """`since` is the id from which a feature counts as a replacement."""
    pool, cell = core.pool, core.state
    generated = torch.cat([torch.zeros_like(pool.source), cell.holds]) > 0
    generated[cell.first_gated :] = True
    generated[cell.first_relation : cell.first_unit] = core.relations.keys >= 0
    age = (core.history.now - pool.born).clamp(min=0)
    lived = torch.where(pool.born > 0, -HORIZON * torch.expm1(-(age + 2) / HORIZON), pool.count[0].clamp(min=1))
    activity = (pool.count / lived).clamp(max=1)
    return Statistics(
        step=core.steps,
        exists=generated | (pool.last_on > 0),
        generated=generated,
        read=pool.read_from < FOREVER,
        tenured=core.tenure.place >= 0,
        on=cell.signals[0].clone(),
        replaced=pool.ids >= max(since, cell.size),
        age=age,
        activity=activity,
        variance=activity * (1 - activity),
        coactivity=pool.company / pool.count.clamp(min=1e-9),
        utility=core.utility.performance.clone(),
        learning_utility=core.utility.learning.clone(),
        value_weight=core.value.gvf.weights[0, :, 0].clone(),
        policy_weights=core.actor.weights[0].clone(),
        reward_weights=core.models.reward.weights[:, :, 0].T.clone(),
    )


class Rule(nn.Module):
    """Holds a user's module. After loading it holds only the saved tensors, and imports the code when it is needed."""

    def __init__(self, key: str, config: RuleConfig, slots: int, seed: int) -> None:
        super().__init__()
        self.key, self.config, self.slots = key, config, slots
        self.register_buffer("seed", torch.tensor(seed % 2**63))
        self.register_buffer("first_new", torch.tensor(0))
        self.saved: dict[str, Any] = {}
        self.module: nn.Module | None = None
        if not _POSTPONED.get():
            self._build()

    def _build(self) -> nn.Module:
        try:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(int(self.get_buffer("seed")))
                module = pkgutil.resolve_name(self.config.rule)(self.slots, **self.config.arguments)
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise ValueError(f"{self.key}.rule: cannot build {self.config.rule}: {error}") from error
        if not isinstance(module, nn.Module):
            raise ValueError(f"{self.key}.rule: {self.config.rule} is not a torch.nn.Module")
        if not all(isinstance(value, Tensor) for value in module.state_dict().values()):
            raise ValueError(f"{self.key}.rule: {self.config.rule} must keep its state in buffers and parameters")
        if self.saved:
            try:
                module.load_state_dict(self.saved)
            except RuntimeError as error:
                raise ValueError(f"{self.key}.rule: {self.config.rule} no longer fits its state: {error}") from error
        self.module, self.saved = module, {}
        return module

    def forward(self, core: Core) -> Any:
        module = self._build() if self.module is None else self.module
        statistics = feature_statistics(core, int(self.get_buffer("first_new")))
        self.get_buffer("first_new").fill_(core.state.size + core.pool.made)
        with torch.random.fork_rng(devices=[]):  # torch's own random functions then resume exactly
            torch.default_generator.manual_seed((int(self.get_buffer("seed")) * 1_000_003 + core.steps) % 2**63)
            return module(statistics)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        destination.update({f"{prefix}module.{name}": value for name, value in self.saved.items()})

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *arguments: Any) -> None:
        if self.module is None:
            inner = f"{prefix}module."
            keys = [key for key in state_dict if key.startswith(inner)]
            self.saved = {key.removeprefix(inner): state_dict.pop(key).clone() for key in keys}
        super()._load_from_state_dict(state_dict, prefix, *arguments)


class Rules(nn.Module):
    """Runs the configured rules at each review, in plain Python, whichever the backend."""

    def __init__(self, core: Core, config: StateConfig, seed: int) -> None:
        super().__init__()
        slots, generates = core.state.size, config.generate and config.generator.rule
        self.utility = Rule("agent.state.utility", config.utility, slots, seed) if config.utility.rule else None
        self.generator = Rule("agent.state.generator", config.generator, slots, seed + 1) if generates else None

    @staticmethod
    def are_postponed() -> bool:
        return _POSTPONED.get()

    @staticmethod
    @contextlib.contextmanager
    def postponed() -> Iterator[None]:
        """Within this, building an agent imports no rule."""
        token = _POSTPONED.set(True)
        try:
            yield
        finally:
            _POSTPONED.reset(token)

    def forward(self, core: Core) -> None:
        if self.utility is not None:
            utility, size = self.utility(core), core.state.size
            if not (isinstance(utility, Tensor) and utility.shape == (size,) and (utility >= 0).all()):
                raise ValueError(f"a utility rule must return a tensor of {size} numbers, none NaN or below zero")
            if not utility.isfinite().all():
                raise ValueError("a utility rule returned an infinite utility")
            core.utility.adopt(utility.detach())
        if self.generator is not None:
            ids, units = core.pool.ids.clone(), self.generator(core)
            if not (isinstance(units, list) and all(isinstance(unit, Unit) for unit in units)):
                raise ValueError(f"a generator rule must return a list of Unit, not {units!r:.100}")
            for unit in units:
                literals, reset, hold = _wiring(unit, core)
                parents = torch.tensor([*literals, reset]) // PER_FEATURE
                if (ids[parents] == core.pool.ids[parents]).all():  # no earlier unit of this batch replaced one
                    core.nursery.add(torch.tensor(literals), reset, hold)
                    core.apply_changes()


def _wiring(unit: Unit, core: Core) -> tuple[list[int], int, int]:
    def literal(given: Input) -> int:
        if not isinstance(given, Input):
            raise ValueError(f"a generator rule proposed {unit}, but {given!r} is not an Input")
        slot = int(given.slot)
        if not 0 <= slot < core.state.size or core.state.is_empty(slot):
            raise ValueError(f"a generator rule proposed {unit}, but slot {slot} holds no feature")
        if slot >= core.state.first_unit and not given.lagged:
            raise ValueError(f"a generator rule proposed {unit}, but a generated feature can only be read lagged")
        return PER_FEATURE * slot + LAGGED * bool(given.lagged) + NEGATED * bool(given.negated)

    if not 1 <= len(unit.inputs) <= LITERALS or (unit.hold is not None and unit.hold < 1):
        raise ValueError(f"a generator rule proposed {unit}; a unit has 1 to {LITERALS} inputs and holds for 1 or more")
    literals = sorted(set(map(literal, unit.inputs)))
    reset, hold = NEVER if unit.reset is None else literal(unit.reset), min(int(unit.hold or FOREVER), FOREVER)
    return literals + [ALWAYS] * (LITERALS - len(literals)), reset, hold
