"""From a kernel's Python to an object file, through numba. Imported only when the cache misses."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.extending import register_jitable

import voxfuse.jit.lowering  # noqa: F401  (teaches numba the lanes)
from voxfuse.jit import HELPERS, flat_types

# Without numba's runtime and Python's error model, the code calls nothing but libm.
_FLAGS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}, "_nrt": False}


def _entry_point(function: Callable[..., Any], signature: tuple[Any, ...]) -> Callable[..., float]:
    """A function of flat C arguments that rebuilds the arrays and calls `function`."""
    names = [f"a{index}" for index in range(len(flat_types(signature)))]
    unused = iter(names)
    arguments = []
    for kind in signature:
        if isinstance(kind, tuple):
            address, shape = next(unused), "".join(f"{next(unused)}, " for _ in range(kind[1]))
            arguments.append(f"carray({address}, ({shape}))")
        else:
            arguments.append(next(unused) if isinstance(kind, str) else str(kind))
    suffix = "" if function.__annotations__["return"] else "; return 0.0"
    call = f"{'' if suffix else 'return '}body({', '.join(arguments)}){suffix}"
    scope = {"carray": numba.carray, "body": numba.njit(function, forceinline=True, **_FLAGS)}
    exec(f"def entry({', '.join(names)}): {call}", scope)
    return scope["entry"]


def compile_kernel(function: Callable[..., Any], signature: tuple[Any, ...], machine: Any, name: str) -> bytes:
    """An object file for `machine` that exports the kernel as `name`."""
    while HELPERS:
        register_jitable(forceinline=True, **_FLAGS)(HELPERS.pop())
    types = [
        numba.types.CPointer(getattr(numba.types, kind[1:])) if kind[0] == "*" else getattr(numba.types, kind)
        for kind in flat_types(signature)
    ]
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
