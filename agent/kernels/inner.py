"""Compiles a function that only compiled code calls, in a fraction of Numba's usual time.

Numba links a function with all that it calls, optimises the whole and makes machine code of it. In a deep tree of calls
that is done again at every level. Here it is left to the outermost function, which is the only one that Python runs.
This overrides private methods of Numba's, which is why the package bounds its version.
"""

import logging
from collections.abc import Callable
from functools import cache
from types import FunctionType, SimpleNamespace
from typing import Any

import numba
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.untyped_passes import IRProcessing

from tenure.agent.kernels.program import Program, digest, is_own_code

# Fast maths, less the flags that would hide a NaN or an infinity from the checks.
JIT_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}
SUPERS: dict[str, tuple[type, str]] = {}  # the class and the method of each `super().method`, by a name of its own


class _LinkedOnly(JITCodeLibrary):
    codegen = SimpleNamespace(set_env=lambda *_: None)  # left to `outermost`, since there is no machine code yet

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@register_pass(mutates_CFG=False, analysis_only=False)
class _PlainCalls(FunctionPass):
    """Lets compiled code call `super().method(...)`, `Class.method(self, ...)` and plain Python functions."""

    _name = "tenure_plain_calls"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        code, function, known = state.func_ir, state.func_id.func, dict[str, Any]()
        statements = [each for block in code.blocks.values() for each in block.find_insts(ir.Assign)]
        for statement in statements:
            value, found = statement.value, None
            if isinstance(value, ir.Global | ir.FreeVar):
                found = known[statement.target.name] = value.value
            elif getattr(value, "op", "") == "call" and known.get(value.func.name) is super:
                found = known[statement.target.name] = super
            elif getattr(value, "op", "") == "getattr" and known.get(value.value.name) is super:
                owner = function.__closure__[function.__code__.co_freevars.index("__class__")].cell_contents
                SUPERS[name := f"{value.attr} above {id(owner)}"] = owner, value.attr
                statement.value = ir.Expr.getattr(statements[0].target, name, value.loc)
            elif getattr(value, "op", "") == "getattr" and is_own_code(known.get(value.value.name)):
                found = getattr(known[value.value.name], value.attr, None)
            if found is super or (isinstance(found, type) and is_own_code(found) and hasattr(found, "members")):
                statement.value = ir.Const(None, value.loc)
            elif isinstance(found, FunctionType) and is_own_code(found) and not hasattr(found, "numba_form"):
                statement.value = ir.Global(found.__name__, inner(found), value.loc)
        code._definitions = build_definitions(code.blocks)
        return True


class _InnerCompiler(Compiler):
    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.add_pass_after(_PlainCalls, IRProcessing)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


INNER_OPTIONS = {"pipeline_class": _InnerCompiler, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **JIT_OPTIONS}


def inner(function: Callable[..., Any]) -> Any:
    """The compiled form of the function as it now stands."""
    return _inner(function, Program().of_value(function))


@cache
def _inner(function: Callable[..., Any], version: str) -> Any:
    return numba.njit(function, **INNER_OPTIONS)


def _enter(part: Any, arguments: tuple[Any, ...]) -> Any:
    return part.method(*arguments)


@cache
def outermost(method: str, signature: tuple[Any, ...]) -> Callable[..., Any]:
    """The machine code that calls a part's method, from Numba's cache if it is there. It does not check its arguments.

    Each program has its own file in the cache, so that processes which compile different ones cannot mix them up.
    """
    function = FunctionType(_enter.__code__.replace(co_names=(method,)), globals())
    function.__qualname__ = f"{method}_{digest(signature)}"
    dispatcher = numba.njit(function, no_cfunc_wrapper=True, **JIT_OPTIONS)
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        logging.getLogger("tenure").warning("warning: no folder can keep the compiled code; set NUMBA_CACHE_DIR")
    dispatcher.compile(signature)
    result = dispatcher.overloads[signature]
    for environment in result._find_referenced_environments():  # which an inner function needs, to raise an error
        result.library.codegen.set_env(environment.env_name, environment)
    return result.entry_point
