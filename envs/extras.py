"""The families of tasks whose packages are optional, and the extra of Tenure that installs each."""

import importlib
import importlib.util
import re

import gymnasium as gym

# An extra: the module that it installs, and a pattern for the ids, or Gymnasium's entry points, that need it.
_EXTRAS = {
    "atari": ("ale_py", r"ALE/|\w+NoFrameskip-v"),
    "box2d": ("Box2D", r"gymnasium\.envs\.box2d"),
    "bsuite": ("bsuite", r"bsuite/"),
    "minatar": ("minatar", r"MinAtar/"),
    "mujoco": ("mujoco", r"gymnasium\.envs\.mujoco"),
    "popgym": ("popgym", r"popgym-"),
}


def require(id: str) -> None:
    """Import the optional package that `id` needs, if any, so that Gymnasium knows the id."""
    names = [id, *(str(spec.entry_point) for spec in gym.registry.values() if id in (spec.id, spec.name))]
    for extra, (module, pattern) in _EXTRAS.items():
        if any(re.match(pattern, name) for name in names):
            if importlib.util.find_spec(module) is None:
                raise ModuleNotFoundError(f"{id} needs Tenure's {extra} extra: pip install '.[{extra}]'", name=module)
            importlib.import_module(module)
    if id.startswith("MinAtar/") and not any(spec.namespace == "MinAtar" for spec in gym.registry.values()):
        importlib.import_module("minatar.gym").register_envs()  # unlike the others, its import registers nothing
