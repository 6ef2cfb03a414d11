"""Whether a user's environment has been edited since a run pickled it."""

import ast
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import gymnasium as gym

from tenure.envs.parts import layers

Blueprint = dict[str, dict[str, str]]  # digests of the "code" by module, and of what it "built" by attribute

_LIBRARIES = {"gymnasium", "minigrid", "tenure", *sys.stdlib_module_names}
_LINKS = ("env", "gen_obs", "spec", "_cached_spec")  # attributes that lead to other layers
_REBUILDS = 3  # in which an attribute must stay the same, or it is a clock's or a die's and not an edit


def blueprint(id: str, env: gym.Env) -> Blueprint:
    """What makes a newly built environment what it is. Only an id that names a module is a user's."""
    if ":" not in id:
        return {"code": {}, "built": {}}
    import joblib  # here, as it would slow every start

    modules = {id.partition(":")[0], *(cls.__module__ for layer in layers(env) for cls in type(layer).__mro__)}
    files = {name: Path(getattr(sys.modules.get(name), "__file__", None) or "") for name in filter(_is_own, modules)}
    code = {name: ast.unparse(ast.parse(file.read_bytes())) for name, file in files.items() if _is_source(file)}
    built = {"its wrappers": " ".join(type(layer).__name__ for layer in layers(env))}
    for name, value in _attributes(layers(env)).items():
        with suppress(Exception):  # an object's own pickling code may raise anything
            built[name] = joblib.hash(value)
    return {"code": {name: joblib.hash(text) for name, text in sorted(code.items())}, "built": built}


def rebuilt_otherwise(saved: Blueprint, now: Blueprint, id: str, build: Callable[[], gym.Env]) -> list[str]:
    """The attributes that the constructors now set differently."""
    edited = differing(saved["built"], now["built"])
    for _ in range(_REBUILDS):
        if edited:
            with closing(build()) as again:
                edited = sorted({*edited} - {*differing(now["built"], blueprint(id, again)["built"])})
    return edited


def lacking(restored: gym.Env, fresh: gym.Env) -> list[str]:
    """The attributes that a user's classes now have, and that were not pickled."""

    def whole(env: gym.Env) -> list[Any]:
        own = [layer for layer in layers(env) if _is_own(type(layer).__module__)]
        return [layer for layer in own if type(layer).__getstate__ is object.__getstate__]

    return sorted(_attributes(whole(fresh)).keys() - _attributes(whole(restored)).keys())


def differing(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def _is_source(file: Path) -> bool:
    return file.suffix == ".py" and file.is_file()


def _is_own(module: str) -> bool:
    return module.partition(".")[0] not in _LIBRARIES


def _attributes(objects: list[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for layer in objects:
        for name in vars(layer).keys() - _LINKS:
            found.setdefault(f"{type(layer).__name__}.{name}", []).append(vars(layer)[name])
    return found
