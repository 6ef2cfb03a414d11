"""The base class of everything in the agent that has state."""

import inspect
from collections.abc import Callable, Collection
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np
import torch
from torch import Tensor, nn

SomePart = TypeVar("SomePart", bound="Part")
Number = TypeVar("Number", int, float)


def scalar(value: Number) -> Number:
    """A number that changes and is saved: a part keeps it in a 64-bit buffer, and reads it as a Python number."""
    return cast(Number, torch.tensor(value, dtype=torch.int64 if isinstance(value, int) else torch.float64))


def blank(*shape: int, dtype: str = "float32") -> Tensor:
    """Zeros that take memory only where they are written, as NumPy's do. Most of the models' weights never are."""
    return torch.from_numpy(np.zeros(shape, dtype))


def require(name: str, value: object, dtype: torch.dtype, shape: torch.Size) -> None:
    """Compiled code does not check its indices, so no tensor may change its size."""
    if not isinstance(value, Tensor) or (value.dtype, value.shape) != (dtype, shape):
        raise ValueError(f"{name} must stay a {dtype} tensor of shape {tuple(shape)}")


class Revision:
    """Counts the edits to parts and their classes, after which compiled code has to look at them again."""

    count: ClassVar[int] = 0


class _Watched(type):
    def __setattr__(cls, name: str, value: Any) -> None:
        Revision.count += 1
        super().__setattr__(name, value)

    def __delattr__(cls, name: str) -> None:
        Revision.count += 1
        super().__delattr__(name)


class Part(nn.Module, metaclass=_Watched):
    """A torch module whose methods Numba can compile as they are written.

    Such a method keeps to loops, scalar arithmetic, indexing, other parts' methods and the `primitives`.

    An assigned tensor becomes a buffer, so `state_dict()` is all that changes. A plain number is a constant. An
    assigned part is owned, and only its owner saves it or writes to its tensors. The other parts that it needs are
    declared in its class, as `name: Class`, and handed to its constructor by name. It may read them, and call them.
    """

    plain_methods: ClassVar[
        Collection[str]
    ] = ()  # that compiled code never calls, though other parts share their names
    _compiled_names: Collection[str] = ()  # the attributes that compiled code may look up

    def __init__(self, **parts: "Part") -> None:
        super().__init__()
        if parts.keys() != self.needs():
            raise TypeError(f"{type(self).__name__} needs the parts {sorted(self.needs())}, not {sorted(parts)}")
        vars(self).update(parts)

    @classmethod
    def needs(cls) -> set[str]:
        declared = (item for base in cls.__mro__ for item in inspect.get_annotations(base).items())
        return {name for name, kind in declared if isinstance(kind, _Watched)}

    def build(self, cls: type[SomePart], *arguments: Any) -> SomePart:
        """A new part, which is handed those of this one's parts that it needs."""
        return cls(*arguments, **self.parts_for(cls))

    def parts_for(self, cls: type["Part"]) -> dict[str, "Part"]:
        """A class that users extend declares its needs with an underscore, so as to leave the plain names free."""
        return {name: getattr(self, name.removeprefix("_")) for name in cls.needs()}

    def __setattr__(self, name: str, value: Any) -> None:
        held = self._buffers.get(name, self._parameters.get(name))
        if held is not None and held.ndim == 0:
            held.fill_(value)
            return
        if isinstance(part := self._modules.get(name, vars(self).get(name)), Part):
            if value is part:
                return
            raise TypeError(f"{name} cannot be replaced, since other parts refer to it; use its load_state_dict()")
        if held is not None:
            require(name, value, held.dtype, held.shape)
        Revision.count += name in self._compiled_names and value is not vars(self).get(name)
        if isinstance(value, Tensor) and not isinstance(value, nn.Parameter):
            self.register_buffer(name, value.contiguous())
        else:
            if isinstance(value, Part):
                if "_owned" in vars(value):
                    raise TypeError(f"{name} has an owner already; declare it in the class, and have it handed over")
                vars(value)["_owned"] = None
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        Revision.count += name in self._compiled_names
        super().__delattr__(name)

    def __getattr__(self, name: str) -> Any:
        value = super().__getattr__(name)
        return value.item() if isinstance(value, Tensor) and value.ndim == 0 else value

    def members(self) -> dict[str, Any]:
        """Every attribute, wherever torch keeps it."""
        return {**vars(self), **self._parameters, **self._buffers, **self._modules}

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        if any(fn(torch.zeros(1, dtype=dtype)).dtype != dtype for dtype in (torch.float32, torch.float64)):
            raise TypeError("the agent's dtypes are fixed: its weights are float32, and its statistics need float64")
        Revision.count += bool(self._compiled_names)
        return cast(Self, super()._apply(fn, recurse))
