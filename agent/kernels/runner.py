"""The one owner of the addresses that compiled code works on."""

import logging
from collections.abc import Iterator
from functools import cache
from typing import Any

import numba
from numba.core import event
from torch import Tensor, nn

from tenure.agent.kernels import primitives
from tenure.agent.kernels.compiler import Table
from tenure.agent.kernels.inner import outermost
from tenure.agent.kernels.part import Part, Revision, require
from tenure.agent.kernels.program import Program

POLL = 32  # calls between looks for a global that its own module has assigned to, which nothing announces
_address = Tensor.data_ptr


class _Notice(event.Listener):
    def on_start(self, _: event.Event) -> None:
        _announce()

    def on_end(self, _: event.Event) -> None:
        pass


@cache
def _announce() -> None:
    logging.getLogger("tenure").info("Compiling the agent. This takes about a minute, the first time only.")


@cache
def _first_kernels() -> str:
    return _kernels()


def _kernels() -> str:
    return Program().of_value(primitives, [name for name in vars(primitives) if not name.startswith("_")])


def _classes(part: Part, seen: set[Part]) -> Iterator[type]:
    seen.add(part)
    yield type(part)
    for member in part.members().values():
        if isinstance(member, Part) and member not in seen:
            yield from _classes(member, seen)


class Runner:
    """Calls one method of a part in its compiled form. The arguments must have the same types at every call.

    Addresses go stale when a tensor is replaced or its memory moves (`.to()`, `load_state_dict(assign=True)`,
    `share_memory()`, `.data = ...`), so each call checks those of the weights, and of the buffers of the part named
    `public`. It also checks that no method or constant has been patched. A copy of a runner starts afresh.
    """

    revision, calls = -1, 0

    def __init__(self, part: Part, method: str, public: str) -> None:
        self.method, self.public = method, public
        self.forms = {name: (tensor.dtype, tensor.shape) for name, tensor in part.state_dict(keep_vars=True).items()}

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("method", "public", "forms")}

    def run(self, part: Part, arguments: tuple[Any, ...]) -> Any:
        self.calls += 1
        current = self.revision == Revision.count and (self.calls % POLL or self.program.is_current())
        if not current or self.addresses != [*map(_address, self.watched)]:
            self._bind(part, arguments)
        return self.compiled(self.root, arguments)

    def _bind(self, part: Part, arguments: tuple[Any, ...]) -> None:
        self.revision = -1  # in case this fails half-way
        held = part.state_dict(keep_vars=True)
        for name, form in self.forms.items():
            require(name, held.get(name), *form)
        if _kernels() != _first_kernels():  # Numba keeps the forms of the primitives for the life of the process
            raise RuntimeError("the primitives have changed since they were compiled; patch them before the first step")
        tables: dict[Part, Table] = {}
        self.program: Program = Program(_classes(part, set()), self.method)
        self.program.watch()
        self.root: Table = Table(part, self.program, tables)
        self.tables = list(tables.values())
        tensors = [tensor for table in self.tables for tensor in table.tensors]
        self.storages = [tensor.untyped_storage() for tensor in tensors]  # so that no address outlives its memory
        weights = [tensor for tensor in tensors if isinstance(tensor, nn.Parameter)]
        self.watched: list[Tensor] = [t for t in (*weights, *part.get_submodule(self.public).buffers()) if t.numel()]
        self.addresses: list[int] = [*map(_address, self.watched)]
        with event.install_listener("numba:compile", _Notice()):
            self.compiled: Any = outermost(self.method, (numba.typeof(self.root), numba.typeof(arguments)))
        self.revision = Revision.count
