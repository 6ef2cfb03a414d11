"""The code that a method can reach, as it stands in this process.

Numba freezes every global that a function reads, and its cache notices no change outside one file. So compiled code is
filed under a digest of the live functions and constants. An override, a patch or an edit then makes another program.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tenure.agent.kernels.part import Part, Revision

_LIBRARIES = {"numba", "numpy", "torch", *sys.stdlib_module_names}  # whose code is taken to stay as it is


def digest(*items: object) -> str:
    return hashlib.sha256(repr(items).encode()).hexdigest()[:16]


def is_own_code(value: object) -> bool:
    """Whether it is a function, class or module of Tenure's or of the user's."""
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
    return isinstance(value, FunctionType | type | ModuleType) and module.partition(".")[0] not in _LIBRARIES


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


class _WatchedModule(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        Revision.count += 1
        super().__setattr__(name, value)


class Program:
    """All that `entry` can reach among the methods of `classes`.

    Attributes:
        names: every attribute and global that the code mentions.
    """

    def __init__(self, classes: Iterable[type[Part]] = (), entry: str = "") -> None:
        self.names = {entry}
        self._digests: dict[Callable[..., Any], str] = {}
        self._globals: dict[int, tuple[dict[str, Any], set[str]]] = {}
        classes, known = set(classes), 0
        while known < len(self.names):
            known = len(self.names)
            for cls in classes:
                self.of_class(cls)
        self._reads = [(itemgetter(*names), namespace) for namespace, names in self._globals.values()]
        self._values = [read(namespace) for read, namespace in self._reads]

    def watch(self) -> None:
        """Makes `module.NAME = value` count as a revision, in each module that the code reads."""
        for namespace, _ in self._globals.values():
            if type(module := sys.modules.get(namespace.get("__name__", ""))) is ModuleType:
                module.__class__ = _WatchedModule

    def is_current(self) -> bool:
        """Whether every global that the code reads is still what it was."""
        try:
            return [read(namespace) for read, namespace in self._reads] == self._values
        except (KeyError, ValueError):  # one was deleted, or is another array
            return False

    def of_class(self, cls: type[Part]) -> str:
        """The digest of the methods that are reached, those that `super()` finds included."""
        bases = [vars(base) for base in cls.__mro__ if base not in Part.__mro__]
        names = self.names.difference(cls.plain_methods)
        found = [(name, base[name]) for base in bases for name in sorted(names & base.keys())]
        return digest([(name, self.of_value(value)) for name, value in found if isinstance(value, FunctionType)])

    def of_value(self, value: Any, names: Iterable[str] = ()) -> str:
        """The digest of a function with all that it reads, of a constant, or of the attributes `names` of the rest."""
        value = getattr(value, "py_func", value)  # a function that the user has compiled
        if isinstance(value, np.ndarray):
            return digest(value.dtype, value.tolist())
        if not is_own_code(value):
            return getattr(value, "__name__", None) or repr(value)
        if isinstance(value, FunctionType):
            return self._of_function(value)
        if isinstance(value, ModuleType):
            return self._of_globals(vars(value), names)
        found = [(name, inspect.getattr_static(value, name, None)) for name in names]
        return digest(value.__name__, [(name, self.of_value(attribute)) for name, attribute in found])

    def _of_function(self, function: FunctionType) -> str:
        if function not in self._digests:
            self._digests[function] = function.__name__  # what a recursive call finds
            codes = list(_codes(function.__code__))
            names = [name for code in codes for name in code.co_names]
            self.names.update(names)
            cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            captured = [cell.cell_contents for name, cell in cells if name != "__class__"]
            self._digests[function] = digest(
                [(code.co_code, code.co_names, code.co_varnames) for code in codes],
                [constant for code in codes for constant in code.co_consts if not isinstance(constant, CodeType)],
                [self.of_value(value, names) for value in (*captured, *(function.__defaults__ or ()))],
                self._of_globals(function.__globals__, names),
                self.of_value(getattr(function, "numba_form", None)),
            )
        return self._digests[function]

    def _of_globals(self, namespace: dict[str, Any], names: Iterable[str]) -> str:
        read = [name for name in names if name in namespace]
        if read:
            self._globals.setdefault(id(namespace), (namespace, set()))[1].update(read)
        return digest([self.of_value(namespace[name], [other for other in names if other != name]) for name in read])
