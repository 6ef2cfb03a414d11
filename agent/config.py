"""Every setting of the agent, with its default and its description."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, Self, get_args, get_origin


def _setting(default: Any, help: str, **limits: Any) -> Any:
    """A field with a description, and optionally `choices`, `least` and `most`."""
    if callable(default):
        return field(default_factory=default, metadata={"help": help})
    return field(default=default, metadata={"help": help, **limits})


@dataclass
class GradientConfig:
    units: int = _setting(0, "Gated recurrent units, trained by online gradient descent.", least=0)
    rule: str = _setting(
        "gradient", "How they learn: gradient, crossprop or frozen.", choices=("gradient", "crossprop", "frozen")
    )


@dataclass
class RuleConfig:
    rule: str = _setting("", "The import path of a class of your own, as module.Class.")
    arguments: dict[str, Any] = _setting(dict, "Its constructor's arguments.")


@dataclass
class StateConfig:
    generate: bool = _setting(True, "Grow features by generate-and-test.")
    replace: bool = _setting(True, "Let a new feature replace a weak one, once the capacity is full.")
    capacity: int = _setting(768, "Generated features that can exist at once.", least=0)
    places: int = _setting(512, "Features that can hold tenure, and so be predicted by the models.", least=1)
    relations: int = _setting(4096, "Relations that can exist at once: on a grid, or tiles of real inputs.", least=0)
    filters: int = _setting(8, "Differences and decaying traces of real inputs that can be kept.", least=0)
    generation_rate: float = _setting(
        0.08, "The chance per step of proposing a conjunction, and a memory, at the usual surprise.", least=0
    )
    maturity: int = _setting(1000, "Steps before a feature can be replaced; more means slower replacement.", least=0)
    gradient: GradientConfig = _setting(GradientConfig, "The trainable part of the state.")
    generator: RuleConfig = _setting(RuleConfig, "Your own way to propose features.")
    utility: RuleConfig = _setting(RuleConfig, "Your own way to value features.")
    features: RuleConfig = _setting(RuleConfig, "Your own type of feature.")


@dataclass
class LearningConfig:
    value_step: float = _setting(0.3, "α of v, shared among the features that are on.", least=0, most=1)
    policy_step: float = _setting(3.0, "α of the actor, on δ in spans.", least=0)
    model_step: float = _setting(
        0.2, "α of the actions' models at first; each feature then tunes its own.", least=0, most=1
    )
    option_step: float = _setting(0.1, "α of the options and their models, on real steps.", least=0, most=1)
    trace_decay: float = _setting(0.8, "λ of v and the actor.", least=0, most=1)


@dataclass
class PlanningConfig:
    backups: int = _setting(4, "Remembered states backed up per step; 0 gives the model-free agent.", least=0)
    models: str = _setting("linear", "The actions' models: linear, or logistic (§7).", choices=("linear", "logistic"))
    replays: int = _setting(8, "Remembered steps replayed per step, to refit the action values q.", least=0)
    foresight: float = _setting(
        3.0, "How many times the discount's horizon that of q grows to, unless the discount was lowered.", least=1
    )
    history: int = _setting(32768, "The most steps that are remembered, for planning and replay.", least=512)
    optimism: float = _setting(0.005, "What a new sight is worth, as a share of the largest reward.", least=0)
    search_control: RuleConfig = _setting(RuleConfig, "Your own choice of the states to back up.")
    backup: RuleConfig = _setting(RuleConfig, "Your own target for v in a backup.")


@dataclass
class OptionsConfig:
    count: int = _setting(8, "Tenured features that get an option.", least=0)
    goals: list[str] = _setting(list, "Features that get an option for life, in the words of analysis.features.")
    bonus: float = _setting(2.0, "κ: what reaching its feature is worth to an option, in spans.", least=0.001)
    back_up: bool = _setting(True, "Read the options' values from their models, in backups and choices.")
    follow: bool = _setting(False, "Follow the option that wins the backup, until it stops or another wins.")
    plan: bool = _setting(True, "Plan the options' values and models with the action models, beside learning them.")
    curate: bool = _setting(True, "Replace and retire options by their usefulness.")
    off_policy: str = _setting(
        "tree_backup",
        "The correction for learning off-policy: rho, vtrace, tree_backup, emphatic or tdrc.",
        choices=("rho", "vtrace", "tree_backup", "emphatic", "tdrc"),
    )
    subproblem: str = _setting(
        "reach",
        "What an option maximises beside its feature: reach heeds penalties; reward_respecting has R and v (eq. 16).",
        choices=("reach", "reward_respecting"),
    )
    stopping: str = _setting(
        "value", "When an option stops: by value (eq. 20), learned, or mixed.", choices=("value", "learned", "mixed")
    )


@dataclass
class PredictionConfig:
    cumulant: str = _setting("reward", "What is summed: reward, an entry of the observation, or a feature of one.")
    discount: float = _setting(0.9, "1 - β, the chance of going on after each step.", least=0, most=1)
    stop: str = _setting("", "A signal that ends the sum whenever it is not zero.")
    action: int = _setting(
        -1, "Ask about always taking the action with this index; -1 is the agent's policy.", least=-1
    )
    response: int = _setting(-1, "The index of an action to take when the prediction is high; -1 is none.", least=-1)
    threshold: float = _setting(0.5, "The prediction above which the response is made.")


@dataclass
class AgentConfig:
    objective: str = _setting(
        "episodic", "episodic: return per episode. average: reward per step.", choices=("episodic", "average")
    )
    discount: float = _setting(0.97, "γ of the episodic objective.", least=0, most=1)
    as_printed: bool = _setting(False, "Use the paper's eq. 4 and 15-24 in place of the revised ones.")
    backend: str = _setting("numba", "numba: compiled, on the CPU. torch: plain torch.", choices=("numba", "torch"))
    device: str = _setting("cpu", "The torch device that holds the agent. Any but cpu needs the torch backend.")
    state: StateConfig = _setting(StateConfig, "The features, and how they are found.")
    learning: LearningConfig = _setting(LearningConfig, "Step sizes and traces.")
    planning: PlanningConfig = _setting(PlanningConfig, "Planning with the models.")
    options: OptionsConfig = _setting(OptionsConfig, "Options for reaching tenured features.")
    predictions: dict[str, PredictionConfig] = _setting(dict, "GVF questions to answer, by name.")

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Self:
        """Builds a configuration from nested settings; the rest keep their defaults."""
        return _parse(cls, settings, "agent")


_KINDS: dict[Any, tuple[type, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
}


def _parse(kind: Any, value: Any, key: str) -> Any:
    """`value` as plain data of the type `kind`, or a ValueError that names `key`."""
    if kind is Any:
        try:
            return json.loads(json.dumps(value))
        except TypeError:
            raise ValueError(f"{key} must be a number, text, or a list or mapping of them, not {value!r}") from None
    if kind in _KINDS:
        accepted, described = _KINDS[kind]
        if not isinstance(value, accepted) or isinstance(value, bool) != (kind is bool):
            raise ValueError(f"{key} must be {described}, not {value!r}")
        if isinstance(value, float) and math.isinf(value) and not key.endswith(".threshold"):
            raise ValueError(f"{key} must be finite")
        return kind(value)
    if get_origin(kind) is list:
        if isinstance(value, str) or not isinstance(value, Sequence):
            raise ValueError(f"{key} must be a list, not {value!r}")
        return [_parse(get_args(kind)[0], item, f"{key}[{k}]") for k, item in enumerate(value)]
    if not isinstance(value, Mapping):
        raise ValueError(f"{key} must be a mapping of settings, not {value!r}")
    if get_origin(kind) is dict:
        return {str(name): _parse(get_args(kind)[1], given, f"{key}.{name}") for name, given in value.items()}
    assert is_dataclass(kind) and isinstance(kind, type)
    known = {setting.name: setting for setting in fields(kind)}
    parsed = {}
    for name, given in value.items():
        if name not in known:
            likely = get_close_matches(str(name), known) or known
            raise ValueError(f"{key}.{name} is not a setting; did you mean {' or '.join(likely)}?")
        parsed[name] = _parse(known[name].type, given, f"{key}.{name}")
        _check_limits(parsed[name], known[name].metadata, f"{key}.{name}")
    return kind(**parsed)


def _check_limits(value: Any, limits: Mapping[str, Any], key: str) -> None:
    if "choices" in limits and value not in limits["choices"]:
        raise ValueError(f"{key} must be {' or '.join(limits['choices'])}, not {value!r}")
    if "least" in limits and not value >= limits["least"]:
        raise ValueError(f"{key} must be at least {limits['least']}, not {value}")
    if "most" in limits and not value <= limits["most"]:
        raise ValueError(f"{key} must be at most {limits['most']}, not {value}")
