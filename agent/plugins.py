"""Base classes for parts of your own, which the settings name. They are compiled, saved and resumed with the agent."""

import inspect
import pkgutil
import re
from pathlib import Path
from typing import Any, TypeVar

from tenure.agent.config import AgentConfig, RuleConfig
from tenure.agent.kernels.part import Part
from tenure.agent.planning.plugins import Backup, SearchControl
from tenure.agent.state.plugins import FeatureType

__all__ = ["Backup", "FeatureType", "SearchControl"]

Plugin = TypeVar("Plugin", bound=Part)


def named(config: AgentConfig) -> dict[str, RuleConfig]:
    """The plug-ins that the settings name, by their keys."""
    planning = config.planning
    every = {"planning.search_control": planning.search_control, "planning.backup": planning.backup}
    return {key: rule for key, rule in (every | {"state.features": config.state.features}).items() if rule.rule}


def make(base: type[Plugin], key: str, rule: RuleConfig, *arguments: Any, **parts: Part) -> Plugin:
    """The class that `rule` names, or else `base`."""
    try:
        cls: Any = pkgutil.resolve_name(rule.rule) if rule.rule else base
        if base not in getattr(cls, "__mro__", ()):
            raise TypeError(f"it is not a subclass of tenure.agent.plugins.{base.__name__}")
        return cls(*arguments, rule.arguments, **parts)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"agent.{key}.rule: cannot build {rule.rule}: {error}") from error


def complaint(error: Exception, config: AgentConfig) -> str:
    """Numba's long account of what it cannot compile, as its cause and the line of the user's that has it."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    files = {Path(inspect.getfile(pkgutil.resolve_name(rule.rule))).name for rule in named(config).values()}
    places = [(Path(file).name, line) for file, line in re.findall(r'File "([^"]+)", line (\d+)', text)]
    file, line = next((place for place in places if place[0] in files), (" or ".join(sorted(files)), "unknown"))
    cause = next((row for row in text.splitlines() if row.strip() and not row.startswith("Failed in")), "")
    return f"{file}, line {line}, cannot be compiled: {re.sub(r'Part_[0-9a-f]+', 'the part', cause):.200}"
