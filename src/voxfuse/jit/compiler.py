"""From a kernel's Python to an object file, through numba. Imported only when the cache misses."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.extending import intrinsic, register_jitable

import voxfuse.jit.lowering  # noqa: F401  (teaches numba the lanes)
from voxfuse.jit import HELPERS, Argument

# Without numba's runtime and Python's error model, the code calls nothing but libm.
_FLAGS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}, "_nrt": False}
# Where PyArray_DATA and PyArray_DIMS look in an array, in words. Every compiled user of numpy relies on them.
_DATA, _DIMENSIONS = object.__basicsize__ // 8, object.__basicsize__ // 8 + 2


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(address), emit


def _unpacked(name: str, argument: Argument) -> str:
    if not argument.ndim:
        return name if argument.constant is None else str(argument.constant)
    dimensions = f"carray(pointer({name}[{_DIMENSIONS}]), {argument.ndim}, np.int64)"
    shape = "".join(f"{dimensions}[{axis}], " for axis in range(argument.ndim))
    return f"carray(pointer({name}[{_DATA}]), ({shape}), np.{argument.dtype})"


def _entry_point(function: Callable[..., Any], signature: tuple[Argument, ...]) -> Callable[..., float]:
    """A function of C scalars and numpy's array objects that calls `function`."""
    names = [f"a{index}" for index in range(len(signature))]
    arguments = map(_unpacked, names, signature)
    suffix = "" if function.__annotations__["return"] else "; return 0.0"
    call = f"{'' if suffix else 'return '}body({', '.join(arguments)}){suffix}"
    scope: dict[str, Any] = {"np": np, "carray": numba.carray, "pointer": _pointer}
    scope["body"] = numba.njit(function, forceinline=True, **_FLAGS)
    exec(f"def entry({', '.join(names)}): {call}", scope)
    return scope["entry"]


def compile_kernel(function: Callable[..., Any], signature: tuple[Argument, ...], machine: Any, name: str) -> bytes:
    """An object file for `machine` that exports the kernel as `name`."""
    while HELPERS:
        register_jitable(forceinline=True, **_FLAGS)(HELPERS.pop())
    words = numba.types.CPointer(numba.types.int64)
    types = [words if argument.ndim else getattr(numba.types, argument.dtype) for argument in signature]
    compiled = numba.cfunc(numba.types.float64(*types))(_entry_point(function, signature))
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = name
    for symbol in [*module.functions, *module.global_variables]:
        if symbol.name != name and not symbol.is_declaration:
            symbol.linkage = "internal"
    # With everything inlined, LLVM sees that nothing fails, and drops numba's error reporting.
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    for symbol in module.functions:
        # A call into numba or Python would crash a process that has not imported numba.
        if symbol.is_declaration and symbol.name.startswith(("numba", "NRT", "Py")):
            raise TypeError(f"kernel {function.__name__} can raise or allocate: it calls {symbol.name}")
    return machine.emit_object(module)
