"""Teaches Numba to run the methods of a `Part` on the memory of its tensors.

To compiled code a part is a pointer to a table of 64-bit words. A tensor has its address and shape there, another part
the address of its own table, and a constant its value. So a whole step is one call with a few scalar arguments.
"""

import inspect
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numba
import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from torch import Tensor

from tenure.agent.kernels import loops  # noqa: F401 (registers the Numba forms of the primitives)
from tenure.agent.kernels.inner import SUPERS, inner
from tenure.agent.kernels.part import Part
from tenure.agent.kernels.program import Program, digest

WORD = ir.IntType(64)
Members = dict[str, tuple[int, types.Type]]
_COMPILER = digest(*(Path(__file__).with_name(name).read_bytes() for name in ("compiler.py", "inner.py")))


class PartType(types.Type):
    """A class of part, with the position in its table and the type of each member. Its name is a digest of both.

    An instance holds only that name. Numba pickles types into its cache's index, and a class that has since been
    renamed would make that index unreadable.
    """

    _layouts: ClassVar[dict[str, tuple[type, Members]]] = {}

    def __init__(self, cls: type, members: Members, program: Program) -> None:
        super().__init__(f"Part_{digest(_COMPILER, numba.config.BOUNDSCHECK, program.of_class(cls), members)}")
        self._layouts[self.name] = cls, members

    @property
    def members(self) -> Members:
        return self._layouts[self.name][1]

    def method(self, name: str) -> Any:
        cls = self._layouts[self.name][0]
        if name not in SUPERS:
            return getattr(cls, name, None)
        owner, name = SUPERS[name]
        return getattr(super(owner, cls), name, None)


class MethodType(types.Callable):
    """A bound method. At run time it is just its part."""

    def __init__(self, part: PartType, name: str) -> None:
        self.function = types.Dispatcher(inner(part.method(name)))
        self.part = part
        super().__init__(f"{part}.{name}")

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return self.function.get_call_type(context, (self.part, *map(types.unliteral, args)), kws).as_method()

    def get_call_signatures(self) -> Any:
        return self.function.get_call_signatures()

    def get_impl_key(self, sig: Any) -> Any:
        return self.function.get_impl_key(sig)


@register_model(PartType)
@register_model(MethodType)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: types.Type) -> None:
        super().__init__(manager, numba_type, WORD.as_pointer())


def _is_scalar(member: types.Type) -> bool:
    return isinstance(member, types.Array) and member.ndim == 0


@infer_getattr
class _Members(AttributeTemplate):
    key = PartType

    def generic_resolve(self, part: PartType, name: str) -> types.Type | None:
        if name in part.members:
            member = part.members[name][1]
            return member.dtype if _is_scalar(member) else member
        return MethodType(part, name) if inspect.isfunction(part.method(name)) else None


def _word(builder: ir.IRBuilder, table: ir.Value, position: int) -> ir.Value:
    word = builder.load(builder.gep(table, [WORD(position)]))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))  # lets LLVM hoist it out of loops
    return word


@lower_getattr_generic(PartType)
def _get(context: Any, builder: ir.IRBuilder, part: PartType, table: ir.Value, name: str) -> ir.Value:
    if name not in part.members:
        return table
    position, member = part.members[name]
    word = _word(builder, table, position)
    if isinstance(member, PartType):
        return builder.inttoptr(word, WORD.as_pointer())
    if not isinstance(member, types.Array):
        return builder.bitcast(word, ir.DoubleType()) if member == types.float64 else word
    item = context.get_data_type(member.dtype)
    data = builder.inttoptr(word, item.as_pointer())
    if member.ndim == 0:
        return builder.load(data)
    shape = [_word(builder, table, position + 1 + axis) for axis in range(member.ndim)]
    strides = [WORD(context.get_abi_sizeof(item))]
    for size in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    array = context.make_array(member)(context, builder)
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@lower_setattr_generic(PartType)
def _set(context: Any, builder: ir.IRBuilder, signature: Any, args: Any, name: str) -> None:
    (part, given), (table, value) = signature.args, args
    position, member = part.members[name]
    if not _is_scalar(member):
        raise TypeError(f"compiled code can assign only to a scalar(), and {name} is not one")
    address = builder.inttoptr(_word(builder, table, position), context.get_data_type(member.dtype).as_pointer())
    builder.store(context.cast(builder, value, given, member.dtype), address)


@cache
def _array_type(dtype: torch.dtype, ndim: int) -> types.Array:
    return numba.typeof(torch.zeros([0] * ndim, dtype=dtype, device="cpu").numpy())


class Table:
    """A part as a `program` sees it. `tables` collects those of the parts that it owns or borrows."""

    def __init__(self, part: Part, program: Program, tables: dict[Part, "Table"]) -> None:
        self.tensors: list[Tensor] = []
        words: list[int] = []
        members: Members = {}
        held = part.members()
        for name in sorted(program.names.intersection(held).difference(part.plain_methods)):
            value = held[name]
            if inspect.isfunction(getattr(type(part), name, None)):
                raise TypeError(f"{name} was replaced on one part; patch its class, or use agent.backend=torch")
            if isinstance(value, Tensor):
                if value.device.type != "cpu" or not value.is_contiguous():
                    raise ValueError(f"{name} is not contiguous on the CPU; that needs agent.backend=torch")
                self.tensors.append(value)
                member, entry = _array_type(value.dtype, value.ndim), [value.data_ptr(), *value.shape]
            elif isinstance(value, Part):
                table = tables.get(value) or Table(value, program, tables)
                member, entry = table._numba_type_, [table.address]
            elif isinstance(value, float):
                member, entry = types.float64, [int(np.float64(value).view(np.int64))]
            elif isinstance(value, int):
                member, entry = types.int64, [value]
            else:
                continue
            members[name] = len(words), member
            words += entry
        self.words = np.array(words, np.int64)
        self.address: int = self.words.ctypes.data
        self._numba_type_: PartType = PartType(type(part), members, program)
        vars(part)["_compiled_names"] = program.names
        tables[part] = self


@unbox(PartType)
def _unbox(part: PartType, table: ir.Value, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(table, "address")
    pointer = c.builder.inttoptr(c.pyapi.long_as_longlong(address), WORD.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)
