"""Settings that cannot work, or do not suit the task."""

import copy
import math
import warnings
from collections.abc import Iterator
from dataclasses import is_dataclass
from numbers import Integral
from operator import attrgetter
from typing import Any

import torch

from tenure.agent.config import AgentConfig
from tenure.agent.core import REVIEW, Core
from tenure.agent.state.cell import MEMORY_SHARE
from tenure.agent.state.history import room
from tenure.agent.state.layout import Layout

MOST_BYTES = 8 * 2**30
EVIDENCE = 625 * REVIEW  # steps after which the objective is judged


def whole_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise ValueError(f"the seed must be a whole number, at least 0, not {seed!r}")
    return int(seed)


def is_available(device: str) -> bool:
    """Whether the device exists here, and has the 64-bit numbers that the agent's statistics need."""
    try:
        torch.zeros(1, dtype=torch.float64, device=device).item()
    except (AssertionError, ImportError, RuntimeError, TypeError):  # each kind of device has its own way to refuse
        return False
    return True


def check_torch(config: AgentConfig) -> None:
    if config.backend == "numba" and config.device != "cpu":
        raise ValueError(f"agent.device={config.device} needs agent.backend=torch; Numba runs on the CPU only")
    if not is_available(config.device):
        raise ValueError(f"agent.device={config.device} is not available here, or lacks float64; use agent.device=cpu")
    if torch.get_default_dtype() != torch.float32:
        raise ValueError("the agent's weights are float32; build it after torch.set_default_dtype(torch.float32)")


def check_combination(config: AgentConfig) -> None:
    """Refuses a setting that another one would silently undo."""
    state, generator = config.state, config.state.generator
    clashes: dict[tuple[str, str], Any] = {
        ("as_printed=true", "planning.models=logistic"): config.as_printed and config.planning.models == "logistic",
        ("state.generate=false", "state.generator.rule"): not state.generate and generator.rule,
        ("state.capacity=0", "state.generator.rule"): not state.capacity and generator.rule,
        ("state.generator.rule=''", "state.generator.arguments"): not generator.rule and generator.arguments,
        ("state.utility.rule=''", "state.utility.arguments"): not state.utility.rule and state.utility.arguments,
        ("state.gradient.units=0", "state.gradient.rule"): not state.gradient.units
        and state.gradient.rule != "gradient",
    }
    planning = config.planning
    own = {
        "state.features": state.features,
        "planning.search_control": planning.search_control,
        "planning.backup": planning.backup,
    }
    for key, rule in own.items():
        clashes[f"{key}.rule=''", f"{key}.arguments"] = not rule.rule and rule.arguments
        clashes["planning.backups=0", f"{key}.rule"] = key.startswith("planning") and not planning.backups and rule.rule
    for (cause, undone), clashing in clashes.items():
        if clashing:
            raise ValueError(f"agent.{cause} cancels agent.{undone}; change one of the two")


def check_discount(config: AgentConfig) -> None:
    if config.objective == "episodic" and config.discount == 1:
        warnings.warn(
            "with agent.discount=1 a reward is worth as much later as now, so where steps cost nothing, going round "
            "in circles looks as good as going for it, and the agent will not learn; use 0.99 on such a task",
            stacklevel=3,
        )


class Unedited:
    """Notices an edit to a configuration, quickly enough to be asked at every step."""

    def __init__(self, config: AgentConfig) -> None:
        self._read = attrgetter(*_keys(config))
        self._values = copy.deepcopy(self._read(config))

    def check(self, config: AgentConfig) -> None:
        if self._read(config) != self._values:
            raise RuntimeError(
                "agent.config was edited, but an agent keeps the settings that it was built with; "
                "undo the edit, and build another Agent from a copy"
            )


def _keys(group: Any, prefix: str = "") -> Iterator[str]:
    for name, value in vars(group).items():
        yield from _keys(value, f"{prefix}{name}.") if is_dataclass(value) else [prefix + name]


def check_memory(layout: Layout, config: AgentConfig) -> None:
    state, inputs, actions = config.state, sum(layout.sizes()) + layout.relations, sum(map(len, layout.actions))
    features = inputs + state.capacity + state.gradient.units
    active = sum(1 if entry.labels else len(layout.tilings) for entry in layout.entries)
    active += state.capacity // MEMORY_SHARE + state.gradient.units
    weights = actions * features * (state.places + 20) + room(config.planning.history, active)
    weights += config.planning.history * (actions + 8)
    weights += (2 * config.options.count + 1) * (state.places + 20) ** 2
    weights += 2 * (2 + actions) * inputs * state.gradient.units
    if 4 * weights > MOST_BYTES:
        raise ValueError(
            f"{features:,} features, {actions} actions, {state.places:,} places and {config.options.count:,} options "
            f"need {4 * weights / 2**30:,.0f} GB, over the limit of {MOST_BYTES // 2**30}; lower agent.state.places, "
            "agent.state.capacity, agent.planning.history or agent.options.count"
        )


def check_finite(core: Core) -> None:
    """The value's error is checked at every step. These parts can diverge without it."""
    answers = core.questions.answers.tolist()
    if not math.isfinite(sum(answers, core.behaviour.chance + core.models.squared_error)):
        raise FloatingPointError


def check_objective(core: Core, steps: int) -> None:
    if steps != EVIDENCE or core.models.count == 1:
        return
    if core.value.average and core.scale.least_reward == core.scale.most_reward:
        warnings.warn(
            f"the reward has not varied in {steps:,} steps, so every policy has the same reward rate and the agent "
            "has nothing to learn; if episodes should be long or short, use agent.objective=episodic",
            stacklevel=5,
        )
    elif not core.value.average and core.history.now == steps + 1:
        warnings.warn(
            f"no episode has ended in {steps:,} steps, so the agent maximises a discounted return that may be "
            "short-sighted; for a task that never ends, use agent.objective=average",
            stacklevel=5,
        )
