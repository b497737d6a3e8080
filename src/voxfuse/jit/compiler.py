"""From a kernel's Python to an object file, through numba. Imported only when the cache misses."""

import ctypes
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.extending import intrinsic

from voxfuse.jit import host
from voxfuse.jit.declarations import Argument, Signature
from voxfuse.jit.plain import FLAGS, numba_ready

# Where PyArray_DATA and PyArray_DIMS look in an array, in words. Every compiled user of numpy relies on them.
_DATA = object.__basicsize__ // 8
_DIMENSIONS = _DATA + 2


def _check_array_layout() -> None:
    probe = np.empty((2, 3))
    words = ctypes.cast(id(probe), ctypes.POINTER(ctypes.c_int64))
    if words[_DATA] != probe.ctypes.data or words[_DATA + 1] & 0xFFFFFFFF != probe.ndim:
        raise TypeError("numpy's arrays have an unknown layout")


def _check_self_contained(module: Any) -> None:
    """A use of numba or Python would crash a process that has not imported numba, or that has let go of the GIL."""
    c_libraries = ctypes.CDLL(None)
    for symbol in [*module.functions, *module.global_variables]:
        name = symbol.name
        if not symbol.is_declaration or name.startswith("llvm."):
            continue
        if name.startswith(("numba", "NRT", "Py", "_Py")) or not hasattr(c_libraries, name):
            raise TypeError(f"the code can raise or allocate: it needs {name}")


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(address), emit


def _unpacked(name: str, argument: Argument) -> str:
    """Source code for the value of the entry point's parameter `name`."""
    if not argument.ndim:
        return name if argument.constant is None else str(argument.constant)
    dimensions = f"carray(pointer({name}[{_DIMENSIONS}]), {argument.ndim}, np.int64)"
    shape = "".join(f"{dimensions}[{axis}], " for axis in range(argument.ndim))
    return f"carray(pointer({name}[{_DATA}]), ({shape}), np.{argument.dtype})"


def _entry_point(function: Callable[..., Any], signature: Signature) -> Callable[..., float]:
    """A function of C scalars and numpy's array objects that calls `function`."""
    names = [f"a{index}" for index in range(len(signature))]
    call = f"body({', '.join(map(_unpacked, names, signature))})"
    statements = f"return {call}" if function.__annotations__["return"] else f"{call}; return 0.0"
    body = numba.njit(function, _nrt=False, **FLAGS)  # Without numba's runtime, it calls nothing but libm.
    scope: dict[str, Any] = {"np": np, "carray": numba.carray, "pointer": _pointer, "body": body}
    exec(f"def entry({', '.join(names)}): {statements}", scope)
    return scope["entry"]


def compile_kernel(function: Callable[..., Any], signature: Signature, name: str) -> bytes:
    """An object file for the CPU at hand that exports the kernel as `name`."""
    _check_array_layout()
    words = numba.types.CPointer(numba.types.int64)
    types = [words if argument.ndim else getattr(numba.types, argument.dtype) for argument in signature]
    with numba_ready():
        compiled = numba.cfunc(numba.types.float64(*types))(_entry_point(function, signature))
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = name
    for symbol in [*module.functions, *module.global_variables]:
        if symbol.name != name and not symbol.is_declaration:
            symbol.linkage = "internal"
    # With everything inlined, LLVM sees that nothing fails, and drops numba's error reporting.
    machine = host.target_machine()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    _check_self_contained(module)
    return machine.emit_object(module)
